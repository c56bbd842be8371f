//! `baseline`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use semaprax_protocol::BaselineParams;

use crate::check::discover;
use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::{self, Gate};
use crate::output::{self, count, printable};

/// Record today's findings, so that only new ones fail
#[derive(clap::Args)]
pub struct Args {
    /// Source files, projects, or folders to search for both; each gets its own baseline
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let found = discover::sources(&args.paths)?;
    let client = daemon.connect().await?;
    // Nothing is written until every program has been checked.
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in found.projects.iter().chain(&found.files) {
        let file = client
            .send(BaselineParams(args.gate.params(options::source(path)?)))
            .await?;
        if seen.insert(file.path.clone()) && (file.findings > 0 || Path::new(&file.path).exists()) {
            files.push(file);
        }
    }
    for file in &files {
        Destination::of_input(Path::new(&file.path))?.write(&file.text)?;
        output::print(format!(
            "recorded {} in {}\n",
            count(file.findings, "finding"),
            printable(&file.path)
        ))?;
    }
    if files.is_empty() {
        output::print("nothing fails the gate, so no baseline is needed\n")?;
    }
    Ok(0)
}
