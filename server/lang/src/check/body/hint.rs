//! `//@` lines, and the forms that only they may use. To the language a hint is a comment, so a bad
//! one costs only a warning.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{Body, Part};
use crate::hir::{
    AdtKind, Builtin, ExprId, ExprKind, Hint, Literal, LocalId, Native, Quantifier, Scalar, Span,
    Stmt, Ty,
};
use crate::syntax::ast::{self, Annotation, AnnotationKind, Call, HintForm};

/// The lines of one function that have not found their place yet.
#[derive(Default)]
pub(super) struct Pending<'a> {
    of_loops: FxHashMap<Target, Vec<&'a Annotation<'a>>>,
    /// By where the token after them starts.
    asserts: BTreeMap<u32, Vec<&'a Annotation<'a>>>,
}

/// A message, and what to try.
type Fault = (String, &'static str);

#[derive(PartialEq, Eq, Hash)]
enum Target {
    Ordinal(u32),
    StartsAt(u32),
}

impl<'a> Body<'_, 'a> {
    /// Offers the function's hints to the code that `check` meets, and warns of those left over.
    pub(super) fn with_hints(
        &mut self,
        function: &ast::Function<'a>,
        check: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let lines = &self.checker.file().annotations;
        let first = lines.partition_point(|line| line.before < function.span.start);
        let own = lines[first..].iter();
        for line in own.take_while(|line| line.before < function.span.end) {
            let is_above = line.before < function.name.span.start && line.ordinal.is_none();
            match &line.kind {
                AnnotationKind::Effort(effort) if is_above => self.function.effort = *effort,
                AnnotationKind::Decreases(measure) if is_above => {
                    let measure = self.measure(measure);
                    self.function.decreases.extend(measure);
                }
                AnnotationKind::Effort(_) => self.checker.stray_hint(line),
                AnnotationKind::Assert(_) => {
                    let lines = self.hints.asserts.entry(line.before);
                    lines.or_default().push(line)
                }
                AnnotationKind::Invariant(_) | AnnotationKind::Decreases(_) => {
                    let target = line
                        .ordinal
                        .map_or(Target::StartsAt(line.before), Target::Ordinal);
                    self.hints.of_loops.entry(target).or_default().push(line);
                }
            }
        }
        let body = check(self);
        let Pending { of_loops, asserts } = std::mem::take(&mut self.hints);
        let strays = of_loops.into_values().chain(asserts.into_values());
        strays
            .flatten()
            .for_each(|line| self.checker.stray_hint(line));
        body
    }

    /// The invariants and the measure of the loop that is being entered.
    pub(super) fn loop_hints(&mut self, ordinal: u32, start: u32) -> (Vec<ExprId>, Vec<ExprId>) {
        let (mut invariants, mut decreases) = (Vec::new(), Vec::new());
        for target in [Target::Ordinal(ordinal), Target::StartsAt(start)] {
            for line in self.hints.of_loops.remove(&target).unwrap_or_default() {
                match &line.kind {
                    AnnotationKind::Invariant(fact) => {
                        invariants.extend(self.fact(fact, "invariant"))
                    }
                    AnnotationKind::Decreases(measure) => decreases.extend(self.measure(measure)),
                    AnnotationKind::Assert(_) | AnnotationKind::Effort(_) => {}
                }
            }
        }
        (invariants, decreases)
    }

    /// Adds the assertions that stand in this gap between two statements.
    pub(super) fn asserts(&mut self, gap: RangeInclusive<u32>, stmts: &mut Vec<Stmt>) {
        if gap.is_empty() || self.part != Part::Body {
            return;
        }
        while let Some((&before, _)) = self.hints.asserts.range(gap.clone()).next() {
            for line in self.hints.asserts.remove(&before).unwrap_or_default() {
                if let AnnotationKind::Assert(fact) = &line.kind {
                    stmts.extend(self.fact(fact, "assertion").map(Stmt::Assert));
                }
            }
        }
    }

    fn fact(&mut self, fact: &'a ast::Expr<'a>, noun: &str) -> Option<ExprId> {
        self.attempt(noun, |this| {
            this.condition(fact, "SPX-C101", &format!("an {noun}"))
        })
    }

    fn measure(&mut self, parts: &'a [ast::Expr<'a>]) -> Vec<ExprId> {
        let lower = |this: &mut Self| parts.iter().map(|part| this.integer(part)).collect();
        self.attempt("measure", lower).unwrap_or_default()
    }

    fn attempt<T>(&mut self, noun: &str, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (exprs, locals, reported) = (
            self.function.exprs.len(),
            self.function.locals.len(),
            self.checker.diagnostics.len(),
        );
        let outer = self.checker.gap.take();
        let part = std::mem::replace(&mut self.part, Part::Hint);
        let in_body = std::mem::replace(&mut self.loops.in_body, false);
        self.hint_locals = LocalId(locals as u32);
        let lowered = lower(self);
        (self.part, self.loops.in_body) = (part, in_body);
        let Some(gap) = std::mem::replace(&mut self.checker.gap, outer) else {
            return Some(lowered);
        };
        let error = self.checker.diagnostics.drain(reported..).next();
        let (span, fault, help) = match error {
            Some(error) => (error.span, error.message, error.help.unwrap_or_default()),
            None => (
                gap.span,
                format!("it depends on {}", gap.what),
                "state it without that".to_owned(),
            ),
        };
        let message = format!("this {noun} is ignored: {fault}");
        self.checker.warn("SPX-A103", span, message, help);
        // Its nodes keep their places, so that every instance of a function is numbered alike.
        for expr in &mut self.function.exprs[exprs..] {
            (expr.kind, expr.ty) = (ExprKind::Literal(Literal::Bool(true)), Ty::BOOL);
        }
        self.function.locals[locals..]
            .iter_mut()
            .for_each(|local| local.ty = Ty::BOOL);
        None
    }

    pub(super) fn in_hint(&self) -> bool {
        self.part == Part::Hint
    }

    /// Whether this is a hint, and all these types are read there as unbounded integers.
    pub(super) fn are_unbounded(&self, types: &[Ty]) -> bool {
        let is_integer = |ty: &Ty| matches!(ty, Ty::Scalar(Scalar::Int(_) | Scalar::Char));
        self.in_hint() && types.iter().all(is_integer)
    }

    /// `value` as a `wanted`, if this is a hint and the two differ only in range or ownership.
    pub(super) fn loosely(&mut self, value: ExprId, wanted: Ty) -> Option<ExprId> {
        let conversion = match (self.ty(value), wanted) {
            _ if !self.in_hint() => return None,
            (actual, _) if self.are_unbounded(&[actual, wanted]) => return Some(value),
            (Ty::String, Ty::Str) => Builtin::StringAsStr,
            (Ty::Str, Ty::String) => Builtin::StringFromStr,
            (Ty::Str, Ty::Slice) => Builtin::StrAsBytes,
            (Ty::Bytes, Ty::Slice) => Builtin::BytesAsSlice,
            (Ty::Array(_), Ty::Slice) => Builtin::ArrayAsSlice,
            (Ty::String, Ty::Slice) => {
                let view = self.loosely(value, Ty::Str)?;
                return self.loosely(view, wanted);
            }
            _ => return None,
        };
        let call = ExprKind::Builtin(conversion, vec![value]);
        Some(self.push(call, wanted, self.span(value)))
    }

    pub(super) fn hint_form(&mut self, form: &'a HintForm<'a>, span: Span) -> ExprId {
        const CODE: &str = "SPX-C101";
        let (hint, ty) = match form {
            HintForm::Implies(premise, conclusion) => {
                let [premise, conclusion] = [premise, conclusion]
                    .map(|side| self.condition(side, CODE, "each side of `==>`"));
                (Hint::Implies(premise, conclusion), Ty::BOOL)
            }
            HintForm::Quantified {
                kind,
                index,
                range,
                body,
            } => {
                let [low, high] = range.each_ref().map(|bound| self.integer(bound));
                let (index, body) = self.scoped(|this| {
                    let index = this.bind(*index, Ty::I64, false);
                    match kind {
                        Quantifier::Sum => (index, this.integer(body)),
                        _ => (index, this.condition(body, CODE, "what is quantified")),
                    }
                });
                let hint = Hint::Quantified {
                    kind: *kind,
                    index,
                    low,
                    high,
                    body,
                };
                (
                    hint,
                    if *kind == Quantifier::Sum {
                        Ty::I64
                    } else {
                        Ty::BOOL
                    },
                )
            }
            HintForm::Item(sequence, index) => return self.item(sequence, index, span),
        };
        self.push(ExprKind::Hint(hint), ty, span)
    }

    fn item(&mut self, sequence: &'a ast::Expr<'a>, at: &'a ast::Expr<'a>, span: Span) -> ExprId {
        let sequence = self.value(sequence);
        let (sequence, ty) = self.sequence(sequence);
        let at = self.integer(at);
        self.push(ExprKind::Hint(Hint::Item(sequence, at)), ty, span)
    }

    /// The value or the vector inside it, and the type of its items.
    fn sequence(&mut self, mut value: ExprId) -> (ExprId, Ty) {
        if let Some(Native::Iter | Native::List | Native::Map | Native::Set) =
            self.native(self.ty(value))
        {
            value = self.contents(value);
        }
        match self.ty(value) {
            Ty::Vec(item) => (value, self.checker.program.ty(item)),
            Ty::String | Ty::Str | Ty::Slice | Ty::Bytes | Ty::Array(_) => (value, Ty::U8),
            Ty::Opaque => (value, Ty::Opaque),
            other => {
                let message = format!("`{}` has no items", self.name_of(other));
                let help = "name a collection, a slice, an array, `Bytes` or text";
                (
                    self.error("SPX-T214", self.span(value), message, help),
                    Ty::Opaque,
                )
            }
        }
    }

    /// `None` unless `call` names one of the functions that hints have for themselves.
    pub(super) fn hint_call(
        &mut self,
        call: &Call<'a>,
        args: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let made = match (call.name.text, args) {
            _ if !self.in_hint() => return None,
            ("loop_index", [] | [_]) => self.loop_index(args.first()),
            ("at_entry", &[value]) => self.at_entry(value),
            ("len", &[value]) => Ok(Hint::Len(self.sequence(value).0)),
            ("capacity", &[value]) => match self.sequence(value).0 {
                vector if matches!(self.ty(vector), Ty::Vec(_)) => Ok(Hint::Capacity(vector)),
                bytes => Ok(Hint::Len(bytes)),
            },
            ("case_index", &[value]) => match self.ty(value) {
                Ty::Adt(adt) if self.checker.program.adt(adt).kind == AdtKind::Variant => {
                    Ok(Hint::CaseIndex(value))
                }
                other => Err((
                    format!("`{}` has no cases", self.name_of(other)),
                    "pass a variant",
                )),
            },
            ("loop_index" | "at_entry" | "len" | "capacity" | "case_index", _) => {
                self.check_count(call, 1);
                return Some(self.missing(span));
            }
            _ => return None,
        };
        Some(match made {
            Ok(hint @ Hint::AtEntry(value)) => {
                self.push(ExprKind::Hint(hint), self.ty(value), span)
            }
            Ok(hint) => self.push(ExprKind::Hint(hint), Ty::I64, span),
            Err((message, help)) => self.error("SPX-T205", span, message, help),
        })
    }

    fn loop_index(&self, number: Option<&ExprId>) -> Result<Hint, Fault> {
        let mut ordinals = self.loops.enclosing.iter().map(|&(ordinal, _)| ordinal);
        let found = match number.map(|&number| &self.function.expr(number).kind) {
            None => ordinals.next_back(),
            Some(&ExprKind::Literal(Literal::Int(wanted))) => {
                ordinals.find(|&it| wanted == it.into())
            }
            Some(_) => None,
        };
        let help =
            "write `loop_index()` in a loop, or `loop_index(N)` inside the function's loop N";
        found
            .map(Hint::LoopIndex)
            .ok_or(("this names no loop around it".to_owned(), help))
    }

    fn at_entry(&self, value: ExprId) -> Result<Hint, Fault> {
        let Some(&(_, first)) = self.loops.enclosing.last() else {
            let message = "`at_entry` refers to a loop, and this is not in one".to_owned();
            return Err((message, "parameters never change, so name them directly"));
        };
        if let Some(later) = self.local_among(value, first..self.hint_locals) {
            let name = &self.function.local(later).name;
            let message = format!("`{name}` has no value yet when the loop is entered");
            return Err((message, "name only what is declared before the loop"));
        }
        Ok(Hint::AtEntry(value))
    }

    fn local_among(&self, root: ExprId, among: std::ops::Range<LocalId>) -> Option<LocalId> {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            match self.function.expr(id).kind {
                ExprKind::Local(local) if among.contains(&local) => return Some(local),
                _ => pending.extend(self.function.children(id)),
            }
        }
        None
    }

    fn integer(&mut self, expr: &'a ast::Expr<'a>) -> ExprId {
        let id = self.value(expr);
        if self.ty(id) == Ty::Opaque || self.are_unbounded(&[self.ty(id)]) {
            return id;
        }
        let ty = self.name_of(self.ty(id));
        let message = format!("an integer is needed here, and this is `{ty}`");
        let help = "for a `bool`, write `if it { 1 } else { 0 }`";
        self.error("SPX-T205", expr.span, message, help)
    }
}
