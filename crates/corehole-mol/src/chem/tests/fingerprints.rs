use super::{golden_molecules, parse};
use crate::chem::{ecfp4_counts, maccs_keys};

#[test]
fn fingerprints_equal_rdkit() {
    let goldens: Vec<_> =
        include_str!("../../../tests/data/chem/fingerprints.csv").lines().skip(1).collect();
    let molecules = &golden_molecules()[..goldens.len()];
    let mut previous = ecfp4_counts(&parse(molecules[499]["smiles"]));
    for (row, golden) in molecules.iter().zip(goldens) {
        let molecule = parse(row["smiles"]);
        let [low, middle, high] = maccs_keys(&molecule);
        let counts = ecfp4_counts(&molecule);
        assert!(counts.is_sorted_by(|a, b| a.0 < b.0));
        let total: u32 = counts.iter().map(|pair| pair.1).sum();
        let overlap = |&(id, count): &(u32, u32)| {
            Some(previous.iter().find(|other| other.0 == id)?.1.min(count))
        };
        let shared: u32 = counts.iter().filter_map(overlap).sum();
        let found = format!("{high:x}{middle:016x}{low:016x},{},{total},{shared}", counts.len());
        assert_eq!(
            found.trim_start_matches('0'),
            golden.trim_start_matches('0'),
            "{}",
            row["smiles"]
        );
        previous = counts;
    }
}
