use std::fs;

use corehole_select::*;
use serde_json::{Value, from_value};

use crate::order;

fn read(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&read(name)).unwrap()
}

fn vectors<T: npyz::Deserialize>(name: &Value, narrow: fn(T) -> f32) -> Vectors {
    let bytes = read(name.as_str().unwrap());
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    let width = file.shape()[1] as usize;
    Vectors::new(file.into_vec().unwrap().into_iter().map(narrow).collect(), width).unwrap()
}

fn assert_close(found: f64, expected: &Value) {
    let expected = expected.as_f64().unwrap();
    assert!(
        (found - expected).abs() <= 1e-9 * expected.abs().max(1e-3),
        "{found} is not {expected}"
    );
}

#[test]
fn pick_orders_and_values() {
    for case in json("selection.json")["vectors"].as_array().unwrap() {
        let pool = vectors::<f32>(&case["file"], |value| value);
        let k = case["k"].as_u64().unwrap() as usize;
        let picks = greedy(&mut LogDet::new(&pool).unwrap(), &[], k).unwrap();
        assert_eq!(Value::from(order(&picks)), case["order"]);
        for count in 1..=k {
            assert_close(
                picks[..count].iter().map(|pick| pick.gain).sum(),
                &case["logdet"][count - 1],
            );
        }
        if case["maxsum"].is_array() {
            assert_eq!(Value::from(order(&maxsum(&pool, &[], 20).unwrap())), case["maxsum"]);
            assert_eq!(Value::from(order(&maxmin(&pool, &[], 20).unwrap())), case["maxmin"]);
        }
    }
}

#[test]
fn wasserstein_order() {
    let case = &json("selection.json")["wasserstein_greedy"];
    let pool = vectors::<f64>(&case["file"], |value| value as f32);
    assert_eq!(Value::from(order(&wasserstein_greedy(&pool, &[], 10).unwrap())), case["order"]);
}

#[test]
fn wdud_values() {
    for case in json("criteria.json")["wdud"].as_array().unwrap() {
        let values: Vec<f64> = from_value(case["values"].clone()).unwrap();
        let [low, high] = ["low", "high"].map(|key| case[key].as_f64().unwrap());
        assert_close(wdud(&values, low, high), &case["wdud"]);
    }
}

#[test]
fn mpd_values() {
    for case in json("criteria.json")["mpd"].as_array().unwrap() {
        let (mut bits, mut counts) = (BitSets::<3>::default(), Counts::default());
        for keys in from_value::<Vec<Vec<usize>>>(case["maccs_bits"].clone()).unwrap() {
            let mut words = [0; 3];
            keys.iter().for_each(|key| words[key / 64] |= 1 << (key % 64));
            bits.0.push(words);
        }
        let fingerprints: Vec<Vec<(u32, u32)>> = from_value(case["ecfp_counts"].clone()).unwrap();
        fingerprints.iter().for_each(|features| counts.push(features));
        let all: Vec<usize> = (0..counts.n_items()).collect();
        assert_close(mean_pairwise_distance(&bits, &all).unwrap(), &case["mpd_maccs"]);
        assert_close(mean_pairwise_distance(&counts, &all).unwrap(), &case["mpd_ecfp"]);
    }
}
