//! The `--attest-config` file: who signs, and the least that a signature may stand for.

use std::path::{Path, PathBuf};

use semaprax_evidence::attestation::{EnvelopeSchema, is_identifier};
use semaprax_evidence::policy::Profile;
use semaprax_protocol::Error;
use serde::Deserialize;

use super::keys::Key;
use crate::codes;

pub const IDENTIFIER_RULE: &str =
    "must be 1 to 128 letters, digits or `._~-`, and start with a letter or digit";

pub struct Signer {
    pub tenant: String,
    pub project: String,
    pub key_id: String,
    pub key: Key,
    pub schema: EnvelopeSchema,
    least_profile: Profile,
    /// The key's file or folder, free of symbolic links.
    pub secret: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    tenant: String,
    project: String,
    profile: Option<String>,
    #[serde(default)]
    schema: EnvelopeSchema,
    key_id: Option<String>,
    hmac_key_file: Option<PathBuf>,
    lamport_key_dir: Option<PathBuf>,
}

impl Signer {
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::read(path).map_err(|why| {
            Error::new(
                codes::BAD_ATTEST_CONFIG,
                format!("{}: {why}", path.display()),
            )
        })
    }

    /// A caller may ask for more than the configuration does, and never for less.
    pub fn profile_for(&self, asked: Option<&str>) -> Result<Profile, Error> {
        let least = self.least_profile;
        let asked = asked
            .map_or(Ok(least), str::parse)
            .map_err(codes::from_evidence)?;
        if least.is_stricter_than(asked) {
            let message = format!(
                "this daemon attests under `{least}` or a stricter profile, and not under `{asked}`"
            );
            return Err(Error::new(codes::PROFILE_TOO_WEAK, message));
        }
        Ok(asked)
    }

    fn read(path: &Path) -> Result<Self, String> {
        let text =
            std::fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"))?;
        // The line is not quoted, since the file named may be the key's by mistake.
        let written: Written = toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            format!(
                "line {}: {}",
                before.split(|&byte| byte == b'\n').count(),
                error.message()
            )
        })?;
        let key_id = written.key_id.unwrap_or_else(|| "semaprax".to_owned());
        for (name, value) in [
            ("tenant", &written.tenant),
            ("project", &written.project),
            ("key_id", &key_id),
        ] {
            if !is_identifier(value) {
                return Err(format!("`{name}` {IDENTIFIER_RULE}"));
            }
        }
        let least_profile = match written
            .profile
            .as_deref()
            .map_or(Ok(Profile::AllowRuntimeGuard), str::parse)
        {
            Ok(Profile::ReportOnly) => {
                return Err(
                    "`report-only` never fails, so there is nothing to attest under it".to_owned(),
                );
            }
            parsed => parsed.map_err(|error| error.message)?,
        };
        let locate = |relative: &Path| {
            let named = path.with_file_name("").join(relative);
            named
                .canonicalize()
                .map_err(|error| format!("cannot find {}: {error}", named.display()))
        };
        let (key, secret) = match (written.hmac_key_file, written.lamport_key_dir) {
            (Some(file), None) => locate(&file).map(|file| (Key::hmac(&file), file))?,
            (None, Some(folder)) => {
                locate(&folder).map(|folder| (Key::lamport(&folder), folder))?
            }
            _ => return Err("give exactly one of `hmac_key_file` and `lamport_key_dir`".to_owned()),
        };
        let key = key.map_err(|error| error.message)?;
        Ok(Self {
            tenant: written.tenant,
            project: written.project,
            key_id,
            key,
            schema: written.schema,
            least_profile,
            secret,
        })
    }
}
