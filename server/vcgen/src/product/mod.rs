//! Two versions of a function as one procedure, which can go wrong only if a relation between them is false.
//!
//! The first version runs with its checks assumed, and the second with its checks as obligations. How
//! loops are paired and which calls are written out is the search's choice, and every choice is sound.

mod convert;
mod copy;
mod digest;
mod shape;
mod weave;

use std::rc::Rc;

use semaprax_lang::hir::{ExprId, FuncId};

pub use self::convert::same;
use self::copy::Mode::{self, Assumed, Checked};
pub use self::digest::{Digest, Digests, Memo};
pub use self::shape::{CaseShape, Shape, Signature, same_signature, same_type};
pub use self::weave::Alignment;
use crate::Outcome;
use crate::ir::{
    Block, Expr, Ir, Label, Part, Procedure, Site, SiteId, Stmt, Symbol, Traits, Type, VarId,
    Variable,
};

pub const PRODUCT: &str = "\0product";
/// Stands for both versions of a recursive call.
const RECURSION: &str = "\0recursion";

const OBLIGATION: SiteId = 0;
const UNQUESTIONED: SiteId = 1;
/// Of a loop that makes passes of both versions.
pub const JOINT: SiteId = 2;

/// Ruling these out of a product proves its relation.
pub const OUTCOMES: [Outcome; 2] = [Outcome::Fails(OBLIGATION), Outcome::Diverges(OBLIGATION)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Base,
    Candidate,
}

/// What is claimed of every input that the first version admits. The limit on frames is no part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation<'a> {
    /// The second admits it too; or does so where the first's body returns.
    Admits { if_it_returns: bool },
    /// Where both admit it, the second's `ensures` clauses allow each result that the first's do.
    /// Only the clauses that are marked count.
    Promises {
        clauses: [&'a [bool]; 2],
        failing: Failing,
    },
    /// Where both admit it and the first's body returns, so does the second's, with the same value.
    Returns {
        failure: bool,
        value: bool,
        ensures: bool,
    },
}

/// What it means that a clause of the second version fails on a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failing {
    Forbids,
    IsIgnored,
    /// It forbids the result, if the clauses allow some other.
    ForbidsOne,
}

/// What is given of the two versions.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub digests: Digests<'a>,
    /// The base's function, and the candidate's.
    pub functions: [FuncId; 2],
    pub signature: &'a Signature,
    /// Whether this clause of a record's invariant speaks only of fields that the base lacks.
    pub is_about_new_fields: &'a dyn Fn(&str, usize) -> bool,
    /// Guesses at the invariants of a function's loop. Its copies carry them, as hints.
    pub hints: &'a dyn Fn(&str, u32) -> Vec<Expr>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// Calls of these are not written out. Of those with one digest, the earliest stands for all.
    pub opaque: Vec<Symbol>,
    /// The relation is assumed of the recursive calls, by induction on the first version's run.
    pub pairs_recursion: bool,
    /// With none, one version runs after the other.
    pub alignment: Option<Alignment>,
}

/// Its parameters are the candidate's, then the results in question; and then, unless the types are the
/// same, as many values of the base's types, which give what the candidate's cannot.
pub struct Product<'a> {
    pub ir: Ir<'a>,
    /// For each variable, the version that it belongs to.
    pub owners: Vec<Option<Side>>,
}

struct Builder<'a> {
    ir: &'a Ir<'a>,
    context: Context<'a>,
    choices: &'a Choices,
    /// The base's, and the candidate's.
    roots: [Rc<Procedure>; 2],
    variables: Vec<Variable>,
    owners: Vec<Option<Side>>,
    side: Option<Side>,
    labels: Label,
    /// The calls that are being written out.
    open: Vec<Symbol>,
    size: usize,
    is_refused: bool,
}

/// What one version is given.
struct Operands {
    args: Vec<Expr>,
    results: Vec<Expr>,
}

