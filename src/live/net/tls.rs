//! The certificate authorities that are trusted.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::NamedTempFile;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// The system's roots, and those that the user added.
#[derive(Default)]
pub struct Roots {
    added: Vec<CertificateDer<'static>>,
    system: OnceLock<Vec<CertificateDer<'static>>>,
}

impl Roots {
    pub fn with_file(path: &Path) -> Result<Self, String> {
        let added = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        match added {
            Ok(added) if added.is_empty() => Err(format!("{} holds no PEM certificate", path.display())),
            Ok(added) => Ok(Self { added, ..Self::default() }),
            Err(error) => Err(format!("cannot read {}: {error}", path.display())),
        }
    }

    fn all(&self) -> impl Iterator<Item = &CertificateDer<'static>> {
        self.system.get_or_init(|| rustls_native_certs::load_native_certs().certs).iter().chain(&self.added)
    }

    pub fn for_ureq(&self) -> TlsConfig {
        let roots: Vec<_> = self.all().map(|root| Certificate::from_der(root).to_owned()).collect();
        TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&roots))
            .unversioned_rustls_crypto_provider(provider())
            .build()
    }

    pub fn for_rustls(&self) -> Result<rustls::ClientConfig, rustls::Error> {
        let mut store = rustls::RootCertStore::empty();
        store.add_parsable_certificates(self.all().cloned());
        let versions = rustls::ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        Ok(versions.with_root_certificates(store).with_no_client_auth())
    }

    /// For a driver that takes its roots only from a file.
    pub fn as_file(&self) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::new()?;
        for root in self.all() {
            writeln!(file, "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----", BASE64_STANDARD.encode(root))?;
        }
        Ok(file)
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with nothing but a C compiler")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
