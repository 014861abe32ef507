//! A control plane beside the shared one. It trusts client certificates, and tests may damage it.

use std::sync::{Arc, Mutex, Weak};

use super::home::Home;
use crate::lab::{Cluster, Release, tools};

pub struct Second {
    pub cluster: Cluster,
    /// Holds the authority for client certificates.
    pub keys: Home,
}

/// It runs for as long as any test holds it, so the tests that do are listed together.
pub fn second() -> Arc<Second> {
    static SECOND: Mutex<Weak<Second>> = Mutex::new(Weak::new());
    let mut slot = SECOND.lock().expect("the second cluster starts");
    slot.upgrade().unwrap_or_else(|| {
        let keys = Home::new();
        openssl(&keys, "ecparam -name prime256v1 -genkey -noout -out ca.key");
        openssl(&keys, "req -x509 -key ca.key -subj /CN=clients -days 2 -out ca.crt");
        // Under two more names it shows a certificate that is its own authority, and one signed by that.
        openssl(&keys, "ecparam -name secp521r1 -genkey -noout -out own.key");
        let named = |name| {
            format!(
                "req -x509 -key own.key -days 2 -subj /CN={name} -addext subjectAltName=DNS:{name}.test -out {name}.crt"
            )
        };
        openssl(&keys, &named("own"));
        openssl(&keys, &format!("{} -CA own.crt -CAkey own.key -addext basicConstraints=CA:FALSE", named("signed")));
        let folder = keys.path("").display().to_string();
        let flags = [
            format!("--client-ca-file={folder}ca.crt"),
            format!("--tls-sni-cert-key={folder}own.crt,{folder}own.key"),
            format!("--tls-sni-cert-key={folder}signed.crt,{folder}own.key"),
        ];
        let flags = flags.each_ref().map(String::as_str);
        let second = Arc::new(Second { cluster: Cluster::start(Release::V1_34, &flags), keys });
        *slot = Arc::downgrade(&second);
        second
    })
}

impl Second {
    /// Makes `NAME.key` with the openssl command `generate`, and an administrator's `NAME.crt`.
    ///
    /// Without extensions, as most guides sign one, the certificate is of X.509 version 1.
    pub fn issue(&self, name: &str, generate: &str, with_extensions: bool) {
        let keys = &self.keys;
        keys.write(&format!("{name}.key"), openssl(keys, generate));
        keys.write("extensions", "extendedKeyUsage=clientAuth\n");
        openssl(keys, &format!("req -new -key {name}.key -subj /O=system:masters/CN={name} -out {name}.csr"));
        let extensions = if with_extensions { "-extfile extensions" } else { "" };
        let authority = "-CA ca.crt -CAkey ca.key -set_serial 1 -days 2";
        openssl(keys, &format!("x509 -req -in {name}.csr {authority} {extensions} -out {name}.crt"));
    }
}

/// The keys come from the tool that people make theirs with, in the forms that it writes.
pub fn openssl(keys: &Home, line: &str) -> String {
    let args: Vec<_> = line.split_whitespace().collect();
    keys.run(tools::openssl(), &args).unwrap_or_else(|error| panic!("openssl {line}: {error}"))
}
