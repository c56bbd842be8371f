//! A loop for which no measure was found may still make only so many passes, as one whose values swing ever wider does.

use semaprax_vcgen::{LoopRule, Outcome, Probes};

use super::Strategy;
use crate::budget;
use crate::task::{Aim, Member, Task};

/// The multiples of the most passes that were seen, which are tried in turn.
const FACTORS: [u64; 3] = [1, 2, 5];

pub struct Passes;

impl Strategy for Passes {
    fn name(&self) -> &'static str {
        "a bound on the passes"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.members.iter().any(|it| !brief_loops(it).is_empty())
    }

    fn serves_proof(&self, task: &Task<'_>) -> bool {
        !task.is_open(Aim::Correctness)
    }

    fn run(&self, task: &mut Task<'_>) {
        for member in 0..task.members.len() {
            let mut plan = task
                .ending_plan
                .clone()
                .unwrap_or_else(|| task.plan.clone());
            let (symbol, loops) = (
                task.members[member].procedure.symbol.clone(),
                brief_loops(&task.members[member]),
            );
            for factor in FACTORS.into_iter().filter(|_| !loops.is_empty()) {
                for &(ordinal, seen) in &loops {
                    let passes = ((seen + 2) * factor).min(2 * budget::VARYING_PASSES);
                    plan.rules(&symbol)
                        .loops
                        .insert(ordinal, LoopRule::Unroll(passes as u32));
                }
                let size = 4 * budget::LARGE_TRANSLATION;
                let Ok(mut vc) = task.translate_within(member, &plan, &Probes::new(), size) else {
                    break;
                };
                if task.validate_side_conditions(&mut vc) {
                    task.solve_open(member, &mut vc, Aim::Termination);
                    break;
                }
            }
        }
    }
}

/// Each loop that is not known to end though every run left it soon, with the most passes that it made.
fn brief_loops(member: &Member<'_>) -> Vec<(u32, u64)> {
    let open = member.wanted(Aim::Termination);
    let loops = member.procedure.loops().into_iter();
    let seen = loops
        .filter(|it| open.contains(&Outcome::Diverges(it.site)))
        .filter_map(|it| {
            let passes = member.runs.traces.passes.get(&(member.id, it.ordinal))?;
            (!passes.is_unfinished && passes.most <= budget::VARYING_PASSES)
                .then_some((it.ordinal, passes.most))
        });
    seen.collect()
}
