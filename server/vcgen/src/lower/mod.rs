//! HIR to IR. `for`, `match`, `?`, `&&`, `with`, upcasts, record invariants and jumps all end here.

mod control;
mod expr;
mod hint;
mod operator;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{BinaryOp, ExprId, ExprKind, FuncId, Function, FunctionKind, LocalId, Ty};
use semaprax_lang::interp::Cause;

use crate::ir::{
    Block, Clause, Expr, Ir, Label, Part, Procedure, Site, SiteId, Stmt, Type, VarId, Variable,
    Written,
};
use crate::{builtins, declaration};

/// The label of the block that is the whole body.
const RETURN: Label = 0;

pub struct Lowering<'a> {
    pub ir: &'a Ir<'a>,
    pub function: &'a Function,
    pub world: Option<VarId>,
    pub replies: Vec<(VarId, Ty)>,
    variables: Vec<Variable>,
    sites: Vec<Site>,
    site_of: FxHashMap<ExprId, SiteId>,
    asserts: Vec<Written>,
    part: Part,
    code: Block,
    labels: Label,
    loops: Vec<control::Enclosing>,
    /// The locals that the quantifiers of a hint bind, outermost first.
    indices: Vec<LocalId>,
    assigns: FxHashMap<ExprId, bool>,
    /// It holds something that has no model, so the function counts as unchecked.
    is_refused: bool,
}

pub fn procedure(ir: &Ir<'_>, id: FuncId) -> Procedure {
    let function = ir.program.function(id);
    let variable = |local: &semaprax_lang::hir::Local| Variable {
        name: Some(local.name.clone()),
        ty: ir.ty(local.ty),
    };
    let mut this = Lowering {
        ir,
        function,
        world: None,
        replies: Vec::new(),
        variables: function.locals.iter().map(variable).collect(),
        sites: Vec::new(),
        site_of: FxHashMap::default(),
        asserts: Vec::new(),
        part: Part::Body,
        code: Vec::new(),
        labels: RETURN,
        loops: Vec::new(),
        indices: Vec::new(),
        assigns: FxHashMap::default(),
        is_refused: function.params().iter().any(|param| param.mutable),
    };
    let result = var(function.result);
    this.variables[result.0 as usize] = Variable {
        name: Some("result".into()),
        ty: ir.ty(function.return_ty),
    };
    this.world = builtins::world_type(ir, function).map(|ty| this.variable(ty));
    let (mut requires, mut body, mut ensures, mut decreases) =
        (Vec::new(), None, Vec::new(), Vec::new());
    if function.gap.is_none() && function.kind != FunctionKind::Import {
        for (index, clause) in function.requires.iter().enumerate() {
            this.part = Part::Requires(index);
            let conjuncts = conjuncts(function, clause.expr).into_iter();
            requires.extend(conjuncts.map(|conjunct| this.clause(index, clause.expr, conjunct)));
        }
        this.part = Part::Body;
        let (code, ()) = this.nested(|this| this.assign(result, function.body));
        body = Some(vec![Stmt::Declare(result), Stmt::block(RETURN, code)]);
        for (index, clause) in function.ensures.iter().enumerate() {
            this.part = Part::Ensures(index);
            ensures.push(this.clause(index, clause.expr, clause.expr));
        }
        decreases = this.measure(&function.decreases);
    }
    if this.is_refused {
        (requires, body, ensures) = (Vec::new(), None, Vec::new());
    }
    Procedure {
        symbol: function.symbol.clone(),
        name: function.name.clone(),
        declaration: ir
            .program
            .function(declaration(ir.program, id))
            .symbol
            .clone(),
        variables: this.variables,
        params: function.param_count,
        result,
        world: this.world,
        replies: this.replies,
        requires,
        body,
        ensures,
        sites: this.sites,
        asserts: this.asserts,
        decreases,
        is_invariant: matches!(function.kind, FunctionKind::Invariant(_)),
        traits: ir.graph.unit(id).traits,
    }
}

impl Lowering<'_> {
    pub fn emit(&mut self, stmt: Stmt) {
        self.code.push(stmt);
    }

    pub fn variable(&mut self, ty: Type) -> VarId {
        self.variables.push(Variable { name: None, ty });
        VarId(self.variables.len() as u32 - 1)
    }

    /// Evaluates now, so that a later assignment cannot change the value, and a use does not repeat the work.
    pub fn bind(&mut self, ty: Type, value: Expr) -> Expr {
        if matches!(value, Expr::Int(_) | Expr::Bool(_)) {
            return value;
        }
        let var = self.variable(ty);
        self.emit(Stmt::Let(var, value));
        Expr::Var(var)
    }

    /// A value that was read out of a sequence, and so keeps the invariants of its type.
    pub fn bind_valid(&mut self, ty: Type, value: Expr) -> Expr {
        let is_constrained = ty.is_constrained();
        let value = self.bind(ty, value);
        if let (Expr::Var(var), true) = (&value, is_constrained) {
            self.emit(Stmt::Valid(*var));
        }
        value
    }

    pub fn check(&mut self, at: ExprId, cause: Cause, holds: Expr) {
        let site = self.site(at);
        self.emit(Stmt::Check { site, cause, holds });
    }

    pub fn type_of(&self, id: ExprId) -> Type {
        self.ir.ty(self.function.expr(id).ty)
    }

    /// Gives up on the function. The value is never used.
    pub fn refuse(&mut self) -> Expr {
        self.is_refused = true;
        Expr::unit()
    }

    /// The statements that `lower` emits, kept apart.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.code);
        let value = lower(self);
        (std::mem::replace(&mut self.code, outer), value)
    }

    fn site(&mut self, expr: ExprId) -> SiteId {
        if self.function.expr(expr).in_hint {
            return SiteId::MAX;
        }
        *self.site_of.entry(expr).or_insert_with(|| {
            self.sites.push(Site {
                expr,
                part: self.part,
            });
            self.sites.len() as SiteId - 1
        })
    }

    fn clause(&mut self, index: usize, whole: ExprId, conjunct: ExprId) -> Clause {
        let (code, holds) = self.nested(|this| this.expr(conjunct));
        Clause {
            index,
            site: self.site(whole),
            code,
            holds,
        }
    }
}

fn var(local: LocalId) -> VarId {
    VarId(local.0)
}

/// The operands of a chain of `&&`, in the order in which they are evaluated.
fn conjuncts(function: &Function, clause: ExprId) -> Vec<ExprId> {
    let (mut pending, mut conjuncts) = (vec![clause], Vec::new());
    while let Some(expr) = pending.pop() {
        match function.expr(expr).kind {
            ExprKind::Binary(BinaryOp::And, left, right) => pending.extend([right, left]),
            _ => conjuncts.push(expr),
        }
    }
    conjuncts
}
