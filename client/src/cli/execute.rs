//! `run` and `build`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use semaprax_protocol::{Capacity, CompileParams, RunOutcome, RunParams};

use crate::daemon::Daemon;
use crate::options::{self, PlainFormat};
use crate::output::{self, BAD};

/// Run a function in the interpreter, and print what it returns
#[derive(clap::Args)]
#[command(after_help = "Exits 0 if it returns, and 1 if it fails or does not compile.")]
pub struct RunArgs {
    /// A source file, or a project's folder
    path: PathBuf,
    /// A call as a counterexample prints it, such as 'add(1, 2)'; or a function's id [default: main]
    call: Option<String>,
    /// After an id: one value for each parameter, in source syntax
    #[arg(value_parser = negatable, allow_hyphen_values = true)]
    values: Vec<String>,
    /// Give the program this command-line argument; may be repeated
    #[arg(long = "arg", value_name = "TEXT", allow_hyphen_values = true)]
    argv: Vec<String>,
    /// Give the program this file as its standard input; `-` passes ours on
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Give the program this environment variable; may be repeated. It sees none of ours
    #[arg(long, value_name = "NAME=TEXT", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Give the program a copy of the file at this relative path; may be repeated. It reaches no real file
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// The result of its next call to an interface, a file, a process or the network; may be repeated
    #[arg(long = "reply", value_name = "VALUE", allow_hyphen_values = true)]
    replies: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

/// `-1i32` is a value, though clap would take it for flags.
fn negatable(value: &str) -> Result<String, &'static str> {
    if value.starts_with("--") {
        Err("options go before the values")
    } else {
        Ok(value.to_owned())
    }
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=TEXT")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub async fn run(args: RunArgs, daemon: &Daemon) -> anyhow::Result<u8> {
    let mut params = RunParams::new(options::source(&args.path)?);
    match args.call {
        Some(call) if args.values.is_empty() && call.trim_end().ends_with([')', '}']) => {
            params.call = Some(call)
        }
        function => (params.function, params.args) = (function, args.values),
    }
    (params.argv, params.replies) = (args.argv, args.replies);
    params.env = args.env.into_iter().collect();
    for path in args.files {
        let content = BASE64_STANDARD.encode(options::read(path.as_ref())?);
        params.files_base64.insert(path, content);
    }
    if let Some(file) = &args.stdin {
        params.stdin_base64 = Some(BASE64_STANDARD.encode(options::read(file)?));
    }
    let outcome = daemon.connect().await?.send(params).await?;
    match args.format {
        PlainFormat::Json => output::print(output::json(&outcome)?)?,
        PlainFormat::Human => show(&outcome)?,
    }
    Ok(if outcome.value.is_some() {
        0
    } else {
        crate::FAILED
    })
}

fn show(outcome: &RunOutcome) -> anyhow::Result<()> {
    let written =
        |stream: &Option<String>| BASE64_STANDARD.decode(stream.as_deref().unwrap_or_default());
    std::io::stderr().write_all(&written(&outcome.stderr_base64)?)?;
    let mut stdout = written(&outcome.stdout_base64)?;
    if let Some(value) = &outcome.value {
        if stdout.last().is_some_and(|&last| last != b'\n') {
            stdout.push(b'\n');
        }
        writeln!(stdout, "{}", output::printable(value))?;
    }
    output::print(stdout)?;
    output::tell_diagnostics(outcome.diagnostic.as_slice());
    if let Some(failure) = &outcome.failure {
        output::tell(format_args!(
            "{BAD}failed{BAD:#} with {}, code {}",
            failure.domain, failure.code
        ));
    }
    if let Some(capacity) = outcome.capacity.filter(|_| !outcome.diverges) {
        let limit = match capacity {
            Capacity::Depth => "call depth",
            Capacity::Bytes => "the size of a `Bytes`",
            Capacity::Text => "the size of a string",
            Capacity::List => "the length of a list",
            other => other.as_str(),
        };
        output::tell(format_args!(
            "{BAD}stopped{BAD:#} at the interpreter's limit on {limit}"
        ));
    }
    Ok(())
}

/// Compile to a Wasm module that keeps its overflow and contract guards
#[derive(clap::Args)]
pub struct BuildArgs {
    /// A source file, or a project's folder
    path: PathBuf,
    /// Where to write it [default: NAME.wasm in the working folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn build(args: BuildArgs, daemon: &Daemon) -> anyhow::Result<u8> {
    let module = daemon
        .connect()
        .await?
        .send(CompileParams::new(options::source(&args.path)?))
        .await?;
    let file = match args.output {
        Some(file) => file,
        None => {
            let path = args.path.canonicalize()?;
            let name = if path.is_dir() {
                path.file_name()
            } else {
                path.file_stem()
            };
            PathBuf::from(name.context("name the module with --output")?)
                .with_added_extension("wasm")
        }
    };
    output::deliver(Some(&file), BASE64_STANDARD.decode(module.wasm_base64)?)?;
    output::print(format!("{}  {}\n", module.sha256, file.display())).map(|()| 0)
}
