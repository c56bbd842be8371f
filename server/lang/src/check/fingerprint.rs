//! Digests of types and functions that depend on no position and no program-wide index.

use sha2::{Digest, Sha256};

use super::adt::AdtFacts;
use crate::hir::{
    Adt, ExprId, ExprKind, Function, FunctionKind, Hint, Literal, Loop, LoopHead, Pattern, Program,
    Scalar, Stmt, Ty,
};

pub(super) fn fill(program: &mut Program, adts: &[AdtFacts<'_>]) {
    let mut bytes = Vec::new();
    for index in 0..program.functions.len() {
        // One that is reused has its own already.
        if program.functions[index].fingerprint != [0; 32] {
            continue;
        }
        let mut writer = Writer {
            bytes: &mut bytes,
            program,
            adts,
        };
        writer.function(&program.functions[index]);
        program.functions[index].fingerprint = Sha256::digest(&bytes).into();
        bytes.clear();
    }
}

/// An invariant's symbol is its record's id, so it is enough to say whether there is one.
pub(super) fn of_adt(program: &Program, adt: &Adt, adts: &[AdtFacts<'_>]) -> [u8; 32] {
    let mut bytes = Vec::new();
    let mut writer = Writer {
        bytes: &mut bytes,
        program,
        adts,
    };
    writer
        .tag(adt.native.map_or(0, |native| native as u8 + 1))
        .text(&adt.id)
        .text(&adt.name)
        .tag(adt.kind as u8)
        .tag(adt.invariant.is_some().into());
    writer.list(&adt.type_args, |writer, &arg| writer.ty(arg));
    writer.list(&adt.cases, |writer, case| {
        writer.list(case.id.as_slice(), |writer, id| writer.text(id));
        writer.text(&case.name).list(&case.fields, |writer, field| {
            writer.list(field.id.as_slice(), |writer, id| writer.text(id));
            writer.text(&field.name).ty(field.ty)
        })
    });
    Sha256::digest(bytes).into()
}

pub(super) fn of_type(program: &Program, ty: Ty, adts: &[AdtFacts<'_>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer {
        bytes: &mut bytes,
        program,
        adts,
    }
    .ty(ty);
    bytes
}

/// Every part is tagged or counted, so different values never give the same bytes.
struct Writer<'w, 'a> {
    bytes: &'w mut Vec<u8>,
    program: &'w Program,
    adts: &'w [AdtFacts<'a>],
}

impl Writer<'_, '_> {
    fn function(&mut self, function: &Function) {
        let program = self.program;
        self.text(&function.id)
            .text(&function.symbol)
            .text(&function.name);
        match function.kind {
            FunctionKind::Plain => self.tag(0),
            FunctionKind::Template { parametric } => self.tag(1).tag(parametric.into()),
            FunctionKind::Instance { template } => {
                self.tag(2).text(&program.function(template).symbol)
            }
            FunctionKind::Invariant(adt) => self.tag(3).ty(Ty::Adt(adt)),
            FunctionKind::Law => self.tag(4),
            FunctionKind::Import => self.tag(5),
            FunctionKind::Closure => self.tag(6),
        };
        self.number(function.param_count as u32)
            .number(function.result.0)
            .ty(function.return_ty);
        self.list(&function.locals, |writer, local| {
            writer
                .text(&local.name)
                .ty(local.ty)
                .tag(local.mutable.into())
        });
        self.list(&function.effects, |writer, effect| writer.text(effect));
        self.list(&function.requires, |writer, clause| writer.id(clause.expr));
        self.list(&function.ensures, |writer, clause| writer.id(clause.expr));
        self.ids(&function.decreases).number(function.effort);
        self.id(function.body).tag(function.needs_cleanup.into());
        self.list(function.gap.as_slice(), |writer, gap| {
            writer.tag(gap.kind as u8).text(&gap.what)
        });
        self.list(function.follows.as_slice(), |writer, protocol| {
            writer.text(protocol)
        });
        self.list(&function.exprs, |writer, expr| {
            writer
                .ty(expr.ty)
                .tag(u8::from(expr.is_move) + 2 * u8::from(expr.in_hint))
                .expr(&expr.kind)
        });
    }

    fn expr(&mut self, kind: &ExprKind) -> &mut Self {
        let program = self.program;
        match kind {
            ExprKind::Literal(literal) => self.tag(0).literal(literal),
            ExprKind::Local(local) => self.tag(1).number(local.0),
            ExprKind::Unary(op, operand) => self.tag(2).tag(*op as u8).id(*operand),
            ExprKind::Binary(op, left, right) => self.tag(3).tag(*op as u8).id(*left).id(*right),
            ExprKind::Call(callee, args) => self
                .tag(4)
                .text(&program.function(*callee).symbol)
                .ids(args),
            ExprKind::Builtin(builtin, args) => {
                self.tag(5).text(builtin.name());
                if !builtin.info().effects.is_empty() {
                    self.number(program.max_output as u32);
                }
                self.ids(args)
            }
            ExprKind::Construct { case, fields } => self.tag(6).number(*case).fields(fields),
            ExprKind::With(base, fields) => self.tag(7).id(*base).fields(fields),
            ExprKind::Field(base, field) => self.tag(8).id(*base).number(*field),
            ExprKind::Upcast(value) => self.tag(9).id(*value),
            ExprKind::Block(stmts, tail) => {
                self.tag(10).list(stmts, Self::stmt).ids(tail.as_slice())
            }
            ExprKind::If(condition, then, otherwise) => self
                .tag(11)
                .id(*condition)
                .id(*then)
                .ids(otherwise.as_slice()),
            ExprKind::Match(scrutinee, arms) => {
                self.tag(12).id(*scrutinee).list(arms, |writer, arm| {
                    writer
                        .pattern(&arm.pattern)
                        .ids(arm.guard.as_slice())
                        .id(arm.body)
                })
            }
            ExprKind::Try(operand) => self.tag(13).id(*operand),
            ExprKind::Loop(the_loop) => self.tag(14).the_loop(the_loop),
            ExprKind::Return(value) => self.tag(15).id(*value),
            ExprKind::Break => self.tag(16),
            ExprKind::Continue => self.tag(17),
            ExprKind::Missing => self.tag(18),
            ExprKind::Hint(hint) => self.tag(19).hint(*hint),
        }
    }

    fn hint(&mut self, hint: Hint) -> &mut Self {
        match hint {
            Hint::Implies(premise, conclusion) => self.tag(0).id(premise).id(conclusion),
            Hint::Quantified {
                kind,
                index,
                low,
                high,
                body,
            } => self
                .tag(1)
                .tag(kind as u8)
                .number(index.0)
                .ids(&[low, high, body]),
            Hint::AtEntry(value) => self.tag(2).id(value),
            Hint::LoopIndex(ordinal) => self.tag(3).number(ordinal),
            Hint::Len(sequence) => self.tag(6).id(sequence),
            Hint::Capacity(vector) => self.tag(7).id(vector),
            Hint::Item(sequence, index) => self.tag(4).id(sequence).id(index),
            Hint::CaseIndex(value) => self.tag(5).id(value),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) -> &mut Self {
        match *stmt {
            Stmt::Let(local, _) => self.tag(0).number(local.0),
            Stmt::Assign(local, _) => self.tag(1).number(local.0),
            Stmt::AssignField { local, field, .. } => self.tag(2).number(local.0).number(field),
            Stmt::Expr(_) => self.tag(3),
            Stmt::Assert(_) => self.tag(4),
        };
        self.id(stmt.value())
    }

    fn the_loop(&mut self, the_loop: &Loop) -> &mut Self {
        match the_loop.head {
            LoopHead::While(condition) => self.tag(0).id(condition),
            LoopHead::For {
                item,
                index,
                sequence,
            } => self
                .tag(1)
                .number(item.0)
                .list(index.as_slice(), |writer, index| writer.number(index.0))
                .id(sequence),
        };
        self.id(the_loop.body)
            .number(the_loop.ordinal)
            .ids(&the_loop.invariants)
            .ids(&the_loop.decreases);
        self.list(&the_loop.scope, |writer, local| writer.number(local.0))
    }

    fn pattern(&mut self, pattern: &Pattern) -> &mut Self {
        match pattern {
            Pattern::Wildcard => self.tag(0),
            Pattern::Bind(local) => self.tag(1).number(local.0),
            Pattern::Literal(literal) => self.tag(2).literal(literal),
            Pattern::Case(case, fields) => self.tag(3).number(*case).list(fields, Self::pattern),
            Pattern::Or(alternatives) => self.tag(4).list(alternatives, Self::pattern),
        }
    }

    fn literal(&mut self, literal: &Literal) -> &mut Self {
        match literal {
            Literal::Int(value) => self.tag(0).raw(&value.to_le_bytes()),
            Literal::Bool(value) => self.tag(1).tag((*value).into()),
            Literal::Char(value) => self.tag(2).number((*value).into()),
            Literal::F32(value) => self.tag(3).raw(&value.to_le_bytes()),
            Literal::F64(value) => self.tag(4).raw(&value.to_le_bytes()),
            Literal::Text(text) => self.tag(5).text(text),
            Literal::Array(bytes) => self.tag(6).number(bytes.len() as u32).raw(bytes),
        }
    }

    fn ty(&mut self, ty: Ty) -> &mut Self {
        let (program, adts) = (self.program, self.adts);
        match ty {
            Ty::Scalar(Scalar::Int(int)) => self.tag(int as u8),
            Ty::Scalar(Scalar::F32) => self.tag(4),
            Ty::Scalar(Scalar::F64) => self.tag(5),
            Ty::Scalar(Scalar::Bool) => self.tag(6),
            Ty::Scalar(Scalar::Char) => self.tag(7),
            Ty::Adt(adt) => self.tag(8).raw(&adts[adt.index()].digest),
            Ty::String => self.tag(9),
            Ty::Str => self.tag(10),
            Ty::Slice => self.tag(11),
            Ty::Bytes => self.tag(12),
            Ty::Array(length) => self.tag(13).number(length),
            Ty::Vec(item) => self.tag(14).ty(program.ty(item)),
            Ty::Unit => self.tag(15),
            Ty::Never => self.tag(16),
            Ty::Opaque => self.tag(17),
        }
    }

    fn fields(&mut self, fields: &[(u32, ExprId)]) -> &mut Self {
        self.list(fields, |writer, &(field, value)| {
            writer.number(field).id(value)
        })
    }

    fn ids(&mut self, ids: &[ExprId]) -> &mut Self {
        self.list(ids, |writer, &id| writer.id(id))
    }

    fn list<T>(
        &mut self,
        items: &[T],
        write: impl for<'s> Fn(&'s mut Self, &T) -> &'s mut Self,
    ) -> &mut Self {
        items.iter().fold(self.number(items.len() as u32), write)
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.number(text.len() as u32).raw(text.as_bytes())
    }

    fn id(&mut self, id: ExprId) -> &mut Self {
        self.number(id.0)
    }

    fn number(&mut self, number: u32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    fn tag(&mut self, tag: u8) -> &mut Self {
        self.bytes.push(tag);
        self
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }
}
