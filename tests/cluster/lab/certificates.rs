//! A throwaway certificate authority, and a server certificate for loopback.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;

pub struct Certificates {
    pub authority: rcgen::Certificate,
    /// Separate from the authority, as rustls refuses a CA certificate for a server's own.
    pub server: rcgen::Certificate,
    pub server_key: KeyPair,
}

impl Certificates {
    pub fn generate() -> Result<Self, rcgen::Error> {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "lab");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;

        let server_key = KeyPair::generate()?;
        let server = CertificateParams::new(["127.0.0.1", "::1", "localhost"].map(String::from))?
            .signed_by(&server_key, &issuer)?;
        Ok(Self { authority: issuer.as_ref().clone(), server, server_key })
    }

    pub fn server_config(&self) -> Arc<rustls::ServerConfig> {
        let key = PrivatePkcs8KeyDer::from(self.server_key.serialize_der());
        let config = rustls::ServerConfig::builder_with_provider(crypto())
            .with_safe_default_protocol_versions()
            .expect("a TLS version")
            .with_no_client_auth()
            .with_single_cert(vec![self.server.der().clone()], key.into())
            .expect("the key belongs to the certificate");
        Arc::new(config)
    }
}

/// The provider that the program itself links, so the tests build no second one.
#[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
pub fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

impl super::Cluster {
    /// For a stand-in that the cluster's own authority vouches for.
    pub fn server_tls(&self) -> Arc<rustls::ServerConfig> {
        self.certificates.server_config()
    }
}
