//! Model files, and the import of the ISD-PaiNN authors' checkpoints.

use std::path::{Path, PathBuf};

use corehole_mol::{Element, Structure};
use corehole_nn::{IsdImport, PropertyModel, Request, SpectrumModel, Variant};
use corehole_spectra::Direction;
use serde_json::Value;

use crate::made_up::{cloud, deviation, model};

const YAML: &str = "hidden_channels:\n  value: 16\ncutoff:\n  value: 8\nmax_neighbors:\n  value: 50\n\
    use_pbc:\n  value: false\nsymmetric_message:\n  value: true\nzero_initialization:\n  value: false\n\
    message_factor_normalize:\n  value: false\nenergies:\n  value: [288, 310, 10]\n";

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/isd-painn").join(name)
}

fn import(options: IsdImport, weights: &Path, yaml: Option<&str>) -> Result<SpectrumModel, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml.unwrap_or_default()).unwrap();
    let model =
        options.convert(weights, yaml.map(|_| file.path())).map_err(|error| error.to_string())?.0;
    Ok(SpectrumModel::from_bytes(&model.to_bytes()).unwrap())
}

#[test]
fn a_model_survives_its_file() {
    for architecture in ["tensor", "wo-de"] {
        let (model, structure) = (model(architecture), cloud(7, 9));
        let read = SpectrumModel::from_bytes(&model.to_bytes()).unwrap();
        let [before, after] =
            [&model, &read].map(|model| model.predict(&[&structure], &Request::default()).unwrap());
        assert!(before == after && model.card() == read.card());
        assert_eq!(after[0][0].expected_errors().is_some(), architecture == "tensor");
    }
}

#[test]
fn a_damaged_or_foreign_file_is_refused_with_its_cause() {
    let bytes = model("tensor").to_bytes();
    let edited = |from: &str, to: &str| {
        let place = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&bytes[..place], to.as_bytes(), &bytes[place + from.len()..]].concat()
    };
    for (bytes, message) in [
        (bytes[..bytes.len() - 5].to_vec(), "damaged"),
        (edited(r#"format_version\":3"#, r#"format_version\":7"#), "format version 7"),
        (
            edited(r#"hidden\":20"#, r#"hidden\":21"#),
            "embedding has the shape [17, 20], not [17, 21]",
        ),
        ([&bytes[..bytes.len() - 4], &f32::NAN.to_le_bytes()].concat(), "not finite"),
        (std::fs::read(golden("isd.safetensors")).unwrap(), "no corehole_model"),
    ] {
        let error = SpectrumModel::from_bytes(&bytes).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(
        PropertyModel::from_bytes(&bytes).unwrap_err().to_string().contains("predicts spectra")
    );
}

#[test]
fn imported_checkpoints_give_the_authors_outputs() {
    let flags = IsdImport {
        variant: Some(Variant::Isd),
        cutoff_angstrom: Some(4.5),
        max_neighbours: Some(4),
        ..IsdImport::default()
    };
    for (model, expected) in [
        (import(IsdImport::default(), &golden("isd.pt"), Some(YAML)), "isd.json"),
        (import(flags, &golden("isd_options.safetensors"), None), "isd_options.json"),
    ] {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(golden(expected)).unwrap()).unwrap();
        let directions: Vec<Direction> =
            serde_json::from_value(expected["directions"].clone()).unwrap();
        let (model, request) = (model.unwrap(), Request { directions, ..Request::default() });
        for molecule in expected["molecules"].as_array().unwrap() {
            let numbers: Vec<u8> = serde_json::from_value(molecule["numbers"].clone()).unwrap();
            let structure = Structure {
                elements: numbers
                    .into_iter()
                    .map(|number| Element::from_number(number).unwrap())
                    .collect(),
                positions_angstrom: serde_json::from_value(molecule["positions"].clone()).unwrap(),
                ..Structure::default()
            };
            for carbon in &model.predict(&[&structure], &request).unwrap()[0] {
                for site in 0..carbon.n_sites() {
                    let raw: Vec<Vec<f32>> = serde_json::from_value(
                        molecule["expected"][carbon.atom_index(site)].clone(),
                    )
                    .unwrap();
                    let scaled: Vec<f32> =
                        raw.concat().iter().map(|value| value * 1.170_421_3e-4).collect();
                    assert!(deviation(&carbon.site_polarised(site).concat(), &scaled) < 1e-5);
                }
            }
        }
    }
}

#[test]
fn what_a_checkpoint_does_not_record_is_not_guessed() {
    let weights = golden("isd.pt");
    let half = tempfile::Builder::new().suffix(".pt").tempfile().unwrap();
    std::fs::write(&half, &std::fs::read(&weights).unwrap()[..60_000]).unwrap();
    let only = |variant| IsdImport { variant: Some(variant), ..IsdImport::default() };
    for (outcome, message) in [
        (import(IsdImport::default(), &weights, None), "does not record its variant"),
        (import(only(Variant::Isd), &weights, None), "does not record its cutoff"),
        (import(only(Variant::WoDe), &weights, Some(YAML)), "so they are not wo-de"),
        (
            import(IsdImport::default(), &weights, Some(&YAML.replace("16", "512"))),
            "hidden_channels is 512, but the weights have 16",
        ),
        (
            import(IsdImport::default(), &weights, Some(&YAML.replace("310, 10", "310, 256"))),
            "10 bins",
        ),
        (
            import(IsdImport::default(), &weights, Some(&YAML.replacen("false", "true", 1))),
            "use_pbc",
        ),
        (import(IsdImport::default(), half.path(), Some(YAML)), "not a whole checkpoint"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let sign = import(
        IsdImport::default(),
        &weights,
        Some(&YAML.replace("message_factor_normalize", "other")),
    );
    assert_eq!(
        sign.unwrap().card().network.name(),
        "isd-sign",
        "the default of the authors' class"
    );
}
