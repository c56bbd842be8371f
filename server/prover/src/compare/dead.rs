//! The calls of a function that no run makes.

use std::collections::BTreeMap;

use semaprax_lang::hir::{ExprId, FuncId};
use semaprax_lang::interp::Cause;
use semaprax_vcgen::ir::{Block, Ir, Part, Site, SiteId, Stmt, Symbol};
use semaprax_vcgen::{Obligation, Outcome, Plan, Probes, Request};

use crate::solver::{Answer, BudgetedSolver, Stakes};
use crate::{Prover, budget, calls};

impl Prover<'_> {
    /// The functions that its body calls only where no admitted input leads. `None` if the solver was in trouble.
    pub fn dead_callees(&self, id: FuncId) -> Option<Vec<Symbol>> {
        let ir = Ir::new(self.program, self.graph);
        let (whole, mut sites) = (ir.of(id), BTreeMap::new());
        // Each call is marked by a check that fails and is passed over, as an overflow can be.
        let mut plan = Plan {
            ignores_overflow: true,
            ..Plan::default()
        };
        calls::inline_light(&ir, self, &whole, &mut plan);
        let (mut marked, first) = ((*whole).clone(), whole.sites.len() as SiteId);
        marked
            .body
            .iter_mut()
            .for_each(|body| mark(body, first, &mut sites));
        marked.sites.extend(sites.values().map(|_| Site {
            expr: ExprId(0),
            part: Part::Body,
        }));

        let mut solver = BudgetedSolver::new(
            self.solver,
            self.options.rlimit,
            self.options.rlimit * budget::COMPARISON_WORK,
        );
        let request = Request {
            function: &whole.symbol,
            plan: &plan,
            lemmas: self,
            probes: &Probes::new(),
            size: self.options.size_limit,
        };
        let Ok(mut vc) = solver.translate(&ir.with(marked), request) else {
            return Some(Vec::new());
        };
        let mut left: Vec<_> = sites
            .into_iter()
            .map(|(callee, site)| {
                (
                    callee,
                    vc.formula(&Obligation::Outcome(Outcome::Fails(site))),
                )
            })
            .collect();
        while !left.is_empty() {
            let reached: Vec<_> = left.iter().map(|it| it.1).collect();
            let any = vc.terms.any_of(reached.iter().copied());
            let question = vc.search(any, &reached);
            match solver.answer(&mut vc, &question, false, Stakes::High) {
                Answer::Unsat => break,
                Answer::Sat(model) if reached.iter().any(|&it| model.holds(it)) => {
                    left.retain(|it| !model.holds(it.1))
                }
                _ => left.clear(),
            }
        }
        (!solver.is_transient()).then(|| left.into_iter().map(|it| it.0).collect())
    }
}

fn mark(block: &mut Block, first: SiteId, sites: &mut BTreeMap<Symbol, SiteId>) {
    for mut stmt in std::mem::take(block) {
        match &mut stmt {
            Stmt::Call { callee, .. } => {
                let next = first + sites.len() as SiteId;
                let site = *sites.entry(callee.clone()).or_insert(next);
                block.push(Stmt::Check {
                    site,
                    cause: Cause::AddOverflow,
                    holds: false.into(),
                });
            }
            Stmt::If {
                then, otherwise, ..
            } => [then, otherwise]
                .into_iter()
                .for_each(|it| mark(it, first, sites)),
            Stmt::Block { body, .. } => mark(body, first, sites),
            Stmt::Loop(the_loop) => [&mut the_loop.test, &mut the_loop.body]
                .into_iter()
                .for_each(|it| mark(it, first, sites)),
            _ => {}
        }
        block.push(stmt);
    }
}
