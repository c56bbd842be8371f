//! What a call in a hint means. It never runs, so nothing says that it returns: whether it does is a
//! function of the arguments, as its result is, and all that is known of the result rests on that.

use std::rc::Rc;

use semaprax_lang::hir::Ty;
use semaprax_smt::Term;

use super::{Executor, Mode, Refusal, Result, SymValue};
use crate::Claim;
use crate::ir::{Procedure, Symbol, Type};

impl Executor<'_> {
    /// Whether the call returns, and its result.
    pub(super) fn apply(
        &mut self,
        callee: &Symbol,
        args: Vec<SymValue>,
    ) -> Result<(Term, SymValue)> {
        let callee = self.procedure(callee)?;
        if !callee.traits.is_pure || callee.body.is_none() || args.len() != callee.params {
            return Err(Refusal::IllTyped);
        }
        let mut facts = Vec::new();
        for (var, arg) in callee.parameters().zip(&args) {
            facts.push(self.is_of_type(arg, &callee.variable(var).ty)?);
        }
        let is_typed = self.terms.all_of(facts);
        self.in_mode(Mode::Exact, |this| {
            if callee.traits.loop_free {
                let call = this.summarised(&callee, args, None)?;
                let returns = this.terms.and(is_typed, call.returns);
                let zero = this.constant(&callee.variable(callee.result).ty.zero())?;
                return Ok((returns, this.choose(returns, &call.value, &zero)?));
            }
            let (returns, value) = this.result_of(&callee, &args)?;
            // The invariants of a record could not be told from what is assumed of their own callees.
            let is_plain = callee
                .parameters()
                .all(|var| !has_invariant(&callee.variable(var).ty));
            if is_plain
                && !this.is_probing
                && this.terms.free(returns) == 0
                && this.defined.insert(returns)
            {
                let mut facts = vec![is_typed];
                for (var, arg) in callee.parameters().zip(&args) {
                    facts.push(this.is_valid(arg, &callee.variable(var).ty)?);
                }
                let (is_input, meaning) = (
                    this.terms.all_of(facts),
                    this.meaning(&callee, &args, returns, &value)?,
                );
                this.axioms.push(this.terms.implies(is_input, meaning));
            }
            Ok((returns, value))
        })
    }

    fn meaning(
        &mut self,
        callee: &Rc<Procedure>,
        args: &[SymValue],
        returns: Term,
        value: &SymValue,
    ) -> Result<Term> {
        let never = self.terms.bool(false);
        let mut frame = self.frame(callee, args)?;
        let admits = self.requires(&mut frame)?.unwrap_or(never);
        let kept = if admits == never {
            None
        } else {
            self.after_return(&mut frame, args)?
        };
        let mut facts = vec![self.terms.implies(returns, kept.unwrap_or(never))];
        if let Some(lemma) = self
            .lemma(callee)
            .filter(|it| it.never_fails && it.ends && it.within_limits)
            .filter(|_| {
                !callee
                    .parameters()
                    .any(|it| is_trusted(&callee.variable(it).ty))
            })
        {
            let claims = [
                Claim::NeverFails,
                Claim::Ends(lemma.decreases.clone()),
                Claim::WithinLimits,
            ];
            self.assumed
                .extend(claims.map(|claim| (callee.symbol.clone(), claim)));
            facts.push(self.terms.implies(admits, returns));
        }
        // A call returns just when its body does, with each call in it returning.
        if callee.loops().is_empty() {
            let mut frame = self.frame(callee, args)?;
            let gets_through = self.run_call(&mut frame)?;
            facts.push(self.terms.eq(returns, gets_through.unwrap_or(never)));
            if gets_through.is_some() {
                let same = self.equal(value, frame.get(callee.result)?)?;
                facts.push(self.terms.implies(returns, same));
            }
        }
        Ok(self.terms.all_of(facts))
    }
}

/// The models of built-ins take its values to be well-formed, which an argument in a hint need not be.
fn is_trusted(ty: &Type) -> bool {
    match ty {
        Type::Aggregate(it) => it.native.is_some() || it.fields.iter().any(|it| is_trusted(&it.ty)),
        Type::Sequence(it) => matches!(it.source, Ty::String | Ty::Str) || is_trusted(&it.item),
        _ => false,
    }
}

fn has_invariant(ty: &Type) -> bool {
    match ty {
        Type::Aggregate(aggregate) if aggregate.is_constrained => {
            aggregate.invariant.is_some()
                || aggregate
                    .fields
                    .iter()
                    .any(|field| has_invariant(&field.ty))
        }
        Type::Sequence(sequence) => sequence.item.is_constrained(),
        _ => false,
    }
}
