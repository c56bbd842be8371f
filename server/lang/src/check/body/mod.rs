//! Checks one function's types and effects, and lowers it.

mod builtin;
mod call;
mod closure;
mod data;
mod expr;
mod header;
mod hint;
mod literal_args;
mod loops;
mod matching;
mod stmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Origin, Signature};
use super::report::Lack;

use super::{Checker, ownership};
use crate::diagnostic::listed;
use crate::hir::{
    Clause, Expr, ExprId, ExprKind, FuncId, Function, FunctionKind, Literal, Local, LocalId, Span,
    Ty,
};
use crate::syntax::ast::{self, Mode, Name};

/// About the least that real code spends, so that a function's list seldom has to grow.
const BYTES_PER_EXPRESSION: usize = 4;

/// With `probe`, tries other type arguments and makes no instances: the result is only to look at.
pub(super) fn check<'a>(checker: &mut Checker<'a>, id: FuncId, probe: Option<&[Ty]>) -> Function {
    let item = &checker.items[id.index()];
    let (module, origin) = (item.module, item.origin);
    let env = checker.type_env(id, probe.unwrap_or(&item.type_args));
    let (signature, gap) = match probe {
        Some(type_args) => checker.signature(id, type_args),
        None => (item.signature.clone(), item.gap.clone()),
    };
    let (mut function, gap) = checker.within(module, |checker| {
        checker.gap = gap;
        let function = skeleton(checker, id, &signature);
        let mut body = Body {
            checker,
            id,
            function,
            closures: 0,
            origin,
            env,
            is_probe: probe.is_some(),
            effects: origin
                .effects()
                .iter()
                .map(|effect| effect.text.as_str())
                .collect(),
            names: FxHashMap::default(),
            visible: Vec::new(),
            part: Part::Body,
            loops: loops::Loops::default(),
            hints: hint::Pending::default(),
            hint_locals: LocalId(0),
            match_modes: FxHashMap::default(),
        };
        body.lower(&signature);
        body.function
    });
    function.gap = gap;
    function
}

struct Body<'c, 'a> {
    checker: &'c mut Checker<'a>,
    id: FuncId,
    function: Function,
    /// How many `fn` literals have been met.
    closures: u32,
    origin: Origin<'a>,
    env: Vec<(&'a str, Ty)>,
    is_probe: bool,
    effects: FxHashSet<&'a str>,
    names: FxHashMap<&'a str, LocalId>,
    /// In the order of their declaration, each with the local that it wrongly shadows.
    visible: Vec<(&'a str, LocalId, Option<LocalId>)>,
    part: Part,
    loops: loops::Loops,
    hints: hint::Pending<'a>,
    /// The first local that the hint being checked binds.
    hint_locals: LocalId,
    /// Of each `match` and `for` that has one.
    match_modes: FxHashMap<ExprId, Mode>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// A `requires` clause or a record invariant.
    Condition,
    Hint,
    Body,
    Ensures,
}

fn skeleton(checker: &Checker<'_>, id: FuncId, signature: &Signature) -> Function {
    let (item, name) = (&checker.items[id.index()], checker.item_name(id));
    let (kind, span) = match item.origin {
        Origin::Function(function, _) => (FunctionKind::Plain, function.span),
        Origin::Import(import) => (FunctionKind::Import, import.span),
        Origin::Closure(closure) => (FunctionKind::Closure, name.span.to(closure.body.span)),
        Origin::Law(law) => (FunctionKind::Law, law.span),
        Origin::Invariant(record) => {
            // A record that contains itself has no type, and nothing refers to its invariant.
            let adt = checker.adt_instances.get(&(record, Vec::new()));
            (
                adt.map_or(FunctionKind::Import, |&adt| FunctionKind::Invariant(adt)),
                checker.types[record.0].decl.span,
            )
        }
    };
    let mut seen = FxHashSet::default();
    let effects = item
        .origin
        .effects()
        .iter()
        .map(|effect| &effect.text)
        .filter(|&effect| seen.insert(effect));
    Function {
        id: item.id.clone(),
        symbol: item.symbol.clone(),
        name: item
            .captured
            .as_ref()
            .map_or(name.text, |it| &it.name)
            .to_owned(),
        module: item.module,
        kind,
        param_count: signature.params.len(),
        locals: Vec::new(),
        result: LocalId(signature.params.len() as u32),
        return_ty: signature.result,
        effects: effects.cloned().collect(),
        requires: Vec::new(),
        ensures: Vec::new(),
        decreases: Vec::new(),
        effort: 1,
        body: ExprId(0),
        exprs: Vec::with_capacity(span.range().len() / BYTES_PER_EXPRESSION),
        gap: None,
        escapes: false,
        needs_cleanup: false,
        follows: None,
        fingerprint: [0; 32],
        name_span: name.span,
        span,
    }
}

impl<'a> Body<'_, 'a> {
    fn lower(&mut self, signature: &Signature) {
        self.declare_params(signature);
        let span = self.function.name_span;
        self.add_local("result", signature.result, false, span);
        match self.origin {
            Origin::Function(function, _) => self.lower_function(function),
            Origin::Closure(closure) => {
                let lowered = self.expr(&closure.body);
                self.function.body = self.returned(lowered, tail_span(&closure.body));
            }
            Origin::Import(_) => {
                self.function.body = self.push(ExprKind::Missing, signature.result, span);
                return;
            }
            Origin::Invariant(record) => {
                self.function.requires = self.clauses(
                    &self.checker.types[record.0].decl.invariants,
                    Part::Condition,
                );
                self.function.body =
                    self.push(ExprKind::Literal(Literal::Bool(true)), Ty::BOOL, span);
            }
            Origin::Law(law) => {
                for binder in law
                    .binders
                    .iter()
                    .zip(&signature.params)
                    .filter(|(_, (ty, _))| !matches!(ty, Ty::Scalar(_) | Ty::Opaque))
                {
                    self.checker.error(
                        "SPX-LW110",
                        binder.0.ty.span,
                        "a law binds only scalars",
                        "bind its parts one by one",
                    );
                }
                self.function.body =
                    self.push(ExprKind::Literal(Literal::Bool(true)), Ty::BOOL, span);
                self.function.ensures =
                    self.clauses(std::slice::from_ref(&law.proposition), Part::Condition);
            }
        }
        self.function.exprs.shrink_to_fit();
        if self.checker.gap.is_none() {
            ownership::check(
                self.checker,
                &mut self.function,
                signature,
                &self.match_modes,
            );
        }
    }

    fn lower_function(&mut self, function: &'a ast::Function<'a>) {
        self.check_header(function);
        self.function.follows.clone_from(&function.follows);
        self.function.requires = self.clauses(&function.requires, Part::Condition);
        self.part = Part::Body;
        self.function.body = match &function.body {
            Some(body) => self.with_hints(function, |this| {
                let lowered = this.expr(body);
                this.returned(lowered, tail_span(body))
            }),
            None => {
                self.checker.lack(&Lack::error(), function.name.span);
                self.missing(function.name.span)
            }
        };
        self.function.ensures = self.clauses(&function.ensures, Part::Ensures);
    }

    fn clauses(&mut self, clauses: &'a [ast::Clause<'a>], part: Part) -> Vec<Clause> {
        self.part = part;
        let lower = |clause: &'a ast::Clause<'a>| Clause {
            expr: self.condition(&clause.expr, "SPX-C101", "a clause"),
            span: clause.span,
        };
        clauses.iter().map(lower).collect()
    }

