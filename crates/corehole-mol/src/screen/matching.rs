//! Edmonds' blossom search, one root at a time.
//!
//! petgraph's matching cannot be told which nodes to cover first, nor move a hole, and its time
//! grows with the square of the graph. Here a search costs only as much as it visits.

const NONE: usize = usize::MAX;

/// Which free nodes a search may end at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Valences,
    Donors,
}

pub(super) struct Matching<'a> {
    is_donor: &'a [bool],
    starts: Vec<usize>,
    partners: Vec<usize>,
    nodes: Vec<Node>,
    /// The outer nodes of the current search, in the order found.
    queue: Vec<usize>,
    /// Counts searches and walks, so that marks never need clearing.
    clock: usize,
    search: usize,
}

#[derive(Clone, Copy)]
struct Node {
    mate: usize,
    /// The search that the fields below belong to.
    search: usize,
    is_outer: bool,
    previous: usize,
    blossom: usize,
    walk: usize,
}

impl<'a> Matching<'a> {
    /// `list` appends the nodes that a node can be matched with.
    pub(super) fn new(is_donor: &'a [bool], list: impl Fn(usize, &mut Vec<usize>)) -> Self {
        let count = is_donor.len();
        let (mut starts, mut partners) =
            (Vec::with_capacity(count + 1), Vec::with_capacity(3 * count));
        for node in 0..count {
            starts.push(partners.len());
            list(node, &mut partners);
        }
        starts.push(partners.len());
        let node =
            Node { mate: NONE, search: 0, is_outer: false, previous: NONE, blossom: NONE, walk: 0 };
        Self {
            is_donor,
            starts,
            partners,
            nodes: vec![node; count],
            queue: Vec::new(),
            clock: 0,
            search: 0,
        }
    }

    pub(super) fn is_free(&self, node: usize) -> bool {
        self.nodes[node].mate == NONE
    }

    /// Matches `root` by shifting other matches along a path, which ends at a free node or else
    /// frees a valence that `may_be_free`. Says whether it did, or whether there was no need.
    pub(super) fn fill(
        &mut self,
        root: usize,
        reach: Reach,
        may_be_free: impl Fn(usize) -> bool,
    ) -> bool {
        if !self.is_free(root) || may_be_free(root) {
            return true;
        }
        self.clock += 1;
        self.search = self.clock;
        self.queue.clear();
        self.enter(root, NONE);
        self.make_outer(root);
        let mut next = 0;
        while let Some(&node) = self.queue.get(next) {
            next += 1;
            if !self.is_donor[node] && may_be_free(node) {
                let mate = std::mem::replace(&mut self.nodes[node].mate, NONE);
                self.flip_path(mate);
                return true;
            }
            for place in self.starts[node]..self.starts[node + 1] {
                let other = self.partners[place];
                if self.nodes[other].search == self.search {
                    self.contract(node, other);
                } else if !self.is_free(other) {
                    let mate = self.nodes[other].mate;
                    self.enter(other, node);
                    self.enter(mate, NONE);
                    self.make_outer(mate);
                } else if reach == Reach::Donors || !self.is_donor[other] {
                    self.enter(other, node);
                    self.flip_path(other);
                    return true;
                }
            }
        }
        false
    }

    fn enter(&mut self, node: usize, previous: usize) {
        let Self { nodes, search, .. } = self;
        nodes[node] =
            Node { search: *search, is_outer: false, previous, blossom: node, ..nodes[node] };
    }

    fn make_outer(&mut self, node: usize) {
        if !std::mem::replace(&mut self.nodes[node].is_outer, true) {
            self.queue.push(node);
        }
    }

    /// Swaps matched and unmatched edges from `node` back to the root.
    fn flip_path(&mut self, mut node: usize) {
        while node != NONE {
            let previous = self.nodes[node].previous;
            self.nodes[node].mate = previous;
            node = std::mem::replace(&mut self.nodes[previous].mate, node);
        }
    }

    fn base(&mut self, mut node: usize) -> usize {
        while self.nodes[node].blossom != node {
            self.nodes[node].blossom = self.nodes[self.nodes[node].blossom].blossom;
            node = self.nodes[node].blossom;
        }
        node
    }

    /// An edge between two outer nodes closes an odd ring, all of whose nodes become outer.
    fn contract(&mut self, first: usize, second: usize) {
        if !self.nodes[second].is_outer || self.base(first) == self.base(second) {
            return;
        }
        let base = self.common_base(first, second);
        let mut ring = Vec::new();
        for (mut node, mut across) in [(first, second), (second, first)] {
            while self.base(node) != base {
                self.nodes[node].previous = across;
                across = self.nodes[node].mate;
                self.make_outer(across);
                ring.extend([node, across]);
                node = self.nodes[across].previous;
            }
        }
        for node in ring {
            let old_base = self.base(node);
            self.nodes[old_base].blossom = base;
        }
    }

    /// Where the paths from two outer nodes to the root meet.
    fn common_base(&mut self, mut first: usize, mut second: usize) -> usize {
        self.clock += 1;
        loop {
            if first != NONE {
                let base = self.base(first);
                if std::mem::replace(&mut self.nodes[base].walk, self.clock) == self.clock {
                    return base;
                }
                let mate = self.nodes[base].mate;
                first = if mate == NONE { NONE } else { self.nodes[mate].previous };
            }
            std::mem::swap(&mut first, &mut second);
        }
    }
}

#[cfg(test)]
mod tests {
    use petgraph::graph::{NodeIndex, UnGraph};
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn matchings_are_as_large_as_petgraphs_and_stay_so_when_holes_move() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..2000 {
            let edges = (0..rng.random_range(1..45))
                .map(|_| (rng.random_range(0..24), rng.random_range(0..24)));
            let graph = UnGraph::<(), ()>::from_edges(edges.filter(|(a, b)| a != b));
            let count = graph.node_count();
            let is_donor = vec![false; count];
            let mut matching = Matching::new(&is_donor, |node, partners| {
                partners.extend(graph.neighbors(NodeIndex::new(node)).map(NodeIndex::index));
            });
            for goal in [count, count / 2] {
                for node in 0..count {
                    matching.fill(node, Reach::Valences, |other| other >= goal);
                }
                let matched: Vec<usize> =
                    (0..count).filter(|&node| !matching.is_free(node)).collect();
                assert_eq!(matched.len(), 2 * petgraph::algo::maximum_matching(&graph).len());
                for node in matched {
                    let mate = matching.nodes[node].mate;
                    assert_eq!(matching.nodes[mate].mate, node);
                    assert!(graph.contains_edge(NodeIndex::new(node), NodeIndex::new(mate)));
                }
            }
        }
    }
}
