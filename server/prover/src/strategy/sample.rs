//! Runs of guessed inputs. They find the plain faults, and the states that feed every later guess.

use semaprax_lang::interp::MAX_FRAMES;
use semaprax_vcgen::Goal;

use super::Strategy;
use crate::budget::inputs;
use crate::task::Task;

pub struct Sample;

impl Strategy for Sample {
    fn name(&self) -> &'static str {
        "sampling"
    }

    fn applies(&self, _: &Task<'_>) -> bool {
        true
    }

    fn run(&self, task: &mut Task<'_>) {
        for member in &mut task.members {
            let (runs, is_loop_free) = (&mut member.runs, member.procedure.traits.loop_free);
            runs.sample(inputs::FIRST);
            if !is_loop_free
                || runs.witness(&Goal::Safety).is_none()
                    && member.procedure.traits.frames <= Some(MAX_FRAMES)
            {
                runs.sample(inputs::ALL);
            }
            if member.procedure.traits.cycle.is_some() || !member.procedure.loops().is_empty() {
                runs.explore(inputs::MUTANTS);
            }
        }
    }
}
