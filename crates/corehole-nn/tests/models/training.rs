//! The training loop.

use std::ops::ControlFlow;

use corehole_data::{AxesScale, Label, Split};
use corehole_nn::{Error, Monitor, Progress, Settings, SpectrumModel};
use corehole_spectra::Edge;
use serde_json::json;

use crate::made_up::{dataset, settings};

#[test]
fn both_networks_learn() {
    let data = dataset(300);
    let random = json!({"recipe": {"polarisations": "random"}});
    for settings in
        [settings("tensor", 12), settings("isd", 8), settings("isd", 20).with(&random).unwrap()]
    {
        let untrained =
            settings.with(&json!({"recipe": {"epochs": 1, "learning_rate": 1e-9}})).unwrap();
        let [before, after] = [untrained, settings].map(|settings| {
            let model = SpectrumModel::train(&data, &settings, Monitor::default()).unwrap();
            model.evaluate(&data, Some(Split::Test)).unwrap().edges()[0].mse
        });
        assert!(after < 0.4 * before, "from {before} to {after}");
    }
}

#[test]
fn threads_and_the_test_split_change_no_bit_but_the_seed_does() {
    let train = |data, settings: &Settings, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| SpectrumModel::train(&data, settings, Monitor::default()))
            .unwrap()
            .to_bytes()
    };
    let (data, settings) = (dataset(100), settings("tensor", 2));
    let mut without_test = data.clone();
    without_test.molecules.retain(|molecule| molecule.split != Some(Split::Test));
    let first = train(data.clone(), &settings, 1);
    assert!(first == train(without_test, &settings, 3));
    assert!(first != train(data, &settings.with(&json!({"recipe": {"seed": 1}})).unwrap(), 1));
}

#[test]
fn a_stopped_run_resumes_to_the_same_model() {
    let (data, folder) = (dataset(100), tempfile::tempdir().unwrap());
    let settings = settings("tensor", 4).with(&json!({"recipe": {"patience": 9}})).unwrap();
    let checkpoint = folder.path().join("checkpoint");
    let run = |settings: &Settings, last_batch: usize| {
        let mut first_batch = None;
        let mut observer = |progress: Progress| {
            first_batch.get_or_insert(progress.batches);
            if progress.batches == last_batch {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let monitor = Monitor { checkpoint: Some(&checkpoint), observer: Some(&mut observer) };
        (SpectrumModel::train(&data, settings, monitor), first_batch)
    };
    assert!(matches!(run(&settings, 7).0, Err(Error::Interrupted)));
    let other = run(&settings.with(&json!({"recipe": {"epochs": 5}})).unwrap(), 0).0;
    assert!(other.unwrap_err().to_string().contains("other data or settings"));

    let (resumed, first_batch) = run(&settings, 0);
    assert_eq!(first_batch, Some(6), "the first epoch of five batches is not repeated");
    assert!(
        resumed.unwrap().to_bytes()
            == SpectrumModel::train(&data, &settings, Monitor::default()).unwrap().to_bytes()
    );
}

#[test]
fn patience_stops_the_run_and_keeps_the_best_epoch() {
    let data = dataset(30);
    let recipe = json!({"recipe": {"patience": 2, "schedule": "constant", "learning_rate": 0.03}});
    let settings = settings("isd", 500).with(&recipe).unwrap();
    let model = SpectrumModel::train(&data, &settings, Monitor::default()).unwrap();
    let losses: Vec<f64> =
        model.card().training[0].curve.iter().map(|epoch| epoch.valid_loss.unwrap()).collect();
    let best = losses[losses.len() - 3];
    assert!(losses.len() < 500 && losses.iter().all(|&loss| loss >= best));
    let mse = model.evaluate(&data, Some(Split::Valid)).unwrap().edges()[0].mse;
    assert!((mse / model.spectra().intensity_scale.powi(2) / best - 1.0).abs() < 1e-3);
}

#[test]
fn data_with_only_three_axes_give_models_without_tensors() {
    let mut data = dataset(100);
    for molecule in &mut data.molecules {
        molecule.sites.truncate(1);
        let Label::Transitions(transitions) = &molecule.sites[0].label else { unreachable!() };
        let axes = transitions.standard_spectrum(Edge::C).values()[..3 * 256]
            .iter()
            .map(|value| value / 0.004)
            .collect();
        molecule.sites[0].label = Label::Axes(axes);
    }
    let grid = corehole_spectra::Grid { start_ev: 288.0, end_ev: 310.0, bins: 256 };
    data.axes = Some(AxesScale { grid, intensity_unit: 0.004 });
    for architecture in ["tensor", "isd"] {
        let model =
            SpectrumModel::train(&data, &settings(architecture, 6), Monitor::default()).unwrap();
        let curve = &model.card().training[0].curve;
        assert!(curve[5].train_loss < 0.8 * curve[0].train_loss);
        let carbon =
            &model.predict(&[&data.molecules[0].structure], &Default::default()).unwrap()[0][0];
        assert!(carbon.sites().is_none() && carbon.grid == grid);
        assert!(
            model.evaluate(&dataset(5), None).unwrap_err().to_string().contains("288 to 310 eV")
        );
    }
}

#[test]
fn wrong_settings_are_named() {
    for (changes, message) in [
        (json!({"recipe": {"epoch": 3}}), "unknown field `epoch`"),
        (json!({"network": {"hidden": 0}}), "hidden is 0, but must be from 2 to 2048"),
        (json!({"recipe": {"learning_rate": -1.0}}), "learning_rate is -1"),
    ] {
        let error = Settings::standard("tensor").unwrap().with(&changes).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
