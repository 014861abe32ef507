//! The `oidc` provider, against an issuer that takes each refresh token only once.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::home::Home;
use super::kubeconfigs::case::{CLUSTER, kubeconfig};
use super::rights::Account;
use crate::lab::web::{Request, reply, serve_tls};
use crate::lab::{Certificates, Listener, key, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(takes_turns_with_kubectl),
        needs_cluster(an_issuer_may_want_the_secret_in_a_header),
        needs_cluster(several_at_once_spend_one_token),
        needs_cluster(a_token_that_cannot_be_saved_is_not_spent),
        needs_cluster(a_refused_token_leaves_the_file_alone),
        needs_cluster(an_interrupted_refresh_leaves_no_lock),
    ]
}

/// Its ID tokens are a service account's, which are JWTs that the API server accepts.
struct Issuer {
    account: Account,
    /// RFC 6749 requires an issuer to take the client's secret this way, and no other.
    only_basic: bool,
    /// The ID tokens given out. Their count is the number of the one refresh token that works.
    issued: Mutex<Vec<String>>,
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
    let issuer = Arc::new(Issuer { account, only_basic, issued: Mutex::default() });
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
    let _slow = issuer.issued.lock().expect("no holder panics");
    let lock = home.path(".kube/config.lock");
    for args in [&["get"][..], &[], &["--kiosk"]] {
        let mut terminal = home.scaletop().open(args);
        terminal.wait_until("the lock", |_| lock.exists());
        terminal.send(key::CTRL_C);
        terminal.wait_for_exit();
        let left: Vec<_> =
            fs::read_dir(home.path(".kube")).expect("the folder").flatten().map(|file| file.file_name()).collect();
        assert_eq!(left, ["config"], "after {args:?}");
    }
}
