//! The value of a hint in a state that a run was in. It only weeds out guesses, so where it cannot
//! tell, it says so.

use std::rc::Rc;

use semaprax_lang::hir::Native;
use semaprax_lang::value::Value;
use semaprax_smt::Width;
use semaprax_vcgen::ir::{Expr, Ir, Label, Loop, Op, Procedure, Stmt, Type};

/// The items of a longer sequence are not kept.
const LONGEST: usize = 300;
const FUEL: u32 = 4_000;
const WORK_OF_A_FACT: u32 = 60_000;
const DEEPEST: u32 = 40;

/// A value, laid out as the IR has it.
#[derive(Clone, Debug, PartialEq)]
pub enum Concrete {
    /// A truth value is 0 or 1.
    Int(i128),
    Tuple(Rc<[Option<Concrete>]>),
    Sequence {
        len: i128,
        capacity: i128,
        items: Rc<[Option<Concrete>]>,
    },
}

#[derive(Clone, Default)]
pub struct State {
    pub values: Rc<[Option<Concrete>]>,
    /// When the innermost loop was entered.
    pub entry: Rc<[Option<Concrete>]>,
    /// Tells the runs apart.
    pub run: u32,
    /// Of the innermost loop.
    pub passes: u64,
}

pub struct Evaluator<'a> {
    ir: &'a Ir<'a>,
    indices: Vec<(u8, i128)>,
    fuel: u32,
    depth: u32,
    /// A part was asked for that its value does not have.
    is_meaningless: bool,
    /// The states at the heads of the outermost procedure's loops, while it is traced.
    heads: Vec<(u32, State)>,
}

/// How a block was left.
enum Left {
    Onward,
    By(Label),
    Failed,
}

