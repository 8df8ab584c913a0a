//! Finds the relevant cycles: the rings that are not sums of smaller rings.
//!
//! Unlike a smallest set of smallest rings, they do not depend on the order of the atoms
//! (Vismara, Electron. J. Combin. 4, R9, 1997).

use super::graph::{Adjacency, Link};
use super::{ChemError, Molecule, Ring};

/// Equally short paths that go on from one atom. Their number doubles with each ring on a macrocycle.
const MAX_PATHS: usize = 4;
/// Elementary steps after which the search gives up.
const MAX_WORK: usize = 50_000_000;

/// Stores the rings, and each atom's and bond's smallest ring.
pub(super) fn assign(molecule: &mut Molecule) -> Result<(), ChemError> {
    let n_independent = molecule.bonds.len() + molecule.n_components() - molecule.atoms.len();
    if n_independent == 0 {
        return Ok(());
    }
    let mut search = Search::new(&molecule.adjacency);
    let mut rings = search.isolated_rings();
    if rings.len() < n_independent {
        rings.extend(search.fused_rings(n_independent - rings.len())?);
    }
    rings.sort_by_key(|ring| ring.atoms.len());
    for ring in rings.iter().rev() {
        for (&atom, &bond) in ring.atoms.iter().zip(&ring.bonds) {
            molecule.atoms[atom].smallest_ring = ring.atoms.len() as u16;
            molecule.bonds[bond].smallest_ring = ring.atoms.len() as u16;
        }
    }
    molecule.rings = rings;
    Ok(())
}

struct Search<'a> {
    adjacency: &'a Adjacency,
    cyclic: Vec<bool>,
    /// Whether more than two ring bonds meet at an atom.
    junction: Vec<bool>,
    work: usize,
}

/// The last step of a shortest path from the root.
#[derive(Clone, Copy)]
struct Step {
    link: Link,
    before: usize,
    length: usize,
    /// The bond by which the path leaves the root.
    first_bond: usize,
    /// An earlier path to the same atom.
    twin: Option<usize>,
}

impl<'a> Search<'a> {
    fn new(adjacency: &'a Adjacency) -> Self {
        let cyclic = adjacency.cyclic_bonds();
        let ring_bonds = |atom| adjacency.of(atom).iter().filter(|link| cyclic[link.bond]).count();
        let junction = (0..adjacency.n_atoms()).map(|atom| ring_bonds(atom) > 2).collect();
        Self { adjacency, cyclic, junction, work: 0 }
    }

    /// The rings that touch no other.
    fn isolated_rings(&self) -> Vec<Ring> {
        let mut rings = Vec::new();
        let mut closed = self.junction.clone();
        let (mut atoms, mut bonds) = (Vec::with_capacity(8), Vec::with_capacity(8));
        for start in 0..closed.len() {
            atoms.clear();
            bonds.clear();
            let mut atom = start;
            while !std::mem::replace(&mut closed[atom], true) {
                let onward =
                    |link: &&Link| self.cyclic[link.bond] && bonds.last() != Some(&link.bond);
                let Some(link) = self.adjacency.of(atom).iter().find(onward) else { break };
                atoms.push(atom);
                bonds.push(link.bond);
                atom = link.atom;
            }
            if atom == start && !atoms.is_empty() {
                rings.push(Ring { atoms: atoms.clone(), bonds: bonds.clone() });
            }
        }
        rings
    }

    /// Tries ever larger cycles through junctions until `n_independent` of them are independent.
    fn fused_rings(&mut self, n_independent: usize) -> Result<Vec<Ring>, ChemError> {
        let mut basis = Basis::new(self.cyclic.len());
        let mut rings = Vec::new();
        let mut latest = vec![None; self.junction.len()];
        let mut steps = Vec::with_capacity(32);
        let (mut smallest, mut reach) = (3, 3);
        while basis.rank < n_independent {
            if smallest > self.junction.len() {
                return Err(ChemError::TooEntangled);
            }
            let mut candidates = Vec::new();
            for root in 0..self.junction.len() {
                if self.junction[root] {
                    self.shortest_paths(root, reach, &mut steps, &mut latest);
                    self.close_cycles(&steps, &latest, smallest, &mut candidates);
                    steps.drain(..).for_each(|step| latest[step.link.atom] = None);
                    self.check_work(basis.work)?;
                }
            }
            candidates.sort_by_key(|ring| ring.bonds.len());
            let mut candidates = candidates.into_iter().peekable();
            while let Some(size) = candidates.peek().map(|ring| ring.bonds.len()) {
                let known = rings.len();
                while let Some(ring) = candidates.next_if(|ring| ring.bonds.len() == size) {
                    if basis.reduce(&ring).is_some() {
                        rings.push(ring);
                    }
                    self.check_work(basis.work)?;
                }
                for ring in &rings[known..] {
                    basis.insert(ring);
                    self.check_work(basis.work)?;
                }
            }
            (smallest, reach) = (2 * reach + 2, 2 * reach);
        }
        Ok(rings)
    }

