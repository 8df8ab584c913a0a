//! The inputs of the contests. The structures come from the far end of the labelling queue, on which
//! nothing was trained or tuned.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;
use corehole::Model;
use corehole::mol::{Content, Element, Reader, Record, Structure};
use npyz::WriterBuilder;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::python::copy_files;

/// In `few.xyz`. The PyTorch programs pass over that file again and again.
pub const FEW: usize = 64;
/// In `batch.xyz`, which is the start of `few.xyz`: one batch of ISD-PaiNN.
pub const BATCH: usize = 32;
/// In `many.xyz`, which repeats `few.xyz`.
pub const MANY: usize = 100 * FEW;
/// In `some.xyz`, which does too.
pub const SOME: usize = 20 * FEW;
/// In `peptides.smi` and `peptides.xyz`.
pub const PEPTIDES: usize = 8;
/// In `library.smi`.
pub const LIBRARY: usize = 20_000;
/// In `sample.smi`, of which `sample.csv` has the properties too.
pub const SAMPLE: usize = 2000;
/// In `build.smi`.
pub const BUILT: usize = 200;
const VECTORS: [u64; 2] = [133_885, 200];

pub struct Inputs {
    pub few: Vec<Structure>,
    /// Molecules of 40 atoms or more.
    pub peptides: Vec<Structure>,
    /// One structure of over 10,000 atoms.
    pub large: Structure,
}

impl Inputs {
    /// Writes the files into `folder`.
    pub fn write(root: &Path, folder: &Path) -> Result<Self> {
        let queue: Vec<_> =
            Reader::open(root.join("data/core-hole/queue.xyz.gz"))?.collect::<Result<_, _>>()?;
        let structures = queue.iter().rev().filter_map(|record| match &record.content {
            Content::Atoms(atoms) => Some(atoms.structure.clone()),
            Content::Smiles(_) => None,
        });
        // The ISD-PaiNN baseline knows no element beyond fluorine.
        let light = structures
            .filter(|structure| structure.elements.iter().all(|&element| element <= Element::F));
        let few: Vec<Structure> = light.take(FEW).collect();
        let smiles = peptides();
        std::fs::write(folder.join("peptides.smi"), smiles.join("\n"))?;
        let build = |smiles: &String| {
            Ok(Model::embedded().prepare(&Record::from_smiles(0, smiles))?.structure)
        };
        let peptides = smiles.iter().map(build).collect::<Result<Vec<_>>>()?;
        for (name, structures, repeats) in [
            ("one.xyz", &few[..1], 1),
            ("batch.xyz", &few[..BATCH], 1),
            ("few.xyz", &few[..], 1),
            ("some.xyz", &few[..], SOME / FEW),
            ("many.xyz", &few[..], MANY / FEW),
            ("peptides.xyz", &peptides[..], 1),
        ] {
            let mut text = Vec::new();
            structures.iter().try_for_each(|structure| structure.write_xyz(&mut text, &[]))?;
            std::fs::write(folder.join(name), text.repeat(repeats))?;
        }

        let smiles: Vec<&str> =
            queue.iter().rev().filter_map(|record| record.field("smiles")).take(BUILT).collect();
        std::fs::write(folder.join("build.smi"), smiles.join("\n"))?;
        write_library(root, folder)?;
        write_vectors(&folder.join("vectors.npy"))?;
        copy_files(&root.join("examples"), folder)?;
        Ok(Self { large: film(&few), few, peptides })
    }
}

/// Chains of four or five random amino acids. Four alanines have 43 atoms.
fn peptides() -> Vec<String> {
    const SIDE_CHAINS: [&str; 8] =
        ["C", "CO", "C(C)C", "CC(C)C", "CC(N)=O", "CCC(=O)O", "Cc1ccccc1", "Cc1ccc(O)cc1"];
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let chain = |index: usize| {
        let residue =
            |_| format!("N[C@@H]({})C(=O)", SIDE_CHAINS[rng.random_range(0..SIDE_CHAINS.len())]);
        (0..4 + index % 2).map(residue).collect::<String>() + "O"
    };
    (0..PEPTIDES).map(chain).collect()
}

fn write_library(root: &Path, folder: &Path) -> Result<()> {
    let reader = Reader::open(root.join("data/qm9/properties.csv.gz"))?;
    let mut table = reader.columns().join(",") + "\n";
    let (mut library, mut sample) = (String::new(), String::new());
    for (index, record) in reader.step_by(6).take(LIBRARY).enumerate() {
        let record = record?;
        let line = format!("{}\n", record.field("smiles").unwrap_or_default());
        library += &line;
        if index.is_multiple_of(LIBRARY / SAMPLE) {
            let cells: Vec<_> = record.fields.iter().map(|field| field.1.as_str()).collect();
            table += &(cells.join(",") + "\n");
            sample += &line;
        }
    }
    for (name, text) in [("library.smi", library), ("sample.smi", sample), ("sample.csv", table)] {
        std::fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// Non-negative unit rows, as SubMo-GNN's descriptors are.
fn write_vectors(path: &Path) -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let file = BufWriter::new(File::create(path)?);
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&VECTORS).writer(file).begin_nd()?;
    for _ in 0..VECTORS[0] {
        let row: Vec<f32> =
            (0..VECTORS[1]).map(|_| rng.random_range(-1.0..1.0f32).max(0.0)).collect();
        let length = row.iter().map(|x| x * x).sum::<f32>().sqrt();
        writer.extend(row.iter().map(|x| x / length))?;
    }
    Ok(writer.finish()?)
}

/// The molecules side by side in rows and layers, their bounding boxes 2.5 Å apart.
fn film(molecules: &[Structure]) -> Structure {
    const SIDE: usize = 9;
    let extent = |structure: &Structure, axis: usize| {
        let values = structure.positions_angstrom.iter().map(|position| position[axis]);
        (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max))
    };
    let mut film = Structure::default();
    let (mut corner, mut reach) = ([0.0; 3], [0.0f64; 3]);
    for (index, molecule) in (1..).zip(molecules.iter().cycle().take(SIDE.pow(3))) {
        let extents = [0, 1, 2].map(|axis| extent(molecule, axis));
        film.elements.extend(&molecule.elements);
        let moved = |position: &[f64; 3]| {
            [0, 1, 2].map(|axis| position[axis] - extents[axis].0 + corner[axis])
        };
        film.positions_angstrom.extend(molecule.positions_angstrom.iter().map(moved));
        for axis in 0..3 {
            reach[axis] = reach[axis].max(corner[axis] + extents[axis].1 - extents[axis].0 + 2.5);
        }
        let axis = [SIDE, SIDE * SIDE].iter().filter(|&&count| index % count == 0).count();
        corner[axis] = reach[axis];
        corner[..axis].fill(0.0);
        reach[..axis].fill(0.0);
    }
    film
}
