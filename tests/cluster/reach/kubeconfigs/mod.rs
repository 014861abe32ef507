//! Real kubectl and scaletop are given the same kubeconfigs, and must list the same HPAs.

pub mod case;
mod table;

use base64::{Engine, engine::general_purpose::STANDARD};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::home::Home;
use super::second::{Second, openssl, second};
use super::{proxies, rights};
use crate::lab::{Listener, eventually, free_port, shared, tools};
use crate::{needs_cluster, standalone};
use case::{Case, kubeconfig};

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(every_login),
        needs_cluster(every_route),
        needs_cluster(every_layout_of_files),
        needs_cluster(an_authority_cannot_go_with_skipping_verification),
        standalone(an_error_shows_no_secret),
    ]
}

fn every_layout_of_files() {
    compare(&second(), table::files(), Vec::new());
}

fn every_login() {
    let second = second();
    let (cluster, keys) = (&second.cluster, &second.keys);
    let p256 = "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256";
    second.issue("p256", p256, true);
    second.issue("version1", p256, false);
    second.issue("p384", "ecparam -name secp384r1 -genkey", true);
    second.issue("p521", "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521", true);
    second.issue("ed25519", "genpkey -algorithm ED25519", true);
    second.issue("rsa", "genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048", true);
    keys.write("pkcs1.key", openssl(keys, "rsa -in rsa.key -traditional"));
    keys.write("both.pem", keys.read("p256.key") + &keys.read("p256.crt"));

    // This user may do nothing but act as others, so a row proves that it did.
    let actor = cluster.user();
    let rule = json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["impersonate"]});
    rights::add_role(cluster, &json!({"metadata": {"name": actor.user}, "rules": [rule]}));
    rights::bind(cluster, &actor.user, &actor.user, json!({"verb": "impersonate", "resource": "users"}));
    rights::bind(cluster, "boss", "cluster-admin", rights::on_hpas("list"));

    let (certificate, key) = (keys.read("p256.crt"), keys.read("p256.key"));
    let values = vec![
        ("$KEYS", keys.path("").display().to_string()),
        ("$CERTIFICATE_DATA", STANDARD.encode(&certificate)),
        ("$KEY_DATA", STANDARD.encode(&key)),
        ("$CERTIFICATE_STATUS", json!({"clientCertificateData": certificate, "clientKeyData": key}).to_string()),
        ("$ACTOR", actor.token),
        ("$JWT", rights::Account::new(cluster, "default", "oidc").token()),
    ];
    compare(&second, table::logins(), values);
}

fn every_route() {
    const PREFIX: &str = " /k8s/clusters/c-1";
    let second = second();
    let admin = second.cluster.admin();
    let gate = second.cluster.gate(&admin, |mut request| {
        request.line = request.line.replacen("/me@c-1/", "/c-1/", 1);
        if request.line.contains(&format!("{PREFIX}/")) && !request.line.contains("//") {
            request.line = request.line.replacen(PREFIX, " ", 1);
            request.pass();
        }
    });
    let listeners = [
        ("$NOWHERE", Listener::start(drop)),
        ("$HTTP_OPEN", proxies::http(admin.port, None)),
        ("$HTTP_LOCKED", proxies::http(admin.port, Some("me:p@ss"))),
        ("$HTTPS", proxies::https(admin.port, second.cluster.server_tls())),
        ("$SOCKS_LOCKED", proxies::socks(admin.port, Some("me:p@ss"))),
        ("$SOCKS_OPEN", proxies::socks(admin.port, None)),
    ];
    let (home, plain) = (Home::new(), free_port().to_string());
    home.write(Home::KUBECONFIG, admin.render());
    let proxy = home.start(tools::kubectl(), &["proxy", "--port", &plain]);
    eventually("kubectl proxy", || proxy.read("stdout").find("Starting").ok_or_else(|| proxy.read("stderr")));

    let ports = listeners.iter().map(|(name, listener)| (*name, listener.port.to_string()));
    let values = ports.chain([("$PREFIXED", gate.kubeconfig.port.to_string()), ("$PLAIN", plain)]);
    let values = values.chain([("$KEYS", second.keys.path("").display().to_string())]);
    compare(&second, table::routes(), values.collect());
}

