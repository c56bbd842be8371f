//! Proof by running every admitted input. It needs no solver.

use std::collections::BTreeSet;
use std::sync::Arc;

use semaprax_lang::hir::{FuncId, Native};
use semaprax_lang::interp::{Cause, Stop};
use semaprax_lang::value::Value;
use semaprax_smt::Range;

use super::conclusion::key_of;
use super::{Input, Method, Outcome, Reasoning, Run, RunOptions, Step};
use crate::exec::admitted_ranges;
use crate::ir::{Ir, Type};

/// Rules out those of the outcomes that no input has. `None` if there are more than `most` inputs,
/// or the runs do not all end within `steps`. `watch` sees each run, and says whether to go on.
pub fn enumerate(
    ir: &Ir<'_>,
    function: FuncId,
    mut outcomes: BTreeSet<Outcome>,
    (most, mut steps): (u64, u64),
    watch: &mut dyn FnMut(&Run) -> bool,
) -> Option<Step> {
    let procedure = Some(ir.of(function)).filter(|_| !ir.is_altered())?;
    let mut ranges = admitted_ranges(ir, &procedure.symbol).ok()?.into_iter();
    let types = procedure
        .parameters()
        .map(|var| &procedure.variable(var).ty);
    let domains = types
        .map(|ty| values(ty, &mut ranges, most as usize))
        .collect::<Option<Vec<_>>>()?;
    // A run cannot show that these did not happen.
    outcomes.retain(|it| {
        !matches!(
            it,
            Outcome::FactFalse(_)
                | Outcome::ExceedsFrames(_)
                | Outcome::ExceedsLimit
                | Outcome::Given(..)
        )
    });
    let mut inputs = 0;
    for args in product(&domains, most as usize)? {
        // With no host, a run that reads input is blocked: one empty input would prove nothing.
        let run = Run::new(
            ir.program,
            function,
            Input { args, host: None },
            RunOptions {
                steps,
                ..RunOptions::default()
            },
        );
        if !watch(&run)
            || !run
                .stops()
                .iter()
                .all(|stop| matches!(stop, Stop::Failure(_)))
        {
            return None;
        }
        steps = steps.checked_sub(run.steps())?;
        inputs += u64::from(run.is_admitted());
        let seen = run.outcomes(ir.program, &procedure);
        match run.failure().map(|failure| failure.cause) {
            Some(_) if !seen.iter().any(|it| matches!(it, Outcome::Fails(_))) => return None,
            Some(
                Cause::AddOverflow | Cause::SubOverflow | Cause::MulOverflow | Cause::NegOverflow,
            ) => {
                outcomes.retain(|it| !matches!(it, Outcome::Diverges(_)));
            }
            _ => {}
        }
        seen.iter().for_each(|outcome| _ = outcomes.remove(outcome));
    }
    let function = procedure.symbol.clone();
    Some(Step {
        key: key_of(ir, &function),
        reasoning: Reasoning {
            function,
            plan: Default::default(),
            outcomes,
            assumed: Vec::new(),
            relied_on: Vec::new(),
        },
        method: Method::Enumerated { inputs },
        is_altered: false,
    })
}

/// Every value of the type within the next of the ranges, which are one for each leaf.
fn values(ty: &Type, ranges: &mut dyn Iterator<Item = Range>, most: usize) -> Option<Vec<Value>> {
    match ty {
        Type::Bool => ranges
            .next()
            .map(|_| vec![Value::Bool(false), Value::Bool(true)]),
        Type::Int(_) => {
            let (low, high) = ranges.next()?.bounds()?;
            (high - low < most as i128).then(|| (low..=high).map(Value::Int).collect())
        }
        // A run takes an unknown function for a constant one.
        Type::Aggregate(aggregate) if aggregate.native == Some(Native::Function) => None,
        Type::Aggregate(aggregate) => {
            if !aggregate.cases.is_empty() {
                ranges.next();
            }
            let mut all = Vec::new();
            for case in 0..aggregate.cases.len().max(1) {
                let fields = aggregate.fields[aggregate.fields_of(case)].iter();
                let fields = fields
                    .map(|field| values(&field.ty, ranges, most))
                    .collect::<Option<Vec<_>>>()?;
                let value = |fields| Value::Adt {
                    case: case as u32,
                    fields: Arc::new(fields),
                };
                all.extend(product(&fields, most.checked_sub(all.len())?)?.map(value));
            }
            Some(all)
        }
        Type::Char | Type::Float | Type::Count(_) | Type::Sequence(_) => None,
    }
}

fn product(domains: &[Vec<Value>], most: usize) -> Option<impl Iterator<Item = Vec<Value>>> {
    let count = domains.iter().try_fold(1usize, |count, it| {
        count.checked_mul(it.len()).filter(|&count| count <= most)
    })?;
    Some((0..count).map(move |mut index| {
        let digit = |domain: &Vec<Value>| {
            let value = domain[index % domain.len()].clone();
            index /= domain.len();
            value
        };
        domains.iter().map(digit).collect()
    }))
}
