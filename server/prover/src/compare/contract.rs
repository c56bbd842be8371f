//! Which parts of two contracts are the same, whatever their order and their names.

use std::collections::BTreeSet;
use std::fmt::Write;

use semaprax_lang::hir::{
    AdtId, ExprId, ExprKind, FuncId, Function, LocalId, LoopHead, Pattern, Stmt, Ty,
};

use crate::Prover;
use crate::graph::conjuncts;

/// One description for each conjunct and each record invariant. Equal descriptions mean the same.
pub struct Contract {
    pub requires: BTreeSet<String>,
    pub ensures: BTreeSet<String>,
}

struct Describer<'a, 'p> {
    prover: &'a Prover<'p>,
    function: &'a Function,
    /// In the order in which they were met.
    locals: Vec<LocalId>,
    text: String,
}

impl Contract {
    pub fn of(prover: &Prover<'_>, id: FuncId) -> Self {
        let function = prover.program.function(id);
        let describe = |clauses: &[semaprax_lang::hir::Clause], types: Vec<Ty>| {
            let describer = || {
                let locals = (0..function.param_count as u32)
                    .map(LocalId)
                    .chain([function.result])
                    .collect();
                Describer {
                    prover,
                    function,
                    locals,
                    text: String::new(),
                }
            };
            let mut descriptions = BTreeSet::new();
            for conjunct in clauses
                .iter()
                .flat_map(|clause| conjuncts(function, clause.expr))
            {
                let mut describer = describer();
                describer.expr(conjunct);
                descriptions.insert(describer.text);
            }
            for (index, ty) in types.into_iter().enumerate() {
                let mut describer = describer();
                describer.invariants(ty, &mut Vec::new());
                descriptions.extend(
                    (!describer.text.is_empty())
                        .then(|| format!("valid {index} {}", describer.text)),
                );
            }
            descriptions
        };
        Self {
            requires: describe(
                &function.requires,
                function.params().iter().map(|param| param.ty).collect(),
            ),
            ensures: describe(&function.ensures, vec![function.return_ty]),
        }
    }
}

impl Describer<'_, '_> {
    fn expr(&mut self, id: ExprId) {
        let (expr, program) = (self.function.expr(id), self.prover.program);
        self.word(format_args!("({}", program.type_name(expr.ty)));
        let field_name = |ty: Ty, case: u32, field: u32| match ty {
            Ty::Adt(adt) => program
                .adt(adt)
                .cases
                .get(case as usize)
                .and_then(|case| Some((&case.name, &case.fields.get(field as usize)?.name))),
            _ => None,
        };
        match &expr.kind {
            ExprKind::Literal(literal) => self.word(format_args!("{literal:?}")),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Unary(op, _) => self.word(format_args!("{op:?}")),
            ExprKind::Binary(op, ..) => self.word(format_args!("{op:?}")),
            ExprKind::Builtin(builtin, _) => self.word(format_args!("{builtin:?}")),
            ExprKind::Call(callee, _) => self.callee(*callee),
            ExprKind::Field(base, field) => self.word(format_args!(
                "field {:?}",
                field_name(self.function.expr(*base).ty, 0, *field)
            )),
            ExprKind::Construct { case, fields } => {
                self.case(expr.ty, *case);
                fields.iter().for_each(|(field, _)| {
                    self.word(format_args!("{:?}", field_name(expr.ty, *case, *field)))
                });
                self.invariants(expr.ty, &mut Vec::new());
            }
            ExprKind::With(_, fields) => {
                fields.iter().for_each(|(field, _)| {
                    self.word(format_args!("with {:?}", field_name(expr.ty, 0, *field)))
                });
                self.invariants(expr.ty, &mut Vec::new());
            }
            ExprKind::Block(statements, _) => statements
                .iter()
                .for_each(|statement| self.statement(statement)),
            ExprKind::Match(scrutinee, arms) => {
                for arm in arms {
                    self.word(format_args!("arm {}", arm.guard.is_some()));
                    self.pattern(self.function.expr(*scrutinee).ty, &arm.pattern);
                }
            }
            ExprKind::Loop(cycle) => match cycle.head {
                LoopHead::While(_) => self.word(format_args!("while")),
                LoopHead::For { item, .. } => self.local(item),
            },
            // Nothing is known of it, but that it is the same if the whole function is.
            ExprKind::Missing => {
                self.word(format_args!("{}", hex::encode(self.function.fingerprint)))
            }
            ExprKind::Upcast(_)
            | ExprKind::If(..)
            | ExprKind::Try(_)
            | ExprKind::Return(_)
            | ExprKind::Break
            | ExprKind::Continue => {}
        }
        self.word(format_args!("{:?}", std::mem::discriminant(&expr.kind)));
        self.function
            .children(id)
            .into_iter()
            .for_each(|child| self.expr(child));
        self.word(format_args!(")"));
    }

    fn statement(&mut self, statement: &Stmt) {
        self.word(format_args!("{:?}", std::mem::discriminant(statement)));
        match *statement {
            Stmt::Let(local, _) | Stmt::Assign(local, _) => self.local(local),
            Stmt::AssignField { local, .. } => {
                self.local(local);
                self.word(format_args!("{}", hex::encode(self.function.fingerprint)));
                self.invariants(self.function.local(local).ty, &mut Vec::new());
            }
            Stmt::Expr(_) => {}
        }
    }

    fn pattern(&mut self, ty: Ty, pattern: &Pattern) {
        self.word(format_args!("({:?}", std::mem::discriminant(pattern)));
        match (pattern, ty) {
            (Pattern::Bind(local), _) => self.local(*local),
            (Pattern::Literal(literal), _) => self.word(format_args!("{literal:?}")),
            (Pattern::Or(patterns), _) => patterns
                .iter()
                .for_each(|pattern| self.pattern(ty, pattern)),
            (Pattern::Case(case, patterns), Ty::Adt(adt)) => {
                self.case(ty, *case);
                for (field, pattern) in self.prover.program.adt(adt).cases[*case as usize]
                    .fields
                    .iter()
                    .zip(patterns)
                {
                    self.word(format_args!("{}", field.name));
                    self.pattern(field.ty, pattern);
                }
            }
            _ => {}
        }
        self.word(format_args!(")"));
    }

    fn case(&mut self, ty: Ty, case: u32) {
        if let Ty::Adt(adt) = ty {
            self.word(format_args!(
                "{}",
                self.prover.program.adt(adt).cases[case as usize].name
            ));
        }
    }

    fn invariants(&mut self, ty: Ty, seen: &mut Vec<AdtId>) {
        let Ty::Adt(id) = ty else { return };
        if !seen.contains(&id) {
            seen.push(id);
            let adt = self.prover.program.adt(id);
            adt.invariant
                .into_iter()
                .for_each(|invariant| self.callee(invariant));
            adt.cases
                .iter()
                .flat_map(|case| &case.fields)
                .for_each(|field| self.invariants(field.ty, seen));
        }
    }

    fn callee(&mut self, callee: FuncId) {
        let key = hex::encode(self.prover.graph.unit(callee).key);
        self.word(format_args!(
            "{key} {:?}",
            self.prover.program.function(callee).symbol
        ));
    }

    fn local(&mut self, local: LocalId) {
        let position = self
            .locals
            .iter()
            .position(|&met| met == local)
            .unwrap_or_else(|| {
                self.locals.push(local);
                self.locals.len() - 1
            });
        self.word(format_args!("local {position}"));
    }

    fn word(&mut self, word: std::fmt::Arguments<'_>) {
        let _ = write!(self.text, "{word} ");
    }
}