/// `None` if a version has no IR, or the two are too large.
pub fn product<'a>(
    context: Context<'a>,
    first: Side,
    relation: Relation<'_>,
    choices: &'a Choices,
) -> Option<Product<'a>> {
    let ir = context.digests.ir;
    let roots = context.functions.map(|id| ir.of(id));
    let (variables, owners, open) = Default::default();
    let mut builder = Builder {
        ir,
        context,
        choices,
        roots,
        variables,
        owners,
        side: None,
        labels: 0,
        open,
        size: 0,
        is_refused: false,
    };
    builder.is_refused = choices.pairs_recursion && !builder.can_pair(relation);
    let mut body = Vec::new();
    let operands = builder.operands(relation, &mut body);
    let params = builder.variables.len();
    let result = builder.variable(None, &Type::Bool);
    body.push(Stmt::Let(result, true.into()));
    builder.relate(first, relation, &operands, &mut body);
    number_loops(
        &mut body,
        &mut (0..params as u32).map(VarId).collect(),
        &mut 0,
    );

    let whole = Procedure {
        symbol: PRODUCT.into(),
        name: "product".into(),
        declaration: PRODUCT.into(),
        variables: builder.variables,
        params,
        result,
        world: None,
        replies: Vec::new(),
        requires: Vec::new(),
        body: Some(body),
        ensures: Vec::new(),
        sites: vec![
            Site {
                expr: ExprId(0),
                part: Part::Body
            };
            3
        ],
        asserts: Vec::new(),
        decreases: Vec::new(),
        is_invariant: false,
        traits: Traits::default(),
    };
    let base = &builder.roots[0];
    let recursion = Procedure {
        symbol: RECURSION.into(),
        declaration: RECURSION.into(),
        requires: Vec::new(),
        body: None,
        ensures: Vec::new(),
        traits: Traits {
            cycle: None,
            ..base.traits
        },
        ..(**base).clone()
    };
    (!builder.is_refused).then(|| Product {
        ir: ir.clone().with(whole).with(recursion),
        owners: builder.owners,
    })
}

