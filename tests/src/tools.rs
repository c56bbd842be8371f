//! Finds the binaries under test, and the programs and data that tests use.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use semaprax_solver::{locate, provision};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("tests/ is inside the repository")
}

pub fn server() -> PathBuf {
    BINARIES.join("semaprax-server")
}

pub fn client() -> PathBuf {
    BINARIES.join("semaprax-client")
}

/// Cargo builds no other package's binaries for a test, so they are brought up to date here.
static BINARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = std::env::var_os("SEMAPRAX_TEST_BINARIES") {
        return folder.into();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(repository())
        .args(["build", "--quiet", "--workspace", "--bins"]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    assert!(
        cargo.status().expect("cargo runs").success(),
        "the binaries do not build"
    );
    let this_test = std::env::current_exe().expect("the test has a path");
    this_test
        .ancestors()
        .nth(2)
        .expect("the test is in PROFILE/deps")
        .to_owned()
});

/// The Z3 that the daemon would choose, provisioned if there is none.
pub fn z3() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let install = |_| {
            provision::install_z3()
                .expect("Z3 can be provisioned")
                .solver
                .path
        };
        locate::Z3.locate(None).unwrap_or_else(install)
    });
    &PATH
}

/// A path under `../shared`, which holds test input that is not ours. None means skip the test.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let found = repository()
        .join("../shared")
        .join(relative)
        .canonicalize()
        .ok();
    if found.is_none() {
        report_skipped(&format!("../shared/{relative}"));
    }
    found
}

/// A program on `PATH` that `.ci/run` installs. None means skip the test.
pub fn optional(program: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join(program));
    candidates
        .find(|path| path.is_file())
        .or_else(|| missing(program))
}

/// `python3`, if it has this distribution from `tests/requirements.txt`. None means skip the test.
pub fn python_with(distribution: &str) -> Option<PathBuf> {
    let python = optional("python3")?;
    let probe = "import importlib.metadata as m, sys; m.version(sys.argv[1])";
    let output = Command::new(&python)
        .args(["-c", probe, distribution])
        .output();
    if output.is_ok_and(|output| output.status.success()) {
        Some(python)
    } else {
        missing(distribution)
    }
}

/// `setpriv`, if this user may become another with it. None means skip the test.
pub fn setpriv() -> Option<PathBuf> {
    if rustix::process::geteuid().is_root() {
        optional("setpriv")
    } else {
        missing("root's privilege")
    }
}

/// Under `.ci/run`, which installs everything, a missing tool is a failure.
pub(crate) fn missing<T>(tool: &str) -> Option<T> {
    assert!(
        std::env::var_os("SEMAPRAX_TEST_ALL_TOOLS").is_none(),
        "{tool} is not installed"
    );
    report_skipped(tool);
    None
}

fn report_skipped(absent: &str) {
    let thread = std::thread::current();
    // Unlike `eprintln!`, this is shown for a test that passes.
    writeln!(
        std::io::stderr(),
        "skipped {}: {absent} is absent",
        thread.name().unwrap_or("a test")
    )
    .ok();
}
