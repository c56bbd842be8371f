//! Reads the comparisons of a function as hints, since an invariant is most often one of them.

use std::collections::BTreeMap;

use semaprax_lang::hir::{
    BinaryOp, Builtin, ExprId, ExprKind, FuncId, Function, Literal, LocalId, Program, Stmt, Ty,
    UnaryOp,
};

use crate::encode::{RESULT, length_of};
use crate::graph::conjuncts;
use crate::hint::Hint;

const DEEPEST_CALL: usize = 2;
/// How many expressions one reading may go through.
const FUEL: u32 = 6000;
/// A `let` that is used twice in the next doubles the size of a hint.
const LARGEST_HINT: usize = 24;

/// What is compared, or claimed, in a function and in the contracts of what it calls.
#[derive(Default)]
pub struct Mined {
    pub comparisons: Vec<[Hint; 2]>,
    /// The conjuncts of its `ensures` clauses.
    pub claims: Vec<Hint>,
}

struct Reader<'a> {
    program: &'a Program,
    function: &'a Function,
    depth: usize,
    meanings: BTreeMap<LocalId, Hint>,
}

/// The locals outside `scope` are replaced by their definitions.
pub fn mine(program: &Program, id: FuncId, scope: &[LocalId]) -> Mined {
    let function = program.function(id);
    let mut reader = Reader::naming(program, function, scope.iter().copied());
    let (mut mined, mut fuel) = (Mined::default(), FUEL);
    let clauses = function
        .ensures
        .iter()
        .chain(&function.requires)
        .map(|clause| clause.expr);
    for root in clauses.chain([function.body]) {
        reader.walk(root, &mut mined, &mut fuel);
    }
    let claims = function
        .ensures
        .iter()
        .flat_map(|clause| conjuncts(function, clause.expr));
    mined.claims = claims.filter_map(|claim| reader.hint(claim)).collect();
    mined
}

/// The expression in source syntax, if it is plain arithmetic.
pub fn spell(program: &Program, id: FuncId, expr: ExprId) -> Option<String> {
    let function = program.function(id);
    let mut reader = Reader::naming(
        program,
        function,
        (0..function.locals.len() as u32).map(LocalId),
    );
    reader.depth = DEEPEST_CALL;
    Some(reader.hint(expr)?.to_string())
}

impl<'a> Reader<'a> {
    fn naming(
        program: &'a Program,
        function: &'a Function,
        locals: impl Iterator<Item = LocalId>,
    ) -> Self {
        let named = locals
            .map(|id| (id, function.local(id).name.as_str()))
            .chain([(function.result, RESULT)]);
        let meanings = named
            .map(|(id, name)| (id, Hint::Place(name.into())))
            .collect();
        Self {
            program,
            function,
            depth: 0,
            meanings,
        }
    }

    fn walk(&mut self, id: ExprId, mined: &mut Mined, fuel: &mut u32) {
        let Some(left) = fuel.checked_sub(1) else {
            return;
        };
        *fuel = left;
        let function = self.function;
        if let ExprKind::Block(statements, _) = &function.expr(id).kind {
            self.define(statements);
        }
        function
            .children(id)
            .into_iter()
            .for_each(|child| self.walk(child, mined, fuel));
        match &function.expr(id).kind {
            &ExprKind::Binary(op, a, b) if (3..=4).contains(&op.precedence()) => {
                mined
                    .comparisons
                    .extend(self.hint(a).zip(self.hint(b)).map(<[Hint; 2]>::from));
            }
            ExprKind::Call(callee, args) => {
                if let Some(mut inner) = self.enter(*callee, args) {
                    let callee = inner.function;
                    let predicate = (callee.exprs.len() < 60).then_some(callee.body);
                    for root in callee
                        .requires
                        .iter()
                        .map(|clause| clause.expr)
                        .chain(predicate)
                    {
                        inner.walk(root, mined, fuel);
                    }
                }
            }
            _ => {}
        }
    }

    fn define(&mut self, statements: &[Stmt]) {
        for statement in statements {
            if let Stmt::Let(local, value) = *statement
                && !self.meanings.contains_key(&local)
                && let Some(meaning) = self.hint(value)
            {
                self.meanings.insert(local, meaning);
            }
        }
    }

    fn enter(&self, callee: FuncId, args: &[ExprId]) -> Option<Self> {
        let function = Some(self.program.function(callee))
            .filter(|callee| callee.gap.is_none() && self.depth < DEEPEST_CALL)?;
        let meanings = (0..)
            .zip(args)
            .filter_map(|(index, &arg)| Some((LocalId(index), self.hint(arg)?)));
        Some(Self {
            program: self.program,
            function,
            depth: self.depth + 1,
            meanings: meanings.collect(),
        })
    }

    /// A record or a sequence comes back as a place, for a field or a measure to complete.
    fn hint(&self, id: ExprId) -> Option<Hint> {
        use Builtin::*;
        let place = |id| match self.hint(id)? {
            Hint::Place(name) => Some(name),
            _ => None,
        };
        let hint = match &self.function.expr(id).kind {
            ExprKind::Literal(Literal::Int(number)) => Hint::Int(*number),
            ExprKind::Literal(Literal::Char(point)) => Hint::Int(u32::from(*point).into()),
            ExprKind::Literal(Literal::Bool(truth)) => Hint::Bool(*truth),
            ExprKind::Local(local) => self.meanings.get(local)?.clone(),
            ExprKind::Unary(UnaryOp::Not, inner) => self.hint(*inner)?.negated(),
            ExprKind::Unary(UnaryOp::Neg, inner) => match self.hint(*inner)? {
                Hint::Int(number) => Hint::Int(-number),
                inner => Hint::Int(0).binary(BinaryOp::Sub, inner),
            },
            ExprKind::Binary(op, a, b) => self.hint(*a)?.binary(*op, self.hint(*b)?),
            ExprKind::Field(base, field) => {
                let Ty::Adt(adt) = self.function.expr(*base).ty else {
                    return None;
                };
                let field = self
                    .program
                    .adt(adt)
                    .cases
                    .first()?
                    .fields
                    .get(*field as usize)?;
                Hint::Place(format!("{}.{}", place(*base)?, field.name).into())
            }
            ExprKind::Builtin(
                I64FromU8 | I64FromI32 | UsizeFromU8 | UsizeFromI64 | I64FromUsize | U8FromI64,
                args,
            ) => self.hint(*args.first()?)?,
            ExprKind::Builtin(StringLen | StrLenBytes | ByteLen | VecLen, args) => {
                let mut sequence = *args.first()?;
                while let ExprKind::Builtin(StringAsStr | StrAsBytes | BytesAsSlice, inner) =
                    &self.function.expr(sequence).kind
                {
                    sequence = *inner.first()?;
                }
                Hint::Place(length_of(self.function.expr(sequence).ty, &place(sequence)?).into())
            }
            ExprKind::Builtin(VecCapacity, args) => {
                Hint::Place(format!("vec_capacity({})", place(*args.first()?)?).into())
            }
            ExprKind::Block(statements, Some(tail)) if statements.is_empty() => self.hint(*tail)?,
            ExprKind::Call(callee, args) => self
                .enter(*callee, args)
                .and_then(|inner| inner.hint(inner.function.body))?,
            _ => return None,
        };
        (hint.size() <= LARGEST_HINT).then_some(hint)
    }
}
