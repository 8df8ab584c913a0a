//! `corehole split`.

use std::collections::BTreeSet;

use crate::scratch::{Run, Scratch};

fn column(run: &Run, name: &str) -> Vec<String> {
    run.json().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_scaffold_split_is_deepchems() {
    let scratch = Scratch::new();
    scratch.copy("crates/corehole-mol/tests/data/chem/molecules.csv", "molecules.csv");
    let run = scratch.ok("split molecules.csv --fractions 0.6,0.2,0.2 --format json");
    assert_eq!(column(&run, "split").len(), 1000);
    assert_eq!(column(&run, "split"), column(&run, "input_split"));
}

#[test]
fn bad_rows_are_reported_and_the_rest_keep_their_ids() {
    let scratch = Scratch::new();
    let rows = "a,Cc1ccccc1\nb,Oc1ccccc1\nc,c1ccnc1\nd,Cc1ccncc1\ne,OC1CCCCC1\nf,CN(C)(C)(C)C\ng,Cc1ccco1\nh,NC1CC1";
    scratch.write("rows.csv", format!("id,smiles\n{rows}\n"));
    let run = scratch.fails("split rows.csv --format json", 1, "record 3 (c), line 4");
    assert!(run.stderr.contains("record 6 (f), line 7"));
    assert_eq!(column(&run, "id"), ["a", "b", "d", "e", "g", "h"]);
    assert_eq!(column(&run, "split"), ["train", "train", "test", "valid", "train", "train"]);
}

#[test]
fn molecules_without_rings_can_only_be_split_at_random() {
    let scratch = Scratch::new();
    scratch
        .write("chains.smi", (1..=10).map(|length| "C".repeat(length) + "O\n").collect::<String>());
    scratch.fails("split chains.smi -o parts.csv", 1, "share the empty scaffold");
    assert!(!scratch.path("parts.csv").exists());
    let parts = |seed: u8| {
        scratch
            .fails(
                &format!("split chains.smi --by random --seed {seed}"),
                0,
                "8 train, 1 valid, 1 test",
            )
            .stdout
    };
    assert_eq!(parts(1), parts(1));
    assert_ne!(parts(1), parts(2));
}

#[test]
fn a_random_split_keeps_the_spellings_of_a_molecule_together() {
    let scratch = Scratch::new();
    let spellings = |length| format!("{0}[C@H](N)O\nOC(N){0}\n", "C".repeat(length));
    scratch.write("pairs.smi", (1..=30).map(spellings).collect::<String>());
    let parts = column(
        &scratch.ok("split pairs.smi --by random --fractions 0.5,0,0.5 --format json"),
        "split",
    );
    assert!(parts.chunks(2).all(|pair| pair[0] == pair[1]));
    assert_eq!(BTreeSet::from_iter(parts), ["test", "train"].map(String::from).into());
}

#[test]
fn structures_get_their_smiles_and_every_field_a_column() {
    let scratch = Scratch::new();
    let record = |name: &str, element: &str, key: &str| {
        let counts = "  1  0  0  0  0  0  0  0  0  0999 V2000";
        let atom = format!("    0.0000    0.0000    0.0000 {element}   0  0  0  0  0  0");
        format!("{name}\n\n\n{counts}\n{atom}\nM  END\n> <{key}>\n7\n\n$$$$\n")
    };
    scratch.write("small.sdf", record("methane", "C", "price") + &record("water", "O", "stock"));
    assert_eq!(
        scratch.ok("split small.sdf --fractions 1,0,0").stdout,
        "name,price,stock,smiles,scaffold,split\nmethane,7,,C,,train\nwater,,7,O,,train\n"
    );
}

#[test]
fn fractions_must_make_a_whole() {
    let scratch = Scratch::new();
    scratch.fails("split any.smi --fractions 0.8,0.2", 2, "three numbers");
    scratch.fails("split any.smi --fractions 80,10,10", 2, "add up to 1");
}
