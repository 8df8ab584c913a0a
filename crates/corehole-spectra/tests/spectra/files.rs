use std::io::{self, Read, Write};

use corehole_spectra::{
    Curve, CurveTable, Edge, FitSettings, Matcher, Microscope, OpticalConstants, detect_edge,
    fit_overlay,
    measured::{MAX_COLUMNS, MAX_FILE_BYTES, Measurement, Technique},
    normalise,
};
use flate2::{Compression, write::GzEncoder};
use proptest::prelude::*;

use crate::{assert_close, seeded};

const WORKBOOK: &[u8] = include_bytes!("../data/titled.xlsx");
const MSA: &str = "#FORMAT : EMSA/MAS Spectral Data File\n#NPOINTS : 7.\n#DATATYPE : Y\n#XUNITS : eV\n\
    #XPERCHAN-eV: 5.0 E-01\n#OFFSET : 284.5\n#SPECTRUM :\n0.25, 2,\n-1.5,\n#ENDOFDATA :\n9\n";

/// The same three points, as different programs and people write them.
const SPELLINGS: &[&str] = &[
    "284.5 0.25\n285 2\n285.5 -1.5",
    "\u{feff}PE/eV,Norm\r\n284.5,0.25,\r\n285,2,\r\n\r\n285.5,-1.5,\r\n,,\r\n",
    "sep=;\rMy film\r\rEnergy;TEY\reV;nA\r284,5;0,25\r285;2\r285,5;-1,5\r",
    "284,5\t0,25\n285\t2\n285,5\t-1,5\n",
    "284,5 0,25\n285 2\n285,5 -1,5\n",
    "\"284,5\",\"0,25\"\n\"285\",\"2\"\n\"285,5\",\"-1,5\"\n",
    "284.5,\t0.25\n285,\t2\n285.5,\t-1.5\n",
    "284.5\t0.25\n285\t\t2\n285.5\t−1.5\n",
    "% 1d\n%  3\n 2.855D+02 -1.5\n 2.85E+02 2\n 284.5 .25 # last\nEnd of scan\n",
    "3 2\nenergy counts\n284.5 0.25\n285 2\n285.5 -1.5\n",
    "intensity,note,energy\n0.25,a,284.5\n2,b c,285\n-1.5,d,285.5\n",
    ",energy,y\n0,284.5,0.25\n1,285,2\n2,285.5,-1.5\n",
    "1 284.5 0.25\n2 285 2\n3 285.5 -1.5\n",
    "284.5,0.25\n284.7,NaN\n285,1\n285,3\n285.2,\n285.3,#DIV/0!\n285.5,-1.5\n",
    "* E (eV)   Raw data    Osc. Str. per atom\n*-----\n284.5\t7\t0.25\t\n285\t9\t2\t\n285.5\t8\t-1.5\t",
    "E_20,film_20,E_55,film_55\n284.4,5,284.5,0.25\n285.1,1,285,2\n285.6,3,285.5,-1.5\n285.7,2,,\n",
    "# XDI/1.0\n# Column.1: energy keV\n# Column.2: i0\n# Column.3: ifluor\n#---\n0.2845 4 1\n0.285 2 4\n0.2855 2 -3\n",
    MSA,
    "#FORMAT: EMSA/MAS\n#XPERCHAN: 0,5\n#OFFSET: 284,5\n#SPECTRUM:\n0,25\n2\n-1,5\n",
    "284,5;0.25\n285;2\n285,5;-1.5\n",
    "#format: emsa/mas\n#datatype: xy\n#spectrum:\n284.5, 0.25, 285, 2\n285.5, -1.5\n",
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn samples() -> Vec<Vec<u8>> {
    let utf16 = SPELLINGS[1].encode_utf16().flat_map(u16::to_le_bytes).collect();
    let long: String = (0..90)
        .map(|row| format!("{} {}\n", 275.0 + 0.5 * f64::from(row), row / 20 + row % 3))
        .collect();
    let texts = SPELLINGS.iter().map(|text| text.as_bytes().to_vec());
    texts.chain([utf16, gzip(MSA.as_bytes()), WORKBOOK.to_vec(), long.into_bytes()]).collect()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    Measurement::read(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn every_spelling_gives_the_same_points() {
    for bytes in samples().split_last().unwrap().1 {
        let text = String::from_utf8_lossy(bytes);
        let measurement =
            Measurement::read(&bytes[..]).unwrap_or_else(|error| panic!("{error}: {text}"));
        let points = measurement.main_column().curve.points();
        let points: Vec<_> =
            points.map(|(energy, value)| ((energy * 1e6).round() / 1e6, value)).collect();
        assert_eq!(points, [(284.5, 0.25), (285.0, 2.0), (285.5, -1.5)], "{text}");
    }
}

#[test]
fn headings_name_the_columns_and_the_technique() {
    let read = |text: &str| Measurement::read(text.as_bytes()).unwrap();
    let series = read(",20,90\n284,1,2\n285,3,\n286,5,1\n");
    assert_eq!((series.column("90").unwrap().number, series.column("3").unwrap().gaps), (3, 1));
    assert!(series.column("1").unwrap_err().to_string().contains("column 2 (20), column 3 (90)"));
    assert_eq!(series.technique, Technique::Absorption);
    assert_eq!(read("BE/eV,C1s\n286,1\n285,2\n").technique, Technique::Photoemission);
    assert_eq!(read(MSA).technique, Technique::EnergyLoss);
    let transmission = read("energy i0 itrans\n284 2 2\n285 3 1\n286 2 1\n");
    assert_close(transmission.main_column().curve.at(285.0), 3.0_f64.ln(), 1e-12);
}

#[test]
fn ambiguous_files_are_refused_by_line() {
    let rows = |range: std::ops::Range<i32>| {
        range.map(|row| format!("{}.5,{}\n", 280 + row, row % 3)).collect::<String>()
    };
    for (text, expected) in [
        (format!("{}290,oops\n{}", rows(0..3), rows(11..14)), "line 4: 'oops' in column 2"),
        (format!("{}scan 2\n{}", rows(0..9), rows(0..9)), "line 10: 'scan 2'"),
        (rows(0..9).repeat(2), "line 10: column 1 does not hold the energies of one scan"),
        ("284.5\t900\n285\t1,234\n".into(), "line 2: a number has a comma"),
        (
            "284,2,0,5\n284,4,0,9\n284,6,1,3\n285,2,0,4\n285,4,1,7\n285,6,0,2\n".into(),
            "does not hold the energies",
        ),
        ("284 1 2\n285 3\n286 5 1\n".into(), "line 3: 3 numbers follow a row of 2"),
        (MSA.replace("#OFFSET", "#COMMENT"), "line 7: DATATYPE Y needs"),
        (MSA.replace("-1.5", "1.5x"), "line 9: '1.5x'"),
        ("energy,intensity\n".into(), "no rows of numbers"),
        (format!("E,y\nca. 279.5,2\n{}", rows(0..4)), "line 2: 'ca. 279.5'"),
        (
            (0..400)
                .map(|row| format!("{}.5,{},{}\n", 290 + row / 200, 282 + row % 200, row % 7))
                .collect(),
            "does not hold the energies of one scan",
        ),
        ("1\n2\n3\n".into(), "no rows of numbers"),
    ] {
        assert!(refusal(&text).contains(expected), "{}", refusal(&text));
    }
}

#[test]
fn oversized_files_are_refused() {
    assert!(refusal("1 ".repeat(MAX_COLUMNS + 1)).contains("at most"));
    let member = gzip(&vec![b' '; 1 << 20]);
    assert!(refusal(member.repeat(65)).contains("64 MiB"));
    assert!(Measurement::read(io::repeat(b'1').take(2 * MAX_FILE_BYTES)).is_err());
}

#[test]
fn written_files_read_back_and_names_stay_text() {
    let curve = Curve::new(&[284.5, 285.0, 285.5], &[0.25, 2.0, -1.5]).unwrap();
    let mut table = CurveTable::new("spectrum", &curve);
    table.push("=1+1,\n\"x\"", &[3.0, 1.0, 2.0]).unwrap();
    let (mut csv, mut xdi, mut msa) = (Vec::new(), Vec::new(), Vec::new());
    table.write_csv(&mut csv).unwrap();
    table.write_xdi(&mut xdi, "a\n1 2", Edge::C).unwrap();
    table
        .write_msa(&mut msa, "a\n#SPECTRUM", Some(&Microscope::new(200.0, 5.0, 10.0).unwrap()))
        .unwrap();
    assert!(csv.starts_with(b"energy_ev,spectrum,__1_1___x_\n"));
    assert!(String::from_utf8_lossy(&msa).contains("#COLLANGLE-mR: 10.0\r\n"));
    for bytes in [csv, xdi, msa] {
        assert_eq!(Measurement::read(&bytes[..]).unwrap().main_column().curve, curve);
    }

    let constants = OpticalConstants::new(&"C8H8".parse().unwrap(), 1.05, &[]).unwrap();
    let mut nrss = Vec::new();
    constants.write_table(&mut nrss, "\t").unwrap();
    assert!(nrss.starts_with(b"Energy\tDeltaPara\tBetaPara\tDeltaPerp\tBetaPerp\n"));
    assert_close(
        Measurement::read(&nrss[..]).unwrap().main_column().curve.at(320.0),
        1.186e-3,
        1e-6,
    );
}

proptest! {
    #![proptest_config(seeded(3000))]
    #[test]
    fn mutated_files_are_read_or_refused(
        mut bytes in prop::sample::select(samples()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop::sample::select(
            &["", ",", "\t", "\n", "\"", "#", "-", "e308", "e-320", "9", ".", "nan", "é", ";", " ", "\0"][..])), 1..6),
    ) {
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), inserted.bytes());
        }
        let Ok(measurement) = Measurement::read(&bytes[..]) else { return Ok(()) };
        let (curve, technique) = (&measurement.main_column().curve, measurement.technique);
        prop_assert!(curve.energies_ev().is_sorted() && curve.area().is_finite());
        let Ok(edge) = detect_edge(curve, technique) else { return Ok(()) };
        let Ok(curve) = normalise(curve, edge, technique) else { return Ok(()) };
        let settings = FitSettings { max_shift_ev: 0.1, broadening_ev: Some(0.0), ..FitSettings::standard(edge, technique) };
        let predicted = Curve::new(&[282.0, 290.0, 310.0], &[0.0, 2.0, 1.0]).unwrap();
        if let Ok(overlay) = fit_overlay(&curve, &predicted, &settings) {
            prop_assert!(overlay.fit.r_factor.is_finite() && overlay.fit.correlation.is_finite());
        }
        if let Ok(similarity) = Matcher::new(&curve, technique, &settings).and_then(|matcher| matcher.score(&predicted)) {
            prop_assert!((0.0..=1.0).contains(&similarity.score));
        }
    }
}
