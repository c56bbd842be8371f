//! Hands a rebuilt claim to Z3, cvc5 or Lean.

use semaprax_evidence::certificate::{self as document, Claim, KernelAnswer};
use semaprax_evidence::digest::Domain;
use semaprax_protocol::{Error, Kernel};
use semaprax_solver::kernel as process;

use super::claim::Target;
use crate::goals::Goal;
use crate::proving::{PooledSolver, Proofs};
use crate::{Engine, codes};

pub struct PooledKernel<'a> {
    pub solver: PooledSolver<'a>,
    pub kernel: Kernel,
}

/// What a kernel made of a goal that the solver had proved.
pub enum Recheck {
    /// `digest` is that of the text which it checked.
    Confirmed {
        digest: String,
    },
    Rejected(String),
    /// There is no script or theorem to give it.
    Inexpressible,
    GaveUp,
}

impl PooledKernel<'_> {
    fn text_for(&self, claim: &dyn Claim) -> Result<String, String> {
        match self.kernel {
            Kernel::Lean => claim.theorem(),
            _ => Ok(claim.script().to_owned()),
        }
    }

    fn run(&self, text: &str) -> KernelAnswer {
        let PooledSolver { engine, context } = self.solver;
        match engine.0.pool.check_with(
            program_of(self.kernel),
            context.client,
            &context.cancel,
            text,
        ) {
            process::Answer::Confirmed => KernelAnswer::Confirmed,
            process::Answer::Rejected(why) => KernelAnswer::Rejected(why),
            process::Answer::GaveUp(why) => KernelAnswer::GaveUp(why),
        }
    }
}

impl document::Kernel for PooledKernel<'_> {
    fn check(&self, claim: &dyn Claim) -> KernelAnswer {
        let answer = self
            .text_for(claim)
            .map_or_else(KernelAnswer::GaveUp, |text| self.run(&text));
        // Lean fails alike on a false claim and on a hard one. Z3 can tell them apart.
        if self.kernel == Kernel::Lean && matches!(answer, KernelAnswer::GaveUp(_)) {
            let z3 = Self {
                solver: self.solver,
                kernel: Kernel::Z3,
            };
            if let rejected @ KernelAnswer::Rejected(_) = z3.run(claim.script()) {
                return rejected;
            }
        }
        answer
    }
}

impl Proofs<'_> {
    /// Whether there is a Lean, and it confirms the proof.
    pub fn is_theorem(&self, goal: &Goal<'_>) -> Result<bool, Error> {
        let (key, known) = (
            self.key_of(goal.function, goal.claim),
            &self.engine.0.caches.theorems,
        );
        if key.is_some_and(|key| known.get(&key).is_some()) {
            return Ok(true);
        }
        let is_confirmed = goal.verdict.is_proved()
            && self.engine.kernel_version(Kernel::Lean).is_ok()
            && matches!(self.recheck(goal, Kernel::Lean)?, Recheck::Confirmed { .. });
        if let Some(key) = key.filter(|_| is_confirmed) {
            known.insert(key, ());
        }
        Ok(is_confirmed)
    }

    pub fn recheck(&self, goal: &Goal<'_>, kernel: Kernel) -> Result<Recheck, Error> {
        if goal.claim.certifiable().is_none() {
            return Ok(Recheck::Inexpressible);
        }
        let kernel = PooledKernel {
            solver: self.solver(),
            kernel,
        };
        let certified = self.certify(
            Target {
                function: goal.function,
                claim: goal.claim,
                module: goal.module,
            },
            false,
        );
        let outcome = match certified.map(|(_, claim)| kernel.text_for(&claim)) {
            Ok(Ok(text)) => match kernel.run(&text) {
                KernelAnswer::Confirmed => Recheck::Confirmed {
                    digest: Domain::DischargeScript.digest(text.as_bytes()),
                },
                KernelAnswer::Rejected(why) => Recheck::Rejected(why),
                KernelAnswer::GaveUp(_) => Recheck::GaveUp,
            },
            Ok(Err(_)) => Recheck::Inexpressible,
            Err(_) => Recheck::GaveUp,
        };
        self.context.ensure_live()?;
        Ok(outcome)
    }
}

impl Engine {
    /// Fails if the kernel is not provisioned.
    pub(crate) fn kernel_version(&self, kernel: Kernel) -> Result<String, Error> {
        let version = self.0.pool.kernel_version(program_of(kernel));
        version.map_err(|missing| Error::new(codes::NO_SOLVER, missing.to_string()))
    }
}

fn program_of(kernel: Kernel) -> process::Kernel {
    match kernel {
        Kernel::Lean => process::Kernel::Lean,
        Kernel::Cvc5 => process::Kernel::Cvc5,
        _ => process::Kernel::Z3,
    }
}
