//! Functions that do little but apply a few built-ins. Each clause denies what some run gave, so it is
//! proved only if a model leaves out something that its built-in does.

use semaprax_lang::hir::IntTy;

use super::domain::window;
use super::program::{Function, Run};
use super::types::{COLLECTIONS, I64, Type, U8, USIZE};
use super::writer::Writer;

const MOST_CLAUSES: usize = 4;

impl Writer {
    pub fn probe(&mut self, name: String) -> Function {
        use Type::{Bool, Bytes, Float, Float32, Slice, String as Text};
        let others = [
            Float,
            Float,
            Float,
            Float32,
            Text,
            Text,
            Text,
            Slice,
            Slice,
            Bytes,
            Type::Vec,
        ];
        let subject = self.pick(&[&others[..], &COLLECTIONS, &[Type::Rows]].concat());
        (self.theme, self.uses_world) = (Some(subject), self.one_in(10));
        self.variables.clear();
        let number = self.declare(I64, false);
        let mut domains = vec![window(&number, IntTy::I64, 0, 2)];
        for _ in 0..self.below(3) {
            let place = self.declare(subject, false);
            domains.push(self.domain(&place, subject, 4));
        }
        let params = self.variables.clone();
        // As in a clause, there are then no statements.
        self.in_clause = true;
        let value = self.applied(subject, 3);
        self.variables.truncate(1);
        let made = self.declare(subject, false);
        self.in_clause = !self.uses_world;
        let (returns, read) = loop {
            let ty = self.pick(&[I64, I64, USIZE, USIZE, Bool, U8, Type::Option]);
            let ty = if subject.is_float() && !self.uses_world && !self.one_in(3) {
                subject
            } else {
                ty
            };
            let read = match self.uses_world {
                true => self.of_world(ty, 0),
                false => self
                    .operation(ty, 0)
                    .filter(|it| it.contains(&made) || it.contains("iter_next")),
            };
            if let Some(read) = read {
                break (ty, read);
            }
        };
        self.in_clause = false;
        Function {
            name,
            params,
            returns,
            requires: domains.iter().map(|it| it.clause.clone()).collect(),
            ensures: Vec::new(),
            body: format!("let {made} = {value};\n    {read}"),
            values: domains.into_iter().map(|it| it.values).collect(),
            is_closed: false,
            uses_world: self.uses_world,
        }
    }

    fn applied(&mut self, ty: Type, depth: usize) -> String {
        match ty {
            _ if self.one_in(5) => self.expr(ty, 0),
            _ if ty.is_collection() => self.collection(ty, depth),
            _ if ty.is_float() => self.operation(ty, 0).unwrap(),
            _ => self.sequence(ty, 1),
        }
    }

    pub fn deny_results(&mut self, function: &mut Function, runs: &[Run]) {
        for _ in 0..MOST_CLAUSES {
            let clause = self
                .pick_any(&Vec::from_iter(runs))
                .and_then(|run| self.denial(function, run));
            function
                .ensures
                .extend(clause.filter(|it| !function.ensures.contains(it)));
        }
    }
}
