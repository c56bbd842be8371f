//! Descriptions of code that leave out its names and its layout. Equal descriptions mean the same.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{
    AdtId, BinaryOp, Clause, ExprId, ExprKind, FuncId, Function, FunctionKind, LocalId, LoopHead,
    Pattern, Program, Stmt, Ty,
};
use sha2::{Digest, Sha256};

use crate::Prover;
use crate::graph::conjuncts;

/// One function, and all that it uses.
pub struct Meanings {
    /// A digest for each function.
    pub functions: FxHashMap<FuncId, String>,
    /// A description for each conjunct of the root's clauses, and each invariant of its signature.
    pub requires: BTreeSet<String>,
    pub ensures: BTreeSet<String>,
}

struct Describer<'a> {
    program: &'a Program,
    function: &'a Function,
    callees: &'a FxHashMap<FuncId, String>,
    /// In the order in which they were met.
    locals: Vec<LocalId>,
    text: String,
}

impl Meanings {
    pub fn of(prover: &Prover<'_>, root: FuncId) -> Self {
        let (program, graph) = (prover.program, prover.graph);
        let mut used = graph.reachable(&[root]);
        used.sort_by_key(|&id| graph.unit_of(id));
        let mut functions = FxHashMap::default();
        for id in used {
            let (function, unit) = (program.function(id), graph.unit(id));
            let description = match unit.recursive
                || function.gap.is_some()
                || function.kind == FunctionKind::Import
            {
                true => format!("{:?} {}", unit.key, function.symbol),
                false => Describer::new(program, function, &functions).whole(),
            };
            functions.insert(id, hex::encode(Sha256::digest(description)));
        }
        let function = program.function(root);
        let describe = |clauses: &[Clause], types: Vec<Ty>| {
            let mut descriptions = BTreeSet::new();
            for conjunct in clauses
                .iter()
                .flat_map(|clause| conjuncts(function, clause.expr))
            {
                let mut describer = Describer::new(program, function, &functions);
                describer.expr(conjunct);
                descriptions.insert(describer.text);
            }
            for (index, ty) in types.into_iter().enumerate() {
                let mut describer = Describer::new(program, function, &functions);
                describer.types(ty, false, &mut Vec::new());
                descriptions.extend(
                    (!describer.text.is_empty())
                        .then(|| format!("valid {index} {}", describer.text)),
                );
            }
            descriptions
        };
        let requires = describe(
            &function.requires,
            function.params().iter().map(|param| param.ty).collect(),
        );
        let ensures = describe(&function.ensures, vec![function.return_ty]);
        Self {
            functions,
            requires,
            ensures,
        }
    }
}

impl<'a> Describer<'a> {
    fn new(
        program: &'a Program,
        function: &'a Function,
        callees: &'a FxHashMap<FuncId, String>,
    ) -> Self {
        let locals = (0..function.param_count as u32)
            .map(LocalId)
            .chain([function.result])
            .collect();
        Self {
            program,
            function,
            callees,
            locals,
            text: String::new(),
        }
    }

    fn whole(mut self) -> String {
        let function = self.function;
        self.word(format_args!(
            "{:?} {} {}",
            function.effects,
            function.requires.len(),
            function.ensures.len()
        ));
        for ty in function
            .params()
            .iter()
            .map(|param| param.ty)
            .chain([function.return_ty])
        {
            self.types(ty, true, &mut Vec::new());
        }
        // An invariant's clauses name the fields that are its parameters.
        if matches!(function.kind, FunctionKind::Invariant(_)) {
            function
                .params()
                .iter()
                .for_each(|field| self.word(format_args!("{}", field.name)));
        }
        function
            .requires
            .iter()
            .chain(&function.ensures)
            .for_each(|clause| self.expr(clause.expr));
        self.expr(function.body);
        self.text
    }

