//! The real Helm and kubectl, deploying to one test's namespace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::checks::words;
use crate::lab::objects::Kind;
use crate::lab::{Namespace, scratch, tools};

/// A program with a home of its own, which is also its working folder.
pub struct Deployer {
    program: PathBuf,
    home: TempDir,
}

impl Deployer {
    pub fn new(program: PathBuf, namespace: &Namespace) -> Self {
        let deployer = Self { program, home: scratch() };
        deployer.write("kubeconfig", &namespace.admin.render());
        deployer
    }

    pub fn kubectl(namespace: &Namespace, manifest: &Value) -> Self {
        let kubectl = Self::new(tools::kubectl(), namespace);
        kubectl.write("manifest.json", &manifest.to_string());
        kubectl
    }

    /// Helm, having installed the release `shop` from a chart that holds just this manifest.
    pub fn helm_release(helm: PathBuf, namespace: &Namespace, manifest: &Value) -> Self {
        let helm = Self::new(helm, namespace);
        helm.write("chart/Chart.yaml", &json!({"apiVersion": "v2", "name": "chart", "version": "1.0.0"}).to_string());
        helm.set_chart(manifest);
        helm.run("install shop ./chart");
        helm
    }

    /// Another program, with the same files.
    pub fn replaced_by(self, program: PathBuf) -> Self {
        Self { program, ..self }
    }

    pub fn set_chart(&self, manifest: &Value) {
        self.write("chart/templates/manifest.yaml", &format!("{manifest:#}"));
    }

    #[track_caller]
    pub fn upgrade(&self) {
        self.run("upgrade shop ./chart");
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) {
        if let Err(error) = self.try_run(arguments) {
            panic!("`{} {arguments}` failed: {error}", self.program.display());
        }
    }

    pub fn try_run(&self, arguments: &str) -> Result<(), String> {
        let home = self.home.path();
        let mut command = Command::new(&self.program);
        command.args(words(arguments)).current_dir(home);
        command.env_clear().env("HOME", home).env("KUBECONFIG", home.join("kubeconfig"));
        let output = command.output().expect("the program starts");
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    }

    fn write(&self, name: impl AsRef<Path>, contents: &str) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the home folder is writable");
        fs::write(path, contents).expect("the home folder is writable");
    }
}

impl Namespace {
    /// The field managers that own this field of the spec.
    pub fn owners_of(&self, kind: Kind, name: &str, field: &str) -> Vec<String> {
        let object = self.get(kind, name);
        let entries = object["metadata"]["managedFields"].as_array().expect("managed fields");
        let owners = entries.iter().filter(|entry| entry["fieldsV1"]["f:spec"][format!("f:{field}")].is_object());
        owners.map(|entry| entry["manager"].as_str().expect("a name").to_owned()).collect()
    }
}

/// The manifest without this field of its spec.
pub fn omitting(field: &str, mut manifest: Value) -> Value {
    manifest["spec"].as_object_mut().expect("a spec").remove(field);
    manifest
}
