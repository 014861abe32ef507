//! The `oidc` provider, against an issuer that takes each refresh token only once.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use libtest_mimic::Trial;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::home::{Home, Running};
use super::kubeconfigs::case::{CLUSTER, kubeconfig};
use super::rights::Account;
use crate::lab::web::{Request, json_reply, reply, serve, serve_tls};
use crate::lab::{Certificates, Listener, eventually, key, shared};
use crate::{needs_cluster, standalone};

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(takes_turns_with_kubectl),
        needs_cluster(an_issuer_may_want_the_secret_in_a_header),
        needs_cluster(several_at_once_spend_one_token),
        needs_cluster(a_token_that_cannot_be_saved_is_not_spent),
        needs_cluster(a_refused_token_leaves_the_file_alone),
        needs_cluster(an_interrupted_refresh_leaves_no_lock),
        needs_cluster(a_signal_leaves_no_lock),
        needs_cluster(a_hang_up_that_nohup_ignores_ends_nothing),
        needs_cluster(a_change_made_during_a_refresh_is_kept),
        needs_cluster(a_login_made_during_a_refresh_is_kept),
        standalone(secrets_go_only_to_a_token_endpoint_with_tls),
    ]
}

/// Its ID tokens are a service account's, which are JWTs that the API server accepts.
struct Issuer {
    account: Account,
    /// RFC 6749 requires an issuer to take the client's secret this way, and no other.
    only_basic: bool,
    /// The ID tokens given out. Their count is the number of the one refresh token that works.
    issued: Mutex<Vec<String>>,
    /// How many refreshes have arrived. A test that holds `issued` keeps them waiting.
    asked: AtomicUsize,
}

impl Issuer {
    fn serve(&self, request: Request) -> String {
        let host = request.head.iter().find_map(|line| Some(line.to_lowercase().strip_prefix("host: ")?.to_owned()));
        let origin = format!("https://{}", host.expect("a host"));
        let (status, body) = match request.target.as_str() {
            "/.well-known/openid-configuration" => ("200 OK", json!({"token_endpoint": format!("{origin}/token")})),
            _ => self.refresh(&request.head.concat(), &String::from_utf8_lossy(&request.body)),
        };
        reply(status, &["Content-Type: application/json"], &body.to_string())
    }

    fn refresh(&self, head: &str, form: &str) -> (&'static str, Value) {
        let has = |field: &str| form.split('&').any(|given| given == field);
        self.asked.fetch_add(1, Ordering::SeqCst);
        let mut issued = self.issued.lock().expect("no holder panics");
        if !(head.contains(&STANDARD.encode("app:hush")) || !self.only_basic && has("client_secret=hush")) {
            return ("401 Unauthorized", json!({"error": "invalid_client"}));
        }
        if !has(&format!("refresh_token=refresh-{}", issued.len())) {
            return ("400 Bad Request", json!({"error": "invalid_grant", "error_description": form}));
        }
        issued.push(self.account.token());
        let next = format!("refresh-{}", issued.len());
        ("200 OK", json!({"access_token": "unused", "id_token": issued.last(), "refresh_token": next}))
    }

    /// Starts a program, and returns once its refresh has reached the issuer.
    fn asked_by<T>(&self, start: impl FnOnce() -> T) -> T {
        let before = self.asked.load(Ordering::SeqCst);
        let program = start();
        eventually(
            "a refresh",
            || if self.asked.load(Ordering::SeqCst) > before { Ok(()) } else { Err(String::new()) },
        );
        program
    }

    /// From now on, no refresh is ever answered.
    fn fall_silent(&self) {
        std::mem::forget(self.issued.lock());
    }

    fn issued(&self) -> Vec<String> {
        self.issued.lock().expect("no holder panics").clone()
    }
}

