use corehole_mol::{BOHR_ANGSTROM, Cell, Content, Element, Reader, Record, Refusal, Structure};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::{ELEMENTS, data, only, sample};

fn structure(record: Record) -> Structure {
    let Content::Atoms(atoms) = record.content else { panic!("coordinates") };
    Structure { name: record.name, ..atoms.structure }
}

fn cases() -> impl Iterator<Item = (String, Structure)> {
    let records = Reader::open(data("screen/cases.xyz")).unwrap().map(Result::unwrap);
    records.map(|record| (record.field("verdict").unwrap().to_owned(), structure(record)))
}

/// QM9's cages, sulphur and chlorine compounds, and structures with noise on their positions.
fn training_molecules() -> impl Iterator<Item = Structure> {
    let reader = Reader::open(data("../../../../data/core-hole/queue.xyz.gz")).unwrap();
    reader.map(|record| structure(record.unwrap()))
}

fn build(atoms: impl IntoIterator<Item = (Element, [f64; 3])>) -> Structure {
    let (elements, positions_angstrom) = atoms.into_iter().unzip();
    Structure { elements, positions_angstrom, ..Structure::default() }
}

fn atoms(structure: &Structure) -> impl Iterator<Item = (Element, [f64; 3])> {
    structure.elements.iter().copied().zip(structure.positions_angstrom.iter().copied())
}

fn mapped(structure: &Structure, mut change: impl FnMut([f64; 3]) -> [f64; 3]) -> Structure {
    build(atoms(structure).map(|(element, position)| (element, change(position))))
}

#[test]
fn neutral_groups_pass_and_ions_and_radicals_do_not() {
    for (expected, structure) in cases() {
        let verdict = structure
            .screen(&ELEMENTS)
            .map_or_else(|refusal| refusal.to_string(), |()| "ok".into());
        assert!(verdict.contains(&expected), "{}: {verdict}", structure.name);
    }
}

#[test]
fn a_salt_is_no_neutral_molecule() {
    let named = |name: &str| cases().find(|case| case.1.name == name).unwrap().1;
    let (cation, anion) =
        (named("[NH4+]"), mapped(&named("CC(=O)[O-]"), |[x, y, z]| [x + 6.0, y, z]));
    let verdict = build(atoms(&cation).chain(atoms(&anion))).screen(&ELEMENTS);
    assert!(matches!(verdict, Err(Refusal::Unsaturated { .. })));
}

#[test]
fn training_molecules_pass_in_any_atom_order() {
    for structure in training_molecules() {
        let reversed = build(atoms(&structure).collect::<Vec<_>>().into_iter().rev());
        assert_eq!(
            structure.screen(&ELEMENTS).and(reversed.screen(&ELEMENTS)),
            Ok(()),
            "{}",
            structure.name
        );
    }
}

#[test]
fn thermal_motion_passes() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for structure in
        training_molecules().filter(|structure| structure.name.starts_with("qm9")).take(1000)
    {
        let shaken =
            mapped(&structure, |position| position.map(|x| x + rng.random_range(-0.04..0.04)));
        assert_eq!(shaken.screen(&ELEMENTS), Ok(()), "{}", structure.name);
    }
}

#[test]
fn molecules_that_lost_hydrogens_are_refused() {
    let mut passed = Vec::new();
    for structure in training_molecules() {
        let is = |atom: usize, element| structure.elements[atom] == element;
        let on_carbon: Vec<usize> = (structure.bonds().into_iter())
            .flat_map(|[a, b]| [[a, b], [b, a]])
            .filter_map(|[a, b]| (is(a, Element::H) && is(b, Element::C)).then_some(a))
            .collect();
        let all: Vec<usize> =
            (0..structure.elements.len()).filter(|&atom| is(atom, Element::H)).collect();
        for lost in [&all, &on_carbon, &all[..all.len().min(1)]]
            .into_iter()
            .filter(|_| !on_carbon.is_empty())
        {
            let kept = atoms(&structure).enumerate().filter(|(atom, _)| !lost.contains(atom));
            let verdict = build(kept.map(|(_, atom)| atom)).screen(&ELEMENTS);
            passed.extend(verdict.ok().map(|()| structure.name.clone()));
        }
    }
    // Of some 24,000, a few tight cages and small rings look like other, sound molecules.
    assert!(passed.len() <= 13, "{passed:?}");
}

