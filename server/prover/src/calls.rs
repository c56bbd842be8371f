//! Which callees are taken by their bodies.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use semaprax_vcgen::ir::{Ir, Procedure, Stmt};
use semaprax_vcgen::{CallRule, Lemmas, Plan};

use crate::budget;
use crate::hints::distinct;

/// Each once, in the order of the calls.
pub fn callees(ir: &Ir<'_>, procedure: &Procedure) -> Vec<Rc<Procedure>> {
    let symbols = procedure
        .statements()
        .into_iter()
        .filter_map(|stmt| match stmt {
            Stmt::Call { callee, .. } => Some(callee),
            _ => None,
        });
    distinct(symbols)
        .into_iter()
        .filter_map(|it| ir.procedure(it))
        .collect()
}

/// A small loop-free callee is cheaper by its body, and exact.
pub fn inline_light(ir: &Ir<'_>, lemmas: &dyn Lemmas, root: &Rc<Procedure>, plan: &mut Plan) {
    inline(ir, root, plan, &mut |callee| {
        let never_fails = lemmas
            .of(&callee.symbol)
            .is_some_and(|it| it.summary().never_fails);
        let most = if never_fails {
            budget::LIGHT_CALLEE
        } else {
            budget::FALLIBLE_CALLEE
        };
        callee.traits.loop_free && callee.traits.weight <= most
            || callee.traits.depends_on_world && callee.traits.weight <= budget::HEAVY_CALLEE
    });
}

/// Takes by its body each callee that is chosen. The clauses of the others are translated, so their calls count too.
pub fn inline(
    ir: &Ir<'_>,
    root: &Rc<Procedure>,
    plan: &mut Plan,
    is_chosen: &mut dyn FnMut(&Procedure) -> bool,
) {
    let (mut pending, mut seen) = (
        vec![root.clone()],
        FxHashSet::from_iter([root.symbol.clone()]),
    );
    while let Some(procedure) = pending.pop() {
        let is_unfolded =
            Rc::ptr_eq(&procedure, root) || procedure.is_invariant || is_by_body(plan, &procedure);
        for callee in reached(ir, &procedure, is_unfolded)
            .into_iter()
            .filter(|it| seen.insert(it.symbol.clone()))
        {
            let is_in_cycle =
                callee.traits.cycle.is_some() && callee.traits.cycle == root.traits.cycle;
            if callee.body.is_some()
                && !callee.is_invariant
                && !is_in_cycle
                && !is_by_body(plan, &callee)
                && is_chosen(&callee)
            {
                plan.rules(&callee.symbol).call = CallRule::Inline(1);
            }
            pending.push(callee);
        }
    }
}

/// The roots, and then the callees whose bodies the plan has translated.
pub fn unfolded(ir: &Ir<'_>, roots: Vec<Rc<Procedure>>, plan: &Plan) -> Vec<Rc<Procedure>> {
    let named = plan
        .functions
        .keys()
        .filter(|symbol| roots.iter().all(|it| it.symbol != **symbol));
    let others: Vec<_> = named
        .filter_map(|it| ir.procedure(it))
        .filter(|it| is_by_body(plan, it))
        .collect();
    [roots, others].concat()
}

/// The functions without loops of each call cycle that the procedures call into.
pub fn recursive_callees(ir: &Ir<'_>, callers: &[Rc<Procedure>]) -> Vec<Rc<Procedure>> {
    let reached = callers.iter().flat_map(|it| callees(ir, it));
    let cycles = distinct(reached.filter_map(|it| it.traits.cycle));
    let members = cycles
        .into_iter()
        .flat_map(|it| &ir.graph.units()[it].functions);
    members
        .map(|&id| ir.of(id))
        .filter(|it| it.body.is_some() && !it.is_invariant && it.loops().is_empty())
        .collect()
}

fn is_by_body(plan: &Plan, procedure: &Procedure) -> bool {
    matches!(
        plan.call_rule(&procedure.symbol),
        CallRule::Inline(_) | CallRule::Unroll(_)
    )
}

fn reached(ir: &Ir<'_>, procedure: &Procedure, with_body: bool) -> Vec<Rc<Procedure>> {
    if with_body {
        return callees(ir, procedure);
    }
    let code = procedure
        .requires
        .iter()
        .chain(&procedure.ensures)
        .flat_map(|it| semaprax_vcgen::ir::statements(&it.code));
    let called = code.filter_map(|stmt| match stmt {
        Stmt::Call { callee, .. } => ir.procedure(callee),
        _ => None,
    });
    called.collect()
}
