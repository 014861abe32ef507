//! Runs a kubeconfig's login plugin. Nothing that it prints is ever put into a message.

use std::{future::pending, io, process::Stdio, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use futures::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, Command},
    time::{sleep, timeout},
};

use super::{Route, login_fault, transport};
use crate::{
    console::Console,
    model::{Fault, Time},
};

/// How long a plugin may take when nobody is there to answer it.
const UNATTENDED_LIMIT: Duration = Duration::from_secs(30);
/// A plugin that has said something and is still running after this is waiting for the user.
const WAITING_AFTER: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plugin {
    api_version: Option<String>,
    command: String,
    args: Option<Vec<String>>,
    env: Option<Vec<Variable>>,
    install_hint: Option<String>,
    interactive_mode: Option<String>,
    provide_cluster_info: Option<bool>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    status: Credential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Time>,
}

/// Puts the plugin's credential into `user`, and returns when it expires.
///
/// Most renewals need no answer, so with the dashboard up a plugin is first run out of sight. It gets
/// the terminal only if that fails, and then only if `may_prompt`, or it would take it at every retry.
pub async fn log_in(user: &mut Value, route: &Route, may_prompt: bool) -> Result<Option<Time>, Fault> {
    let plugin = Plugin::deserialize(&user["exec"])
        .map_err(|_| login_fault("the kubeconfig's exec section needs a command, and text for its args and env"))?;
    let (console, mode) = (&route.options.console, plugin.interactive_mode.as_deref());
    let attended = console.attended && may_prompt;
    let can_prompt = attended && mode != Some("Never");
    if mode == Some("Always") && !can_prompt {
        return Err(login_fault(format!("the login plugin {} needs someone at a terminal", plugin.command)));
    }
    let at_once = can_prompt && (mode == Some("Always") || !(console.is_occupied() || console.crowded));
    let mut output = plugin.run(route, attended, at_once).await?;
    if !output.status.success() && can_prompt && !at_once {
        output = plugin.run(route, attended, true).await?;
    }
    if !output.status.success() {
        return Err(login_fault(format!("the login plugin {} failed ({})", plugin.command, output.status)));
    }

    let nothing = || login_fault(format!("the login plugin {} gave no credential", plugin.command));
    let answer = serde_saphyr::from_slice::<Answer>(&output.stdout).map_err(|_| nothing())?.status;
    let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
    let (token, certificate) =
        (filled(answer.token), filled(answer.client_certificate_data).zip(answer.client_key_data));
    if token.is_none() && certificate.is_none() {
        return Err(nothing());
    }
    token.into_iter().for_each(|token| user["token"] = token.into());
    if let Some((certificate, key)) = certificate {
        (user["client-certificate-data"], user["client-key-data"]) =
            (STANDARD.encode(certificate).into(), STANDARD.encode(key).into());
    }
    Ok(answer.expiration_timestamp)
}

impl Plugin {
    async fn run(&self, route: &Route, attended: bool, interactive: bool) -> Result<std::process::Output, Fault> {
        let Route { context, cluster, options, .. } = route;
        let console = &options.console;
        let _terminal = if interactive { Some(console.borrow(context).await) } else { None };
        let mut command = Command::new(&self.command);
        command.args(self.args.iter().flatten()).envs(
            self.env.iter().flatten().map(|variable| (&variable.name, variable.value.as_deref().unwrap_or_default())),
        );
        command
            .env("KUBERNETES_EXEC_INFO", self.request(cluster, interactive).to_string())
            .kill_on_drop(true)
            .stdout(Stdio::piped());
        command.stdin(if interactive { Stdio::inherit() } else { Stdio::null() });
        command.stderr(if interactive || !console.is_occupied() { Stdio::inherit() } else { Stdio::piped() });
        #[cfg(unix)]
        if !interactive && console.is_occupied() {
            hide_terminal(&mut command);
        }
        let mut child = command.spawn().map_err(|error| self.cannot_start(&error))?;

        let said = child.stderr.take();
        let limit = if attended { Duration::MAX } else { options.request_timeout.unwrap_or(UNATTENDED_LIMIT) };
        tokio::select! {
            output = timeout(limit, child.wait_with_output()) => match output {
                Ok(output) => output.map_err(|error| self.cannot_start(&error)),
                Err(_) => Err(login_fault(format!("the login plugin {} did not finish in {}", self.command, humantime::format_duration(limit)))),
            },
            () = show_until_skipped(said, console, context, attended) => Err(login_fault("the login was skipped")),
        }
    }

    fn cannot_start(&self, error: &io::Error) -> Fault {
        let hint = self.install_hint.as_deref().map(|hint| format!(". {}", hint.trim())).unwrap_or_default();
        // A whole command line in `command` cannot be run, and its flags may hold a client secret.
        let command = match self.command.split_once(" -") {
            Some((program, _)) => format!("{program} (with flags that belong in args)"),
            None => self.command.clone(),
        };
        match error.kind() {
            io::ErrorKind::NotFound => Fault::new(
                crate::model::FaultKind::Refused,
                format!("the login plugin {command} is not installed{hint}"),
            ),
            _ => login_fault(format!("cannot run the login plugin {command}: {error}")),
        }
    }

    /// What the plugin is told in `KUBERNETES_EXEC_INFO`.
    fn request(&self, cluster: &Value, interactive: bool) -> Value {
        let mut request =
            json!({"kind": "ExecCredential", "apiVersion": self.api_version, "spec": {"interactive": interactive}});
        if self.provide_cluster_info == Some(true) {
            let mut told = cluster.as_object().cloned().unwrap_or_default();
            told.retain(|name, _| {
                ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"]
                    .contains(&name.as_str())
            });
            told.extend(
                transport::authority(cluster)
                    .map(|pem| ("certificate-authority-data".to_owned(), STANDARD.encode(pem).into())),
            );
            let mut extensions = cluster["extensions"].as_array().into_iter().flatten();
            told.extend(
                extensions
                    .find(|own| own["name"] == "client.authentication.k8s.io/exec")
                    .map(|own| ("config".to_owned(), own["extension"].clone())),
            );
            request["spec"]["cluster"] = told.into();
        }
        request
    }
}

/// A password prompt opens `/dev/tty` for itself, and would write over the dashboard. In a session
/// of its own the plugin fails instead, and is run again with the terminal.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no safe way to start a session")]
fn hide_terminal(command: &mut Command) {
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

/// A plugin that prints a link to open and then waits must be seen, even though it reads nothing.
async fn show_until_skipped(said: Option<ChildStderr>, console: &Console, context: &str, attended: bool) {
    if let Some(mut said) = said {
        let mut first = [0];
        if attended && said.read_exact(&mut first).await.is_ok() {
            sleep(WAITING_AFTER).await;
            let _terminal = console.borrow(context).await;
            let show = async { tokio::io::copy(&mut first.chain(said), &mut tokio::io::stderr()).await };
            return tokio::select! {
                () = show.then(|_| pending()) => {}
                () = console.login_is_skipped() => {}
            };
        }
        let _ = tokio::io::copy(&mut said, &mut tokio::io::sink()).await;
    }
    pending().await
}
