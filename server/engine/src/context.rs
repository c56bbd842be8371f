//! What the engine knows of a request besides its parameters.

use std::sync::Arc;

use semaprax_protocol::{CheckReport, Error};
use tokio_util::sync::CancellationToken;

use crate::Analysis;

/// Who is asking.
#[derive(Clone, Default)]
pub struct Context {
    pub cancel: CancellationToken,
    /// The solvers are shared fairly between clients.
    pub client: u64,
    pub observer: Option<Arc<dyn Observer>>,
}

/// Follows a `check` as it runs. Its reports leave out the goals that are not decided yet.
pub trait Observer: Send + Sync {
    /// The program that the reports are about.
    fn analysed(&self, analysis: &Arc<Analysis>);
    /// At once if the program has errors, and every so often while verdicts arrive.
    fn partial(&self, report: CheckReport);
    fn progress(&self, done: usize, total: usize);
}

impl Context {
    pub(crate) fn ensure_live(&self) -> Result<(), Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        Ok(())
    }
}
