use std::fs;

use corehole_data::{AxesScale, Dataset, Label, Split, random_split};
use corehole_spectra::{Edge, Grid};

use crate::{assert_fails, copy_of, data};

/// The shard was written, and these values read back, by the DFT labeller.
#[test]
fn reads_what_the_labeller_writes() {
    let dataset = Dataset::open(data("shard")).unwrap();
    assert_eq!(dataset, Dataset::open(data("shard/small.npz")).unwrap());
    assert_eq!(dataset.grid(Edge::N), Edge::N.grid());
    let [monoxide, _, water] = &dataset.molecules[..] else { panic!("three molecules") };
    assert_eq!((water.structure.name.as_str(), water.split), ("qm9-3", Some(Split::Train)));
    assert_eq!((water.smiles.as_deref(), water.info["geometry"].as_str()), (Some("O"), "b3lyp"));
    let site = &monoxide.sites[1];
    let Label::Transitions(lines) = &site.label else { panic!("transitions") };
    assert_eq!((site.atom_index, monoxide.edge(site), lines.offsets_ev.len()), (1, Edge::O, 39));
    assert_eq!(lines.threshold_ev, 552.7896118164062);
    assert_eq!((lines.offsets_ev[38], lines.dipoles_bohr[38]), (27.65, [0.0, 0.0133, 0.027]));
}

#[test]
fn a_shard_counts_once_its_xyz_exists() {
    let folder = copy_of("shard");
    fs::write(folder.path().join("unfinished.npz"), "PK").unwrap();
    assert_eq!(Dataset::open(folder.path()).unwrap().molecules.len(), 3);
    fs::copy(data("shard/small.xyz"), folder.path().join("unfinished.xyz")).unwrap();
    assert_fails(Dataset::open(folder.path()), "unfinished.npz");
}

#[test]
fn labels_of_other_molecules_are_refused() {
    let folder = copy_of("shard");
    let text = fs::read_to_string(data("shard/small.xyz")).unwrap();
    for (molecules, words) in
        [(text.replace("\nO ", "\nS "), "no C, N or O"), (text.repeat(2), "no labelled site")]
    {
        fs::write(folder.path().join("small.xyz"), molecules).unwrap();
        assert_fails(Dataset::open(folder.path()), words);
    }
}

#[test]
fn axis_spectra_come_back_as_written_and_do_not_mix_with_transitions() {
    let mut dataset = Dataset::open(data("shard")).unwrap();
    let grid = Grid { start_ev: 288.0, end_ev: 310.0, bins: 2 };
    dataset.axes = Some(AxesScale { grid, intensity_unit: 1e-4 });
    let sites = dataset.molecules.iter_mut().flat_map(|molecule| &mut molecule.sites);
    for (site, number) in sites.zip(1..) {
        site.label = Label::Axes((0..6).map(|bin| (bin * number) as f32).collect());
        site.multiplicity = number;
    }
    let folder = copy_of("shard");
    dataset.write_axes_shard(folder.path(), "axes").unwrap();
    assert_eq!(Dataset::open(folder.path().join("axes.xyz")).unwrap(), dataset);
    assert_fails(Dataset::open(folder.path()), "differs");
}

/// Sums of the indices that NumPy's `RandomState(seed).permutation` puts in each part.
#[test]
fn the_random_split_is_numpys() {
    for (count, seed, test, valid) in [(20, 0, 46, 38), (1000, 7, 106_536, 73_922)] {
        let splits = random_split(count, seed);
        let sum = |split| (0..count).filter(|&index| splits[index] == split).sum::<usize>();
        assert_eq!((sum(Split::Test), sum(Split::Valid)), (test, valid));
    }
}
