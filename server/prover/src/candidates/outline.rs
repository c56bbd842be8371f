//! What a procedure's code says, as expressions: its conditions, and what one pass of each loop does.
//! It is only a source of guesses, so it drops what grows too large or cannot be followed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use semaprax_lang::interp::Cause;
use semaprax_vcgen::ir::{
    Expr, Ir, Label, Loop, Op, Procedure, Stmt, Symbol, Type, VarId, assigned_in,
};

use crate::calls::callees;
use crate::hints::{conjuncts, distinct, has_op, is_nonlinear, parts, simplify};

/// Stands for a value that is not followed. No scope has it.
const OPAQUE: Expr = Expr::Var(VarId(u32::MAX));
const LARGEST: usize = 150;
const MOST_CONSTANTS: usize = 48;
const MOST_CALLEES: usize = 12;

pub struct Outline {
    /// Over the variables as they are named where each thing stands.
    pub whole: Reading,
    pub ensures: Vec<Expr>,
    /// Of the variables that are set once.
    pub definitions: FxHashMap<VarId, Expr>,
    pub loops: BTreeMap<u32, Pass>,
    /// Its own come first, then those of its callees.
    pub constants: Vec<i128>,
    pub is_nonlinear: bool,
    pub divides: bool,
    pub stores: bool,
    pub scales: bool,
}

#[derive(Default)]
pub struct Reading {
    /// Of branches and loops.
    pub conditions: Vec<Expr>,
    /// What operations need, but for their not overflowing.
    pub checks: Vec<Expr>,
    /// That a sum or product does not, with the condition of the branch that it stands in.
    pub fits: Vec<(Expr, Expr)>,
    pub calls: Vec<(Symbol, Vec<Expr>)>,
    pub assignments: Vec<(VarId, Expr)>,
}

/// Over the variables as they are at the loop's head.
pub struct Pass {
    pub guard: Expr,
    pub reading: Reading,
    /// What holds if the pass comes back to the head, and the values that it then has.
    pub continues: Vec<Expr>,
    pub next: FxHashMap<VarId, Expr>,
    /// Over the parameters, as far as that goes: the values in scope on entry, and what holds then.
    pub entry: FxHashMap<VarId, Expr>,
    pub entered: Vec<Expr>,
}

type Values = FxHashMap<VarId, Expr>;

struct Walk<'a> {
    ir: &'a Ir<'a>,
    procedure: &'a Procedure,
    /// Named variables are replaced by their values too.
    is_deep: bool,
    enters_loops: bool,
    values: Values,
    path: Vec<Expr>,
    /// Each with its path, and the values of what its target assigns.
    exits: Vec<(Label, Vec<Expr>, Values)>,
    targets: Vec<(Label, Vec<VarId>)>,
    reading: Reading,
    entries: BTreeMap<u32, (Values, Vec<Expr>)>,
}

impl Outline {
    pub fn of(ir: &Ir<'_>, procedure: &Procedure) -> Self {
        let [mut shallow, mut deep] =
            [false, true].map(|is_deep| Walk::new(ir, procedure, is_deep, true));
        let mut ensures = Vec::new();
        for clause in &procedure.requires {
            shallow.block(&clause.code);
        }
        shallow.block(procedure.body.as_deref().unwrap_or_default());
        for clause in &procedure.ensures {
            shallow.block(&clause.code);
            ensures.extend(conjuncts(&shallow.resolve(&clause.holds)));
        }
        let loops = procedure.loops();
        if !loops.is_empty() {
            deep.block(procedure.body.as_deref().unwrap_or_default());
        }
        let mut counts = FxHashMap::<VarId, usize>::default();
        shallow
            .reading
            .assignments
            .iter()
            .for_each(|(var, _)| *counts.entry(*var).or_default() += 1);
        let definitions = shallow
            .reading
            .assignments
            .iter()
            .filter(|(var, _)| counts[var] == 1 && *var != procedure.result)
            .cloned()
            .collect();
        let own = expressions(procedure, true);
        let others = callees(ir, procedure)
            .into_iter()
            .take(MOST_CALLEES)
            .flat_map(|it| {
                expressions(
                    &it,
                    it.traits.loop_free || matches!(it.variable(it.result).ty, Type::Bool),
                )
            });
        let constants = distinct(numbers_in(own.iter().cloned().chain(others)));
        Self {
            loops: loops
                .iter()
                .map(|it| {
                    (
                        it.ordinal,
                        Pass::of(
                            ir,
                            procedure,
                            it,
                            deep.entries.remove(&it.ordinal).unwrap_or_default(),
                        ),
                    )
                })
                .collect(),
            whole: shallow.reading,
            ensures,
            definitions,
            constants: constants.into_iter().take(MOST_CONSTANTS).collect(),
            scales: own.iter().any(|it| has_op(it, |op| *op == Op::Mul)),
            stores: own.iter().any(|it| has_op(it, |op| *op == Op::Store))
                || callees(ir, procedure)
                    .iter()
                    .any(|it| it.variable(it.result).ty.as_sequence().is_some()),
            is_nonlinear: own.iter().any(is_nonlinear),
            divides: own
                .iter()
                .any(|it| has_op(it, |op| matches!(op, Op::Div | Op::Rem))),
        }
    }

