//! Who calls whom, in the order in which functions are proved, with the keys of their results.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_lang::hir::{AdtId, ExprKind, FuncId, FunctionKind, Program, Ty};
use sha2::{Digest, Sha256};

use crate::builtins;
use crate::ir::{Symbol, Traits};

pub struct CallGraph {
    units: Vec<Unit>,
    nodes: Vec<Node>,
    by_symbol: FxHashMap<Symbol, FuncId>,
}

/// One function, or the functions of one call cycle, which are proved together.
pub struct Unit {
    pub functions: Vec<FuncId>,
    pub depends_on: Vec<usize>,
    /// Covers the unit's functions and all that they use, transitively, and nothing else.
    pub key: [u8; 32],
    /// The first unchecked function that can be reached from it.
    pub gap: Option<FuncId>,
    pub traits: Traits,
}

#[derive(Default)]
struct Node {
    unit: usize,
    /// Once for each call, and once for the invariant of each record that it handles.
    uses: Vec<FuncId>,
    /// What only its `//@` lines call.
    hinted: Vec<FuncId>,
    /// For a generic function, those of all its instances.
    callers: Vec<FuncId>,
}

impl CallGraph {
    pub fn new(program: &Program) -> Self {
        let node = |id| Node {
            uses: uses_of(program, id),
            hinted: program.function(id).hint_callees().collect(),
            ..Node::default()
        };
        let mut nodes: Vec<_> = program.function_ids().map(node).collect();
        let mut edges = DiGraph::<(), ()>::new();
        nodes.iter().for_each(|_| _ = edges.add_node(()));
        for caller in program.function_ids() {
            let Node { uses, hinted, .. } = &nodes[caller.index()];
            for used in uses.iter().chain(hinted) {
                edges.add_edge(
                    NodeIndex::new(caller.index()),
                    NodeIndex::new(used.index()),
                    (),
                );
            }
            if !matches!(program.function(caller).kind, FunctionKind::Invariant(_)) {
                for callee in Self::callees(program, caller) {
                    nodes[callee.index()].callers.push(caller);
                }
            }
        }
        let mut units: Vec<Unit> = Vec::new();
        for cycle in kosaraju_scc(&edges) {
            let mut functions: Vec<_> = cycle.iter().map(|it| FuncId(it.index() as u32)).collect();
            functions.sort_by_key(|&id| &program.function(id).symbol);
            for id in &functions {
                nodes[id.index()].unit = units.len();
            }
            units.push(Unit::new(program, &nodes, &units, functions));
        }
        let symbols = program
            .function_ids()
            .map(|id| (program.function(id).symbol.clone(), id));
        Self {
            units,
            nodes,
            by_symbol: symbols.collect(),
        }
    }

    /// Callees come before their callers.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    pub fn unit_of(&self, function: FuncId) -> usize {
        self.nodes[function.index()].unit
    }

    pub fn unit(&self, function: FuncId) -> &Unit {
        &self.units[self.unit_of(function)]
    }

    pub fn find(&self, symbol: &str) -> Option<FuncId> {
        self.by_symbol.get(symbol).copied()
    }

    /// Those that call it in their own code, or in the invariant of a record that they build.
    pub fn callers(&self, function: FuncId) -> Vec<FuncId> {
        self.nodes[function.index()].callers.clone()
    }

    /// The roots and all that their runs use, transitively.
    pub fn reachable(&self, roots: &[FuncId]) -> Vec<FuncId> {
        let mut seen = FxHashSet::default();
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(&self.nodes[id.index()].uses);
            }
        }
        let mut reached: Vec<_> = seen.into_iter().collect();
        reached.sort_unstable();
        reached
    }

    /// The declarations that `caller` calls itself or through the invariants of records that it
    /// builds, in the order of their symbols.
    pub fn callees(program: &Program, caller: FuncId) -> Vec<FuncId> {
        let mut callees = Vec::new();
        let mut owners = vec![caller];
        let mut next = 0;
        while let Some(function) = owners.get(next).map(|&id| program.function(id)) {
            next += 1;
            callees.extend(
                function
                    .callees()
                    .map(|callee| declaration(program, callee)),
            );
            // Assigning a field runs the invariant too.
            let assigned = function
                .locals
                .iter()
                .filter(|it| it.mutable)
                .map(|it| it.ty);
            let built = function.exprs.iter().filter(|expr| {
                !expr.in_hint
                    && matches!(expr.kind, ExprKind::Construct { .. } | ExprKind::With(..))
            });
            for ty in assigned.chain(built.map(|expr| expr.ty)) {
                if let Ty::Adt(adt) = ty {
                    owners.extend(program.adt(adt).invariant.filter(|it| !owners.contains(it)));
                }
            }
        }
        callees.sort_by_key(|&id| &program.function(id).symbol);
        callees.dedup();
        callees
    }
}