impl Concrete {
    pub fn of(value: &Value, ty: &Type) -> Option<Self> {
        let sequence =
            |len: usize, capacity: usize, item: &dyn Fn(usize) -> Option<Self>| Self::Sequence {
                len: len as i128,
                capacity: capacity as i128,
                items: (0..if len > LONGEST { 0 } else { len }).map(item).collect(),
            };
        let bytes =
            |bytes: &[u8]| sequence(bytes.len(), 0, &|at| Some(Self::Int(bytes[at].into())));
        Some(match (value, ty) {
            (&Value::Int(number), _) => Self::Int(number),
            (&Value::Bool(truth), _) => Self::Int(truth.into()),
            (&Value::Char(point), _) => Self::Int(u32::from(point).into()),
            (&Value::F32(number), _) => Self::Int(Width::F32.ordinal(number.into())),
            (&Value::F64(number), _) => Self::Int(Width::F64.ordinal(number)),
            (Value::Text(text), _) => bytes(text.as_bytes()),
            (Value::Bytes(items), _) => bytes(items),
            (Value::Vec { items, capacity }, Type::Sequence(ty)) => {
                sequence(items.len(), *capacity, &|at| Self::of(&items[at], &ty.item))
            }
            (Value::Adt { case, fields }, Type::Aggregate(ty)) => {
                let mut all = vec![None; ty.fields.len()];
                if !ty.cases.is_empty() {
                    all[0] = Some(Self::Int((*case).into()));
                }
                for (at, value) in ty.fields_of(*case as usize).zip(fields.iter()) {
                    all[at] = Self::of(value, &ty.fields[at].ty);
                }
                if let (Some(Native::Map), [Value::Vec { items, .. }], [.., least, most]) =
                    (ty.native, &fields[..], all.get_mut(2..).unwrap_or_default())
                {
                    let values = items.iter().map(|entry| match entry {
                        Value::Adt { fields, .. } if let [_, Value::Int(value)] = fields[..] => {
                            value
                        }
                        _ => 0,
                    });
                    *least = Some(Self::Int(values.clone().fold(0, i128::min)));
                    *most = Some(Self::Int(values.fold(0, i128::max)));
                }
                Self::Tuple(all.into())
            }
            _ => return None,
        })
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(ir: &'a Ir<'a>) -> Self {
        Self {
            ir,
            indices: Vec::new(),
            fuel: 0,
            depth: 0,
            is_meaningless: false,
            heads: Vec::new(),
        }
    }

    pub fn number(&mut self, state: &State, expr: &Expr) -> Option<i128> {
        (self.fuel, self.is_meaningless) = (FUEL, false);
        self.int([&state.values, &state.entry], expr)
    }

    /// The states at the head of each loop, by its number, of a procedure that has no source to be run.
    pub fn trace(&mut self, procedure: &Procedure, args: &[Value]) -> Vec<(u32, State)> {
        let typed = args.iter().zip(&procedure.variables);
        let mut values: Vec<_> = typed
            .map(|(value, it)| Concrete::of(value, &it.ty))
            .collect();
        values.resize(procedure.variables.len(), None);
        self.fuel = FUEL;
        self.run(&mut values, procedure.body.as_deref().unwrap_or_default());
        std::mem::take(&mut self.heads)
    }

    /// States of one run are alike, so a stride finds one against it sooner.
    pub fn never_false(&mut self, states: &[State], fact: &Expr) -> bool {
        const STRIDE: usize = 17;
        // A fact that is dear to evaluate is tried on fewer states.
        let mut work = 0;
        for state in (0..STRIDE).flat_map(|first| states.iter().skip(first).step_by(STRIDE)) {
            // No solver could show a fact about what is not there.
            if self
                .number(state, fact)
                .map_or(self.is_meaningless, |it| it == 0)
            {
                return false;
            }
            work += FUEL - self.fuel;
            if work > WORK_OF_A_FACT {
                break;
            }
        }
        true
    }

    /// With the index of this name at this value.
    pub fn number_at(&mut self, state: &State, index: (u8, i128), expr: &Expr) -> Option<i128> {
        self.indices.push(index);
        let value = self.number(state, expr);
        self.indices.pop();
        value
    }

    fn int(&mut self, state: [&[Option<Concrete>]; 2], expr: &Expr) -> Option<i128> {
        match self.value(state, expr)? {
            Concrete::Int(number) => Some(number),
            _ => None,
        }
    }

    fn value(&mut self, state: [&[Option<Concrete>]; 2], expr: &Expr) -> Option<Concrete> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (op, operands) = match expr {
            Expr::Int(number) => return Some(Concrete::Int(*number)),
            Expr::Bool(truth) => return Some(Concrete::Int((*truth).into())),
            Expr::Var(var) => return state[0].get(var.0 as usize)?.clone(),
            Expr::Index(name) => {
                return self
                    .indices
                    .iter()
                    .rfind(|it| it.0 == *name)
                    .map(|it| Concrete::Int(it.1));
            }
            Expr::Op(op, operands) => (op, &operands[..]),
        };
        let number = match (op, operands) {
            (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Le | Op::Lt, [a, b]) => {
                let (a, b) = (self.int(state, a)?, self.int(state, b)?);
                match op {
                    Op::Add => a.checked_add(b)?,
                    Op::Sub => a.checked_sub(b)?,
                    Op::Mul => a.checked_mul(b)?,
                    Op::Div => a.checked_div(b).unwrap_or(0),
                    Op::Rem => a.checked_rem(b).unwrap_or(a),
                    Op::Le => (a <= b).into(),
                    _ => (a < b).into(),
                }
            }
            (Op::Eq, [a, b]) => (self.value(state, a)? == self.value(state, b)?).into(),
            (Op::Not, [a]) => 1 - self.int(state, a)?,
            (Op::And | Op::Or | Op::Implies, [a, b]) => {
                let decisive = i128::from(*op != Op::And);
                let a = self
                    .int(state, a)
                    .map(|a| if *op == Op::Implies { 1 - a } else { a });
                match a {
                    Some(a) if a == decisive => a,
                    Some(_) => self.int(state, b)?,
                    None => self.int(state, b).filter(|&b| b == decisive)?,
                }
            }
            (Op::Ite, [condition, a, b]) => {
                let side = if self.int(state, condition)? == 1 {
                    a
                } else {
                    b
                };
                return self.value(state, side);
            }
            (Op::AtEntry, [inner]) => return self.value([state[1]; 2], inner),
            (&(Op::Forall(name) | Op::Sum(name)), [low, high, body]) => {
                let mut total = i128::from(matches!(op, Op::Forall(_)));
                let (low, high) = (self.int(state, low)?, self.int(state, high)?);
                for index in low..high {
                    match (op, self.at(state, (name, index), body)?) {
                        (Op::Forall(_), Concrete::Int(0)) => return Some(Concrete::Int(0)),
                        (Op::Sum(_), Concrete::Int(item)) => total = total.checked_add(item)?,
                        _ => {}
                    }
                }
                total
            }
            (Op::Call(callee) | Op::Returns(callee), _) => {
                let args = operands.iter().map(|it| self.value(state, it)).collect();
                let result = self.call(callee, args)?;
                return if matches!(op, Op::Call(_)) {
                    result
                } else {
                    Some(Concrete::Int(result.is_some().into()))
                };
            }
            _ => return self.compound(state, op, operands),
        };
        Some(Concrete::Int(number))
    }