    pub fn add_constants_of(&mut self, other: &Procedure) {
        let more = numbers_in(expressions(other, true)).take(MOST_CONSTANTS / 4);
        self.constants = distinct(self.constants.iter().copied().chain(more));
    }

    /// The loop's condition, or `true` where it cannot be told at the head.
    pub fn guard(&self, ordinal: u32) -> Expr {
        self.loops
            .get(&ordinal)
            .map(|it| it.guard.clone())
            .filter(|it| !it.any(&mut |part| *part == OPAQUE))
            .unwrap_or(true.into())
    }

    /// Whether the loop's condition compares with a constant, or the length of what may be one.
    pub fn is_counted(&self, ordinal: u32) -> bool {
        self.loops.get(&ordinal).is_some_and(|pass| {
            let on_entry = pass.guard.rewrite(&mut |part| {
                if let Expr::Var(var) = part {
                    pass.entry.get(var).cloned()
                } else {
                    None
                }
            });
            conjuncts(&simplify(&on_entry)).len() < conjuncts(&pass.guard).len()
                || matches!(simplify(&on_entry), Expr::Bool(_))
                || has_op(&on_entry, |op| *op == Op::Len)
        })
    }

    /// The same over the variables for which `is_in_scope` holds, if definitions can make it so.
    pub fn localise(&self, expr: &Expr, is_in_scope: &dyn Fn(VarId) -> bool) -> Option<Expr> {
        let mut expr = expr.clone();
        for _ in 0..6 {
            if !expr.any(&mut |part| matches!(part, Expr::Var(var) if !is_in_scope(*var))) {
                return Some(simplify(&expr));
            }
            let definition = |var: &VarId| {
                self.definitions
                    .get(var)
                    .filter(|_| !is_in_scope(*var))
                    .cloned()
            };
            expr = Some(expr.rewrite(&mut |part| {
                if let Expr::Var(var) = part {
                    definition(var)
                } else {
                    None
                }
            }))
            .filter(|it| *it != expr && !it.is_larger_than(LARGEST))?;
        }
        None
    }
}

impl Pass {
    fn of(
        ir: &Ir<'_>,
        procedure: &Procedure,
        the_loop: &Loop,
        (entry, entered): (Values, Vec<Expr>),
    ) -> Self {
        let mut walk = Walk::new(ir, procedure, true, false);
        walk.block(&the_loop.test);
        let guard = walk.resolve(&the_loop.condition);
        walk.block(&the_loop.body);
        let next = the_loop
            .assigns
            .iter()
            .map(|&var| (var, walk.resolve(&Expr::Var(var))))
            .collect();
        Self {
            guard,
            reading: walk.reading,
            continues: walk.path,
            next,
            entry,
            entered,
        }
    }

    /// The value of `expr` after the pass.
    pub fn after(&self, expr: &Expr) -> Expr {
        simplify(&expr.rewrite(&mut |part| {
            if let Expr::Var(var) = part {
                self.next.get(var).cloned()
            } else {
                None
            }
        }))
    }
}

fn numbers_in(exprs: impl IntoIterator<Item = Expr>) -> impl Iterator<Item = i128> {
    let all = exprs
        .into_iter()
        .flat_map(|it| parts(&it, |part| matches!(part, Expr::Int(_))));
    all.filter_map(|it| {
        if let Expr::Int(number) = it {
            Some(number)
        } else {
            None
        }
    })
}

