//! Internal: the SEMAPRAX front end, interpreter and Wasm emitter.

mod builtin;
mod check;
mod diagnostic;
pub mod hir;
mod index;
pub mod interp;
mod reuse;
pub mod syntax;
pub mod value;
pub mod wasm;

pub use diagnostic::{Diagnostic, Severity};
pub use index::{Index, Symbol, SymbolKind};

/// Checks the modules of one program. It never fails: what cannot be checked gets a [`hir::Gap`].
pub fn compile(files: &[SourceFile<'_>], options: &Options) -> Compilation {
    with_deep_stack(|| check::check(files, options, None)).expect("only reuse can fail")
}

/// Gives what [`compile`] gives, and sooner if only the code of some functions has changed since
/// `earlier` was compiled from `texts`.
pub fn recompile(
    earlier: &Compilation,
    texts: &[&str],
    files: &[SourceFile<'_>],
    options: &Options,
) -> Compilation {
    reuse::Earlier::new(earlier, texts, files)
        .and_then(|earlier| with_deep_stack(|| check::check(files, options, Some(&earlier))))
        .unwrap_or_else(|| compile(files, options))
}

/// `ModuleId(i)` is the `i`th file given. A byte-order mark is skipped; spans still count its bytes.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile<'a> {
    pub text: &'a str,
    pub is_law_file: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A loose file, which may not import.
    pub standalone: bool,
    /// Dependencies whose sources were not found. Importing from one gives a gap and no error.
    pub missing_packages: Vec<String>,
    /// The project's profile. Only one bears on meaning: it allows more output.
    pub profile: Option<String>,
    /// How many of the last files belong to dependencies. A name that is unknown there may be newer
    /// than we are, so it gives a gap and no error.
    pub dependency_files: usize,
}

#[derive(Debug)]
pub struct Compilation {
    pub program: hir::Program,
    /// By module, then position.
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    /// How many functions [`recompile`] took from the earlier compilation.
    pub reused: usize,
    memo: reuse::Memo,
}

/// Runs `work` with room to recurse on the tallest expression that the parser admits.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    const STACK_BYTES: usize = 32 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let result = thread.expect("the system refused a thread").join();
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
