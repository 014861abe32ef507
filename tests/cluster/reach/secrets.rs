//! Wherever a password or token can be given, it is not repeated, and not sent where others could read it.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use base64::{Engine, engine::general_purpose::STANDARD};
use libtest_mimic::Trial;
use serde_json::json;

use super::config::CONFIG;
use super::home::Home;
use super::kubeconfigs::case::kubeconfig;
use crate::lab::web::{reply, serve, serve_tls};
use crate::lab::{Certificates, Listener, key};
use crate::standalone;

/// Each has `hush` on both sides of a character that ends some part of a URL.
const PASSWORDS: [&str; 9] =
    ["hush", "hush/hush", "12/hush", "hush@hush", "hush@hush/hush", "hush#hush", "12#hush", "hush?hush", "hush hush"];

pub fn tests() -> Vec<Trial> {
    vec![
        standalone(a_password_in_a_kubeconfigs_url_is_not_repeated),
        standalone(a_password_in_a_flag_or_the_config_is_not_repeated),
        standalone(a_secret_in_place_of_a_path_is_not_repeated),
        standalone(a_token_that_the_server_quotes_is_not_repeated),
        standalone(a_query_is_not_logged_outside_the_cluster),
        standalone(the_kiosk_shows_and_stores_no_password),
        standalone(a_plain_server_gets_no_credential_in_any_letter_case),
    ]
}

fn write_kubeconfig(home: &Home, cluster: &str, user: &str) {
    home.write(Home::KUBECONFIG, kubeconfig(cluster, user).replace("$NAMESPACE", "default"));
}

fn unverified(port: u16) -> String {
    format!("server: 'https://127.0.0.1:{port}', insecure-skip-tls-verify: true")
}

/// It must exit 2 and name `cause`, with the secret neither in its message nor in its log.
#[track_caller]
fn assert_fails_discreetly(home: &Home, args: &[&str], cause: &str) {
    let log = home.path("log").display().to_string();
    let output = home.scaletop().run(&[&["--log-file", &log], args].concat());
    output.assert_failure(2, &[cause]);
    let said = output.stderr + &home.read("log");
    assert!(!said.contains("hush"), "{args:?} with\n{}\nsaid:\n{said}", home.read(Home::KUBECONFIG));
}

fn a_password_in_a_kubeconfigs_url_is_not_repeated() {
    let (nowhere, home) = (Listener::start(drop), Home::new());
    let server = unverified(nowhere.port);
    for password in PASSWORDS {
        // Where the user's name is taken for the host, that is this machine too.
        let password = password.replace("12", &nowhere.port.to_string());
        let address = format!("localhost:{password}@127.0.0.1:{}", nowhere.port);
        for scheme in ["https://", "HTTP://", ""] {
            write_kubeconfig(&home, &format!("server: '{scheme}{address}', insecure-skip-tls-verify: true"), "");
            assert_fails_discreetly(&home, &["get"], "");
        }
        for scheme in ["http://", "SOCKS5://", "ftp://", ""] {
            write_kubeconfig(&home, &format!("{server}, proxy-url: '{scheme}{address}'"), "");
            assert_fails_discreetly(&home, &["get"], "");
        }
        let oidc = format!("idp-issuer-url: 'https://{address}', client-id: app, refresh-token: hush");
        write_kubeconfig(&home, &server, &format!("auth-provider: {{name: oidc, config: {{{oidc}}}}}"));
        assert_fails_discreetly(&home, &["get"], "the URL of the issuer");

        let mut proxied = Home::new();
        proxied.set("HTTPS_PROXY", &format!("http://{address}"));
        // 0.0.0.0 leads to this machine, but is not loopback to the proxy rules.
        write_kubeconfig(&proxied, &server.replace("127.0.0.1", "0.0.0.0"), "");
        assert_fails_discreetly(&proxied, &["get"], "");
    }
    write_kubeconfig(&home, &server.replace("//", "//localhost:hush/hush@"), "");
    assert_fails_discreetly(&home, &["get"], "its server has an @ after its host. In a password, write / as %2F");
}

fn a_password_in_a_flag_or_the_config_is_not_repeated() {
    let (nowhere, home) = (Listener::start(drop), Home::new());
    write_kubeconfig(&home, &unverified(nowhere.port), "");
    for password in PASSWORDS {
        let password = password.replace("12", &nowhere.port.to_string());
        let address = format!("localhost:{password}@127.0.0.1:{}", nowhere.port);
        for url in [format!("https://{address}"), address] {
            assert_fails_discreetly(&home, &["history", "web", "--prometheus", &url], "Prometheus");
            assert_fails_discreetly(&home, &["update-dates", "--from", &url], "the URL");
            assert_fails_discreetly(&home, &["update-dates", &url], "***@127.0.0.1");
            assert_fails_discreetly(&home, &["history", "web", &format!("--since={url}")], "for '--since");
            assert_fails_discreetly(&home, &["--theme", &url], "unknown theme");

            for (setting, cause) in [(format!("'{url}'"), "line 3"), (format!("{{ url = '{url}' }}"), "Prometheus")] {
                home.write(CONFIG, format!("[[context]]\nmatch = '*'\nprometheus = {setting}"));
                assert_fails_discreetly(&home, &["history", "web"], cause);
            }
            home.write(CONFIG, "");
        }
    }
    assert_fails_discreetly(&home, &["get", "--context", "https://me:hush@localhost"], "has no context");
    // Masking one argument must not change what is said about another.
    assert_fails_discreetly(&home, &["get", "--as=oidc:me@example.com", "-o", "jsn"], "invalid value 'jsn'");
}