    /// Where neither operand can fail, their order is a matter of style.
    fn binary(&mut self, op: BinaryOp, operands: &mut [ExprId]) {
        use BinaryOp::*;
        let rank = |id: ExprId| match self.function.expr(id).kind {
            ExprKind::Local(local) => self.locals.iter().position(|&met| met == local),
            ExprKind::Literal(_) => Some(usize::MAX),
            _ => None,
        };
        let mirrored = [
            (Add, Add),
            (Mul, Mul),
            (Eq, Eq),
            (Ne, Ne),
            (Lt, Gt),
            (Gt, Lt),
            (Le, Ge),
            (Ge, Le),
        ]
        .into_iter()
        .find(|pair| pair.0 == op);
        let is_reversed = rank(operands[0])
            .zip(rank(operands[1]))
            .is_some_and(|(a, b)| a > b);
        let mirrored = mirrored
            .filter(|_| is_reversed)
            .inspect(|_| operands.reverse());
        self.word(format_args!("{:?}", mirrored.map_or(op, |pair| pair.1)));
    }

    fn expr(&mut self, id: ExprId) {
        let (expr, program) = (self.function.expr(id), self.program);
        self.word(format_args!("({}", program.type_name(expr.ty)));
        let field_name = |ty: Ty, case: u32, field: u32| match ty {
            Ty::Adt(adt) => program
                .adt(adt)
                .cases
                .get(case as usize)
                .and_then(|case| Some((&case.name, &case.fields.get(field as usize)?.name))),
            _ => None,
        };
        let mut children = self.function.children(id);
        match &expr.kind {
            ExprKind::Literal(literal) => self.word(format_args!("{literal:?}")),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Unary(op, _) => self.word(format_args!("{op:?}")),
            ExprKind::Binary(op, ..) => self.binary(*op, &mut children),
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
                self.types(expr.ty, false, &mut Vec::new());
            }
            ExprKind::With(_, fields) => {
                fields.iter().for_each(|(field, _)| {
                    self.word(format_args!("with {:?}", field_name(expr.ty, 0, *field)))
                });
                self.types(expr.ty, false, &mut Vec::new());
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
            ExprKind::Hint(_) | ExprKind::Missing => {
                self.word(format_args!("{}", hex::encode(self.function.fingerprint)))
            }
            ExprKind::Upcast(_) => self.types(expr.ty, true, &mut Vec::new()),
            ExprKind::If(..)
            | ExprKind::Try(_)
            | ExprKind::Return(_)
            | ExprKind::Break
            | ExprKind::Continue => {}
        }
        self.word(format_args!("{:?}", std::mem::discriminant(&expr.kind)));
        children.into_iter().for_each(|child| self.expr(child));
        self.word(format_args!(")"));
    }

    fn statement(&mut self, statement: &Stmt) {
        self.word(format_args!("{:?}", std::mem::discriminant(statement)));
        match *statement {
            Stmt::Let(local, _) | Stmt::Assign(local, _) => self.local(local),
            Stmt::AssignField { local, field, .. } => {
                self.local(local);
                self.word(format_args!("{field}"));
                self.types(self.function.local(local).ty, true, &mut Vec::new());
            }
            Stmt::Expr(_) | Stmt::Assert(_) => {}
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
                for (field, pattern) in self.program.adt(adt).cases[*case as usize]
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
                self.program.adt(adt).cases[case as usize].name
            ));
        }
    }

    /// The record invariants that a type holds and, if asked, its layout.
    fn types(&mut self, ty: Ty, with_layout: bool, seen: &mut Vec<AdtId>) {
        if with_layout {
            self.word(format_args!("{}", self.program.type_name(ty)));
        }
        let Ty::Adt(id) = ty else { return };
        if !seen.contains(&id) {
            seen.push(id);
            let adt = self.program.adt(id);
            adt.invariant
                .into_iter()
                .for_each(|invariant| self.callee(invariant));
            for case in &adt.cases {
                if with_layout {
                    self.word(format_args!(
                        "{} {:?}",
                        case.name,
                        Vec::from_iter(case.fields.iter().map(|field| &field.name))
                    ));
                }
                case.fields
                    .iter()
                    .for_each(|field| self.types(field.ty, with_layout, seen));
            }
        }
    }

    fn callee(&mut self, callee: FuncId) {
        self.word(format_args!(
            "{}",
            self.callees.get(&callee).map_or("", String::as_str)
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
