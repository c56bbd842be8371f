//! Expressions in the syntax of `//@` lines, so that whatever is printed can be pasted.

use semaprax_lang::hir::Ty;
use semaprax_vcgen::ir::{Expr, Ir, Op, Procedure, Type};

/// How loosely each form binds, from a quantifier to an atom.
const LOOSEST: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 2;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;
const ATOM: u8 = 6;

pub struct Speller<'a> {
    ir: &'a Ir<'a>,
    procedure: &'a Procedure,
    indices: Vec<(u8, String)>,
    /// What it has spelt so far holds something that a `//@` line cannot.
    is_foreign: bool,
}

impl<'a> Speller<'a> {
    pub fn new(ir: &'a Ir<'a>, procedure: &'a Procedure) -> Self {
        Self {
            ir,
            procedure,
            indices: Vec::new(),
            is_foreign: false,
        }
    }

    /// `None` if it cannot be written.
    pub fn hint(&mut self, expr: &Expr) -> Option<String> {
        self.is_foreign = false;
        Some(self.any(expr)).filter(|_| !self.is_foreign)
    }

    pub fn measure(&mut self, parts: &[Expr]) -> Option<String> {
        let parts = parts
            .iter()
            .map(|part| self.hint(part))
            .collect::<Option<Vec<_>>>()?;
        Some(parts.join(", ")).filter(|text| !text.is_empty())
    }

    /// Even what only the IR can hold.
    pub fn any(&mut self, expr: &Expr) -> String {
        self.at(LOOSEST, expr)
    }

    fn at(&mut self, context: u8, expr: &Expr) -> String {
        // To the IR a float is an integer, which source cannot compare it with.
        self.is_foreign |= matches!(self.type_of(expr), Some(Type::Float));
        match self.form(expr) {
            (binds, text) if binds < context => format!("({text})"),
            (_, text) => text,
        }
    }

    fn form(&mut self, expr: &Expr) -> (u8, String) {
        let (op, operands) = match expr {
            Expr::Int(value) => return (ATOM, value.to_string()),
            Expr::Bool(value) => return (ATOM, value.to_string()),
            Expr::Var(var) => {
                let name = self
                    .procedure
                    .variables
                    .get(var.0 as usize)
                    .and_then(|it| it.name.clone());
                self.is_foreign |= name.is_none();
                return (ATOM, name.unwrap_or_else(|| format!("%{}", var.0)));
            }
            Expr::Index(index) => {
                let name = self.indices.iter().rfind(|it| it.0 == *index);
                return (ATOM, name.map_or("_".into(), |it| it.1.clone()));
            }
            Expr::Op(op, operands) => (op, &operands[..]),
        };
        let (binds, symbol, a, b) = match (op, operands) {
            (Op::Sub, [Expr::Int(0), a]) => return (PRODUCT, format!("-{}", self.at(ATOM, a))),
            (Op::Add, [a, b]) => (SUM, "+", a, b),
            (Op::Sub, [a, b]) => (SUM, "-", a, b),
            (Op::Mul, [a, b]) => (PRODUCT, "*", a, b),
            (Op::Div, [a, b]) => (PRODUCT, "/", a, b),
            (Op::Rem, [a, b]) => (PRODUCT, "%", a, b),
            (Op::Le, [a @ Expr::Int(_), b]) => (COMPARISON, ">=", b, a),
            (Op::Lt, [a @ Expr::Int(_), b]) => (COMPARISON, ">", b, a),
            (Op::Le, [a, b]) => (COMPARISON, "<=", a, b),
            (Op::Lt, [a, b]) => (COMPARISON, "<", a, b),
            (Op::Eq, [a, b]) => {
                self.is_foreign |= matches!(
                    self.type_of(a),
                    Some(Type::Aggregate(_) | Type::Sequence(_))
                );
                (COMPARISON, "==", a, b)
            }
            // A call that is written down says that it returns.
            (Op::And, [Expr::Op(Op::Returns(_), _), other]) => return self.form(other),
            (Op::And, [a, b]) => (AND, "&&", a, b),
            (Op::Or, [a, b]) => (OR, "||", a, b),
            (Op::Implies, [a, b]) => {
                return (LOOSEST, format!("{} ==> {}", self.at(OR, a), self.any(b)));
            }
            (Op::Not, [inner]) => match inner.as_op() {
                Some((Op::Eq, [a, b])) => (COMPARISON, "!=", a, b),
                Some((&Op::Forall(index), [low, high, body])) => {
                    return self.quantified("exists", index, [low, high, &!body.clone()]);
                }
                _ => return (ATOM, format!("!{}", self.at(ATOM, inner))),
            },
            (&Op::Forall(index), [low, high, body]) => {
                return self.quantified("forall", index, [low, high, body]);
            }
            (&Op::Sum(index), [low, high, body]) => {
                return self.quantified("sum", index, [low, high, body]);
            }
            _ => return self.other(op, operands),
        };
        let left = if binds == COMPARISON { SUM } else { binds };
        (
            binds,
            format!("{} {symbol} {}", self.at(left, a), self.at(binds + 1, b)),
        )
    }