fn a_secret_in_place_of_a_path_is_not_repeated() {
    let (nowhere, home) = (Listener::start(drop), Home::new());
    let server = unverified(nowhere.port);
    let certificate = format!("client-certificate-data: {}", STANDARD.encode("certificate"));
    for (user, cause) in [
        ("tokenFile: hush".to_owned(), "cannot read the token file"),
        (format!("{certificate}, client-key: hush/hush"), "cannot read its client-key file"),
        ("exec: {command: 'login --client-secret hush'}".to_owned(), "belong in args"),
    ] {
        write_kubeconfig(&home, &server, &user);
        assert_fails_discreetly(&home, &["get"], cause);
    }
    let prometheus = format!("http://127.0.0.1:{}", nowhere.port);
    let flags = ["history", "web", "--prometheus", &prometheus, "--prometheus-token-file", "hush"];
    assert_fails_discreetly(&home, &flags, "cannot read the Prometheus token");

    let contents = kubeconfig(&server, "token: hush");
    assert_fails_discreetly(&home, &["get", "--kubeconfig", &contents], "not its contents");
    let mut pipeline = Home::new();
    pipeline.set("KUBECONFIG", &contents);
    assert_fails_discreetly(&pipeline, &["get"], "not its contents");

    // A parser would list the bytes of this line in decimal.
    let key = STANDARD.encode("-----BEGIN PRIVATE KEY----- hush -----END PRIVATE KEY-----\n");
    write_kubeconfig(&home, &server, &format!("{certificate}, client-key-data: {key}"));
    let output = home.scaletop().run(&["get"]);
    output.assert_failure(2, &["not valid PEM"]);
    assert!(!output.stderr.contains("104, 117, 115, 104"), "{output:#?}");
}

fn a_token_that_the_server_quotes_is_not_repeated() {
    let tls = Certificates::generate().expect("certificates").server_config();
    let gateway = serve_tls(tls, |request| {
        let sent = request.head.iter().find_map(|line| line.strip_prefix("authorization: ")).unwrap_or_default();
        reply("401 Unauthorized", &[], &json!({"message": format!("no such login: {sent}")}).to_string())
    });
    let home = Home::new();
    write_kubeconfig(&home, &unverified(gateway.port), "token: hush");
    assert_fails_discreetly(&home, &["get"], "no such login: Bearer ***");
}

fn a_query_is_not_logged_outside_the_cluster() {
    let site = serve(|request| match request.target.starts_with("/signed") {
        true => reply("404 Not Found", &[], ""),
        false => reply("302 Found", &["Location: /signed?signature=hush"], ""),
    });
    let home = Home::new();
    assert_fails_discreetly(&home, &["update-dates", "--from", &format!("http://127.0.0.1:{}", site.port)], "404");
    assert!(home.read("log").contains("GET /signed at"), "{}", home.read("log"));
}

fn the_kiosk_shows_and_stores_no_password() {
    let nowhere = Listener::start(drop);
    for password in ["hush", "hush/hush", &format!("{}/hush", nowhere.port)] {
        let home = Home::new();
        write_kubeconfig(&home, &unverified(nowhere.port).replace("//", &format!("//localhost:{password}@")), "");
        let mut terminal = home.scaletop().open(&["--kiosk"]);
        terminal.wait_for("main has no data");
        terminal.send(key::CTRL_C);
        terminal.wait_for_exit();
        let left = [terminal.bytes(), contents_under(&home.path("state"))].concat();
        assert!(memchr::memmem::find(&left, b"hush").is_none(), "{}", String::from_utf8_lossy(&left));
    }
}

fn contents_under(path: &Path) -> Vec<u8> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| contents_under(&entry.path())).collect(),
        Err(_) => fs::read(path).unwrap_or_default(),
    }
}

fn a_plain_server_gets_no_credential_in_any_letter_case() {
    let heard = Arc::new(Mutex::new(String::new()));
    let heads = heard.clone();
    let server = serve(move |request| {
        heads.lock().expect("no holder panics").push_str(&request.head.join("\n").to_lowercase());
        reply("401 Unauthorized", &[], "")
    });
    let home = Home::new();
    home.write(".kube/token", "hush");
    for start in ["http://", "HTTP://", "Http://", "HTTP://me:hush@", ""] {
        for user in ["token: hush", "tokenFile: token", "username: me, password: hush"] {
            write_kubeconfig(&home, &format!("server: '{start}127.0.0.1:{}'", server.port), user);
            assert_fails_discreetly(&home, &["get"], "refused the login");
        }
    }
    let heard = heard.lock().expect("no holder panics");
    assert!(heard.contains("horizontalpodautoscalers"), "{heard}");
    assert!(!heard.contains("authorization") && !heard.contains("hush"), "{heard}");
}
