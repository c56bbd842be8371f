//! Who calls whom, in the order in which functions are proved, with the keys of their results.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_lang::hir::{
    AdtId, BinaryOp, Builtin, ExprId, ExprKind, FuncId, Function, FunctionKind, ModuleId, Program,
    Span, Ty,
};
use sha2::{Digest, Sha256};

use crate::report::Site;

pub struct CallGraph {
    units: Vec<Unit>,
    nodes: Vec<FunctionNode>,
    by_symbol: FxHashMap<Arc<str>, FuncId>,
}

/// One function, or the functions of one call cycle, which are proved together.
pub struct Unit {
    pub functions: Vec<FuncId>,
    pub depends_on: Vec<usize>,
    /// Covers the unit's functions and all that they use, transitively, and nothing else.
    pub key: [u8; 32],
    pub(crate) recursive: bool,
    /// No loop or recursion can be reached from it, so a call always ends.
    pub(crate) straight: bool,
    /// A call may end the run for want of memory.
    pub(crate) allocates: bool,
    /// The first import or unchecked function that can be reached from it.
    pub(crate) gap: Option<FuncId>,
    /// How many expressions a call would have with every callee written out.
    pub(crate) weight: u64,
}

#[derive(Default)]
struct FunctionNode {
    unit: usize,
    /// Once for each call, and once for the invariant of each record that it handles.
    uses: Vec<FuncId>,
    /// For a generic function, those of all its instances.
    callers: Vec<FuncId>,
}

