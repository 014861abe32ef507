//! The kubeconfigs. kubectl accepts every one but those of [`refused`].

use super::case::{CLUSTER, Case, USER, kubeconfig, plain};

pub fn files() -> Vec<Case> {
    let list = |name| Case::empty(name).variable("KUBECONFIG", "~/a:~/b");
    let anchors = "x-cluster: &shared {server: 'https://127.0.0.1:$PORT'}\nx-user: &me {token: $TOKEN}\n".to_owned()
        + &kubeconfig("<<: *shared, certificate-authority: '$CA_FILE'", "").replace("user: {}", "user: *me");
    let broken = "contexts:\n- {name: lost, context: {cluster: gone, user: gone}}\n- {name: bare}\n";
    let json = r#"{"current-context": "c", "users": [{"name": "u", "user": {"token": "$TOKEN"}}],
	"contexts": [{"name": "c", "context": {"cluster": "k", "user": "u", "namespace": "$NAMESPACE"}}],
	"clusters": [{"name": "k", "cluster": {"server": "https://127.0.0.1:$PORT", "certificate-authority-data": "$CA_DATA"}}]}"#;
    let extensions = "extensions: [{name: info, extension: {last-update: 2024-01-01, n: 1.50}}], novel: [1]";
    let empties = "token: $TOKEN, tokenFile: '', client-key: '', exec: null, as-user-extra: null";
    vec![
        Case::text("the default file", plain()),
        Case::text("an empty KUBECONFIG", plain()).variable("KUBECONFIG", ""),
        list("a list with a missing file").file("b", plain()),
        list("a list with an empty file").file("a", "").file("b", plain()),
        list("a list with a file of comments").file("a", "# nothing yet\n").file("b", plain()),
        list("an empty current-context first").file("a", "current-context: \"\"\n").file("b", plain()),
        list("null lists").file("a", "clusters: null\ncontexts: null\nusers:\npreferences: {}\n").file("b", plain()),
        list("the first name wins").file("a", plain()).file("b", kubeconfig("server: ''", "token: wrong")),
        list("a user in another file")
            .file("a", plain().replace("name: me", "name: unused"))
            .file("b", "users: [{name: me, user: {token: $TOKEN}}]"),
        Case::empty("a relative list with gaps and repeats").file("a", plain()).variable("KUBECONFIG", ":a::./a:"),
        Case::empty("paths relative to each file")
            .file("one/a", kubeconfig(&CLUSTER.replace("$CA_FILE", "../ca.crt"), "").replace("name: me", "name: x"))
            .file("two/b", "users: [{name: me, user: {tokenFile: token}}]")
            .file("ca.crt", "$CA_PEM")
            .file("two/token", "$TOKEN")
            .variable("KUBECONFIG", "one/a:two/b"),
        list("--kubeconfig over the list").file("a", "[").file("c", plain()).flags(&["--kubeconfig", "c"]),
        Case::text("--context over a lost one", plain().replace("context: main", "context: gone"))
            .flags(&["--context", "main"]),
        Case::text("an ARN for a name", plain().replace("main", "arn:aws:eks:eu-west-1:1:cluster/shop")),
        Case::text("a quoted number for a name", plain().replace("main", "'123'")),
        Case::text("unused broken contexts", plain().replace("contexts:\n", broken)),
        Case::text("an unused user with lost files", plain() + "- {name: old, user: {client-key: /gone}}\n"),
        Case::text("a key given twice", "current-context: gone\n".to_owned() + &plain()),
        Case::text("anchors and merges", anchors),
        Case::text("a second document", format!("---\n{}---\ncurrent-context: gone\n", plain())),
        Case::text("JSON with tabs and no kind", json),
        Case::cluster("extensions and unknown keys", &format!("{CLUSTER}, {extensions}")),
        Case::user("empty and null fields", empties),
        Case::text("CRLF", plain().replace('\n', "\r\n")),
        Case::text("a byte order mark", format!("\u{feff}{}", plain())),
        Case::text("UTF-16", format!("\u{feff}{}", plain().replace('\n', "\r\n")))
            .encoded(|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        Case::text("big-endian UTF-16", format!("\u{feff}{}", plain()))
            .encoded(|text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ]
}

pub fn logins() -> Vec<Case> {
    let certificate = |name, certificate: &str, key: &str| {
        Case::user(name, &format!("client-certificate: '$KEYS{certificate}', client-key: '$KEYS{key}'"))
    };
    let answer = |version: &str, status: &str| {
        let head = format!(r#""kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/{version}""#);
        format!("cat <<'END'\n{{{head}, \"status\": {status}}}\nEND")
    };
    let token = answer("v1", r#"{"token": "$TOKEN"}"#);
    let exec = |name, fields: &str| {
        Case::user(
            name,
            &format!("exec: {{apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, {fields}}}"),
        )
    };
    let beta = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: login, args: null, env: null}";
    let oidc = "auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: 'https://127.0.0.1:$PORT', id-token: $JWT}}";
    let full = "token: $ACTOR, as: nobody, as-uid: '7', as-groups: [x, 'system:masters'], as-user-extra: {example.com/why: [test]}";
    vec![
        Case::user("a token file with a newline", "tokenFile: token").file(".kube/token", "$TOKEN\n"),
        Case::user("a token file over a token", "token: wrong, tokenFile: '~/token'").file("token", " $TOKEN\r\n"),
        certificate("P-256 in PKCS #8", "p256.crt", "p256.key"),
        certificate("P-384 in SEC 1, after its parameters", "p384.crt", "p384.key"),
        certificate("P-521", "p521.crt", "p521.key"),
        certificate("Ed25519", "ed25519.crt", "ed25519.key"),
        certificate("RSA in PKCS #8", "rsa.crt", "rsa.key"),
        certificate("RSA in PKCS #1", "rsa.crt", "pkcs1.key"),
        certificate("a version 1 certificate", "version1.crt", "version1.key"),
        certificate("a key and certificate in one file", "both.pem", "both.pem"),
        Case::user("an inline certificate", "client-certificate-data: $CERTIFICATE_DATA, client-key-data: $KEY_DATA"),
        exec("a plugin on PATH", "command: login").file("bin/login", &token),
        exec("a plugin beside the file", "command: ./bin/login").file(".kube/bin/login", &token),
        exec("a plugin's args and env", "command: login, args: [a b], env: [{name: WHO, value: me}]")
            .file("bin/login", format!("[ \"$1 $WHO\" = 'a b me' ] && {token}")),
        exec("a plugin that is told the cluster", "command: login, provideClusterInfo: true")
            .file("bin/login", format!("echo \"$KUBERNETES_EXEC_INFO\" | grep $PORT | grep -qF $CA_DATA && {token}")),
        exec("a plugin's certificate", "command: login").file("bin/login", answer("v1", "$CERTIFICATE_STATUS")),
        Case::user("a v1beta1 plugin, with an expiry", beta).file(
            "bin/login",
            answer("v1beta1", r#"{"token": "$TOKEN", "expirationTimestamp": "2099-01-01T00:00:00+02:00"}"#),
        ),
        Case::user("a token over a plugin", &format!("{USER}, {beta}")).file("bin/login", "exit 1"),
        Case::user(
            "a certificate over a plugin",
            &format!("client-certificate-data: $CERTIFICATE_DATA, client-key-data: $KEY_DATA, {beta}"),
        )
        .file("bin/login", "exit 1"),
        Case::user("OIDC", oidc),
        Case::user("impersonation", "token: $ACTOR, as: boss"),
        Case::user("impersonation of groups, a UID and extras", full),
        Case::user("--as", "token: $ACTOR").flags(&["--as", "boss"]),
        Case::user("--as-group", "token: $ACTOR").flags(&["--as", "nobody", "--as-group", "system:masters"]),
    ]
}

/// Each would reach the server if its authority, or its wish to skip verification, were ignored.
pub fn refused() -> Vec<Case> {
    let both = |name, server: &str, authority: &str| {
        Case::cluster(name, &format!("server: '{server}', {authority}, insecure-skip-tls-verify: true"))
    };
    vec![
        both("an authority's file", "https://127.0.0.1:$PORT", "certificate-authority: '$CA_FILE'"),
        both("an inline authority", "https://127.0.0.1:$PORT", "certificate-authority-data: $CA_DATA"),
        both("a scheme in capitals", "HTTPS://127.0.0.1:$PORT", "certificate-authority-data: $CA_DATA"),
        Case::cluster("as YAML 1.1 says it", &format!("{CLUSTER}, insecure-skip-tls-verify: yes")),
    ]
}

pub fn routes() -> Vec<Case> {
    let at =
        |name, server: &str| Case::cluster(name, &format!("server: '{server}', certificate-authority: '$CA_FILE'"));
    let trusting = |name, fields: &str| Case::cluster(name, &format!("server: 'https://127.0.0.1:$PORT', {fields}"));
    let through = |name, proxy: &str| {
        Case::cluster(name, &format!("{}, proxy-url: '{proxy}'", CLUSTER.replace("$PORT", "$NOWHERE")))
    };
    // 0.0.0.0 leads to this machine, but is neither loopback to the proxy rules nor in the certificate.
    let remote = |name, port: &str| {
        let fields = CLUSTER.replace("127.0.0.1:$PORT", &format!("0.0.0.0:{port}"));
        Case::cluster(name, &format!("{fields}, tls-server-name: localhost"))
    };
    vec![
        at("a host name and a last slash", "https://localhost:$PORT/"),
        at("a path prefix", "https://127.0.0.1:$PREFIXED/k8s/clusters/c-1"),
        at("a path prefix and a last slash", "https://127.0.0.1:$PREFIXED/k8s/clusters/c-1/"),
        Case::text("kubectl proxy", kubeconfig("server: 'http://127.0.0.1:$PLAIN'", "")),
        Case::text("a scheme in capitals", kubeconfig("server: 'HTTP://127.0.0.1:$PLAIN'", "token: unsent")),
        at("a TLS scheme in capitals", "HTTPS://127.0.0.1:$PORT"),
        at("an @ in a path prefix", "https://127.0.0.1:$PREFIXED/k8s/clusters/me@c-1"),
        Case::cluster(
            "TLS settings that a plain server has no use for",
            "server: 'http://127.0.0.1:$PLAIN', certificate-authority: '$CA_FILE', insecure-skip-tls-verify: true",
        ),
        trusting(
            "an authority, and verification",
            "certificate-authority: '$CA_FILE', insecure-skip-tls-verify: false",
        ),
        trusting(
            "an empty authority, and no verification",
            "certificate-authority: '', insecure-skip-tls-verify: true",
        ),
        Case::text("no scheme", kubeconfig("server: '127.0.0.1:$PLAIN'", "")),
        trusting("an inline authority", "certificate-authority-data: $CA_DATA, disable-compression: true"),
        trusting("a bundle of authorities", "certificate-authority: ca").file(".kube/ca", "# old\n$OTHER_CA\n$CA_PEM"),
        trusting("the system's authorities", "").file("ca", "$CA_PEM").variable("SSL_CERT_FILE", "~/ca"),
        trusting("no verification", "insecure-skip-tls-verify: true"),
        trusting("no verification, as YAML 1.1 says it", "insecure-skip-tls-verify: yes"),
        trusting(
            "a server that is its own authority",
            "certificate-authority: '$KEYSown.crt', tls-server-name: own.test",
        ),
        trusting("a P-521 server and authority", "certificate-authority: '$KEYSown.crt', tls-server-name: signed.test"),
        remote("tls-server-name", "$PORT"),
        through("an HTTP proxy", "http://127.0.0.1:$HTTP_OPEN"),
        through("an HTTP proxy with a password", "http://me:p%40ss@127.0.0.1:$HTTP_LOCKED"),
        through("a proxy's password with a bare @", "http://me:p@ss@127.0.0.1:$HTTP_LOCKED"),
        through("a proxy's scheme in capitals", "SOCKS5://me:p@ss@127.0.0.1:$SOCKS_LOCKED"),
        through("an HTTPS proxy", "https://127.0.0.1:$HTTPS"),
        through("a SOCKS proxy", "socks5://127.0.0.1:$SOCKS_OPEN"),
        through("a SOCKS proxy with a password", "socks5://me:p%40ss@127.0.0.1:$SOCKS_LOCKED"),
        through("proxy-url over NO_PROXY", "http://127.0.0.1:$HTTP_OPEN").variable("NO_PROXY", "*"),
        remote("HTTPS_PROXY", "$NOWHERE").variable("HTTPS_PROXY", "http://127.0.0.1:$HTTP_OPEN"),
        remote("https_proxy with no scheme", "$NOWHERE").variable("https_proxy", "127.0.0.1:$HTTP_OPEN"),
        remote("HTTPS_PROXY with socks5h", "$NOWHERE").variable("HTTPS_PROXY", "socks5h://127.0.0.1:$SOCKS_OPEN"),
        remote("NO_PROXY with a range", "$PORT")
            .variable("HTTPS_PROXY", "http://127.0.0.1:$NOWHERE")
            .variable("NO_PROXY", ".example, 0.0.0.0/8"),
        remote("NO_PROXY with a port", "$PORT")
            .variable("HTTPS_PROXY", "http://127.0.0.1:$NOWHERE")
            .variable("NO_PROXY", "0.0.0.0:$PORT"),
        remote("NO_PROXY for everything", "$PORT")
            .variable("HTTPS_PROXY", "http://127.0.0.1:$NOWHERE")
            .variable("no_proxy", "*"),
        remote("HTTP_PROXY is not for TLS", "$PORT").variable("HTTP_PROXY", "http://127.0.0.1:$NOWHERE"),
        Case::text("no proxy for loopback", plain()).variable("HTTPS_PROXY", "http://127.0.0.1:$NOWHERE"),
    ]
}