/// Those that the user wrote, so not the ranges of types.
fn expressions(procedure: &Procedure, with_body: bool) -> Vec<Expr> {
    let statements = procedure
        .statements()
        .into_iter()
        .filter(|_| with_body)
        .flat_map(|stmt| match stmt {
            Stmt::Let(_, expr)
            | Stmt::Assign(_, expr)
            | Stmt::If {
                condition: expr, ..
            } => vec![expr.clone()],
            Stmt::Call { args, .. } => args.clone(),
            Stmt::Loop(the_loop) => vec![the_loop.condition.clone()],
            _ => Vec::new(),
        });
    let clauses = procedure
        .ensures
        .iter()
        .chain(&procedure.requires)
        .map(|it| it.holds.clone());
    clauses
        .chain(statements)
        .filter(|it| !it.is_larger_than(20 * LARGEST))
        .collect()
}

impl<'a> Walk<'a> {
    fn new(ir: &'a Ir<'a>, procedure: &'a Procedure, is_deep: bool, enters_loops: bool) -> Self {
        let (values, reading) = Default::default();
        Self {
            ir,
            procedure,
            is_deep,
            enters_loops,
            values,
            path: Vec::new(),
            exits: Vec::new(),
            targets: Vec::new(),
            reading,
            entries: BTreeMap::new(),
        }
    }

    fn resolve(&self, expr: &Expr) -> Expr {
        if expr.is_larger_than(4 * LARGEST) {
            return OPAQUE;
        }
        bounded(simplify(&expr.rewrite(&mut |part| {
            if let Expr::Var(var) = part {
                self.values.get(var).cloned()
            } else {
                None
            }
        })))
    }

    fn set(&mut self, var: VarId, value: Expr) {
        let is_named = self.procedure.variable(var).name.is_some();
        if is_named {
            self.reading.assignments.push((var, value.clone()));
        }
        if self.is_deep || !is_named {
            self.values.insert(var, value);
        }
    }

    fn forget(&mut self, vars: &[VarId]) {
        for &var in vars {
            if self.is_deep && !self.enters_loops {
                self.values.insert(var, OPAQUE);
            } else {
                self.values.remove(&var);
            }
        }
    }

    fn snapshot(&self, vars: &[VarId]) -> Values {
        vars.iter()
            .map(|&var| {
                (
                    var,
                    self.values.get(&var).cloned().unwrap_or(Expr::Var(var)),
                )
            })
            .collect()
    }

    /// Where the condition holds, the variables have these values instead.
    fn merge(&mut self, condition: &Expr, values: Values) {
        for (var, value) in values {
            let other = self.values.get(&var).cloned().unwrap_or(Expr::Var(var));
            self.values
                .insert(var, bounded(simplify(&condition.select(value, other))));
        }
    }

    /// Whether control goes on after it.
    fn block(&mut self, block: &[Stmt]) -> bool {
        block.iter().all(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(var, value) | Stmt::Assign(var, value) => self.set(*var, self.resolve(value)),
            Stmt::Havoc(var) => self.set(*var, OPAQUE),
            Stmt::Check {
                holds,
                cause: Cause::AddOverflow | Cause::MulOverflow,
                ..
            } => {
                let fits = self.path.last().map(|it| (it.clone(), self.resolve(holds)));
                self.reading.fits.extend(fits);
            }
            Stmt::Check {
                cause: Cause::NegOverflow | Cause::DivOverflow | Cause::RemOverflow,
                ..
            } => {}
            Stmt::Check { holds, cause, .. } => {
                let needs = conjuncts(&self.resolve(holds));
                // An unsigned difference needs its operands in order.
                self.reading.checks.extend(needs.into_iter().filter(|it| {
                    *cause != Cause::SubOverflow
                        || matches!(it.as_op(), Some((Op::Le, [Expr::Int(0), _])))
                }));
            }
            Stmt::Call {
                callee,
                args,
                result,
                world,
                ..
            } => {
                let args: Vec<_> = args.iter().map(|it| self.resolve(it)).collect();
                let is_pure = self
                    .ir
                    .procedure(callee)
                    .is_some_and(|it| it.traits.is_pure && it.body.is_some());
                self.set(
                    *result,
                    if is_pure {
                        bounded(Op::Call(callee.clone()).of(args.clone()))
                    } else {
                        OPAQUE
                    },
                );
                self.reading.calls.push((callee.clone(), args));
                self.forget(world.as_slice());
            }
            Stmt::If {
                condition,
                then,
                otherwise,
                assigns,
            } => return self.branch(self.resolve(condition), [then, otherwise], assigns),
            Stmt::Block {
                label,
                body,
                assigns,
            } => return self.labelled(*label, body, assigns),
            Stmt::Loop(the_loop) => self.repeat(the_loop),
            Stmt::Exit(label) => {
                let target = self.targets.iter().rfind(|it| it.0 == *label);
                self.exits.extend(
                    target.map(|(_, assigns)| (*label, self.path.clone(), self.snapshot(assigns))),
                );
                return false;
            }
            Stmt::Declare(_)
            | Stmt::Limit(_)
            | Stmt::Assume(_)
            | Stmt::Valid(_)
            | Stmt::Assert(_) => {}
        }
        true
    }

