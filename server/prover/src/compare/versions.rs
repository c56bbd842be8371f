//! The two versions as one program.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_lang::hir::{
    BinaryOp, Clause, ExprId, ExprKind, FuncId, Function, FunctionKind, Program,
};
use semaprax_vcgen::CallGraph;
use semaprax_vcgen::product::{Memo, Signature};

use crate::{Cancelled, FunctionReport, Options, Prover};

/// No id holds a NUL, so no symbol of the candidate starts like this.
const BASE: &str = "\0base ";
const SPLIT: &str = "\0split ";

/// The candidate's functions and types keep their indices and symbols. The base's follow them.
pub struct Versions {
    pub(super) program: Program,
    pub(super) graph: CallGraph,
    pub(super) memo: Memo,
    first_of_base: u32,
    first_split: u32,
    /// For a function that is compared, a copy with one `ensures` clause for each conjunct.
    split: FxHashMap<FuncId, FuncId>,
    new_rules: FxHashSet<(FuncId, usize)>,
    /// Each version alone with those copies, where its own lemmas apply.
    alone: [OnceLock<(Program, CallGraph)>; 2],
}

impl Versions {
    /// `pairs` are the functions that will be compared: the base's, and the candidate's.
    pub fn link([base, candidate]: [&Program; 2], pairs: &[(FuncId, FuncId)]) -> Self {
        let (mut program, first_of_base) = (candidate.clone(), candidate.functions.len() as u32);
        program.append(base, BASE);
        let (first_split, mut split, mut new_rules) = (
            program.functions.len() as u32,
            FxHashMap::default(),
            FxHashSet::default(),
        );
        for &(old, new) in pairs {
            if let (FunctionKind::Invariant(was), FunctionKind::Invariant(is)) =
                (base.function(old).kind, candidate.function(new).kind)
            {
                let fields =
                    Signature::of_invariants((base, base.adt(was)), (candidate, candidate.adt(is)))
                        .params;
                let invariant = &mut program.functions[new.index()];
                invariant.requires = conjuncts(invariant, &invariant.requires);
                for (index, clause) in invariant.requires.iter().enumerate() {
                    let named = parameters_in(invariant, clause.expr);
                    let is_new =
                        !named.is_empty() && named.into_iter().all(|field| !fields.keeps(field));
                    new_rules.extend(is_new.then_some((new, index)));
                }
            }
            for id in [FuncId(old.0 + first_of_base), new] {
                if let Some(copy) = split_up(program.function(id)) {
                    split.insert(id, FuncId(program.functions.len() as u32));
                    program.functions.push(copy);
                }
            }
        }
        Self {
            graph: CallGraph::new(&program),
            program,
            memo: Memo::default(),
            first_of_base,
            first_split,
            split,
            new_rules,
            alone: Default::default(),
        }
    }

    /// Where a function of the base is.
    pub(super) fn of_base(&self, id: FuncId) -> FuncId {
        FuncId(id.0 + self.first_of_base)
    }

    /// The version that a function comes from, 0 for the base, and its index there.
    pub(super) fn origin(&self, id: FuncId) -> (usize, FuncId) {
        let whole = || {
            self.split
                .iter()
                .find(|(_, copy)| **copy == id)
                .map(|(whole, _)| *whole)
        };
        let id = if id.0 < self.first_split {
            id
        } else {
            whole().unwrap_or(id)
        };
        id.0.checked_sub(self.first_of_base)
            .map_or((1, id), |own| (0, FuncId(own)))
    }

    pub(super) fn by_conjunct(&self, id: FuncId) -> FuncId {
        self.split.get(&id).copied().unwrap_or(id)
    }

    /// The report of a function's copy with one `ensures` clause for each conjunct. `prover` is its version's.
    pub(super) fn prove_by_conjunct(
        &self,
        prover: &Prover<'_>,
        whole: FuncId,
    ) -> Result<FunctionReport, Cancelled> {
        let (side, id) = self.origin(whole);
        let (program, graph) = self.alone[side].get_or_init(|| {
            let (mut program, mut own) = (
                prover.program.clone(),
                Vec::from_iter(self.split.keys().map(|&it| self.origin(it))),
            );
            own.sort_unstable();
            let copies = own
                .into_iter()
                .filter(|it| it.0 == side)
                .filter_map(|it| split_up(prover.program.function(it.1)));
            program.functions.extend(copies);
            let graph = CallGraph::new(&program);
            (program, graph)
        });
        let copy = graph
            .find(&format!("{SPLIT}{}", program.function(id).symbol))
            .unwrap_or(id);
        let reports = |id: FuncId| {
            (id.index() < prover.program.functions.len()).then(|| (prover.reports)(id))?
        };
        let options = Options {
            suggest: false,
            ..prover.options.clone()
        };
        let prover = Prover {
            program,
            graph,
            solver: prover.solver,
            options: &options,
            reports: &reports,
        };
        Ok(prover.prove_unit(graph.unit_of(copy))?.swap_remove(0))
    }

    /// Whether this clause of a record's invariant speaks only of fields that the base lacks.
    pub(super) fn is_about_new_fields(&self, invariant: FuncId, clause: usize) -> bool {
        self.new_rules.contains(&(invariant, clause))
    }
}

/// `None` if no `ensures` clause is a conjunction.
fn split_up(whole: &Function) -> Option<Function> {
    let ensures = conjuncts(whole, &whole.ensures);
    (ensures.len() > whole.ensures.len()).then(|| Function {
        symbol: format!("{SPLIT}{}", whole.symbol).into(),
        ensures,
        ..whole.clone()
    })
}

fn conjuncts(function: &Function, clauses: &[Clause]) -> Vec<Clause> {
    let (mut pending, mut found) = (
        clauses
            .iter()
            .rev()
            .map(|clause| clause.expr)
            .collect::<Vec<_>>(),
        Vec::new(),
    );
    while let Some(expr) = pending.pop() {
        match function.expr(expr).kind {
            ExprKind::Binary(BinaryOp::And, left, right) => pending.extend([right, left]),
            _ => found.push(Clause {
                expr,
                span: function.expr(expr).span,
            }),
        }
    }
    found
}

fn parameters_in(function: &Function, root: ExprId) -> Vec<usize> {
    let (mut pending, mut found) = (vec![root], Vec::new());
    while let Some(expr) = pending.pop() {
        match function.expr(expr).kind {
            ExprKind::Local(local) if local.index() < function.param_count => {
                found.push(local.index())
            }
            _ => pending.extend(function.children(expr)),
        }
    }
    found
}
