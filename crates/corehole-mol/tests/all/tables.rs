use corehole_mol::{Content, Format, Reader};

use crate::{data, records, text};

/// `name=SMILES` for each row, or `!line` for one that is refused.
#[track_caller]
fn check(text: impl Into<Vec<u8>>, expected: &str) {
    let rows: Vec<String> = (records(text, Some(Format::Table)).into_iter())
        .map(|record| match record.map(|record| (record.name, record.content)) {
            Ok((name, Content::Smiles(smiles))) => format!("{name}={smiles}"),
            Ok(_) => panic!("a table holds SMILES"),
            Err(message) => {
                format!("!{}", message.split("line ").nth(1).map_or(&*message, |rest| &rest[..1]))
            }
        })
        .collect();
    assert_eq!(rows.join(" / "), expected);
}

#[test]
fn the_layout_is_found_however_the_table_was_saved() {
    for text in [
        "name,smiles\nethyl alcohol,CCO\nNO,N=O\n",
        "\u{feff}Name ; SMILES\r\n\r\nethyl alcohol ; CCO\r\nNO ; N=O\r\n;\r\n;",
        "sep=,\nSMILES of my solvents,,\n,,\nid,Compound name,Smiles\nC1,ethyl alcohol,CCO\nC2,NO,N=O",
        "canonical_smiles\tisomeric_smiles\ttitle\rOCC\tCCO\tethyl alcohol\rO=N\tN=O\tNO\r",
        "\"name\",\"mol\",\"note\"\n\"ethyl alcohol\",\"CCO\",\"two\nlines\"\n\"NO\",\"N=O\",\"\"\n",
        "# solvents\nCCO ethyl alcohol\n\nN=O\tNO\n",
        "SMILES Name\nCCO |$;;$| ethyl alcohol\nSMILES Name\nN=O NO\n",
        "CCO,ethyl alcohol\nN=O,NO\n",
        "ethyl alcohol\tCCO\nNO\tN=O\n",
    ] {
        check(text, "ethyl alcohol=CCO / NO=N=O");
    }
    check("smiles\nCCO\n", "CCO=CCO");
}

#[test]
fn bad_rows_keep_their_place() {
    check("code,smiles\nMe,C\n,\ndummy,\nEt,CC\nlast\n", "Me=C / !3 / !4 / Et=CC / !6");
    check("name,smiles\n1,N,CC\nspaced,CC O\nok,CC\n", "!2 / !3 / ok=CC");
    check("C1CC first\nCC second\n", "first=C1CC / second=CC");
    check("smiles,name\nC,a\nCC,\"b\nCCC,c\nCCCC,d\n", "a=C / !3");
    let valid = records(text("split-bad-rows.csv"), None)
        .into_iter()
        .flatten()
        .filter(|row| row.graph().is_ok());
    assert_eq!(valid.map(|row| row.name).collect::<String>(), "abdegh");
}

#[test]
fn an_unclear_column_is_not_guessed() {
    check(
        "reactant_smiles,product_smiles\nCC,C=C\n",
        "!both 'reactant_smiles' and 'product_smiles' hold SMILES; head the column to use 'smiles'",
    );
    check("name,mass\nethanol,46\n", "!no column holds SMILES; head the one that does 'smiles'");
}

#[test]
fn a_workbook_is_read_from_its_first_sheet_with_smiles() {
    let reader = Reader::open(data("input/molecules.xlsx")).unwrap();
    assert_eq!(reader.columns(), ["Name", "SMILES", "mass"]);
    let rows: Vec<_> = reader.map(Result::unwrap).collect();
    assert_eq!((rows[0].field("mass"), rows[1].field("mass")), (Some("46"), Some("62.07")));
    assert_eq!((rows[1].index, rows[1].line, rows[1].name.as_str()), (1, 6, "ethane-1,2-diol"));
}
