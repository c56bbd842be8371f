//! What a verifier trusts and expects. None of it comes from the document.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use semaprax_protocol::Profile;
use serde_json::{Map, Value};

use crate::options;

#[derive(clap::Args)]
pub struct Trust {
    /// The shared key in hex, in a file that only its owner can read
    #[arg(long, value_name = "FILE")]
    hmac_key_file: Option<PathBuf>,
    /// Trust the Lamport keys whose fingerprints this file lists, one a line
    #[arg(long, value_name = "FILE")]
    registry: Vec<PathBuf>,
    /// Trust the Lamport key with this fingerprint
    #[arg(long, value_name = "DIGEST", value_parser = digest)]
    fingerprint: Vec<String>,
    /// Demand this version of the format
    #[arg(long, value_name = "SCHEMA", value_parser = ["cce.proof.v1", "cce.proof.v2", "cce.continuity-receipt.v1", "cce.continuity-receipt.v2"])]
    expect_schema: Option<String>,
    /// Demand this tenant
    #[arg(long, value_name = "ID")]
    expect_tenant: Option<String>,
    /// Demand this project
    #[arg(long, value_name = "ID")]
    expect_project: Option<String>,
    /// Demand that it is bound to this task
    #[arg(long, value_name = "ID", conflicts_with = "receipt")]
    expect_task: Option<String>,
    /// Demand that the gate ran under this profile or a stricter one
    #[arg(long, value_name = "PROFILE", conflicts_with = "receipt", value_parser = options::token::<Profile>(Profile::WORDS))]
    expect_profile: Option<Profile>,
    /// Demand this definition digest, which pins the profile, budgets and versions
    #[arg(long, value_name = "DIGEST", conflicts_with = "receipt", value_parser = digest)]
    expect_definition: Option<String>,
}

/// Far more than any key, so that a wrong file is refused quickly.
const MAX_KEY_FILE_BYTES: u64 = 4096;

impl Trust {
    /// The `context` of a request.
    pub fn context(self) -> anyhow::Result<Map<String, Value>> {
        let mut registry = self.fingerprint;
        for file in &self.registry {
            registry.extend(read_registry(file)?);
        }
        let members = [
            (
                "hmac_key_hex",
                Value::from(self.hmac_key_file.as_deref().map(read_key).transpose()?),
            ),
            (
                "registry",
                (!registry.is_empty() || !self.registry.is_empty())
                    .then_some(registry)
                    .into(),
            ),
            ("expected_schema", self.expect_schema.into()),
            ("expected_tenant", self.expect_tenant.into()),
            ("expected_project", self.expect_project.into()),
            ("expected_task", self.expect_task.into()),
            (
                "expected_profile",
                self.expect_profile.map(Profile::as_str).into(),
            ),
            ("expected_definition", self.expect_definition.into()),
        ];
        let given = members.into_iter().filter(|(_, value)| !value.is_null());
        Ok(given
            .map(|(name, value)| (name.to_owned(), value))
            .collect())
    }
}

fn read_key(path: &Path) -> anyhow::Result<String> {
    let shown = path.display();
    let unreadable = || format!("cannot read the key `{shown}`");
    let file = std::fs::File::open(path).with_context(unreadable)?;
    ensure!(
        file.metadata()?.mode() & 0o077 == 0,
        "the key `{shown}` is open to other users; run `chmod 600` on it"
    );
    let mut bytes = Vec::new();
    file.take(MAX_KEY_FILE_BYTES)
        .read_to_end(&mut bytes)
        .with_context(unreadable)?;
    let text = String::from_utf8_lossy(&bytes);
    let key = text.trim_start_matches('\u{feff}').trim();
    let is_whole = (bytes.len() as u64) < MAX_KEY_FILE_BYTES;
    ensure!(
        is_whole && !key.is_empty() && hex::decode(key).is_ok(),
        "`{shown}` does not hold one key in hex"
    );
    Ok(key.to_owned())
}

/// Blank lines, and what follows a `#`, are passed over. A faulty line is not quoted: it may be a key.
fn read_registry(path: &Path) -> anyhow::Result<Vec<String>> {
    let bytes = options::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    lines
        .map(|(line, number)| (line.split('#').next().unwrap_or_default().trim(), number))
        .filter(|(line, _)| !line.is_empty())
        .map(|(line, number)| {
            digest(line).with_context(|| format!("{}:{number}: not a fingerprint", path.display()))
        })
        .collect()
}

fn digest(text: &str) -> anyhow::Result<String> {
    let is_hex =
        |digits: &str| digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(
        text.strip_prefix("sha256:").is_some_and(is_hex),
        "expected `sha256:` and 64 hex digits"
    );
    Ok(text.to_ascii_lowercase())
}