#[test]
fn hydrazine_and_diazene_without_hydrogens_are_not_nitrogen() {
    let pair = |length_angstrom| {
        build([(Element::N, [0.0; 3]), (Element::N, [length_angstrom, 0.0, 0.0])]).screen(&ELEMENTS)
    };
    assert_eq!(pair(1.098), Ok(()));
    assert!(
        [1.25, 1.45]
            .into_iter()
            .all(|length| matches!(pair(length), Err(Refusal::MissingHydrogens(_))))
    );
}

#[test]
fn unsound_coordinates_are_named() {
    let good = only(sample("xyz")).structure;
    for (factor, unit) in [(1.0 / BOHR_ANGSTROM, "bohr"), (0.1, "nm"), (100.0, "pm")] {
        assert_eq!(
            mapped(&good, |position| position.map(|x| x * factor)).screen(&ELEMENTS),
            Err(Refusal::Unit(unit))
        );
    }
    for bad in [f64::NAN, f64::INFINITY, 1e30] {
        assert!(matches!(
            mapped(&good, |[x, y, _]| [x, y, bad]).screen(&ELEMENTS),
            Err(Refusal::Coordinate(_))
        ));
    }
    let heap = build(std::iter::repeat_n((Element::C, [0.0; 3]), 100_000));
    assert!(matches!(heap.screen(&ELEMENTS), Err(Refusal::Overlap { .. })));
}

#[test]
fn drawings_are_refused_but_flat_molecules_are_not() {
    let ring = |element, radius: f64| {
        (0..6)
            .map(move |step| (60.0 * f64::from(step)).to_radians())
            .map(move |angle| (element, [radius * angle.cos(), radius * angle.sin(), 0.0]))
    };
    let benzene = |cc, ch: f64| {
        build(ring(Element::C, cc).chain(ring(Element::H, cc + ch))).screen(&ELEMENTS)
    };
    assert_eq!(benzene(1.39, 1.09), Ok(()));
    for (cc, ch) in [(1.5, 1.5), (1.4, 1.4), (1.25, 1.25), (1.0, 1.0), (1.0, 0.62), (0.825, 0.825)]
    {
        assert_eq!(benzene(cc, ch), Err(Refusal::Drawing), "{cc}");
    }
    let cross = [[1.09, 0.0, 0.0], [-1.09, 0.0, 0.0], [0.0, 1.09, 0.0], [0.0, -1.09, 0.0]]
        .map(|at| (Element::H, at));
    assert_eq!(
        build(cross.into_iter().chain([(Element::C, [0.0; 3])])).screen(&ELEMENTS),
        Err(Refusal::Drawing)
    );
}

#[test]
fn bonds_count_through_the_walls_of_a_cell() {
    let (a, b) = ([2.46, 0.0, 0.0], [1.23, 2.13, 0.0]);
    let sheet = |repeats: u32| {
        let sites = (0..2 * repeats * repeats).map(|n| {
            let [i, j] = [n / 2 / repeats, n / 2 % repeats]
                .map(|cell| f64::from(cell) + f64::from(n % 2) / 3.0);
            (Element::C, [0, 1, 2].map(|axis| i * a[axis] + j * b[axis]))
        });
        let vectors = [a, b, [0.0; 3]].map(|vector| vector.map(|x| x * f64::from(repeats)));
        Structure { cell: Cell::new(vectors, [true, true, false]).ok(), ..build(sites) }
    };
    for graphene in [sheet(1), sheet(224)] {
        assert_eq!(graphene.screen(&ELEMENTS), Ok(()));
        assert!(Structure { cell: None, ..graphene }.screen(&ELEMENTS).is_err());
    }
    let cell = Cell::new([[3.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, 0.0, 3.0]], [true; 3]).ok();
    let squeezed = Structure { cell, ..only(sample("xyz")).structure };
    assert!(matches!(squeezed.screen(&ELEMENTS), Err(Refusal::InCell(_))));
}
