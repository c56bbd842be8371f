//! Cycles among types, modules or calls.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Every node, after all those that it leads to, and whether it lies on a cycle.
pub(super) fn dependency_order(edges: &[Vec<usize>]) -> Vec<(usize, bool)> {
    let mut graph = DiGraph::<(), ()>::with_capacity(edges.len(), 0);
    let nodes: Vec<NodeIndex> = edges.iter().map(|_| graph.add_node(())).collect();
    for (&from, targets) in nodes.iter().zip(edges) {
        graph.extend_with_edges(targets.iter().map(|&to| (from, nodes[to])));
    }
    let components = kosaraju_scc(&graph).into_iter().flat_map(|component| {
        let several = component.len() > 1;
        let members = component.into_iter().map(NodeIndex::index);
        members.map(move |node| (node, several || edges[node].contains(&node)))
    });
    components.collect()
}