    fn check_work(&self, other_work: usize) -> Result<(), ChemError> {
        (self.work + other_work <= MAX_WORK).then_some(()).ok_or(ChemError::TooEntangled)
    }

    /// Grows paths of up to `reach` bonds. They avoid later junctions, so no cycle is found twice.
    fn shortest_paths(
        &mut self,
        root: usize,
        reach: usize,
        steps: &mut Vec<Step>,
        latest: &mut [Option<usize>],
    ) {
        let link = Link { atom: root, bond: usize::MAX };
        steps.push(Step { link, before: 0, length: 0, first_bond: usize::MAX, twin: None });
        latest[root] = Some(0);
        let mut before = 0;
        while let Some(&from) = steps.get(before).filter(|step| step.length < reach) {
            let is_surplus = twins(steps, from.twin).count() >= MAX_PATHS;
            for &link in self.adjacency.of(from.link.atom).iter().filter(|_| !is_surplus) {
                let twin = latest[link.atom];
                let length = from.length + 1;
                if self.cyclic[link.bond]
                    && !(self.junction[link.atom] && link.atom > root)
                    && twin.is_none_or(|twin| steps[twin].length == length)
                {
                    let first_bond = if before == 0 { link.bond } else { from.first_bond };
                    latest[link.atom] = Some(steps.len());
                    steps.push(Step { link, before, length, first_bond, twin });
                }
            }
            before += 1;
        }
        self.work += 4 * steps.len();
    }

    /// Joins pairs of paths that end on the same atom, or on the two ends of a bond.
    fn close_cycles(
        &mut self,
        steps: &[Step],
        latest: &[Option<usize>],
        smallest: usize,
        cycles: &mut Vec<Ring>,
    ) {
        for (out, step) in
            steps.iter().enumerate().filter(|(_, step)| 2 * step.length + 1 >= smallest)
        {
            let even =
                twins(steps, step.twin).map(|back| (steps[back].link.bond, steps[back].before));
            let across = self.adjacency.of(step.link.atom).iter();
            let odd = across.filter(|link| link.atom < step.link.atom).flat_map(|link| {
                let level = twins(steps, latest[link.atom])
                    .filter(|&back| steps[back].length == step.length);
                level.map(|back| (link.bond, back))
            });
            for (bond, back) in even.chain(odd) {
                if steps[back].first_bond != step.first_bond {
                    self.work += 16 * step.length;
                    cycles.extend(join(steps, out, bond, back));
                }
            }
        }
    }
}

fn twins(steps: &[Step], latest: Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(latest, |&step| steps[step].twin)
}

/// The cycle that goes out along one path, over `bond` and back along another, unless they cross.
fn join(steps: &[Step], out: usize, bond: usize, back: usize) -> Option<Ring> {
    let path = |end| {
        std::iter::successors(Some(end), |&step: &usize| (step > 0).then(|| steps[step].before))
    };
    let size = steps[out].length + steps[back].length + 1;
    let (mut atoms, mut bonds) = (Vec::with_capacity(size), Vec::with_capacity(size));
    bonds.push(bond);
    for step in path(out) {
        atoms.push(steps[step].link.atom);
        bonds.extend((step > 0).then_some(steps[step].link.bond));
    }
    atoms.reverse();
    bonds.reverse();
    for step in path(back).take_while(|&step| step > 0).map(|step| &steps[step]) {
        // Shortest paths can only meet at the same distance from the root.
        if atoms[step.length] == step.link.atom {
            return None;
        }
        atoms.push(step.link.atom);
        bonds.push(step.link.bond);
    }
    Some(Ring { atoms, bonds })
}

/// Cycles as sets of bonds, in echelon form over GF(2).
struct Basis {
    /// For each bond, the row whose lowest bond it is.
    rows: Vec<Option<Box<[u64]>>>,
    remainder: Vec<u64>,
    rank: usize,
    work: usize,
}

impl Basis {
    fn new(n_bonds: usize) -> Self {
        Self {
            rows: vec![None; n_bonds],
            remainder: vec![0; n_bonds.div_ceil(64)],
            rank: 0,
            work: 0,
        }
    }

    /// Subtracts known cycles, and returns the lowest bond that is left, if any.
    fn reduce(&mut self, ring: &Ring) -> Option<usize> {
        self.remainder.fill(0);
        for bond in &ring.bonds {
            self.remainder[bond / 64] |= 1 << (bond % 64);
        }
        loop {
            let word = self.remainder.iter().position(|&word| word != 0)?;
            let lowest = 64 * word + self.remainder[word].trailing_zeros() as usize;
            let Some(row) = &self.rows[lowest] else { return Some(lowest) };
            self.remainder.iter_mut().zip(row).for_each(|(word, known)| *word ^= known);
            self.work += 1 + row.len() / 8;
        }
    }

    fn insert(&mut self, ring: &Ring) {
        if let Some(lowest) = self.reduce(ring) {
            self.rows[lowest] = Some(self.remainder.as_slice().into());
            self.rank += 1;
        }
    }
}