    fn at(
        &mut self,
        state: [&[Option<Concrete>]; 2],
        index: (u8, i128),
        body: &Expr,
    ) -> Option<Concrete> {
        self.indices.push(index);
        let value = self.value(state, body);
        self.indices.pop();
        value
    }

    fn compound(
        &mut self,
        state: [&[Option<Concrete>]; 2],
        op: &Op,
        operands: &[Expr],
    ) -> Option<Concrete> {
        match (op, operands) {
            (Op::Tuple, _) => {
                return Some(Concrete::Tuple(
                    operands.iter().map(|it| self.value(state, it)).collect(),
                ));
            }
            (Op::Bytes(bytes), []) => {
                return Concrete::of(&Value::Bytes(bytes.to_vec().into()), &Type::Bool);
            }
            (&Op::Sequence(name), [len, capacity, item]) => {
                let (len, capacity) = (self.int(state, len)?, self.int(state, capacity)?);
                let items = (0..len.min(LONGEST as i128))
                    .map(|at| self.at(state, (name, at), item))
                    .collect();
                return Some(Concrete::Sequence {
                    len,
                    capacity,
                    items,
                });
            }
            _ => {}
        }
        match (op, self.value(state, operands.first()?)?, &operands[1..]) {
            (&Op::Field(field), Concrete::Tuple(fields), []) => fields.get(field as usize)?.clone(),
            (Op::Len, Concrete::Sequence { len, .. }, []) => Some(Concrete::Int(len)),
            (Op::Capacity, Concrete::Sequence { capacity, .. }, []) => {
                Some(Concrete::Int(capacity))
            }
            (Op::Item, Concrete::Sequence { len, items, .. }, [index]) => {
                let index = self.int(state, index)?;
                self.is_meaningless |= !(0..len).contains(&index);
                items.get(usize::try_from(index).ok()?)?.clone()
            }
            (Op::Resize, Concrete::Sequence { items, .. }, [len, capacity]) => {
                Some(Concrete::Sequence {
                    len: self.int(state, len)?,
                    capacity: self.int(state, capacity)?,
                    items,
                })
            }
            (
                Op::Store,
                Concrete::Sequence {
                    len,
                    capacity,
                    items,
                },
                [index, item],
            ) => {
                let (mut items, at) = (
                    items.to_vec(),
                    usize::try_from(self.int(state, index)?)
                        .ok()
                        .filter(|&it| it < LONGEST)?,
                );
                items.resize(items.len().max(at + 1), None);
                items[at] = self.value(state, item);
                Some(Concrete::Sequence {
                    len,
                    capacity,
                    items: items.into(),
                })
            }
            (Op::Field(_) | Op::Len | Op::Capacity | Op::Item, ..) => {
                self.is_meaningless = true;
                None
            }
            _ => None,
        }
    }

