use std::io::{Read, Write};

use corehole_mol::{Cell, Format, Reader, Structure};
use flate2::{Compression, write::GzEncoder};

use crate::{EXTENSIONS, check, data, distance, only, prepared, records, sample, text};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_gives_the_same_molecule_however_it_was_saved() {
    let expected = only(sample("xyz")).structure;
    assert_eq!((expected.name.as_str(), expected.formula().as_str()), ("chloroethene", "C2H3Cl"));
    assert_eq!(expected.positions_angstrom[2], [1.848, -0.849, 0.069]);
    for extension in EXTENSIONS {
        let text = sample(extension);
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', "  \n").into_bytes(),
            format!("\u{feff}\n\n{text}\n\n").into_bytes(),
            text.trim_end().into(),
            text.to_uppercase().replace("CHLOROETHENE", "chloroethene").into_bytes(),
            gzip(&text),
            utf16,
        ];
        for (variant, bytes) in saved.into_iter().enumerate() {
            let found: Vec<_> =
                prepared(bytes).into_iter().map(|done| done.map(|done| done.structure)).collect();
            assert_eq!(found, [Ok(expected.clone())], "{extension}, variant {variant}");
        }
        let mut reader = Reader::open(data(&format!("input/chloroethene.{extension}"))).unwrap();
        assert_eq!(reader.next().unwrap().unwrap().graph().unwrap().canonical_smiles(), "C=CCl");
    }
}

#[test]
fn a_bad_record_does_not_lose_its_neighbours() {
    for extension in EXTENSIONS {
        let good = sample(extension);
        let separator = if extension == "gjf" { "--Link1--\n" } else { "" };
        let text = [good.as_str(), &good.replace("1.848", "1.8x8"), &good].join(separator);
        let line = text.lines().position(|line| line.contains("1.8x8")).unwrap() + 1;
        // The V3000 sample continues that atom on a second line.
        let line = line + usize::from(extension == "mol");
        check(text, &["C2H3Cl", &format!("!line {line}: "), "C2H3Cl"]);
    }
}

#[test]
fn edge_cases() {
    let formaldehyde = only(text("star-exponent.xyz")).structure.positions_angstrom;
    assert_eq!(formaldehyde[0][0], 3.5e-6);
    assert!((distance(formaldehyde[0], formaldehyde[3]) - 1.111).abs() < 1e-3);
    check(
        text("no-comment-line.xyz"),
        &["!6 atoms were announced, but 5 found; line 2 must be a comment"],
    );
    check(text("upper-case-chlorine.xyz"), &["C2H3Cl"]);
    check(text("counts-touch.sdf"), &["C33H68"]);
    check(text("blank-before-end.sdf"), &["C2H3N", "CH2O"]);
    check("", &["!empty"]);
    check("Dear colleague,\nI attach the files.\nBest wishes\n", &["!not recognised"]);
}

#[test]
fn xyz_counts_must_be_right() {
    let good = sample("xyz");
    check(
        good.replacen('6', "5", 1) + &good,
        &["!5 atoms were announced, but more follow", "C2H3Cl"],
    );
    check(good.replacen('6', "7", 1) + &good, &["!7 atoms were announced, but 6 found", "C2H3Cl"]);
    check(good.replacen('6', "99999999999999999999999", 1), &["!limit of 1000000 atoms"]);
    check(good.split_once("ethene\n").unwrap().1, &["!number of atoms"]);
    check(good.replace("chloroethene", "17").repeat(2), &["C2H3Cl", "C2H3Cl"]);
}

#[test]
fn xyz_numbers_may_be_spelled_in_other_ways() {
    let plain = sample("xyz");
    let commas: Vec<String> =
        plain.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(",")).collect();
    for text in [
        plain.replace('.', ","),
        plain.replace('-', "−"),
        plain.replace("1.848", "0.1848D+01"),
        commas.join("\n"),
    ] {
        assert_eq!(only(text), only(plain.as_str()));
    }
}

#[test]
fn declared_charges_and_spins_are_refused() {
    for (extension, old, new, words) in [
        ("xyz", "chloroethene", "charge: 1; multiplicity: 2;", "charge +1"),
        ("xyz", "chloroethene", "cation (charge = +1)", "charge +1"),
        ("xyz", "chloroethene", "0 3", "multiplicity 3"),
        ("extxyz", "charge=0.0", "spin=3", "multiplicity 3"),
        ("sdf", "M  END", "M  CHG  1   3  -1\nM  END", "charge -1"),
        ("sdf", "Cl  0  0", "Cl  0  3", "charge +1"),
        ("sdf", "M  END", "M  RAD  1   1   2\nM  END", "multiplicity 2"),
        ("mol", "0.069 0", "0.069 0 CHG=1", "charge +1"),
        ("mol2", "Cl 1 LIG 0.0", "Cl 1 LIG 0.999", "charge +1"),
        ("pdb", "0.069  1.00  0.00", "0.069  1.00  0.00          CL1-", "charge -1"),
        ("gjf", "\n0 1\n", "\n0,3\n", "multiplicity 3"),
        ("inp", "xyz 0 1", "xyz -1 2", "charge -1"),
    ] {
        check(sample(extension).replace(old, new), &[&format!("!{words}")]);
    }
}

