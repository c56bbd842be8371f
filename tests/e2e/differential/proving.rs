//! The prover, with enumeration off, against the truth.

use std::collections::{BTreeMap, HashMap};
use std::thread;
use std::time::{Duration, Instant};

use semaprax_lang::hir::{FuncId, Program};
use semaprax_prover::{CallGraph, FunctionReport, Goal, Obstacle, Options, Prover, Verdict};
use semaprax_tests::PooledSolver;

use super::judge::Judge;
use super::{Generated, seeds};

const SLOW: Duration = Duration::from_secs(5);
const STACK_BYTES: usize = 256 << 20;

#[test]
fn the_prover_agrees_with_running_every_input() {
    let mut trial = Trial::default();
    let mut wrong = Vec::new();
    for seed in seeds(120) {
        let started = Instant::now();
        // A long run goes on past a program that cannot be written, and fails at its end.
        let Ok(generated) = std::panic::catch_unwind(|| Generated::new(seed)) else {
            wrong.push(seed);
            continue;
        };
        let outcome = thread::scope(|scope| {
            let judge = || {
                let options = Options {
                    rlimit: Options::default().rlimit / 10,
                    enumerate: false,
                    suggest: seed % 8 == 0,
                    ..Options::default()
                };
                trial.judge(&generated, &options)?;
                if seed % 4 != 1 {
                    return Ok(());
                }
                // So small that translations stop at all manner of places.
                let size_limit = 150 + (seed as usize * 37) % [200, 600, 3000][seed as usize % 3];
                let cramped = trial.judge(
                    &generated,
                    &Options {
                        size_limit,
                        ..options
                    },
                );
                cramped.map_err(|fault| format!("within the size {size_limit}, {fault}"))
            };
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, judge)
                .unwrap()
                .join()
        });
        if let Err(fault) = outcome.unwrap_or_else(|_| Err("the prover panicked".to_owned())) {
            println!("seed {seed}: {fault}\n{generated}");
            wrong.push(seed);
        }
        if started.elapsed() > SLOW {
            println!("seed {seed} took {:.0?}", started.elapsed());
        }
        trial.count("programs");
        if trial.counts["programs"] % 500 == 0 {
            println!("{:?}, wrong: {}", trial.counts, wrong.len());
        }
    }
    println!("{:?}, wrong: {}", trial.counts, wrong.len());
    assert!(wrong.is_empty(), "wrong answers for the seeds {wrong:?}");
    let count = |name| trial.counts.get(name).copied().unwrap_or(0);
    let says_enough = count("proved") * 5 > count("goals") && count("refuted") * 5 > count("goals");
    let says_enough =
        says_enough && count("cramped and refused") > 0 && count("cramped and not refused") > 0;
    assert!(
        says_enough || count("programs") < 20 || !seeds(100).any(|seed| seed % 4 == 1),
        "too few goals were decided to show anything"
    );
}

#[derive(Default)]
struct Trial {
    solver: PooledSolver,
    /// By unit key, so that the library is proved once.
    proved: HashMap<[u8; 32], Vec<FunctionReport>>,
    counts: BTreeMap<String, u64>,
}

impl Trial {
    fn judge(&mut self, generated: &Generated, options: &Options) -> Result<(), String> {
        let program = generated.compile();
        let ids: Vec<_> = generated
            .functions
            .iter()
            .map(|function| function.id(&program))
            .collect();
        let reports = self.prove(&program, &ids, options);
        let is_cramped = options.size_limit < Options::default().size_limit;
        for (index, function) in generated.functions.iter().enumerate() {
            let (judge, report) = (Judge::new(&program, function), &reports[&ids[index]]);
            let blame = |fault| format!("{}: {fault}", function.name);
            let postconditions = report
                .postconditions
                .iter()
                .enumerate()
                .map(|(index, verdict)| (Goal::Postcondition(index), verdict));
            let termination = report.termination.iter().map(|it| (Goal::Termination, it));
            for (goal, verdict) in postconditions
                .chain([(Goal::Safety, &report.safety)])
                .chain(termination)
            {
                judge
                    .verdict(&goal, verdict)
                    .map_err(|fault| blame(format!("{goal:?} {fault}")))?;
                match (is_cramped, verdict) {
                    (false, _) => self.count_goal(verdict, judge.is_exhaustive()),
                    (_, Verdict::Inconclusive(open)) if open.obstacle == Obstacle::TooLarge => {
                        self.count("cramped and refused")
                    }
                    _ => self.count("cramped and not refused"),
                }
            }
            judge.other_claims(report).map_err(blame)?;
            let suggestions = [
                (Goal::Safety, &report.suggestion),
                (Goal::Termination, &report.depth_suggestion),
            ];
            for (goal, suggestion) in suggestions {
                let Some(suggestion) = suggestion else {
                    continue;
                };
                let mut mended = generated.clone();
                let requires = &mut mended.functions[index].requires;
                requires.insert(
                    suggestion.position.min(requires.len()),
                    suggestion.requires.clone(),
                );
                let outcome =
                    Judge::new(&mended.compile(), &mended.functions[index]).is_mended(&goal);
                outcome.map_err(|fault| blame(format!("{suggestion:?}: {fault}")))?;
                self.count("suggestions");
            }
        }
        Ok(())
    }

    fn prove(
        &mut self,
        program: &Program,
        roots: &[FuncId],
        options: &Options,
    ) -> HashMap<FuncId, FunctionReport> {
        let graph = CallGraph::new(program);
        let mut units: Vec<_> = graph
            .reachable(roots)
            .into_iter()
            .map(|id| graph.unit_of(id))
            .collect();
        units.sort_unstable();
        units.dedup();
        let mut reports = HashMap::new();
        for index in units {
            let unit = &graph.units()[index];
            let prover = Prover {
                program,
                graph: &graph,
                solver: &self.solver,
                options,
                reports: &|id| reports.get(&id),
            };
            let found = self
                .proved
                .get(&unit.key)
                .cloned()
                .unwrap_or_else(|| prover.prove_unit(index).unwrap());
            if !roots.contains(&unit.functions[0])
                && options.size_limit == Options::default().size_limit
            {
                self.proved.insert(unit.key, found.clone());
            }
            reports.extend(unit.functions.iter().copied().zip(found));
        }
        reports
    }

    fn count_goal(&mut self, verdict: &Verdict, is_exhaustive: bool) {
        self.count("goals");
        if is_exhaustive {
            self.count("goals with every input run");
        }
        match verdict {
            Verdict::Proved(_) => self.count("proved"),
            Verdict::Refuted(_) => self.count("refuted"),
            Verdict::Inconclusive(open) => {
                let obstacle = format!("{:?}", open.obstacle);
                self.count(obstacle.split(['(', ' ']).next().unwrap_or_default())
            }
        }
    }

    fn count(&mut self, name: &str) {
        *self.counts.entry(name.to_owned()).or_default() += 1;
    }
}
