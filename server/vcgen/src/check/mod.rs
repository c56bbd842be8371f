//! From a translation to a proof. A run returns, fails, makes a clause false, exceeds a limit or goes
//! on for ever, and every goal says that some of those outcomes cannot happen.

mod conclusion;
mod enumerate;
mod outcome;
mod run;
mod script;
mod session;
mod vc;

pub use conclusion::{Conclusion, Lemma, Lemmas, Method, Proof};
pub use enumerate::enumerate;
pub use outcome::{FailureSite, Goal, Outcome};
pub use run::{Input, Run, RunOptions};
pub use script::{BadHints, Hints, Rebuilt, UnitHints, rebuild};
pub use session::{Effort, Model, Question, Reply, Session, Unsat};
pub use vc::{Obligation, Reasoning, Step, Vc};
