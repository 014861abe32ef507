//! Proxies and certificate authorities on the way to a server that is not the cluster.

use base64::{Engine, engine::general_purpose::STANDARD};
use libtest_mimic::Trial;
use serde_json::json;

use super::home::Home;
use super::kubeconfigs::case::kubeconfig;
use super::proxies;
use crate::lab::web::{Request, reply, serve, serve_tls};
use crate::lab::{Certificates, Listener};
use crate::standalone;

/// Every site here refuses with these words, so an error that has them shows that the request arrived.
const ARRIVED: &str = "the site was reached";

pub fn tests() -> Vec<Trial> {
    vec![
        standalone(a_request_goes_through_the_proxy_of_its_scheme),
        standalone(loopback_and_no_proxy_are_asked_directly),
        standalone(a_proxy_that_cannot_be_used_is_not_gone_round),
        standalone(a_site_needs_an_authority_of_the_system),
        standalone(an_issuer_needs_the_authority_that_the_kubeconfig_names),
    ]
}

fn refuse(_: Request) -> String {
    reply("404 Not Found", &[], &json!({"message": ARRIVED}).to_string())
}

/// 0.0.0.0 leads to this machine, but is not loopback to the proxy rules.
fn remote(scheme: &str, listener: &Listener) -> String {
    format!("{scheme}://0.0.0.0:{}", listener.port)
}

#[track_caller]
fn assert_says(variables: &[(&str, &str)], site: &str, phrases: &[&str]) {
    let mut home = Home::new();
    for (name, value) in variables {
        home.set(name, value);
    }
    let output = home.scaletop().run(&["update-dates", "--from", site]);
    output.assert_failure(2, phrases);
    assert!(!output.stderr.contains("hush"), "{output:#?}");
}

fn a_request_goes_through_the_proxy_of_its_scheme() {
    let nowhere = Listener::start(drop);
    let login = format!("Basic {}", STANDARD.encode("me:hush@hush"));
    let forwarding = serve(move |request| {
        if request.target.starts_with("http://0.0.0.0:") && request.head.iter().any(|line| line.ends_with(&login)) {
            refuse(request)
        } else {
            reply("407 Proxy Authentication Required", &[], "")
        }
    });
    let site = serve(refuse);
    let socks = proxies::socks(site.port, Some("me:hush@hush"));
    for (scheme, port) in [("http", forwarding.port), ("socks5", socks.port)] {
        let proxy = format!("{scheme}://me:hush@hush@127.0.0.1:{port}");
        assert_says(&[("HTTP_PROXY", &proxy)], &remote("http", &nowhere), &[ARRIVED]);
    }

    // Only the site at the far end of the tunnel has a certificate to distrust.
    let site = serve_tls(Certificates::generate().expect("certificates").server_config(), refuse);
    let tunnel = proxies::http(site.port, Some("me:hush"));
    let proxy = format!("me:hush@127.0.0.1:{}", tunnel.port);
    assert_says(&[("https_proxy", &proxy)], &remote("https", &nowhere), &["cannot trust", "through http://127.0.0.1"]);
}

fn loopback_and_no_proxy_are_asked_directly() {
    let nowhere = Listener::start(drop);
    let proxy = format!("http://127.0.0.1:{}", nowhere.port);
    let site = serve(refuse);
    let exempt = format!("0.0.0.0:{}", site.port);
    assert_says(&[("HTTP_PROXY", &proxy)], &format!("http://127.0.0.1:{}", site.port), &[ARRIVED]);
    assert_says(&[("HTTP_PROXY", &proxy), ("NO_PROXY", &exempt)], &remote("http", &site), &[ARRIVED]);
    assert_says(&[("HTTPS_PROXY", &proxy), ("ALL_PROXY", &proxy)], &remote("http", &site), &[ARRIVED]);
}

fn a_proxy_that_cannot_be_used_is_not_gone_round() {
    let nowhere = Listener::start(drop);
    let site = serve(refuse);
    for start in ["ftp://me:hush", "http://me:hush/hush"] {
        let proxy = format!("{start}@127.0.0.1:{}", nowhere.port);
        assert_says(&[("HTTP_PROXY", &proxy)], &remote("http", &site), &["its proxy"]);
    }
}

fn a_site_needs_an_authority_of_the_system() {
    let certificates = Certificates::generate().expect("certificates");
    let site = serve_tls(certificates.server_config(), refuse);
    let stranger = Certificates::generate().expect("certificates");
    let folder = Home::new();
    for (authority, outcome) in [(certificates.authority, ARRIVED), (stranger.authority, "cannot trust")] {
        folder.write("ca.pem", authority.pem());
        let file = folder.path("ca.pem").display().to_string();
        assert_says(&[("SSL_CERT_FILE", &file)], &format!("https://127.0.0.1:{}", site.port), &[outcome]);
    }
}

fn an_issuer_needs_the_authority_that_the_kubeconfig_names() {
    let certificates = Certificates::generate().expect("certificates");
    let issuer = serve_tls(certificates.server_config(), refuse);
    let mut home = Home::new();
    // The system trusts the issuer throughout, which must not count.
    home.write("system.pem", certificates.authority.pem());
    home.set("SSL_CERT_FILE", &home.path("system.pem").to_string_lossy());
    let url = format!("https://127.0.0.1:{}", issuer.port);
    let file = home.path("ca.pem").display().to_string();
    let oidc = format!("idp-issuer-url: '{url}', idp-certificate-authority: '{file}', refresh-token: hush");
    let config = kubeconfig(&format!("server: '{url}'"), &format!("auth-provider: {{name: oidc, config: {{{oidc}}}}}"));
    home.write(Home::KUBECONFIG, config.replace("$NAMESPACE", "default"));
    home.scaletop().run(&["get"]).assert_failure(2, &["cannot read its idp-certificate-authority file"]);

    let stranger = Certificates::generate().expect("certificates");
    for (pem, outcome) in [
        (certificates.authority.pem(), ARRIVED),
        (stranger.authority.pem(), "cannot trust"),
        (String::new(), "holds no certificate"),
    ] {
        home.write("ca.pem", pem);
        home.scaletop().run(&["get"]).assert_failure(2, &["cannot refresh the OIDC token", outcome]);
    }
}
