//! The procedures of a program, each lowered when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{AdtId, AdtKind, FuncId, IntTy, Program, Scalar, Ty};
use semaprax_smt::Range;

use super::{Aggregate, Case, Field, LONGEST, Procedure, Sequence, Symbol, Type};
use crate::builtins::{BYTES_CAPACITY, lay_out};
use crate::{CallGraph, lower};

#[derive(Clone)]
pub struct Ir<'p> {
    pub program: &'p Program,
    pub graph: &'p CallGraph,
    procedures: RefCell<FxHashMap<Symbol, Rc<Procedure>>>,
    types: RefCell<FxHashMap<AdtId, Type>>,
    is_altered: bool,
}

impl<'p> Ir<'p> {
    pub fn new(program: &'p Program, graph: &'p CallGraph) -> Self {
        Self {
            program,
            graph,
            procedures: RefCell::default(),
            types: RefCell::default(),
            is_altered: false,
        }
    }

    /// The same, with a procedure added or replaced. What is shown of it is about no program's source,
    /// so it gives no [`crate::Proof`] and no [`crate::Lemma`].
    pub fn with(mut self, procedure: Procedure) -> Self {
        self.procedures
            .get_mut()
            .insert(procedure.symbol.clone(), Rc::new(procedure));
        Self {
            is_altered: true,
            ..self
        }
    }

    pub fn is_altered(&self) -> bool {
        self.is_altered
    }

    pub fn procedure(&self, symbol: &str) -> Option<Rc<Procedure>> {
        let known = self.procedures.borrow().get(symbol).cloned();
        known.or_else(|| Some(self.of(self.graph.find(symbol)?)))
    }

    pub fn of(&self, id: FuncId) -> Rc<Procedure> {
        let symbol = &self.program.function(id).symbol;
        if let Some(known) = self.procedures.borrow().get(symbol) {
            return known.clone();
        }
        let procedure = Rc::new(lower::procedure(self, id));
        self.procedures
            .borrow_mut()
            .insert(symbol.clone(), procedure.clone());
        procedure
    }

    /// The functions that anything has asked for so far.
    pub(crate) fn used(&self) -> Vec<FuncId> {
        self.procedures
            .borrow()
            .keys()
            .filter_map(|symbol| self.graph.find(symbol))
            .collect()
    }

    pub fn ty(&self, ty: Ty) -> Type {
        let sequence = |item, shortest, longest, has_capacity| {
            let len = Range::new(shortest, longest);
            Type::Sequence(Arc::new(Sequence {
                source: ty,
                item,
                len,
                has_capacity,
            }))
        };
        let byte = Type::Int(IntTy::U8);
        match ty {
            Ty::Scalar(Scalar::Bool) => Type::Bool,
            Ty::Scalar(Scalar::Int(int)) => Type::Int(int),
            Ty::Scalar(Scalar::Char) => Type::Char,
            Ty::Scalar(Scalar::F32 | Scalar::F64) => Type::Float,
            Ty::String | Ty::Str | Ty::Slice => sequence(byte, 0, LONGEST, false),
            Ty::Bytes => sequence(byte, 0, BYTES_CAPACITY, false),
            Ty::Array(len) => sequence(byte, len.into(), len.into(), false),
            Ty::Vec(item) => {
                let longest = self.program.max_capacity(item) as i128;
                sequence(self.ty(self.program.ty(item)), 0, longest, true)
            }
            Ty::Adt(id) => {
                let known = self.types.borrow().get(&id).cloned();
                let ty = known.unwrap_or_else(|| self.aggregate(id));
                self.types.borrow_mut().insert(id, ty.clone());
                ty
            }
            Ty::Unit | Ty::Never => Type::Aggregate(Arc::new(Aggregate::new(
                "unit".into(),
                Vec::new(),
                Vec::new(),
                None,
            ))),
            Ty::Opaque => Type::UNBOUNDED,
        }
    }

    fn aggregate(&self, id: AdtId) -> Type {
        // A type that holds itself does not compile, but it must not make this recurse for ever.
        self.types.borrow_mut().insert(id, Type::UNBOUNDED);
        let adt = self.program.adt(id);
        let (mut fields, mut cases) = (Vec::new(), Vec::new());
        if adt.kind == AdtKind::Variant {
            let ty = Type::Count(Range::new(0, adt.cases.len() as i128 - 1));
            fields.push(Field {
                name: "case".into(),
                ty,
            });
        }
        for case in &adt.cases {
            let start = fields.len();
            fields.extend(case.fields.iter().map(|it| Field {
                name: it.name.clone(),
                ty: self.ty(it.ty),
            }));
            if let (Some(native), true) = (adt.native, cases.is_empty()) {
                lay_out(native, &mut fields);
            }
            if adt.kind == AdtKind::Variant {
                cases.push(Case {
                    name: case.name.clone(),
                    fields: start..fields.len(),
                });
            }
        }
        let invariant = adt
            .invariant
            .map(|id| self.program.function(id).symbol.clone());
        Type::Aggregate(Arc::new(Aggregate {
            native: adt.native,
            ..Aggregate::new(adt.name.clone(), fields, cases, invariant)
        }))
    }
}
