//! Lets a client certificate of X.509 version 1 be used, as `openssl x509 -req` often makes.
//!
//! To check that a key fits its certificate rustls must parse the certificate, and it parses only
//! version 3. It skips the check for a key that does not tell its public half. The server checks anyway.

use std::sync::Arc;

use rustls::{
    SignatureAlgorithm, SignatureScheme,
    crypto::{CryptoProvider, KeyProvider, ring},
    pki_types::PrivateKeyDer,
    sign::{Signer, SigningKey},
};

#[expect(deprecated, reason = "ring is the provider that kube links")]
pub fn accept_any_certificate_version() {
    if CryptoProvider::get_default().is_none() {
        let _ = CryptoProvider { key_provider: &Keys, ..ring::default_provider() }.install_default();
    }
}

#[derive(Debug)]
struct Keys;

#[derive(Debug)]
struct PrivateHalf(Arc<dyn SigningKey>);

impl KeyProvider for Keys {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        let unsupported =
            |_| rustls::Error::General("it is not RSA of 2048 bits or more, P-256, P-384 or Ed25519".into());
        Ok(Arc::new(PrivateHalf(ring::sign::any_supported_type(&key).map_err(unsupported)?)))
    }
}

impl SigningKey for PrivateHalf {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