impl Builder<'_> {
    /// The relation must say all that a caller sees of a call, or it is too weak to be assumed of one.
    fn can_pair(&self, relation: Relation<'_>) -> bool {
        let digests = self.context.digests;
        let [old, new] = self.roots.each_ref().map(|root| {
            let of = |clauses: &[_]| {
                clauses
                    .iter()
                    .map(|clause| digests.of_clause(root, clause))
                    .collect::<Vec<_>>()
            };
            let types = root
                .parameters()
                .chain([root.result])
                .map(|var| digests.of_type(root, var));
            (
                of(&root.requires),
                of(&root.ensures),
                types.collect::<Vec<_>>(),
            )
        });
        let is_enough = match relation {
            Relation::Returns {
                failure,
                value: true,
                ensures,
            } => !failure || old.0 == new.0 && (ensures || old.1 == new.1),
            _ => false,
        };
        is_enough && self.context.signature.is_same() && old.2 == new.2
    }

    /// Declares the parameters, and gives the base's view of them and the candidate's.
    fn operands(&mut self, relation: Relation<'_>, out: &mut Block) -> [Operands; 2] {
        let (signature, [old, new]) = (self.context.signature, self.roots.clone());
        let results = if matches!(relation, Relation::Promises { .. }) {
            2
        } else {
            0
        };
        let mut declare = |root: &Procedure| {
            let vars = root
                .parameters()
                .chain(vec![root.result; results])
                .map(|var| root.variable(var));
            let mut args: Vec<_> = vars
                .map(|it| Expr::Var(self.variable(it.name.as_deref(), &it.ty)))
                .collect();
            Operands {
                results: args.split_off(root.params),
                args,
            }
        };
        let candidate = declare(&new);
        if signature.is_same() {
            return [
                Operands {
                    args: candidate.args.clone(),
                    results: candidate.results.clone(),
                },
                candidate,
            ];
        }
        let mut base = declare(&old);
        for (index, param) in signature.params.fields.iter().enumerate() {
            if let &Some((source, ref shape)) = param {
                let types = [&old.variables[index].ty, &new.variables[source].ty];
                out.push(Stmt::Assume(convert::is_known(
                    shape,
                    types[1],
                    &candidate.args[source],
                    0,
                )));
                base.args[index] =
                    convert::project(shape, types, &candidate.args[source], &base.args[index], 0);
            }
        }
        for (filler, value) in base.results.iter_mut().zip(&candidate.results) {
            let types = [&old, &new].map(|root| &root.variable(root.result).ty);
            *filler = convert::project(&signature.result, types, value, filler, 0);
        }
        [base, candidate]
    }

    fn relate(
        &mut self,
        first: Side,
        relation: Relation<'_>,
        operands: &[Operands; 2],
        out: &mut Block,
    ) {
        let sides = if first == Side::Base {
            [Side::Base, Side::Candidate]
        } else {
            [Side::Candidate, Side::Base]
        };
        let (roots, mut woven, mut values, mut last) = (
            self.roots.clone(),
            [Vec::new(), Vec::new()],
            [Expr::unit(), Expr::unit()],
            Vec::new(),
        );
        for (position, side) in sides.into_iter().enumerate() {
            (self.side, self.open) = (Some(side), vec![roots[side as usize].symbol.clone()]);
            let (root, Operands { args, results }) =
                (&*roots[side as usize], &operands[side as usize]);
            let (code, result_type) = (&mut woven[position], &root.variable(root.result).ty);
            let mode_if = |is_claimed: bool| {
                if position == 1 && is_claimed {
                    Checked
                } else {
                    Assumed
                }
            };
            let mut frame = self.enter(root, args, None, out);

            let is_about_input = matches!(relation, Relation::Admits { .. });
            let entry = if is_about_input {
                &mut *code
            } else {
                &mut *out
            };
            for (param, arg) in root.parameters().zip(args) {
                self.valid(
                    &root.variable(param).ty,
                    arg,
                    mode_if(is_about_input),
                    0,
                    entry,
                );
            }
            self.requires(&mut frame, mode_if(is_about_input), entry);
            match relation {
                Relation::Admits { if_it_returns } if position == 0 && if_it_returns => {
                    drop(self.body(&mut frame, Assumed, code))
                }
                Relation::Admits { .. } => {}
                Relation::Promises { clauses, failing } => {
                    let counted = || {
                        root.ensures
                            .iter()
                            .zip(clauses[position])
                            .filter(|(_, counts)| **counts)
                            .map(|(it, _)| it)
                    };
                    let mut judge =
                        |this: &mut Self, result: &Expr, modes: [Mode; 2], out: &mut Block| {
                            out.push(Stmt::Let(this.result(&mut frame), result.clone()));
                            this.valid(result_type, result, modes[1], 0, out);
                            counted()
                                .for_each(|clause| this.clause(&mut frame, clause, modes, out));
                        };
                    if position == 1 && failing == Failing::ForbidsOne {
                        let mut other = Vec::new();
                        judge(self, &results[1], [Assumed; 2], &mut other);
                        out.push(Stmt::block(self.label(), other));
                    }
                    judge(
                        self,
                        &results[0],
                        [mode_if(failing != Failing::IsIgnored), mode_if(true)],
                        code,
                    );
                }
                Relation::Returns {
                    failure, ensures, ..
                } => {
                    values[side as usize] = self.body(&mut frame, mode_if(failure), code);
                    if ensures {
                        self.clauses(&mut frame, &root.ensures, mode_if(failure), &mut last);
                    }
                }
            }
        }
        self.side = None;
        out.extend(self.weave(woven, self.choices.alignment));
        if matches!(relation, Relation::Returns { value: true, .. }) {
            let (shape, types) = (
                &self.context.signature.result,
                roots.each_ref().map(|root| &root.variable(root.result).ty),
            );
            let seen = convert::project(shape, types, &values[1], &values[0], 0);
            out.push(Checked.demand(
                convert::is_known(shape, types[1], &values[1], 0)
                    & same(types[0], &values[0], &seen, 0),
            ));
        }
        out.append(&mut last);
    }
}

/// Gives each loop its number and its scope.
fn number_loops(block: &mut Block, scope: &mut Vec<VarId>, count: &mut u32) {
    let outer = scope.len();
    for stmt in block {
        match stmt {
            Stmt::Let(var, _) | Stmt::Havoc(var) | Stmt::Call { result: var, .. } => {
                scope.push(*var)
            }
            Stmt::If {
                then, otherwise, ..
            } => [then, otherwise]
                .into_iter()
                .for_each(|it| number_loops(it, scope, count)),
            Stmt::Block { body, .. } => number_loops(body, scope, count),
            Stmt::Loop(the_loop) => {
                *count += 1;
                (the_loop.ordinal, the_loop.scope) = (*count, scope.clone());
                the_loop.scope.sort_unstable();
                the_loop.scope.dedup();
                [&mut the_loop.test, &mut the_loop.body]
                    .into_iter()
                    .for_each(|it| number_loops(it, scope, count));
            }
            _ => {}
        }
    }
    scope.truncate(outer);
}