#[test]
fn labels_never_turn_into_a_lighter_element() {
    for (extension, old, new, words) in [
        ("xyz", "Cl", "CO", "element Co"),
        ("xyz", "Cl", "Cx", "'Cx' is not an element"),
        ("pdb", " CL1", " SE ", "element Se"),
        ("pdb", " CL1", " BR1", "element Br"),
        ("pdb", " CL1 LIG", "CA    CA", "element Ca"),
        ("mol2", " Cl 1", " Co.oh 1", "element Co"),
        ("sdf", " Cl ", " R# ", "'R#' is not an element"),
        ("sdf", "M  END", "A    1\nOMe\nM  END", "abbreviation 'OMe'"),
    ] {
        check(sample(extension).replace(old, new), &[&format!("!{words}")]);
    }
    let force_field_types =
        sample("mol2").replace("C.2", "ca").replace(" H 1", " ho 1").replace(" Cl 1", " cl 1");
    check(force_field_types, &["C2H3Cl"]);
    check(
        sample("pdb").replace("0.069  1.00  0.00", "0.069  1.00  0.00           Cl"),
        &["C2H3Cl"],
    );
}

#[test]
fn sdf_fields_are_kept_and_a_blank_title_may_be_lost() {
    let text = sample("sdf").replace("made up", "two\nlines").replace("chloroethene\n", "");
    let record = records(text, None).remove(0).unwrap();
    assert_eq!((record.name.as_str(), record.field("Source")), ("", Some("two\nlines")));
}

#[test]
fn pdb_boxes_are_cells_only_if_they_are_real() {
    let with = |lengths: &str, group: &str| {
        only(sample("pdb").replace("   1.000    1.000    1.000", lengths).replace("P 1    ", group))
    };
    let crystal = with("   6.000    6.000    6.000", "P 1    ").structure;
    assert!((crystal.cell.unwrap().vectors_angstrom()[1][1] - 6.0).abs() < 1e-9);
    assert_eq!(with("3000.000 3000.000 3000.000", "P 1    ").structure.cell, None);
    let asymmetric_unit = with("  12.000   12.000    6.000", "P 21 21");
    assert!(asymmetric_unit.structure.cell.is_none() && asymmetric_unit.note.is_some());
}

#[test]
fn only_the_first_alternate_location_is_read() {
    let text = sample("pdb");
    let chlorine = text.lines().find(|line| line.contains("CL1")).unwrap();
    let both = [
        chlorine.replace(" LIG", "ALIG"),
        chlorine.replace(" LIG", "BLIG").replace("0.069", "0.169"),
    ];
    assert_eq!(only(text.replace(chlorine, &both.join("\n"))).structure, only(text).structure);
}

/// H₂O₂ with O–O 1.45 Å, O–H 0.97 Å, angles of 100° and a dihedral of +115°.
#[test]
fn z_matrices_and_bohr_give_the_stated_geometry() {
    for text in [
        "# hf\n\nt\n\n0 1\nH1\nO1 H1 r\nO2 2 1.45 1 a\nH 3 r 2 a 1 -d 0\n\nr=0.97\na 100.0\nd = -115\n",
        "# hf units=au\n\nt\n\n0 1\nH\nO,1,r\nO,2,2.7401,1,100.\nH,3,r,2,100.,1,115.\nVariables:\nr 1.833\n",
        "* int 0 1\nH 0 0 0 0 0 0\nO 1 0 0 0.97 0 0\nO 2 1 0 1.45 100 0\nH 3 2 1 0.97 100 115\n*\n",
        "! hf Bohrs\n* gzmt 0 1\nH\nO 1 1.833\nO 2 2.7401 1 100\nH 3 1.833 2 100 1 115\n*\n",
    ] {
        let [a, b, c, d] = only(text).structure.positions_angstrom[..] else {
            panic!("four atoms")
        };
        let (along, out) =
            (1.45 - 2.0 * 0.97 * 100f64.to_radians().cos(), 0.97 * 100f64.to_radians().sin());
        assert!(
            (distance(a, d) - along.hypot(2.0 * out * 57.5f64.to_radians().sin())).abs() < 1e-3
        );
        assert!((distance(b, c) - 1.45).abs() < 1e-3);
        // The first bond is along z and the second leans to +x, so a positive dihedral leads to +y.
        assert!(c[0] > 0.0 && d[1] > 0.0, "{d:?}");
    }
}

#[test]
fn written_xyz_reads_back() {
    let cell = Cell::new([[7.0, 0.0, 0.0], [1.5, 8.0, 0.0], [0.0; 3]], [true, true, false]).ok();
    let structure = Structure { name: r#"a "b"=\"#.into(), cell, ..only(sample("xyz")).structure };
    let mut bytes = Vec::new();
    structure.write_xyz(&mut bytes, &[("smiles", r"C/C=C\Cl")]).unwrap();
    assert_eq!(
        records(bytes.clone(), None)[0].as_ref().unwrap().field("smiles"),
        Some(r"C/C=C\Cl")
    );
    assert_eq!(only(bytes).structure, structure);
}

#[test]
fn a_truncated_gzip_file_ends_in_an_error() {
    let bytes = gzip(&sample("xyz").repeat(2000));
    let all = records(&bytes[..bytes.len() - 30], None);
    assert!(all.len() > 1000 && all[..all.len() - 1].iter().all(Result::is_ok));
    assert!(all[all.len() - 1].as_ref().is_err_and(|message| message.contains("cannot be read")));
}

#[test]
fn endless_input_meets_a_limit() {
    for (start, format) in [("3\n", Format::Xyz), ("smiles,name\nCCO,\"", Format::Table)] {
        let reader =
            Reader::new(start.as_bytes().chain(std::io::repeat(b'x')), Some(format)).unwrap();
        let messages: Vec<String> = reader.map(|record| record.unwrap_err().to_string()).collect();
        assert!(messages.len() == 1 && messages[0].contains("limit of 1 MiB"), "{messages:?}");
    }
}