    /// The inner `None` is a call that fails.
    fn call(
        &mut self,
        callee: &str,
        mut values: Vec<Option<Concrete>>,
    ) -> Option<Option<Concrete>> {
        let callee = self.ir.procedure(callee).filter(|_| self.depth < DEEPEST)?;
        self.fuel = self.fuel.checked_sub(callee.variables.len() as u32 / 4)?;
        values.resize(callee.variables.len(), None);
        self.depth += 1;
        let mut run = || {
            for clause in &callee.requires {
                if matches!(self.run(&mut values, &clause.code)?, Left::Failed)
                    || self.int([&values, &[]], &clause.holds)? == 0
                {
                    return Some(None);
                }
            }
            match self.run(&mut values, callee.body.as_ref()?)? {
                Left::Failed => Some(None),
                _ => values[callee.result.0 as usize].take().map(Some),
            }
        };
        let result = run();
        self.depth -= 1;
        result
    }

    fn run(&mut self, values: &mut [Option<Concrete>], block: &[Stmt]) -> Option<Left> {
        for stmt in block {
            let left = match stmt {
                Stmt::Let(var, value) | Stmt::Assign(var, value) => {
                    values[var.0 as usize] = self.value([values, &[]], value);
                    continue;
                }
                Stmt::Assume(holds)
                    if self.depth == 0 && self.int([values, &[]], holds) == Some(0) =>
                {
                    Left::Failed
                }
                Stmt::Check { holds, .. } | Stmt::Limit(holds)
                    if self.int([values, &[]], holds)? == 0 =>
                {
                    Left::Failed
                }
                Stmt::Call {
                    callee,
                    args,
                    result,
                    ..
                } => {
                    let args = args
                        .iter()
                        .map(|it| self.value([values, &[]], it))
                        .collect();
                    values[result.0 as usize] = self.call(callee, args)?;
                    if values[result.0 as usize].is_some() {
                        Left::Onward
                    } else {
                        Left::Failed
                    }
                }
                Stmt::If {
                    condition,
                    then,
                    otherwise,
                    ..
                } => {
                    let side = if self.int([values, &[]], condition)? == 1 {
                        then
                    } else {
                        otherwise
                    };
                    self.run(values, side)?
                }
                Stmt::Block { label, body, .. } => self.run(values, body)?.inside(*label),
                Stmt::Loop(the_loop) => self.repeat(values, the_loop)?,
                Stmt::Exit(label) => Left::By(*label),
                Stmt::Havoc(_) => return None,
                _ => continue,
            };
            if !matches!(left, Left::Onward) {
                return Some(left);
            }
        }
        Some(Left::Onward)
    }

    fn repeat(&mut self, values: &mut [Option<Concrete>], the_loop: &Loop) -> Option<Left> {
        let entry: Option<Rc<[_]>> = (self.depth == 0).then(|| (&*values).into());
        for passes in 0.. {
            if let Some(entry) = entry.clone() {
                let state = State {
                    values: (&*values).into(),
                    entry,
                    passes,
                    ..State::default()
                };
                self.heads.push((the_loop.ordinal, state));
            }
            let left = match self.run(values, &the_loop.test)? {
                Left::Onward if self.int([values, &[]], &the_loop.condition)? == 0 => break,
                Left::Onward => self.run(values, &the_loop.body)?,
                left => left,
            };
            if !matches!(left, Left::Onward) {
                return Some(left.inside(the_loop.label));
            }
        }
        Some(Left::Onward)
    }
}

impl Left {
    fn inside(self, label: Label) -> Self {
        match self {
            Self::By(target) if target == label => Self::Onward,
            other => other,
        }
    }
}
