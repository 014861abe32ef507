//! One row of the table: files, variables and flags, with `$NAMES` still to be filled in.

use crate::reach::home::Home;

pub const CLUSTER: &str = "server: 'https://127.0.0.1:$PORT', certificate-authority: '$CA_FILE'";
pub const USER: &str = "token: $TOKEN";

pub struct Case {
    pub name: &'static str,
    files: Vec<(&'static str, String)>,
    variables: Vec<(&'static str, &'static str)>,
    pub flags: &'static [&'static str],
    encode: fn(&str) -> Vec<u8>,
}

/// A kubeconfig of one context, from the fields of its cluster and user.
pub fn kubeconfig(cluster: &str, user: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: main\n\
         contexts:\n- name: main\n  context: {{cluster: lab, user: me, namespace: $NAMESPACE}}\n\
         clusters:\n- name: lab\n  cluster: {{{cluster}}}\n\
         users:\n- name: me\n  user: {{{user}}}\n"
    )
}

pub fn plain() -> String {
    kubeconfig(CLUSTER, USER)
}

impl Case {
    pub fn empty(name: &'static str) -> Self {
        Self { name, files: Vec::new(), variables: Vec::new(), flags: &[], encode: |text| text.into() }
    }

    pub fn text(name: &'static str, text: impl Into<String>) -> Self {
        Self::empty(name).file(Home::KUBECONFIG, text)
    }

    pub fn cluster(name: &'static str, fields: &str) -> Self {
        Self::text(name, kubeconfig(fields, USER))
    }

    pub fn user(name: &'static str, fields: &str) -> Self {
        Self::text(name, kubeconfig(CLUSTER, fields))
    }

    /// A file in a `bin` folder is a shell script.
    pub fn file(mut self, path: &'static str, text: impl Into<String>) -> Self {
        self.files.push((path, text.into()));
        self
    }

    pub fn variable(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    pub fn flags(self, flags: &'static [&'static str]) -> Self {
        Self { flags, ..self }
    }

    pub fn encoded(self, encode: fn(&str) -> Vec<u8>) -> Self {
        Self { encode, ..self }
    }

    pub fn set_up(&self, values: &[(&str, String)]) -> Home {
        let mut home = Home::new();
        let root = home.path("").display().to_string();
        let fill =
            |text: &str| values.iter().fold(text.replace("~/", &root), |text, (name, value)| text.replace(name, value));
        for (path, text) in &self.files {
            if path.contains("bin/") {
                home.write_script(path, &fill(text));
            } else {
                home.write(path, (self.encode)(&fill(text)));
            }
        }
        self.variables.iter().for_each(|(name, value)| home.set(name, &fill(value)));
        home
    }
}
