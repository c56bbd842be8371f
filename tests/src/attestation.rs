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

/// The standalone verifier of causal-continuity-engine.
pub struct Reference {
    pub python: PathBuf,
    pub script: PathBuf,
}

impl Reference {
    /// None means skip the test.
    pub fn find() -> Option<Self> {
        const DISTRIBUTION: &str = "causal-continuity-engine";
        let python = tools::python_with(DISTRIBUTION)?;
        let locate = "import importlib.metadata as m, sys; \
                      print(next(f.locate() for f in m.files(sys.argv[1]) if f.name == 'verify_proof.py'))";
        let found = Run::of(Command::new(&python).args(["-c", locate, DISTRIBUTION])).exits(0);
        Some(Self {
            python,
            script: found.stdout.trim().into(),
        })
    }

    /// It takes flags and files, and prints a JSON array with one result for each file.
    pub fn command(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command(&self.python);
        command.arg(&self.script).arg("--json");
        command
    }
}