impl Unit {
    fn new(program: &Program, nodes: &[Node], earlier: &[Unit], functions: Vec<FuncId>) -> Self {
        let own = earlier.len();
        let (mut depends_on, mut gap, mut hasher) = (Vec::new(), None, Sha256::new());
        let mut traits = Traits {
            loop_free: true,
            frames: Some(1),
            is_pure: true,
            ..Traits::default()
        };
        for &id in &functions {
            let (function, node) = (program.function(id), &nodes[id.index()]);
            hasher.update(function.fingerprint);
            gap = gap.or(function.gap.is_some().then_some(id));
            traits.weight = traits.weight.saturating_add(function.exprs.len() as u64);
            traits.is_pure &= function.effects.is_empty() && function.kind != FunctionKind::Import;
            for expr in &function.exprs {
                match expr.kind {
                    ExprKind::Loop(_) => traits.loop_free = false,
                    ExprKind::Builtin(builtin, ref args) => {
                        traits.depends_on_world |= builtins::depends_on_world(builtin);
                        traits.is_pure &= !builtins::is_stateful(builtin, args);
                    }
                    _ => {}
                }
            }
            depends_on.extend(
                node.uses
                    .iter()
                    .chain(&node.hinted)
                    .map(|it| nodes[it.index()].unit),
            );
            for used in node.uses.iter().map(|used| nodes[used.index()].unit) {
                let Some(used) = earlier.get(used) else {
                    traits = Traits {
                        cycle: Some(own),
                        loop_free: false,
                        frames: None,
                        ..traits
                    };
                    continue;
                };
                gap = gap.or(used.gap);
                traits.loop_free &= used.traits.loop_free;
                traits.frames = traits
                    .frames
                    .zip(used.traits.frames)
                    .map(|(a, b)| a.max(b + 1));
                traits.is_pure &= used.traits.is_pure;
                traits.depends_on_world |= used.traits.depends_on_world;
                traits.weight = traits.weight.saturating_add(used.traits.weight);
            }
        }
        traits.has_gap = gap.is_some();
        traits.is_pure &= !traits.has_gap;
        depends_on.retain(|&used| used != own);
        depends_on.sort_by_key(|&used| (earlier[used].key, used));
        depends_on.dedup();
        depends_on
            .iter()
            .for_each(|&used| hasher.update(earlier[used].key));
        Self {
            functions,
            depends_on,
            key: hasher.finalize().into(),
            gap,
            traits,
        }
    }
}

/// The declaration whose clauses a call to `callee` must meet.
pub fn declaration(program: &Program, callee: FuncId) -> FuncId {
    match program.function(callee).kind {
        FunctionKind::Instance { template } => template,
        _ => callee,
    }
}

fn uses_of(program: &Program, id: FuncId) -> Vec<FuncId> {
    let function = program.function(id);
    let mut uses: Vec<_> = function.callees().collect();
    let locals = function.locals.iter().map(|local| local.ty);
    let types = locals.chain(function.exprs.iter().map(|expr| expr.ty));
    let mut pending: Vec<_> = types
        .filter(|ty| matches!(ty, Ty::Adt(_) | Ty::Vec(_)))
        .collect();
    let mut seen = FxHashSet::<AdtId>::default();
    while let Some(ty) = pending.pop() {
        match ty {
            Ty::Vec(item) => pending.push(program.ty(item)),
            Ty::Adt(adt) if seen.insert(adt) => {
                let adt = program.adt(adt);
                uses.extend(adt.invariant);
                pending.extend(
                    adt.cases
                        .iter()
                        .flat_map(|case| &case.fields)
                        .map(|field| field.ty),
                );
            }
            _ => {}
        }
    }
    uses
}
