//! Domain-separated SHA-256 digests, so that bytes hashed for one purpose never pass for another.

use sha2::{Digest, Sha256};

tokens! {
    /// What a digest is of.
    #[non_exhaustive]
    pub enum Domain {
        ManifestPayload = "semaprax.assurance-manifest.payload.v1",
        ManifestSource = "semaprax.assurance-manifest.source.v1",
        /// A script, as a manifest's method record cites it.
        DischargeScript = "semaprax.smt-discharge.script.v1",
        CertificatePayload = "semaprax.smt-proof-certificate.payload.v1",
        CertificateSource = "semaprax.smt-proof-certificate.source.v1",
        CertificateScript = "semaprax.smt-proof-certificate.script.v1",
        /// A Wasm module, in every document that names one.
        Artifact = "semaprax.smt-proof-certificate.artifact.v1",
        ExtendedPayload = "semaprax.smt-proof-certificate.extended.payload.v1",
        ExtendedSource = "semaprax.smt-proof-certificate.extended.source.v1",
        ExtendedScript = "semaprax.smt-proof-certificate.extended.script.v1",
    }
}

impl Domain {
    pub fn digest(self, bytes: &[u8]) -> String {
        in_domain(self.as_str(), bytes)
    }
}

/// `sha256:` and the hex SHA-256 of the domain, a zero byte, the length of `bytes` as a
/// little-endian u64, and `bytes`.
pub fn in_domain(domain: &str, bytes: &[u8]) -> String {
    let length = (bytes.len() as u64).to_le_bytes();
    let hasher = Sha256::new_with_prefix(domain)
        .chain_update([0])
        .chain_update(length);
    spell(hasher.chain_update(bytes))
}

/// `sha256:` and the hex SHA-256 of `bytes` alone, as attestations use it and `sha256sum` prints it.
pub fn plain(bytes: &[u8]) -> String {
    spell(Sha256::new_with_prefix(bytes))
}

pub(crate) fn spell(hasher: Sha256) -> String {
    format!("sha256:{:x}", hasher.finalize())
}

pub(crate) fn has_digest_form(text: &str) -> bool {
    text.strip_prefix("sha256:")
        .is_some_and(|hex| is_lower_hex(hex, 64))
}

pub(crate) fn is_lower_hex(text: &str, length: usize) -> bool {
    text.len() == length
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_digest_equals_the_published_check_value() {
        let source = b"module m;\n\n@id(\"m.main\")\nfn main() -> i64\n{\n    0\n}\n";
        assert_eq!(
            Domain::ManifestSource.digest(source),
            "sha256:7e23c692a5f53a90bfc99fa10b17a70ce0482155f78d5ec86f4e99bffe079827"
        );
    }
}