fn expired() -> String {
    format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(r#"{"exp":1000}"#))
}

/// A home whose kubeconfig has an expired ID token, and the first refresh token.
fn set_up(only_basic: bool) -> (Home, Arc<Issuer>, Listener) {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("oidc");
    namespace.add_steady_app("web", 2, 10);
    let certificates = Certificates::generate().expect("certificates");
    let account = Account::new(&cluster, &namespace.name, "person");
    let issuer = Arc::new(Issuer { account, only_basic, issued: Mutex::default(), asked: AtomicUsize::new(0) });
    let serving = issuer.clone();
    let listener = serve_tls(certificates.server_config(), move |request| serving.serve(request));

    let user = format!(
        "auth-provider: {{name: oidc, config: {{client-id: app,   client-secret: hush,\n    \
         idp-issuer-url: 'https://127.0.0.1:{}', idp-certificate-authority-data: {},\n    \
         id-token: \"{}\", refresh-token: refresh-0}}}}",
        listener.port,
        STANDARD.encode(certificates.authority.pem()),
        expired(),
    );
    let text = kubeconfig(CLUSTER, &user)
        .replace("$PORT", &namespace.admin.port.to_string())
        .replace("$CA_FILE", &namespace.admin.authority.to_string_lossy())
        .replace("$NAMESPACE", &namespace.name);
    let home = Home::new();
    home.write(Home::KUBECONFIG, format!("# Mine. Do not tidy.\n\n{text}").replace('\n', "\r\n"));
    (home, issuer, listener)
}

fn takes_turns_with_kubectl() {
    let (home, issuer, _listener) = set_up(false);
    // A link into a folder of dotfiles must stay a link.
    let (link, file) = (home.path(Home::KUBECONFIG), home.path("dotfile"));
    fs::rename(&link, &file).and_then(|()| std::os::unix::fs::symlink(&file, &link)).expect("a link");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).expect("the file is ours");
    let before = home.read("dotfile");

    assert_eq!(home.scaletop().items(&[]).len(), 1);
    let [token] = &issuer.issued()[..] else { panic!("not one refresh") };
    assert_eq!(home.read("dotfile"), before.replace(&expired(), token).replace("refresh-0", "refresh-1"));
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&file).expect("the file").permissions().mode() & 0o777, 0o640);
    assert_eq!(home.kubectl_names(&[]).as_deref(), Ok("web"));
    assert_eq!(issuer.issued().len(), 1);

    // Each in turn finds the ID token expired, and must use the refresh token that the other saved.
    let expire = || {
        let last = issuer.issued().pop().expect("a token");
        home.write("dotfile", home.read("dotfile").replace(&last, &expired()));
    };
    expire();
    assert_eq!(home.kubectl_names(&[]).as_deref(), Ok("web"));
    expire();
    assert_eq!(home.scaletop().items(&[]).len(), 1);
    assert_eq!(issuer.issued().len(), 3);
}

fn an_issuer_may_want_the_secret_in_a_header() {
    let (home, _issuer, _listener) = set_up(true);
    assert_eq!(home.kubectl_names(&[]).as_deref(), Ok("web"));
    let (home, _issuer, _listener) = set_up(true);
    assert_eq!(home.scaletop().items(&[]).len(), 1);
}

fn several_at_once_spend_one_token() {
    let (home, issuer, _listener) = set_up(false);
    for mut running in [(); 3].map(|()| home.start(env!("CARGO_BIN_EXE_scaletop"), &["get"])) {
        assert_eq!(running.wait(), Some(0), "{}", running.read("stderr"));
    }
    assert_eq!(issuer.issued().len(), 1);
    assert!(home.read(Home::KUBECONFIG).contains("refresh-1"));
}

fn a_token_that_cannot_be_saved_is_not_spent() {
    let (home, issuer, _listener) = set_up(false);
    home.write(".kube/config.lock", "");
    home.scaletop().run(&["get"]).assert_failure(2, &["config.lock", "log kubectl out"]);
    assert_eq!(issuer.issued().len(), 0);
    assert!(home.path(".kube/config.lock").exists());
}

fn a_refused_token_leaves_the_file_alone() {
    let (home, _issuer, _listener) = set_up(false);
    let before = home.read(Home::KUBECONFIG).replace("refresh-0", "refresh-spent");
    home.write(Home::KUBECONFIG, &before);
    let said = home.scaletop().assert_cannot_start(&[], &["cannot refresh the OIDC token"]);
    assert!(!said.contains("refresh-spent") && !said.contains("hush"), "{said}");
    assert_eq!(home.read(Home::KUBECONFIG), before);
    assert_eq!(fs::read_dir(home.path(".kube")).expect("the folder").count(), 1);
}

/// kubectl cannot change a kubeconfig, or save a refreshed token, while its lock file is there.
fn an_interrupted_refresh_leaves_no_lock() {
    let (home, issuer, _listener) = set_up(false);
    issuer.fall_silent();
    let lock = home.path(".kube/config.lock");
    for args in [&["get"][..], &[], &["--kiosk"]] {
        let mut terminal = home.scaletop().open(args);
        terminal.wait_until("the lock", |_| lock.exists());
        terminal.send(key::CTRL_C);
        terminal.wait_for_exit();
        assert_eq!(files_beside_the_kubeconfig(&home), ["config"], "after {args:?}");
    }
}

fn files_beside_the_kubeconfig(home: &Home) -> Vec<std::ffi::OsString> {
    fs::read_dir(home.path(".kube")).expect("the folder").flatten().map(|file| file.file_name()).collect()
}

fn start_get(home: &Home) -> Running {
    home.start(env!("CARGO_BIN_EXE_scaletop"), &["get"])
}

fn a_signal_leaves_no_lock() {
    let (home, issuer, _listener) = set_up(false);
    issuer.fall_silent();
    for (signal, args) in [
        (Signal::HUP, &["get"][..]),
        (Signal::HUP, &["set", "web", "--max", "11", "--yes"]),
        (Signal::HUP, &["record"]),
        (Signal::HUP, &[]),
        (Signal::TERM, &["get"]),
        (Signal::TERM, &["--kiosk"]),
        (Signal::QUIT, &["get"]),
    ] {
        let mut terminal = issuer.asked_by(|| home.scaletop().open(args));
        terminal.signal(signal);
        terminal.wait_for_exit();
        assert_eq!(files_beside_the_kubeconfig(&home), ["config"], "after {signal:?} to {args:?}");
    }
}

