use std::path::Path;

use corehole_mol::{Format, Options};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::{ELEMENTS, EXTENSIONS, data, records, sample, text};

#[rustfmt::skip]
const WORDS: [&str; 24] = [
    "\n", "\r", "\0", " ", "\t", ",", "\"", "-", "0", "999", "-1", "4294967296", "99999999999999999999", "1e308", "nan",
    "é", "\u{a0}", "$$$$\n", "M  END\n", "M  CHG  1   9  1\n", "=", "*", ")(", "Lattice=\"1 0 0 0 1 0 0 0 1\" ",
];

fn mutate(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    let start = rng.random_range(0..=bytes.len());
    let end = (start + rng.random_range(0..40usize).pow(2) / 25).min(bytes.len());
    let replacement = match rng.random_range(0..6) {
        0 => Vec::new(),
        1 => bytes[start..end].repeat(2),
        2 => (start..end).map(|_| rng.random()).collect(),
        3 => bytes[start..end]
            .iter()
            .map(|&byte| if byte.is_ascii_digit() { rng.random_range(b'0'..=b'9') } else { byte })
            .collect(),
        _ => WORDS.choose(rng).unwrap().as_bytes().to_vec(),
    };
    bytes.splice(start..end, replacement);
}

/// No panic, no hang, and nothing accepted that is not a sound structure.
#[test]
fn every_parser_survives_mutated_input() {
    let mut samples: Vec<(&str, Vec<u8>)> =
        EXTENSIONS.map(|extension| (extension, sample(extension).into())).into();
    samples.extend([
        ("csv", text("split-bad-rows.csv").into()),
        ("smi", "CCO ethanol\nC=O\n".into()),
        ("gjf", "# hf\n\nt\n\n0 1\nH\nO 1 r\nO 2 1.45 1 100.\nH 3 r 2 100. 1 115.\nTv 9. 0. 0.\n\nr=0.97\n".into()),
        ("xlsx", std::fs::read(data("input/molecules.xlsx")).unwrap()),
    ]);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for (extension, original) in samples {
        let (mut accepted, mut refused) = (0, 0);
        for round in 0..1500 {
            let mut bytes = original.clone();
            (0..=round % 3).for_each(|_| mutate(&mut bytes, &mut rng));
            let format =
                Format::from_path(Path::new(&format!("a.{extension}"))).filter(|_| round % 2 == 0);
            for record in records(bytes, format) {
                // Tables hold no coordinates, and building them is tested elsewhere.
                let outcome = record.ok().and_then(|record| match (record.graph(), extension) {
                    (graph, "csv" | "smi" | "xlsx") => graph.ok().map(|_| Ok(())),
                    _ => record
                        .prepare(&Options::new(ELEMENTS))
                        .ok()
                        .map(|done| done.structure.screen(&ELEMENTS)),
                });
                assert!(!matches!(outcome, Some(Err(_))), "{extension}, round {round}");
                *(if outcome.is_some() { &mut accepted } else { &mut refused }) += 1;
            }
        }
        assert!(
            accepted > 10 && refused > 10,
            "{extension}: {accepted} accepted, {refused} refused"
        );
    }
}
