//! Cycles among types, modules or calls.

/// Every node, after all those that it leads to, and whether it lies on a cycle.
///
/// This is Kosaraju's algorithm, with explicit stacks since chains can be long.
pub(super) fn dependency_order(edges: &[Vec<usize>]) -> Vec<(usize, bool)> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    let mut finished = Vec::with_capacity(edges.len());
    let mut seen = vec![false; edges.len()];
    (0..edges.len()).for_each(|root| visit(&reversed, root, &mut seen, &mut finished));

    seen.fill(false);
    let mut order = Vec::with_capacity(edges.len());
    let mut component = Vec::new();
    for root in finished.into_iter().rev() {
        visit(edges, root, &mut seen, &mut component);
        let several = component.len() > 1;
        order.extend(
            component
                .drain(..)
                .map(|node| (node, several || edges[node].contains(&node))),
        );
    }
    order
}

/// Adds the unseen nodes that `root` leads to, in post-order.
fn visit(edges: &[Vec<usize>], root: usize, seen: &mut [bool], finished: &mut Vec<usize>) {
    if std::mem::replace(&mut seen[root], true) {
        return;
    }
    let mut path = vec![(root, edges[root].iter())];
    while let Some((node, targets)) = path.last_mut() {
        match targets.find(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, edges[next].iter()));
            }
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
}
