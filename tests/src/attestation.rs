//! Sets up keys to attest with, and finds the independent verifier.

use std::path::PathBuf;
use std::process::Command;

use crate::{Run, Sandbox, tools};

pub const TENANT: &str = "acme";
pub const PROJECT: &str = "shop";

/// New keys, and a configuration that names them.
pub struct Keys {
    /// For `--attest-config`.
    pub config: String,
    /// The key's file, or the keys' folder.
    pub secret: PathBuf,
    /// What makes `attestation verify` trust them.
    pub flags: Vec<String>,
    /// The same for the reference's verifier.
    pub reference_flags: Vec<String>,
}

impl Keys {
    pub fn hmac(sandbox: &Sandbox) -> Self {
        sandbox.server(&["keygen", "hmac", "hmac.key"]).exits(0);
        let secret = sandbox.path("hmac.key");
        Self {
            config: configure(sandbox, "hmac.toml", "hmac_key_file = \"hmac.key\""),
            flags: vec![format!("--hmac-key-file={}", secret.display())],
            reference_flags: vec![format!(
                "--hmac-key-hex={}",
                sandbox.read("hmac.key").trim()
            )],
            secret,
        }
    }

    /// Makes the configuration issue this version.
    pub fn issuing(self, schema: &str) -> Self {
        let text = std::fs::read_to_string(&self.config).unwrap();
        std::fs::write(&self.config, format!("{text}schema = \"{schema}\"\n")).unwrap();
        self
    }

    pub fn lamport(sandbox: &Sandbox, count: usize) -> Self {
        sandbox
            .server(&[
                "keygen",
                "lamport",
                "lamport",
                "--count",
                &count.to_string(),
            ])
            .exits(0);
        let registry = sandbox.read("lamport/registry.txt");
        Self {
            config: configure(sandbox, "lamport.toml", "lamport_key_dir = \"lamport\""),
            secret: sandbox.path("lamport"),
            flags: vec![format!(
                "--registry={}",
                sandbox.path("lamport/registry.txt").display()
            )],
            reference_flags: registry
                .lines()
                .map(|line| format!("--fingerprint={line}"))
                .collect(),
        }
    }
}

fn configure(sandbox: &Sandbox, name: &str, key: &str) -> String {
    let text = format!("tenant = \"{TENANT}\"\nproject = \"{PROJECT}\"\n{key}\n");
    sandbox.write(name, text).display().to_string()
}

pub const SCHEMAS: [&str; 2] = ["cce.proof.v1", "cce.proof.v2"];

/// The standalone verifier of causal-continuity-engine.
pub struct Reference {
    pub python: PathBuf,
    pub script: PathBuf,
}

impl Reference {
    /// The release that reads `schema`. None means skip the test.
    pub fn find(schema: &str) -> Option<Self> {
        let python = tools::python_with("causal-continuity-engine")?;
        let ask = ["-c", "import sys; print(sys.prefix)"];
        let prefix = Run::of(Command::new(&python).args(ask)).exits(0).stdout;
        // The two releases have the same paths, so `.ci/run` gives the later a folder of its own.
        let folder = if schema == SCHEMAS[0] { "." } else { "cce-v2" };
        let script = PathBuf::from(prefix.trim())
            .join(folder)
            .join("share/causal-continuity-engine/audit/verifiers/verify_proof.py");
        match script.is_file() {
            true => Some(Self { python, script }),
            false => tools::missing(&format!("the verifier of {schema}")),
        }
    }

    /// It takes flags and files, and prints a JSON array with one result for each file.
    pub fn command(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command(&self.python);
        command.arg(&self.script).arg("--json");
        command
    }
}
