//! Why a conjunct of a `//@` line is not used.

use semaprax_vcgen::ir::{Expr, Ir, Loop, Op, Procedure, Written};
use semaprax_vcgen::{Moment, Point};

use super::Houdini;
use crate::hints::{Evaluator, Speller, State, parts};
use crate::report::{HintFault, RejectedHint, Site};

/// `states` gives those that runs were in at a loop's head.
pub fn written_faults(
    houdini: &Houdini<'_>,
    procedure: &Procedure,
    states: &dyn Fn(&Loop) -> Vec<State>,
) -> Vec<RejectedHint> {
    let rejected = |written: &Written, (fault, values)| RejectedHint {
        site: Site {
            function: procedure.symbol.clone(),
            expr: written.source.0,
        },
        fault,
        values,
    };
    let mut faults = Vec::new();
    for (position, written) in (0..).zip(&procedure.asserts) {
        let is_unshown = houdini
            .unshown
            .contains(&(procedure.symbol.clone(), position));
        let fault = if written.fact.is_none() {
            Some(HintFault::Inexpressible)
        } else {
            is_unshown.then_some(HintFault::NotShown)
        };
        faults.extend(fault.map(|fault| rejected(written, (fault, Vec::new()))));
    }
    for the_loop in procedure
        .loops()
        .into_iter()
        .filter(|it| !it.invariants.is_empty())
    {
        let (point, states) = (
            houdini
                .points
                .get(&(procedure.symbol.clone(), Point::Loop(the_loop.ordinal))),
            states(the_loop),
        );
        for written in &the_loop.invariants {
            let Some(fact) = &written.fact else {
                faults.push(rejected(written, (HintFault::Inexpressible, Vec::new())));
                continue;
            };
            let mut evaluator = Evaluator::new(houdini.ir);
            let against = states
                .iter()
                .filter(|state| evaluator.number(state, fact) == Some(0))
                .min_by_key(|it| it.passes);
            if let Some(state) = against {
                let values = values(houdini.ir, procedure, fact, &mut |part| {
                    evaluator.number(state, part)
                });
                faults.push(rejected(
                    written,
                    (
                        HintFault::FalseInRun {
                            passes: state.passes,
                        },
                        values,
                    ),
                ));
            } else if let Some((point, (moment, row))) =
                point.and_then(|point| Some((point, point.dropped.get(fact)?)))
            {
                let probes = point.probes();
                let values = values(houdini.ir, procedure, fact, &mut |part| {
                    row.as_ref()?[probes.iter().position(|it| it == part)?]
                });
                faults.push(rejected(
                    written,
                    (
                        if *moment == Moment::Entry {
                            HintFault::NotOnEntry
                        } else {
                            HintFault::NotKept
                        },
                        values,
                    ),
                ));
            }
        }
    }
    faults
}

fn values(
    ir: &Ir<'_>,
    procedure: &Procedure,
    fact: &Expr,
    value: &mut dyn FnMut(&Expr) -> Option<i128>,
) -> Vec<(String, String)> {
    let mut speller = Speller::new(ir, procedure);
    let places = named_places(fact);
    let each = places.iter().filter_map(|place| {
        let (number, is_bool) = (
            value(place)?,
            matches!(speller.type_of(place), Some(semaprax_vcgen::ir::Type::Bool)),
        );
        Some((
            speller.hint(place)?,
            if is_bool {
                (number != 0).to_string()
            } else {
                number.to_string()
            },
        ))
    });
    each.collect()
}

pub fn named_places(fact: &Expr) -> Vec<Expr> {
    parts(fact, |part| {
        matches!(
            part,
            Expr::Var(_) | Expr::Op(Op::Field(_) | Op::Len | Op::Capacity, _)
        )
    })
}
