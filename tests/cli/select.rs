//! `corehole select`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::scratch::{Run, Scratch, repository};

const GOLDENS: &str = "crates/corehole-select/tests/data";
/// Seven distinct molecules. Ethanol and benzene come twice, and rows 4 and 9 are no molecules.
const LIBRARY: &str = "id,smiles,price\n\
    a,CCO,1\nb,OCC,2\nc,c1ccccc1,\"3,50\"\nd,c1ccnc1,4\n=1+1,CCCO,5\nf,C1=CC=CC=C1,6\n\
    g,N#CC(=O)F,7\nh,c1ccncc1,8\ni,,9\nj,NC1CC1,10\nk,CC(=O)OC,11\n";

fn indices(run: &Run) -> Vec<u64> {
    run.json().iter().map(|pick| pick["record_index"].as_u64().unwrap()).collect()
}

fn with_library() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("library.csv", LIBRARY);
    scratch
}

fn npy(kind: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy(
        "<f4",
        false,
        shape,
        &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
    )
}

#[test]
fn vectors_give_the_golden_orders() {
    let goldens = std::fs::read(repository(GOLDENS).join("selection.json")).unwrap();
    let goldens: Value = serde_json::from_slice(&goldens).unwrap();
    let scratch = Scratch::new();
    scratch.copy(GOLDENS, "goldens");
    let check = |file: &Value, method: &str, expected: &Value| {
        let (file, k) = (file.as_str().unwrap(), expected.as_array().unwrap().len());
        let run =
            scratch.ok(&format!("select goldens/{file} -k {k} --method {method} --format json"));
        assert_eq!(Value::from(indices(&run)), *expected, "{method} on {file}");
    };
    for case in goldens["vectors"].as_array().unwrap() {
        check(&case["file"], "logdet", &case["order"]);
        for method in ["maxmin", "maxsum"].into_iter().filter(|&method| case[method].is_array()) {
            check(&case["file"], method, &case[method]);
        }
    }
    check(&goldens["wasserstein_greedy"]["file"], "wg", &goldens["wasserstein_greedy"]["order"]);
}

#[test]
fn every_layout_of_an_array_gives_the_same_picks() {
    let scratch = Scratch::new();
    let wide: Vec<u8> =
        [1.0_f64, 0.0, 3.0, 0.0, 2.0, 0.0].iter().flat_map(|value| value.to_be_bytes()).collect();
    scratch.write("a.npy", floats("3, 2", &[1.0, 0.0, 0.0, 2.0, 3.0, 0.0]));
    scratch.write("b.npy", npy(">f8", true, "3, 2", &wide));
    scratch.write("c.NPY", npy("|u1", false, "3, 2", &[1, 0, 0, 2, 3, 0]));
    for file in ["a.npy", "b.npy", "c.NPY"] {
        let expected = format!("record_index,gain\n2,{}\n1,{}\n", 9_f64.ln_1p(), 4_f64.ln_1p());
        assert_eq!(scratch.ok(&format!("select {file} -k 2")).stdout, expected);
    }
}

#[test]
fn bad_rows_of_an_array_are_reported_and_held_rows_are_passed_over() {
    let scratch = Scratch::new();
    scratch.write("pool.npy", floats("4, 2", &[f32::NAN, 0.0, 9.0, 0.0, 0.0, 2.0, 1.0, 0.0]));
    scratch.write("held.npy", floats("2, 2", &[0.0, 50.0, 9.0, 0.0]));
    assert_eq!(
        indices(&scratch.fails("select pool.npy -k 3 --format json", 1, "row 1")),
        [1, 2, 3]
    );
    assert_eq!(
        indices(&scratch.run("select pool.npy -k 2 --against held.npy --format json")),
        [3, 2]
    );

    scratch.write("short.npy", floats("99999999999, 200", &[1.0]));
    scratch.write("flat.npy", floats("1,", &[1.0]));
    scratch.write("narrow.npy", floats("1, 1", &[1.0]));
    scratch.fails("select short.npy -k 1", 1, "too short");
    scratch.fails("select flat.npy -k 1", 1, "shape is [1]");
    scratch.fails("select pool.npy -k 1 --against narrow.npy", 1, "1 columns, not 2");
}

