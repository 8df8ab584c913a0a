//! Writing curves in the formats that other programs read.

use std::io::{self, Write};

use crate::{Curve, Edge, Microscope, OpticalConstants, Result, error::require_length};

/// Named curves on one list of energies.
#[derive(Debug, Clone, PartialEq)]
pub struct CurveTable {
    energies_ev: Vec<f64>,
    energy_name: &'static str,
    columns: Vec<(String, Vec<f64>)>,
}

impl CurveTable {
    /// A table whose first and main column is `curve`.
    pub fn new(name: &str, curve: &Curve) -> CurveTable {
        let columns = vec![(label(name), curve.values().to_vec())];
        CurveTable { energies_ev: curve.energies_ev().to_vec(), energy_name: "energy", columns }
    }

    /// Marks the energies as binding energies, so that the file is read back as XPS.
    pub fn against_binding_energy(self) -> CurveTable {
        CurveTable { energy_name: "binding_energy", ..self }
    }

    /// Adds a column. Its name is reduced to one word that no spreadsheet takes for a formula.
    pub fn push<T: Copy + Into<f64>>(&mut self, name: &str, values: &[T]) -> Result<()> {
        require_length(self.energies_ev.len(), values.len())?;
        self.columns.push((label(name), values.iter().map(|&value| value.into()).collect()));
        Ok(())
    }

    /// Adds the rows of a table with as many columns, such as the next edge's.
    pub fn append(&mut self, other: &CurveTable) -> Result<()> {
        require_length(self.columns.len(), other.columns.len())?;
        self.energies_ev.extend(&other.energies_ev);
        self.columns
            .iter_mut()
            .zip(&other.columns)
            .for_each(|(ours, theirs)| ours.1.extend(&theirs.1));
        Ok(())
    }

    /// Comma-separated columns under one row of names.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}_ev,{}", self.energy_name, self.names().join(","))?;
        write_rows(out, &self.energies_ev, &self.values(), ",")
    }

    /// XAS Data Interchange 1.0.
    pub fn write_xdi(&self, out: &mut dyn Write, title: &str, edge: Edge) -> io::Result<()> {
        writeln!(out, "# XDI/1.0 corehole/{}", env!("CARGO_PKG_VERSION"))?;
        writeln!(out, "# Column.1: {} eV", self.energy_name)?;
        for (name, number) in self.names().iter().zip(2..) {
            writeln!(out, "# Column.{number}: {name}")?;
        }
        writeln!(out, "# Element.symbol: {edge}\n# Element.edge: K")?;
        writeln!(out, "# Sample.name: {}\n# ///\n#---", one_line(title))?;
        writeln!(out, "# {} {}", self.energy_name, self.names().join(" "))?;
        write_rows(out, &self.energies_ev, &self.values(), " ")
    }

    /// EMSA/MSA 1.0, which holds the first column only. Date and time are left empty, so that the
    /// same input gives the same file.
    pub fn write_msa(
        &self,
        out: &mut dyn Write,
        title: &str,
        microscope: Option<&Microscope>,
    ) -> io::Result<()> {
        let (first_ev, count) = (self.energies_ev[0], self.energies_ev.len());
        let step_ev = (self.energies_ev[count - 1] - first_ev) / (count - 1) as f64;
        let mut header = vec![
            ("FORMAT", "EMSA/MAS Spectral Data File".to_owned()),
            ("VERSION", "1.0".into()),
            ("TITLE", one_line(title).replace(|character: char| !character.is_ascii(), "?")),
            ("DATE", String::new()),
            ("TIME", String::new()),
            ("OWNER", String::new()),
            ("NPOINTS", format!("{count}.")),
            ("NCOLUMNS", "1.".into()),
            ("XUNITS", "eV".into()),
            ("YUNITS", "Intensity".into()),
            ("DATATYPE", "XY".into()),
            ("XPERCHAN", format!("{step_ev:.9}")),
            ("OFFSET", format!("{first_ev:.6}")),
            ("SIGNALTYPE", if self.energy_name == "energy" { "ELS" } else { "PES" }.into()),
        ];
        if let Some(microscope) = microscope {
            header.push(("BEAMKV   -kV", format!("{:?}", microscope.beam_kv())));
            header.push(("CONVANGLE-mR", format!("{:?}", microscope.convergence_mrad())));
            header.push(("COLLANGLE-mR", format!("{:?}", microscope.collection_mrad())));
        }
        header.push(("SPECTRUM", "Spectral Data Starts Here".into()));
        for (keyword, value) in header {
            write!(out, "#{keyword:<12}: {value}\r\n")?;
        }
        for (energy_ev, value) in self.energies_ev.iter().zip(&self.columns[0].1) {
            write!(out, "{energy_ev:.6}, {value:.6E}\r\n")?;
        }
        write!(out, "#ENDOFDATA   : \r\n")
    }

    fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.0.as_str()).collect()
    }

    fn values(&self) -> Vec<&[f64]> {
        self.columns.iter().map(|column| &column.1[..]).collect()
    }
}

impl OpticalConstants {
    /// The table that NRSS reads when the separator is a tab.
    pub fn write_table(&self, out: &mut dyn Write, separator: &str) -> io::Result<()> {
        let names = ["Energy", "DeltaPara", "BetaPara", "DeltaPerp", "BetaPerp"];
        writeln!(out, "{}", names.join(separator))?;
        let columns = [&self.delta_para[..], &self.beta_para, &self.delta_perp, &self.beta_perp];
        write_rows(out, &self.energies_ev, &columns, separator)
    }

    /// The `Material1.txt` that the CyRSoXS command reads.
    pub fn write_cyrsoxs(&self, out: &mut dyn Write) -> io::Result<()> {
        for (row, energy_ev) in self.energies_ev.iter().enumerate() {
            writeln!(out, "EnergyData{row}:\n{{\nEnergy = {energy_ev:.6};")?;
            writeln!(
                out,
                "BetaPara = {:.6e};\nBetaPerp = {:.6e};",
                self.beta_para[row], self.beta_perp[row]
            )?;
            writeln!(
                out,
                "DeltaPara = {:.6e};\nDeltaPerp = {:.6e};\n}}",
                self.delta_para[row], self.delta_perp[row]
            )?;
        }
        Ok(())
    }
}

fn write_rows(
    out: &mut dyn Write,
    energies_ev: &[f64],
    columns: &[&[f64]],
    separator: &str,
) -> io::Result<()> {
    for (row, energy_ev) in energies_ev.iter().enumerate() {
        write!(out, "{energy_ev:.6}")?;
        for column in columns {
            write!(out, "{separator}{:.6e}", column[row])?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn label(name: &str) -> String {
    let is_kept = |character: char| character.is_alphanumeric() || matches!(character, '.' | '-');
    let word = one_line(name).replace(|character| !is_kept(character), "_");
    if word.starts_with(char::is_alphabetic) { word } else { format!("_{word}") }
}

/// Both formats want short header lines, and some readers split them at every colon.
fn one_line(text: &str) -> String {
    text.chars()
        .map(|character| if character.is_control() || character == ':' { ' ' } else { character })
        .take(64)
        .collect()
}
