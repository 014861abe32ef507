//! Whom a connection trusts.
//!
//! kubectl takes a server whose own certificate is the kubeconfig's authority, as one made by
//! `openssl req -x509` is. rustls refuses that for being a CA.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, anyhow};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use kube::{
    Config,
    client::{ConfigExt, RustlsTlsError},
};
use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use super::{keys::PROVIDER, stack::own_words};

pub fn over<C>(connector: C, config: &Config) -> anyhow::Result<HttpsConnector<C>> {
    LazyLock::force(&PROVIDER);
    let mut tls = config.rustls_client_config().map_err(|error| match error {
        // This error lists the bytes of the faulty line, which is the whole key if its line breaks were lost.
        kube::Error::RustlsTls(RustlsTlsError::InvalidIdentityPem(_)) => {
            anyhow!("its client certificate or key is not valid PEM")
        }
        error => own_words(error),
    })?;
    if let Some(authorities) = config.root_cert.as_ref().filter(|_| !config.accept_invalid_certs) {
        tls.dangerous().set_certificate_verifier(Arc::new(Authorities::new(authorities)?));
    }
    let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        let name = name.try_into().context("its tls-server-name is not a host name")?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_http1().wrap_connector(connector))
}

#[derive(Debug)]
struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl Authorities {
    fn new(certificates: &[Vec<u8>]) -> anyhow::Result<Self> {
        let certificates: Vec<_> = certificates.iter().cloned().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), PROVIDER.clone()).build();
        Ok(Self { certificates, usual: usual.ok().context("its certificate-authority holds no certificate")? })
    }
}

impl ServerCertVerifier for Authorities {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(own, intermediates, name, ocsp, now) {
            // Its dates have been checked by then, and its name has not.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && self.certificates.contains(own) =>
            {
                verify_server_name(&ParsedCertificate::try_from(own)?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    fn authority(last_year: i32) -> CertificateDer<'static> {
        let mut params = CertificateParams::new(["api.test".to_owned()]).unwrap();
        (params.is_ca, params.not_after) = (IsCa::Ca(BasicConstraints::Unconstrained), date_time_ymd(last_year, 1, 1));
        params.self_signed(&KeyPair::generate().unwrap()).unwrap().into()
    }

    #[test]
    fn an_authority_may_be_the_server_only_if_it_is_listed_current_and_of_that_name() {
        let (listed, expired, stranger) = (authority(3000), authority(2000), authority(3000));
        let trust = Authorities::new(&[listed.to_vec(), expired.to_vec()]).unwrap();
        let accepts = |certificate, name: &'static str| {
            trust.verify_server_cert(certificate, &[], &name.try_into().unwrap(), &[], UnixTime::now()).is_ok()
        };
        assert!(accepts(&listed, "api.test"));
        assert!(!accepts(&listed, "other.test"));
        assert!(!accepts(&expired, "api.test"));
        assert!(!accepts(&stranger, "api.test"));
    }
}
