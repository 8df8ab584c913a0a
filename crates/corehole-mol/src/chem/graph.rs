//! Adjacency lists, and the walks over them that need no chemistry.

/// One step from an atom to a neighbour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Link {
    /// The neighbour's index.
    pub atom: usize,
    /// The index of the bond that leads there.
    pub bond: usize,
}

/// Each atom's links, in bond order, stored end to end.
#[derive(Debug, Clone, Default)]
pub(super) struct Adjacency {
    starts: Vec<usize>,
    links: Vec<Link>,
}

impl Adjacency {
    pub fn new(n_atoms: usize, bonds: impl Iterator<Item = [usize; 2]> + Clone) -> Self {
        let mut starts = vec![0; n_atoms + 2];
        for atom in bonds.clone().flatten() {
            starts[atom + 2] += 1;
        }
        for atom in 2..starts.len() {
            starts[atom] += starts[atom - 1];
        }
        let mut links = vec![Link::default(); starts[n_atoms + 1]];
        for (bond, [first, second]) in bonds.enumerate() {
            for (from, atom) in [(first, second), (second, first)] {
                links[starts[from + 1]] = Link { atom, bond };
                starts[from + 1] += 1;
            }
        }
        starts.pop();
        Self { starts, links }
    }

    pub fn n_atoms(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, atom: usize) -> &[Link] {
        &self.links[self.starts[atom]..self.starts[atom + 1]]
    }

    /// Numbers the pieces that the bonds accepted by `follow` hold together, by their first atom.
    /// Returns each atom's piece and the number of pieces.
    pub fn pieces(&self, follow: impl Fn(usize) -> bool) -> (Vec<usize>, usize) {
        let mut piece = vec![usize::MAX; self.n_atoms()];
        let mut stack = Vec::new();
        let mut count = 0;
        for start in 0..piece.len() {
            if piece[start] != usize::MAX {
                continue;
            }
            piece[start] = count;
            stack.push(start);
            while let Some(atom) = stack.pop() {
                for link in self.of(atom) {
                    if piece[link.atom] == usize::MAX && follow(link.bond) {
                        piece[link.atom] = count;
                        stack.push(link.atom);
                    }
                }
            }
            count += 1;
        }
        (piece, count)
    }

    /// The number of bonds from one atom to each, or `usize::MAX` where there is no path.
    pub fn distances_from(&self, start: usize) -> Vec<usize> {
        let mut distances = vec![usize::MAX; self.n_atoms()];
        distances[start] = 0;
        let mut queue = std::collections::VecDeque::from([start]);
        while let Some(atom) = queue.pop_front() {
            for link in self.of(atom) {
                if distances[link.atom] == usize::MAX {
                    distances[link.atom] = distances[atom] + 1;
                    queue.push_back(link.atom);
                }
            }
        }
        distances
    }

    /// Says for each bond whether it lies on a cycle (Tarjan's bridge search, without recursion).
    pub fn cyclic_bonds(&self) -> Vec<bool> {
        let mut cyclic = vec![true; self.links.len() / 2];
        // For each atom, when it was reached and the earliest atom that its subtree links to.
        let mut times = vec![(0, 0); self.n_atoms()];
        let mut stack = Vec::with_capacity(self.n_atoms());
        let mut clock = 0;
        for root in 0..self.n_atoms() {
            if times[root].0 != 0 {
                continue;
            }
            clock += 1;
            times[root] = (clock, clock);
            stack.push((root, usize::MAX, self.of(root).iter()));
            while let Some((atom, entry, links)) = stack.last_mut() {
                let (atom, entry) = (*atom, *entry);
                match links.next() {
                    Some(link) if link.bond == entry => {}
                    Some(link) if times[link.atom].0 == 0 => {
                        clock += 1;
                        times[link.atom] = (clock, clock);
                        stack.push((link.atom, link.bond, self.of(link.atom).iter()));
                    }
                    Some(link) => times[atom].1 = times[atom].1.min(times[link.atom].0),
                    None => {
                        stack.pop();
                        if let Some(&(parent, ..)) = stack.last() {
                            cyclic[entry] = times[atom].1 <= times[parent].0;
                            times[parent].1 = times[parent].1.min(times[atom].1);
                        }
                    }
                }
            }
        }
        cyclic
    }
}

/// Pairs up as many of `n_nodes` nodes as `edges` allow, and returns each node's partner.
pub(super) fn maximum_matching(
    n_nodes: usize,
    edges: impl Iterator<Item = [usize; 2]>,
) -> Vec<Option<usize>> {
    use petgraph::graph::{NodeIndex, UnGraph};
    let mut graph = UnGraph::<(), ()>::with_capacity(n_nodes, 2 * n_nodes);
    for _ in 0..n_nodes {
        graph.add_node(());
    }
    for [first, second] in edges {
        graph.add_edge(NodeIndex::new(first), NodeIndex::new(second), ());
    }
    // The greedy pass settles nearly every aromatic system, at a fraction of the cost.
    let mut matching = petgraph::algo::greedy_matching(&graph);
    let left_out = |node| !matching.contains_node(node) && graph.neighbors(node).next().is_some();
    if graph.node_indices().any(left_out) {
        matching = petgraph::algo::maximum_matching(&graph);
    }
    graph.node_indices().map(|node| matching.mate(node).map(NodeIndex::index)).collect()
}