    fn other(&mut self, op: &Op, operands: &[Expr]) -> (u8, String) {
        let owner = operands.first().and_then(|it| self.type_of(it));
        let name = match (op, operands, &owner) {
            (Op::Ite, [condition, a, b], _) => {
                return (
                    LOOSEST,
                    format!(
                        "if {} {{ {} }} else {{ {} }}",
                        self.at(OR, condition),
                        self.any(a),
                        self.any(b)
                    ),
                );
            }
            (Op::Item, [sequence, index], _) => {
                return (
                    ATOM,
                    format!("{}[{}]", self.at(ATOM, sequence), self.any(index)),
                );
            }
            (&Op::Field(at), [whole], Some(Type::Aggregate(ty)))
                if (at as usize) < ty.fields.len() =>
            {
                let field = &ty.fields[at as usize];
                self.is_foreign |= ty.is_hidden(at as usize);
                match ty
                    .cases
                    .iter()
                    .find(|case| case.fields.contains(&(at as usize)))
                {
                    _ if ty.cases.is_empty() => {
                        return (ATOM, format!("{}.{}", self.at(ATOM, whole), field.name));
                    }
                    None => "case_index".into(),
                    Some(case) => {
                        self.is_foreign |=
                            case.fields.len() > 1 || !matches!(field.ty, Type::Int(_) | Type::Bool);
                        let (whole, zero) = (self.at(OR, whole), self.any(&field.ty.zero()));
                        let pattern =
                            format!("{}::{} {{ {}: payload }}", ty.name, case.name, field.name);
                        return (
                            LOOSEST,
                            format!("match {whole} {{ {pattern} => payload, _ => {zero}, }}"),
                        );
                    }
                }
            }
            (Op::Len, [_], Some(Type::Sequence(ty))) => match ty.source {
                Ty::Vec(_) => "vec_len".into(),
                Ty::String => "string_len".into(),
                Ty::Str => "str_len_bytes".into(),
                _ => "byte_len".into(),
            },
            (Op::Capacity, ..) => "vec_capacity".into(),
            (Op::AtEntry, ..) => "at_entry".into(),
            (Op::Call(callee), ..) => self
                .ir
                .procedure(callee)
                .map_or(String::new(), |it| it.name.clone()),
            _ => {
                self.is_foreign = true;
                match op {
                    Op::Bytes(bytes) => return (ATOM, format!("b\"{}\"", bytes.escape_ascii())),
                    Op::Unknown(name, ..) => format!("unknown[{name}]"),
                    Op::Returns(callee) => format!("returns[{callee}]"),
                    _ => format!("{op:?}").to_lowercase(),
                }
            }
        };
        let operands: Vec<_> = operands.iter().map(|it| self.any(it)).collect();
        (ATOM, format!("{name}({})", operands.join(", ")))
    }

    fn quantified(&mut self, word: &str, index: u8, [low, high, body]: [&Expr; 3]) -> (u8, String) {
        let is_free = |name: &String| {
            self.indices.iter().all(|it| it.1 != *name)
                && self
                    .procedure
                    .variables
                    .iter()
                    .all(|it| it.name.as_ref() != Some(name))
        };
        let names = ["k", "j", "m"]
            .map(String::from)
            .into_iter()
            .chain((1..).map(|count| format!("k{count}")));
        let name = { names }.find(is_free).unwrap_or_default();
        let head = format!(
            "{word} {name} in {}..{}",
            self.at(SUM, low),
            self.at(SUM, high)
        );
        self.indices.push((index, name));
        let body = self.any(body);
        self.indices.pop();
        (LOOSEST, format!("{head}: {body}"))
    }

    pub fn is_number(&self, expr: &Expr) -> bool {
        match expr.as_op() {
            Some((Op::Ite, [_, side, _])) => self.is_number(side),
            Some((
                Op::Add
                | Op::Sub
                | Op::Mul
                | Op::Div
                | Op::Rem
                | Op::Len
                | Op::Capacity
                | Op::Sum(_),
                _,
            )) => true,
            _ => {
                matches!(expr, Expr::Int(_))
                    || matches!(
                        self.type_of(expr),
                        Some(Type::Int(_) | Type::Char | Type::Count(_))
                    )
            }
        }
    }

    /// `None` for what is computed.
    pub fn type_of(&self, expr: &Expr) -> Option<Type> {
        match (expr, expr.as_op()) {
            (Expr::Var(var), _) => Some(self.procedure.variables.get(var.0 as usize)?.ty.clone()),
            (_, Some((&Op::Field(at), [whole]))) => Some(
                self.type_of(whole)?
                    .as_aggregate()?
                    .fields
                    .get(at as usize)?
                    .ty
                    .clone(),
            ),
            (_, Some((Op::Item, [sequence, _]))) => {
                Some(self.type_of(sequence)?.as_sequence()?.item.clone())
            }
            (_, Some((Op::AtEntry, [inner]) | (Op::Ite, [_, inner, _]))) => self.type_of(inner),
            (_, Some((Op::Call(callee), _))) => self
                .ir
                .procedure(callee)
                .map(|it| it.variable(it.result).ty.clone()),
            _ => None,
        }
    }
}