fn an_authority_cannot_go_with_skipping_verification() {
    let admin = shared::cluster().admin();
    let values = [
        ("$PORT", admin.port.to_string()),
        ("$TOKEN", admin.token.clone()),
        ("$NAMESPACE", "default".to_owned()),
        ("$CA_FILE", admin.authority.display().to_string()),
        ("$CA_DATA", STANDARD.encode(std::fs::read(&admin.authority).expect("the authority"))),
    ];
    for case in table::refused() {
        let home = case.set_up(&values);
        let kubectl = home.kubectl_names(&[]);
        assert!(kubectl.as_ref().is_err_and(|error| error.contains("insecure flag")), "{}: {kubectl:?}", case.name);
        home.scaletop().assert_cannot_start(&[], &["both a certificate-authority and insecure-skip-tls-verify"]);
    }
}

fn an_error_shows_no_secret() {
    let nowhere = Listener::start(drop);
    let server = "server: 'https://127.0.0.1:$NOWHERE', insecure-skip-tls-verify: true";
    let cases = [
        ("cannot connect", server.replace("//", "//me:hush@"), "token: hush"),
        ("through http://127.0.0.1:", format!("{server}, proxy-url: 'http://me:hush@127.0.0.1:$NOWHERE'"), ""),
        ("proxy", format!("{server}, proxy-url: 'ftp://me:hush@127.0.0.1:$NOWHERE'"), ""),
        ("line break", server.to_owned(), r#"token: "hush\nhush""#),
        ("wrong type", server.to_owned(), "token: [hush]"),
        ("not valid at line", server.to_owned(), "token: 'hush"),
        ("cannot use the context", server.to_owned(), "client-certificate-data: hush, client-key-data: hush"),
    ];
    for (cause, cluster, user) in cases {
        let values = [("$NOWHERE", nowhere.port.to_string()), ("$NAMESPACE", "default".to_owned())];
        let home = Case::text(cause, kubeconfig(&cluster, user)).set_up(&values);
        let said = home.scaletop().assert_cannot_start(&[], &[cause]);
        assert!(!said.contains("hush"), "{said}");
    }
}

fn compare(second: &Second, cases: Vec<Case>, mut values: Vec<(&str, String)>) {
    let namespace = second.cluster.namespace("table");
    namespace.add_steady_app("web", 2, 10);
    // This shows if the context's namespace is lost.
    second.cluster.namespace("other").add_app("stranger", 1, 2);
    let admin = &namespace.admin;
    let authority = std::fs::read_to_string(&admin.authority).expect("the authority");
    values.extend([
        ("$PORT", admin.port.to_string()),
        ("$TOKEN", admin.token.clone()),
        ("$NAMESPACE", namespace.name.clone()),
        ("$CA_FILE", admin.authority.display().to_string()),
        ("$CA_DATA", STANDARD.encode(&authority)),
        ("$CA_PEM", authority),
        ("$OTHER_CA", second.keys.read("ca.crt")),
    ]);

    let mut faults = Vec::new();
    for case in cases {
        let home = case.set_up(&values);
        let outcomes = [("kubectl", home.kubectl_names(case.flags)), ("scaletop", scaletop_names(&home, case.flags))];
        for (program, outcome) in outcomes.iter().filter(|(_, outcome)| outcome.as_deref() != Ok("web")) {
            faults.push(format!("{}: {program}: {outcome:?}", case.name));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn scaletop_names(home: &Home, flags: &[&str]) -> Result<String, String> {
    let output = home.run(env!("CARGO_BIN_EXE_scaletop"), &[&["get", "-o", "json"], flags].concat())?;
    let document: Value = serde_json::from_str(&output).expect("JSON on standard output");
    let items = document["items"].as_array().expect("a list of items");
    Ok(items.iter().filter_map(|item| item["name"].as_str()).collect::<Vec<_>>().join(" "))
}
