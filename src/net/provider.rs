//! rustls's cryptography, extended to the client keys and signatures that kubectl takes.

use std::sync::{Arc, LazyLock};

use rustls::{
    SignatureAlgorithm, SignatureScheme,
    crypto::{CryptoProvider, KeyProvider, ring},
    pki_types::PrivateKeyDer,
    sign::{Signer, SigningKey},
};

use super::p521;

/// Makes the provider the process's default, which is where kube and reqwest look for one.
pub fn install_crypto_provider() -> Arc<CryptoProvider> {
    PROVIDER.clone()
}

#[expect(deprecated, reason = "ring is the provider that kube links")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    let usual = ring::default_provider();
    let signature_verification_algorithms = p521::added_to(usual.signature_verification_algorithms);
    let provider = CryptoProvider { key_provider: &KeyLoader, signature_verification_algorithms, ..usual };
    let _ = provider.clone().install_default();
    provider.into()
});

#[derive(Debug)]
struct KeyLoader;

/// Lets a client certificate of X.509 version 1 be used, as `openssl x509 -req` often makes.
///
/// To check that a key fits its certificate rustls must parse the certificate, and it parses only
/// version 3. It skips the check for a key that does not tell its public half. The server checks anyway.
#[derive(Debug)]
struct KeyWithoutPublicHalf(Arc<dyn SigningKey>);

impl KeyProvider for KeyLoader {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        let key = ring::sign::any_supported_type(&key).ok().or_else(|| p521::key(&key)).ok_or_else(|| {
            rustls::Error::General("it is not RSA of 2048 bits or more, P-256, P-384, P-521 or Ed25519".into())
        })?;
        Ok(Arc::new(KeyWithoutPublicHalf(key)))
    }
}

impl SigningKey for KeyWithoutPublicHalf {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
