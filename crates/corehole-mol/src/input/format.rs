//! Telling one format from another.

use std::fmt;
use std::path::Path;

use super::{gaussian, mol2, molfile, orca, pdb, xyz};

/// A kind of molecule file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// XYZ and extended XYZ.
    Xyz,
    /// MOL and SDF, V2000 and V3000.
    Sdf,
    /// Tripos MOL2.
    Mol2,
    /// Protein Data Bank.
    Pdb,
    /// Gaussian input.
    Gaussian,
    /// ORCA input.
    Orca,
    /// SMILES in a list, or in a CSV, TSV or XLSX table.
    Table,
}

impl Format {
    /// The format that an extension stands for, ignoring `.gz`. `.inp` and `.txt` stand for none.
    pub fn from_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        Some(match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "xyz" | "extxyz" => Self::Xyz,
            "sdf" | "sd" => Self::Sdf,
            "mol2" => Self::Mol2,
            "pdb" | "ent" => Self::Pdb,
            "gjf" | "com" | "gau" => Self::Gaussian,
            "smi" | "smiles" | "csv" | "tsv" => Self::Table,
            _ => return None,
        })
    }

    /// The structure format whose marks the start of a file bears.
    pub(super) fn from_content(head: &str) -> Option<Self> {
        let any = |matches: fn(&str) -> bool| head.lines().map(str::trim_end).any(matches);
        [
            (Self::Mol2, any(mol2::starts_record)),
            (Self::Sdf, molfile::is_at_start_of(head)),
            (Self::Orca, any(orca::starts_geometry)),
            (Self::Pdb, pdb::is_at_start_of(head)),
            (Self::Xyz, xyz::is_at_start_of(head)),
            (Self::Gaussian, gaussian::is_at_start_of(head)),
        ]
        .into_iter()
        .find_map(|(format, found)| found.then_some(format))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Xyz => "XYZ",
            Self::Sdf => "MOL or SDF",
            Self::Mol2 => "MOL2",
            Self::Pdb => "PDB",
            Self::Gaussian => "Gaussian input",
            Self::Orca => "ORCA input",
            Self::Table => "SMILES",
        })
    }
}
