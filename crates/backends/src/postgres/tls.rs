//! PostgreSQL's `sslmode`s. As in lib/pq, the default is `require`, which encrypts and checks nothing.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use terrane_state::{Error, Result};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::connection::Options;
use crate::arguments::home_path;

/// Removes the options that concern TLS, and acts on them.
pub fn take(options: &mut Options) -> Result<(SslMode, MakeRustlsConnect)> {
    let [mode, root, certificate, key] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| options.remove(name));
    let (mode, check_issuer, check_name) = match mode.as_deref().unwrap_or("require") {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, root.is_some(), false),
        "verify-ca" => (SslMode::Require, true, false),
        "verify-full" => (SslMode::Require, true, true),
        other => return Err(Error::Failed(format!("PostgreSQL has no sslmode {other:?}."))),
    };
    let roots = check_issuer.then(|| roots(root.as_deref())).transpose()?;
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Verifier { roots, check_name, algorithms: provider.signature_verification_algorithms };
    let failed = |error: rustls::Error| Error::Failed(format!("Cannot set up TLS for PostgreSQL: {error}."));
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(failed)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let config = match (certificate, key) {
        (Some(certificate), Some(key)) => {
            let private = PrivateKeyDer::from_pem_file(home_path(&key)).map_err(|error| unreadable(&key, error))?;
            builder.with_client_auth_cert(certificates(&certificate)?, private).map_err(failed)?
        }
        (None, None) => builder.with_no_client_auth(),
        _ => return Err(Error::Failed("Set both sslcert and sslkey, or neither.".into())),
    };
    Ok((mode, MakeRustlsConnect::new(config)))
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(path) => certificates(path)?,
    });
    Ok(roots)
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(home_path(path)).and_then(Iterator::collect).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &str, error: rustls::pki_types::pem::Error) -> Error {
    Error::Failed(format!("Cannot read {path}: {error}."))
}

#[derive(Debug)]
struct Verifier {
    /// None takes any certificate.
    roots: Option<RootCertStore>,
    check_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all)?;
            if self.check_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        by: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls12_signature(message, by, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        by: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls13_signature(message, by, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
