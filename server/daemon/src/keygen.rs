//! `keygen`.

use std::path::PathBuf;
use std::process::ExitCode;

use semaprax_engine::{generate_hmac_key, generate_lamport_keys};

/// Make keys for `attest`, in files that only their owner can read
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    scheme: Scheme,
}

#[derive(clap::Subcommand)]
enum Scheme {
    /// One shared key: whoever can verify with it can also sign
    Hmac {
        /// The new file; one that exists is never replaced
        file: PathBuf,
    },
    /// Keys that sign once each, and the registry with which anyone can verify
    Lamport {
        /// The folder to create, or to add to
        dir: PathBuf,
        /// How many keys, and so how many attestations
        #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        count: u32,
    },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.scheme {
        Scheme::Hmac { file } => {
            generate_hmac_key(&file)?;
            eprintln!(
                "wrote a key to {}; name it as `hmac_key_file` in the --attest-config file",
                file.display()
            );
        }
        Scheme::Lamport { dir, count } => {
            let registry = generate_lamport_keys(&dir, count as usize)?;
            eprintln!(
                "added {count} to the keys in {}; name it as `lamport_key_dir` in the --attest-config file",
                dir.display()
            );
            eprintln!(
                "publish a copy of {}, which holds no secret",
                registry.display()
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}