impl CallGraph {
    pub fn new(program: &Program) -> Self {
        let mut nodes: Vec<_> = program
            .function_ids()
            .map(|id| FunctionNode {
                uses: uses_of(program, id),
                ..FunctionNode::default()
            })
            .collect();
        for caller in program.function_ids() {
            if !matches!(program.function(caller).kind, FunctionKind::Invariant(_)) {
                for callee in direct_callees(program, caller) {
                    nodes[callee.index()].callers.push(caller);
                }
            }
        }
        let mut units: Vec<Unit> = Vec::new();
        for mut functions in cycles(&nodes) {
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

    pub(crate) fn unit(&self, function: FuncId) -> &Unit {
        &self.units[self.unit_of(function)]
    }

    pub fn find(&self, symbol: &str) -> Option<FuncId> {
        self.by_symbol.get(symbol).copied()
    }

    pub fn locate(&self, program: &Program, site: &Site) -> Option<(ModuleId, Span)> {
        let function = program.function(self.find(&site.function)?);
        Some((
            function.module,
            function.exprs.get(site.expr as usize)?.span,
        ))
    }

    /// Those that call it in their own code, or in the invariant of a record that they build.
    pub fn callers(&self, function: FuncId) -> Vec<FuncId> {
        self.nodes[function.index()].callers.clone()
    }

    /// The roots and all that they use, transitively.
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
}

impl Unit {
    fn new(
        program: &Program,
        nodes: &[FunctionNode],
        earlier: &[Unit],
        functions: Vec<FuncId>,
    ) -> Self {
        let own = earlier.len();
        let mut unit = Self {
            functions: Vec::new(),
            depends_on: Vec::new(),
            key: [0; 32],
            recursive: false,
            straight: true,
            allocates: false,
            gap: None,
            weight: 0,
        };
        let mut hasher = Sha256::new();
        for &id in &functions {
            let function = program.function(id);
            hasher.update(function.fingerprint);
            unit.weight = unit.weight.saturating_add(function.exprs.len() as u64);
            unit.gap = unit.gap.or((function.gap.is_some()
                || function.kind == FunctionKind::Import)
                .then_some(id));
            unit.straight &= !function
                .exprs
                .iter()
                .any(|expr| matches!(expr.kind, ExprKind::Loop(_)));
            unit.allocates |= function.exprs.iter().any(|expr| allocates(&expr.kind));
            for used in nodes[id.index()]
                .uses
                .iter()
                .map(|used| nodes[used.index()].unit)
            {
                if used == own {
                    (unit.recursive, unit.straight) = (true, false);
                } else {
                    unit.depends_on.push(used);
                    unit.straight &= earlier[used].straight;
                    unit.allocates |= earlier[used].allocates;
                    unit.gap = unit.gap.or(earlier[used].gap);
                    unit.weight = unit.weight.saturating_add(earlier[used].weight);
                }
            }
        }
        unit.depends_on
            .sort_by_key(|&used| (earlier[used].key, used));
        unit.depends_on.dedup();
        for &used in &unit.depends_on {
            hasher.update(earlier[used].key);
        }
        Self {
            functions,
            key: hasher.finalize().into(),
            ..unit
        }
    }
}

/// A function, ordered by its content. Results must not depend on where in a file it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked {
    rank: Option<[u8; 8]>,
    pub id: FuncId,
}

impl Ranked {
    pub fn new(program: &Program, id: FuncId) -> Self {
        Self {
            rank: program.function(id).fingerprint.first_chunk().copied(),
            id,
        }
    }
}

/// The declaration whose clauses a call to `callee` must meet.
pub(crate) fn declaration(program: &Program, callee: FuncId) -> FuncId {
    match program.function(callee).kind {
        FunctionKind::Instance { template } => template,
        _ => callee,
    }
}

/// The declarations that `caller` calls itself or through the invariants of records that it builds,
/// in the order of their symbols.
pub(crate) fn direct_callees(program: &Program, caller: FuncId) -> Vec<FuncId> {
    let mut callees = Vec::new();
    let mut owners = vec![caller];
    let mut next = 0;
    while let Some(function) = owners.get(next).map(|&id| program.function(id)) {
        next += 1;
        let mut builds = |ty| {
            if let Ty::Adt(adt) = ty
                && let Some(invariant) = program.adt(adt).invariant
                && !owners.contains(&invariant)
            {
                owners.push(invariant);
            }
        };
        // Assigning a field runs the invariant too.
        function
            .locals
            .iter()
            .filter(|local| local.mutable)
            .for_each(|local| builds(local.ty));
        for expr in &function.exprs {
            match expr.kind {
                _ if expr.in_hint => {}
                ExprKind::Call(callee, _) => callees.push(declaration(program, callee)),
                ExprKind::Construct { .. } | ExprKind::With(..) => builds(expr.ty),
                _ => {}
            }
        }
    }
    callees.sort_by_key(|&id| &program.function(id).symbol);
    callees.dedup();
    callees
}

/// The operands of a chain of `&&`, in the order in which they are evaluated.
pub(crate) fn conjuncts(function: &Function, clause: ExprId) -> Vec<ExprId> {
    let (mut pending, mut conjuncts) = (vec![clause], Vec::new());
    while let Some(expr) = pending.pop() {
        match function.expr(expr).kind {
            ExprKind::Binary(BinaryOp::And, left, right) => pending.extend([right, left]),
            _ => conjuncts.push(expr),
        }
    }
    conjuncts
}

pub(crate) fn allocates(kind: &ExprKind) -> bool {
    use Builtin::{BytesCopy, BytesZeroed, BytesZeroedBounded, StringConcat};
    matches!(
        kind,
        ExprKind::Builtin(
            BytesCopy | BytesZeroed | BytesZeroedBounded | StringConcat,
            _
        )
    )
}

fn uses_of(program: &Program, id: FuncId) -> Vec<FuncId> {
    let function = program.function(id);
    let calls = function.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Call(callee, _) => Some(callee),
        _ => None,
    });
    let mut uses: Vec<_> = calls.collect();
    let locals = function.locals.iter().map(|local| local.ty);
    let types = locals.chain(function.exprs.iter().map(|expr| expr.ty));
    let mut pending: Vec<_> = types.filter(|ty| matches!(ty, Ty::Adt(_))).collect();
    let mut seen = FxHashSet::<AdtId>::default();
    while let Some(ty) = pending.pop() {
        if let Ty::Adt(adt) = ty
            && seen.insert(adt)
        {
            let adt = program.adt(adt);
            uses.extend(adt.invariant);
            pending.extend(
                adt.cases
                    .iter()
                    .flat_map(|case| &case.fields)
                    .map(|field| field.ty),
            );
        }
    }
    uses
}

/// Tarjan's strongly connected components, with an explicit stack since call chains can be long.
fn cycles(nodes: &[FunctionNode]) -> Vec<Vec<FuncId>> {
    const UNSEEN: usize = usize::MAX;
    const PLACED: usize = usize::MAX - 1;
    let mut position = vec![UNSEEN; nodes.len()];
    let mut lowest = vec![UNSEEN; nodes.len()];
    let mut open: Vec<FuncId> = Vec::new();
    let mut components = Vec::new();
    for root in 0..nodes.len() {
        let mut path = if position[root] == UNSEEN {
            vec![(root, 0)]
        } else {
            Vec::new()
        };
        while let Some((node, edge)) = path.pop() {
            if edge == 0 {
                (position[node], lowest[node]) = (open.len(), open.len());
                open.push(FuncId(node as u32));
            }
            if let Some(next) = nodes[node].uses.get(edge).map(|id| id.index()) {
                path.push((node, edge + 1));
                match position[next] {
                    UNSEEN => path.push((next, 0)),
                    seen => lowest[node] = lowest[node].min(seen),
                }
            } else if lowest[node] == position[node] {
                let component = open.split_off(position[node]);
                component
                    .iter()
                    .for_each(|id| position[id.index()] = PLACED);
                components.push(component);
            } else if let Some(&(parent, _)) = path.last() {
                lowest[parent] = lowest[parent].min(lowest[node]);
            }
        }
    }
    components
}