    fn branch(&mut self, condition: Expr, sides: [&[Stmt]; 2], assigns: &[VarId]) -> bool {
        self.reading.conditions.push(condition.clone());
        let (before, depth) = (self.snapshot(assigns), self.path.len());
        let guards = [condition.clone(), simplify(&!condition.clone())];
        let mut ends = Vec::new();
        for (guard, side) in guards.iter().zip(sides) {
            self.values.extend(before.clone());
            self.path.push(guard.clone());
            let goes_on = self.block(side);
            ends.push(
                Some((self.snapshot(assigns), self.path.split_off(depth))).filter(|_| goes_on),
            );
        }
        match (ends.remove(0), ends.remove(0)) {
            (Some((values, then)), Some((_, otherwise))) => {
                self.merge(&condition, values);
                for path in [then, otherwise] {
                    self.path.extend(
                        path[1..]
                            .iter()
                            .map(|it| bounded(path[0].implies(it.clone()))),
                    );
                }
            }
            (Some((values, path)), None) | (None, Some((values, path))) => {
                self.values.extend(values);
                self.path.extend(path);
            }
            (None, None) => return false,
        }
        true
    }

    fn labelled(&mut self, label: Label, body: &[Stmt], assigns: &[VarId]) -> bool {
        let depth = self.path.len();
        self.targets.push((label, assigns.to_vec()));
        let mut goes_on = self.block(body);
        self.targets.pop();
        let exits: Vec<_> = self.exits.extract_if(.., |it| it.0 == label).collect();
        for (_, path, values) in exits.into_iter().rev() {
            if std::mem::replace(&mut goes_on, true) {
                let all = |path: &[Expr]| {
                    bounded(
                        path[depth..]
                            .iter()
                            .fold(true.into(), |all: Expr, it| bounded(all & it)),
                    )
                };
                let (taken, other) = (all(&path), all(&self.path));
                self.merge(&taken, values);
                self.path.truncate(depth);
                self.path.push(bounded(taken | other));
            } else {
                self.values.extend(values);
                self.path = path;
            }
        }
        goes_on
    }

    fn repeat(&mut self, the_loop: &Loop) {
        if self.is_deep && self.enters_loops {
            let recent = self.path[self.path.len().saturating_sub(MOST_CALLEES)..].to_vec();
            let mentioned = the_loop
                .scope
                .iter()
                .rev()
                .take(MOST_CONSTANTS)
                .chain(the_loop.assigns.iter());
            self.entries.insert(
                the_loop.ordinal,
                (
                    self.snapshot(&mentioned.copied().collect::<Vec<_>>()),
                    recent,
                ),
            );
        }
        self.forget(&the_loop.assigns);
        if self.enters_loops {
            let depth = self.path.len();
            self.block(&the_loop.test);
            self.reading
                .conditions
                .push(self.resolve(&the_loop.condition));
            self.block(&the_loop.body);
            self.path.truncate(depth);
            self.forget(&assigned_in([&the_loop.test, &the_loop.body]));
        }
    }
}

fn bounded(expr: Expr) -> Expr {
    if expr.is_larger_than(LARGEST) {
        OPAQUE
    } else {
        expr
    }
}