    /// Checks that the function may perform what `callee` does.
    fn perform<'e>(&mut self, effects: impl Iterator<Item = &'e str>, callee: Name<'a>) {
        let lacking: Vec<_> = effects
            .filter(|effect| self.part != Part::Body || !self.effects.contains(effect))
            .collect();
        if lacking.is_empty() {
            return;
        }
        let (name, effects) = (callee.text, listed(&lacking));
        if self.part == Part::Body {
            let message = format!(
                "`{name}` uses {effects}, which `{}` does not declare",
                self.function.name
            );
            self.checker.error(
                "SPX-E102",
                callee.span,
                message,
                format!(
                    "add it after the return type, as in `uses {{ {} }}`",
                    lacking[0]
                ),
            );
        } else {
            self.checker.error(
                "SPX-C102",
                callee.span,
                format!(
                    "a {} cannot call `{name}`, which uses {effects}",
                    if self.in_hint() { "hint" } else { "clause" }
                ),
                "call only functions with no `uses`",
            );
        }
    }

    fn add_local(&mut self, name: &str, ty: Ty, mutable: bool, span: Span) -> LocalId {
        self.checker.touch(ty, span);
        self.function.locals.push(Local {
            name: name.to_owned(),
            ty,
            mutable,
            span,
        });
        LocalId(self.function.locals.len() as u32 - 1)
    }

    fn bind(&mut self, name: Name<'a>, ty: Ty, mutable: bool) -> LocalId {
        let local = self.add_local(name.text, ty, mutable, name.span);
        self.visible
            .push((name.text, local, self.names.insert(name.text, local)));
        local
    }

    /// Binds a name that must be new. `clash` is the code if it is not.
    fn declare(&mut self, name: Name<'a>, ty: Ty, mutable: bool, clash: &'static str) -> LocalId {
        self.checker.refuse_reserved(name, "SPX-S109");
        if self.names.contains_key(name.text) {
            let help = "there is no shadowing: choose another name, or make the first `let mut` and assign to it";
            self.checker.error(
                clash,
                name.span,
                format!("`{}` is already in use here", name.text),
                help,
            );
        }
        self.bind(name, ty, mutable)
    }

    /// Frees the names that `check` binds.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.visible.len();
        let result = check(self);
        for (name, _, shadowed) in self.visible.drain(outer..).rev() {
            match shadowed {
                Some(local) => self.names.insert(name, local),
                None => self.names.remove(name),
            };
        }
        result
    }

    fn push(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.checker.touch(ty, span);
        self.function.exprs.push(Expr {
            kind,
            ty,
            is_move: false,
            in_hint: self.in_hint(),
            span,
        });
        ExprId(self.function.exprs.len() as u32 - 1)
    }

    /// Stands for what has just been given an error or a gap.
    fn missing(&mut self, span: Span) -> ExprId {
        self.push(ExprKind::Missing, Ty::Opaque, span)
    }

    fn ty(&self, id: ExprId) -> Ty {
        self.function.expr(id).ty
    }

    fn span(&self, id: ExprId) -> Span {
        self.function.expr(id).span
    }

    fn name_of(&self, ty: Ty) -> String {
        self.checker.program.type_name(ty)
    }
}

/// Where the value of `expr` is written.
fn tail_span(expr: &ast::Expr<'_>) -> Span {
    match &expr.kind {
        ast::ExprKind::Block(_, Some(tail)) => tail_span(tail),
        _ => expr.span,
    }
}