fn a_hang_up_that_nohup_ignores_ends_nothing() {
    let (home, issuer, _listener) = set_up(false);
    issuer.fall_silent();
    let mut running = issuer.asked_by(|| home.start("nohup", &[env!("CARGO_BIN_EXE_scaletop"), "get"]));
    let process = Pid::from_child(&running.child);
    kill_process(process, Signal::HUP).expect("the program is there");
    kill_process(process, Signal::TERM).expect("the program is there");
    running.wait();
    let status = running.child.wait().expect("the status of a child");
    assert_eq!(status.signal(), Some(Signal::TERM.as_raw()));
}

fn a_change_made_during_a_refresh_is_kept() {
    let (home, issuer, _listener) = set_up(false);
    let slow = issuer.issued.lock().expect("no holder panics");
    let mut running = issuer.asked_by(|| start_get(&home));
    let other_login = "{auth-provider: {name: oidc, config: {refresh-token: other, id-token: $OLD}}}";
    let changed = format!("# Longer now.\n{}- {{name: added, user: {other_login}}}\n", home.read(Home::KUBECONFIG));
    home.write(Home::KUBECONFIG, changed.replace("$OLD", &expired()));
    fs::set_permissions(home.path(Home::KUBECONFIG), fs::Permissions::from_mode(0o600)).expect("the file is ours");
    drop(slow);

    assert_eq!(running.wait(), Some(0), "{}", running.read("stderr"));
    let expected = changed.replace(&expired(), &issuer.issued()[0]).replace("refresh-0", "refresh-1");
    assert_eq!(home.read(Home::KUBECONFIG), expected.replace("$OLD", &expired()));
    assert_eq!(fs::metadata(home.path(Home::KUBECONFIG)).expect("the file").permissions().mode() & 0o777, 0o600);
}

fn a_login_made_during_a_refresh_is_kept() {
    let (home, issuer, _listener) = set_up(false);
    let slow = issuer.issued.lock().expect("no holder panics");
    let mut running = issuer.asked_by(|| start_get(&home));
    let changed = home.read(Home::KUBECONFIG).replace("refresh-0", "from-a-new-login");
    home.write(Home::KUBECONFIG, &changed);
    drop(slow);

    assert_eq!(running.wait(), Some(0), "{}", running.read("stderr"));
    assert_eq!(home.read(Home::KUBECONFIG), changed);
    assert_eq!(files_beside_the_kubeconfig(&home), ["config"]);
}

fn secrets_go_only_to_a_token_endpoint_with_tls() {
    let certificates = Certificates::generate().expect("certificates");
    let strays = Arc::new(AtomicUsize::new(0));
    let count_stray = || {
        let strays = strays.clone();
        move |_| {
            strays.fetch_add(1, Ordering::SeqCst);
            reply("400 Bad Request", &[], "")
        }
    };
    let (plain, other) = (serve(count_stray()), serve_tls(certificates.server_config(), count_stray()));
    let (plain_port, other_port) = (plain.port, other.port);
    // The first part of the path says how this issuer behaves.
    let issuer = serve_tls(certificates.server_config(), move |request| {
        let host = request.head.iter().find_map(|line| line.strip_prefix("host: ")).expect("a host");
        let endpoint = |url: String| json_reply(&json!({"token_endpoint": url}));
        let redirect = |url: String| reply("307 Temporary Redirect", &[&format!("Location: {url}")], "");
        match request.target.split('/').nth(1).unwrap_or_default() {
            "plain-endpoint" => endpoint(format!("HTTP://127.0.0.1:{plain_port}/token")),
            "plain-discovery" => redirect(format!("HTTP://127.0.0.1:{plain_port}/")),
            "moved-endpoint" => endpoint(format!("HTTPS://{host}/token")),
            _ => redirect(format!("https://127.0.0.1:{other_port}/token")),
        }
    });

    let home = Home::new();
    for (url, cause) in [
        (format!("http://127.0.0.1:{plain_port}"), "does not use TLS"),
        (format!("HTTP://localhost:{plain_port}"), "does not use TLS"),
        (format!("https://127.0.0.1:{}/plain-endpoint", issuer.port), "token endpoint, http://127.0.0.1"),
        (format!("https://127.0.0.1:{}/plain-discovery", issuer.port), "not safe to follow"),
        (format!("https://127.0.0.1:{}/moved-endpoint", issuer.port), "answered 307"),
    ] {
        let user = format!(
            "auth-provider: {{name: oidc, config: {{client-id: app, client-secret: hush, refresh-token: refresh-0, \
             idp-issuer-url: '{url}', idp-certificate-authority-data: {}}}}}",
            STANDARD.encode(certificates.authority.pem()),
        );
        home.write(Home::KUBECONFIG, kubeconfig(&format!("server: 'https://127.0.0.1:{other_port}'"), &user));
        home.scaletop().run(&["get"]).assert_failure(2, &[cause]);
        assert_eq!(strays.load(Ordering::SeqCst), 0, "{url}");
        assert_eq!(files_beside_the_kubeconfig(&home), ["config"]);
    }
}
