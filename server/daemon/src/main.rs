//! The `semaprax-server` command line. Internal: this crate has no Rust API.

mod keygen;
mod limits;
mod lsp;
mod methods;
mod progress;
mod rpc;
mod server;
mod settings;
mod socket;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use semaprax_protocol::framing::Framing;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use crate::settings::Settings;

/// A check after an edit is mostly small allocations, on a heap that glibc's allocator leaves scattered.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The SEMAPRAX assurance daemon.
#[derive(Parser)]
#[command(name = "semaprax-server", version)]
enum Command {
    /// Serve JSON-RPC, one message a line
    Serve(ServeArgs),
    /// Serve the Language Server Protocol on stdio
    Lsp {
        /// Accepted because editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
        /// Exit when this process does
        #[arg(long = "clientProcessId", value_name = "PID")]
        client_process: Option<i64>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Install the pinned Z3 through pip, and print its path
    Provision,
    Keygen(keygen::Args),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
struct ServeArgs {
    /// Serve one client on standard input and output
    #[arg(long, conflicts_with_all = ["socket", "group", "idle_exit"])]
    stdio: bool,
    /// Listen on this Unix socket, unless systemd has passed one
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Let the members of this group connect too; it needs --root
    #[arg(long, value_name = "NAME|GID")]
    group: Option<String>,
    /// Exit once no client has been connected for this long
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    idle_exit: Option<u64>,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    let command = Command::parse();
    start_logging();
    let outcome = match command {
        Command::Serve(args) => serve(args),
        Command::Lsp {
            settings,
            client_process,
            ..
        } => serve_lsp(&settings, client_process),
        Command::Provision => provision(),
        Command::Keygen(args) => keygen::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Command::command(),
                "semaprax-server",
                &mut script,
            );
            std::io::stdout()
                .write_all(&script)
                .map(|()| ExitCode::SUCCESS)
                .map_err(Into::into)
        }
    };
    outcome.unwrap_or_else(|error| {
        writeln!(std::io::stderr(), "error: {error:#}").ok();
        ExitCode::FAILURE
    })
}

fn start_logging() {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into());
    let variable = std::env::var_os("SEMAPRAX_LOG").map_or("RUST_LOG", |_| "SEMAPRAX_LOG");
    tracing_subscriber::fmt()
        .with_env_filter(filter.with_env_var(variable).from_env_lossy())
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        // Complaining of a closed standard error on standard error would panic.
        .log_internal_errors(false)
        .init();
}

fn serve_lsp(settings: &Settings, client_process: Option<i64>) -> anyhow::Result<ExitCode> {
    server::run(settings.engine()?, async |server| {
        let orphaned = CancellationToken::new();
        if let Some(pid) = client_process {
            lsp::editor_process::watch(pid, orphaned.clone());
        }
        let dialect = |outbox| lsp::Session::new(server.engine.clone(), outbox, orphaned.clone());
        let served =
            orphaned.run_until_cancelled(server.serve_stdio(Framing::ContentLength, dialect));
        served.await.unwrap_or(Ok(ExitCode::FAILURE))
    })
}

fn serve(args: ServeArgs) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        args.group.is_none() || args.settings.root.is_some(),
        "--group lets its members read every source that this daemon can; confine it with --root DIR, \
         or pass `--root /` if that is meant"
    );
    // Before listening, so that no client connects to a daemon whose settings are wrong.
    let engine = args.settings.engine()?;
    if args.stdio {
        return server::run(engine, async |server| {
            server.serve_stdio(Framing::Lines, |_| rpc::Plain).await
        });
    }
    let access = socket::Access::new(args.group.as_deref())?;
    let listener = match (socket::Listener::inherited()?, &args.socket) {
        (Some(inherited), _) => inherited,
        (None, Some(path)) => socket::Listener::bind(path, access)
            .with_context(|| format!("cannot listen on `{}`", path.display()))?,
        (None, None) => Command::command()
            .error(
                clap::error::ErrorKind::MissingRequiredArgument,
                "`serve` needs --stdio or --socket <PATH>",
            )
            .exit(),
    };
    let idle_exit = args.idle_exit.map(Duration::from_secs);
    server::run(engine, async |server| {
        socket::serve(server, listener, access, idle_exit).await?;
        Ok(ExitCode::SUCCESS)
    })
}

fn provision() -> anyhow::Result<ExitCode> {
    let installed = semaprax_solver::provision::install_z3()?;
    let state = if installed.downloaded {
        "installed"
    } else {
        "already installed"
    };
    writeln!(std::io::stderr(), "{state}: {}", installed.solver.version)?;
    writeln!(std::io::stdout(), "{}", installed.solver.path.display())?;
    Ok(ExitCode::SUCCESS)
}
