//! `match`, its patterns and its exhaustiveness.

use rustc_hash::FxHashSet;

use super::Body;
use super::expr::lower_literal;
use crate::diagnostic::listed;
use crate::hir::{AdtId, AdtKind, Arm, ExprId, ExprKind, Literal, Pattern, Scalar, Span, Ty};
use crate::syntax::ast::{self, Mode, Name, PatternKind};

/// What kind of value is matched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Scalar(Ty),
    /// A record counts as a variant of one case.
    Data(AdtId),
    Unknown,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn matching(
        &mut self,
        mode: Mode,
        scrutinee: &'a ast::Expr<'a>,
        arms: &'a [ast::Arm<'a>],
        span: Span,
    ) -> ExprId {
        let id = self.value(scrutinee);
        let subject = self.subject(self.ty(id), scrutinee.span);
        let code = if matches!(subject, Subject::Scalar(_)) {
            "SPX-T259"
        } else {
            "SPX-T216"
        };
        let mut ty = Ty::Never;
        let mut patterns_hold = true;
        let lower = |arm: &'a ast::Arm<'a>| {
            self.scoped(|this| {
                let reported = this.checker.diagnostics.len();
                let pattern = this.pattern(&arm.pattern, subject);
                patterns_hold &= this.checker.diagnostics.len() == reported;
                let guard = arm
                    .guard
                    .as_ref()
                    .map(|guard| this.condition(guard, "SPX-T256", "a guard"));
                Arm {
                    pattern,
                    guard,
                    body: this.branch(&arm.body, &mut ty, code),
                }
            })
        };
        let lowered: Vec<_> = arms.iter().map(lower).collect();
        let head = Span {
            start: span.start,
            end: scrutinee.span.end,
        };
        match subject {
            Subject::Scalar(_) => self.require_catch_all(arms, head),
            Subject::Data(adt) if patterns_hold => {
                self.require_all_cases(adt, arms, &lowered, head)
            }
            Subject::Data(_) | Subject::Unknown => {}
        }
        let id = self.push(
            ExprKind::Match(id, lowered),
            if arms.is_empty() { Ty::Opaque } else { ty },
            span,
        );
        if mode != Mode::Plain {
            self.match_modes.insert(id, mode);
        }
        id
    }

    fn subject(&mut self, ty: Ty, span: Span) -> Subject {
        match ty {
            Ty::Scalar(Scalar::Int(_) | Scalar::Char | Scalar::Bool) => return Subject::Scalar(ty),
            Ty::Adt(adt)
                if matches!(
                    self.checker.program.adt(adt).kind,
                    AdtKind::Record | AdtKind::Variant
                ) && self.native(ty).is_none() =>
            {
                return Subject::Data(adt);
            }
            Ty::Opaque => {}
            _ => self.checker.error(
                "SPX-T254",
                span,
                format!("`{}` cannot be matched", self.name_of(ty)),
                "use `if`; `match` takes an integer, `char`, `bool`, variant or record",
            ),
        }
        Subject::Unknown
    }

    fn pattern(&mut self, pattern: &'a ast::Pattern<'a>, subject: Subject) -> Pattern {
        match (&pattern.kind, subject) {
            (PatternKind::Wildcard, _) => return Pattern::Wildcard,
            (PatternKind::Bind(name), Subject::Scalar(ty)) => return self.binding(*name, ty),
            (PatternKind::Or(alternatives), _) => {
                return Pattern::Or(
                    alternatives
                        .iter()
                        .map(|alternative| self.alternative(alternative, subject))
                        .collect(),
                );
            }
            (PatternKind::Literal(literal), Subject::Scalar(ty)) => match lower_literal(literal) {
                (literal, found) if found == ty => return Pattern::Literal(literal),
                (literal @ Literal::Int(_), _)
                    if self.in_hint() && matches!(ty, Ty::Scalar(Scalar::Int(_))) =>
                {
                    return Pattern::Literal(literal);
                }
                _ => self.foreign_pattern("SPX-T255", pattern.span, ty),
            },
            (PatternKind::Data { .. }, Subject::Data(adt)) => {
                return self.field_pattern(pattern, Ty::Adt(adt));
            }
            (_, Subject::Scalar(ty)) => self.foreign_pattern("SPX-M103", pattern.span, ty),
            (_, Subject::Data(adt)) => self.foreign_pattern("SPX-M103", pattern.span, Ty::Adt(adt)),
            (_, Subject::Unknown) => {}
        }
        self.field_pattern(pattern, Ty::Opaque)
    }

    fn alternative(&mut self, pattern: &'a ast::Pattern<'a>, subject: Subject) -> Pattern {
        match &pattern.kind {
            PatternKind::Literal(_) => {}
            PatternKind::Data {
                case: Some(_),
                fields,
                ..
            } if fields.is_empty() => {}
            _ => {
                let message = "`|` joins only literals, or cases that have no fields";
                self.checker.error(
                    "SPX-M105",
                    pattern.span,
                    message,
                    "give this pattern an arm of its own",
                );
            }
        }
        self.pattern(pattern, subject)
    }

    fn binding(&mut self, name: Name<'a>, ty: Ty) -> Pattern {
        Pattern::Bind(self.declare(name, ty, false, "SPX-M104"))
    }

    /// A pattern as it may stand for a field. Against an opaque type it only binds its names.
    fn field_pattern(&mut self, pattern: &'a ast::Pattern<'a>, ty: Ty) -> Pattern {
        let (name, case, fields) = match &pattern.kind {
            PatternKind::Bind(name) => return self.binding(*name, ty),
            PatternKind::Data { name, case, fields } => (*name, *case, fields),
            _ => return Pattern::Wildcard,
        };
        let target = self.pattern_case(name, case, ty, pattern.span);
        let mut named: Vec<(u32, Pattern)> = Vec::with_capacity(fields.len());
        let mut seen = FxHashSet::default();
        for (name, inner) in fields {
            let field =
                target.and_then(|(adt, case)| self.find_field(adt, case, *name, "SPX-M104"));
            let inner = self.field_pattern(inner, field.map_or(Ty::Opaque, |(_, ty)| ty));
            if !seen.insert(name.text) {
                self.checker.error(
                    "SPX-M104",
                    name.span,
                    format!("the field `{}` is named twice", name.text),
                    "remove one",
                );
            }
            named.extend(field.map(|(index, _)| (index, inner)));
        }
        let Some((adt, case)) = target else {
            return Pattern::Wildcard;
        };
        self.require_all_fields(
            adt,
            case,
            named.iter().map(|&(index, _)| index),
            "SPX-M104",
            pattern.span,
        );
        named.sort_by_key(|&(index, _)| index);
        Pattern::Case(case, named.into_iter().map(|(_, inner)| inner).collect())
    }

    fn pattern_case(
        &mut self,
        name: Name<'a>,
        case: Option<Name<'a>>,
        ty: Ty,
        span: Span,
    ) -> Option<(AdtId, u32)> {
        match (ty, self.checker.find_type(name.text)) {
            (Ty::Opaque, _) => return None,
            (_, Some(Err(lack))) => {
                self.checker.lack(&lack, span);
                return None;
            }
            (Ty::Adt(adt), Some(Ok(named))) if self.checker.adts[adt.index()].declared == named => {
                let declared = &self.checker.types[named.0];
                let kind = declared.decl.kind;
                self.checker
                    .refer(name.span, declared.module, declared.decl.name.span);
                match (kind, case) {
                    (AdtKind::Variant, Some(case)) => {
                        return Some((adt, self.find_case(adt, case, "SPX-M103")?));
                    }
                    (AdtKind::Record, None) => return Some((adt, 0)),
                    _ => {}
                }
            }
            _ => {}
        }
        self.foreign_pattern("SPX-M103", span, ty);
        None
    }

    fn foreign_pattern(&mut self, code: &'static str, span: Span, ty: Ty) {
        let help = match ty {
            Ty::Adt(adt) => {
                let adt = self.checker.program.adt(adt);
                let case = if adt.kind == AdtKind::Variant {
                    format!("::{}", adt.cases[0].name)
                } else {
                    String::new()
                };
                format!(
                    "write `_`, or a pattern such as `{}{case} {{ … }}`",
                    adt.name
                )
            }
            _ => "write `_`, a name, or a literal of exactly that type".to_owned(),
        };
        self.checker.error(
            code,
            span,
            format!("this is not a pattern for `{}`", self.name_of(ty)),
            help,
        );
    }

    fn require_catch_all(&mut self, arms: &[ast::Arm<'a>], span: Span) {
        if !arms.last().is_some_and(|arm| {
            arm.guard.is_none()
                && matches!(
                    arm.pattern.kind,
                    PatternKind::Wildcard | PatternKind::Bind(_)
                )
        }) {
            self.checker.error(
                "SPX-T257",
                span,
                "this `match` does not end in a catch-all arm",
                "add `_ => …,` with no guard; even `bool` needs one",
            );
        }
    }

    fn require_all_cases(
        &mut self,
        adt: AdtId,
        written: &[ast::Arm<'a>],
        arms: &[Arm],
        span: Span,
    ) {
        let count = self.checker.program.adt(adt).cases.len();
        let mut covered = FxHashSet::default();
        let mut is_complete = false;
        for (arm, written) in arms.iter().zip(written) {
            let alternatives = match &arm.pattern {
                Pattern::Or(alternatives) => alternatives.as_slice(),
                only => std::slice::from_ref(only),
            };
            for pattern in alternatives {
                if is_complete
                    || matches!(pattern, Pattern::Case(case, _) if covered.contains(case))
                {
                    self.checker.error(
                        "SPX-M102",
                        written.pattern.span,
                        "an earlier arm already covers this",
                        "remove it",
                    );
                }
                match pattern {
                    _ if arm.guard.is_some() => {}
                    Pattern::Case(case, _) => {
                        is_complete |= covered.insert(*case) && covered.len() == count
                    }
                    _ => is_complete = true,
                }
            }
        }
        if !is_complete {
            let absent = self
                .checker
                .program
                .adt(adt)
                .cases
                .iter()
                .zip(0..)
                .filter(|(_, index)| !covered.contains(index));
            let message = format!(
                "this `match` does not cover {}",
                listed(absent.map(|(case, _)| &case.name))
            );
            self.checker.error(
                "SPX-M101",
                span,
                message,
                "add an arm with no guard for each, or `_ => …,`",
            );
        }
    }
}