#[test]
fn no_method_or_descriptor_picks_a_molecule_twice() {
    let scratch = with_library();
    let descriptors = ["gnn", "ecfp", "maccs", "spectral"];
    let pairs = ["logdet", "maxmin", "maxsum", "random"]
        .map(|method| descriptors.map(|name| (method, name)));
    for (method, descriptor) in pairs.into_iter().flatten().chain([("wg", "gnn")]) {
        let arguments = format!(
            "select library.csv -k 7 --method {method} --descriptor {descriptor} --format json"
        );
        let run = scratch.fails(&arguments, 1, "record 4 (d), line 5");
        assert!(
            run.stderr.contains("record 9") && run.stderr.contains("mean dissimilarity, ECFP4")
        );
        assert_eq!(
            BTreeSet::from_iter(indices(&run)),
            [0, 2, 4, 6, 7, 9, 10].into(),
            "{arguments}"
        );
    }
    let run = scratch.fails(
        "select library.csv -k 8 --descriptor ecfp",
        1,
        "cannot pick 8 from 7 distinct",
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn the_users_columns_are_kept_as_text() {
    let scratch = with_library();
    scratch.run("select library.csv -k 7 --descriptor ecfp -o picks.csv --plot picks.svg");
    let picks = scratch.read("picks.csv");
    assert!(picks.starts_with("id,smiles,price,record_index,gain\na,CCO,1,0,0.693"), "{picks}");
    assert!(
        picks.contains("\nc,c1ccccc1,\"3,50\",2,") && picks.contains("\n'=1+1,CCCO,5,4,"),
        "{picks}"
    );
    assert!(scratch.read("picks.svg").contains("from 7 candidates"));
    let again = scratch.ok("select picks.csv -k 1 --descriptor ecfp").stdout;
    assert!(again.starts_with("id,smiles,price,input_record_index,input_gain,record_index,gain\n"));
}

#[test]
fn picks_continue_from_what_is_held() {
    let scratch = with_library();
    for options in ["", "--descriptor ecfp", "--method maxmin --descriptor maccs", "--method wg"] {
        let all =
            indices(&scratch.run(&format!("select library.csv -k 6 {options} --format json")));
        scratch.run(&format!("select library.csv -k 2 {options} -o held.tsv"));
        let rest = scratch
            .run(&format!("select library.csv -k 4 {options} --against held.tsv --format json"));
        assert_eq!(indices(&rest), all[2..], "{options}");
    }
}

#[test]
fn a_held_molecule_that_is_not_on_offer_steers_the_picks() {
    let scratch = Scratch::new();
    scratch.write("pool.smi", "CCCCCCO\nc1ccccc1C\n");
    for (held, expected) in [("CCCCCO", 1), ("c1ccccc1CC", 0)] {
        let arguments = "select pool.smi -k 1 --descriptor ecfp --against - --format json";
        assert_eq!(indices(&scratch.run_with_input(arguments, held)), [expected]);
    }
}

#[test]
fn wrong_usage_has_status_two() {
    let scratch = with_library();
    scratch.fails("select library.csv -k 0", 2, "-k");
    scratch.fails("select library.csv -k 1 --method wg --descriptor ecfp", 2, "must be gnn");
    scratch.fails("select library.csv -k 1 --against held.npy", 2, "must both");
    scratch.fails("select vectors.npy -k 1 --descriptor ecfp", 2, "as they are");
    scratch.fails("select library.csv -k 1 -o library.csv", 2, "already an input");
    assert_eq!(scratch.read("library.csv"), LIBRARY);
}
