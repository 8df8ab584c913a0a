//! From the user's own vectors to a pool.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use corehole_select::Vectors;
use npyz::{DType, NpyFile, Order, TypeChar};
use rayon::prelude::*;

use super::space::Space;
use super::{Method, Pool};
use crate::{Error, Result};

/// Vectors that are used as they are: not centred, scaled or searched for repeats.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// The usable rows, one after another.
    values: Vec<f32>,
    width: usize,
    row_indices: Vec<usize>,
    bad_row_indices: Vec<usize>,
}

impl Matrix {
    /// Takes the values row after row, and sets aside the [bad rows](Self::bad_row_indices).
    pub fn new(mut values: Vec<f32>, width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(corehole_select::Error::Ragged { n_values: values.len(), width }.into());
        }
        let rows = (0..values.len() / width).into_par_iter();
        let (row_indices, bad_row_indices): (Vec<usize>, Vec<usize>) =
            rows.partition(|row| Vectors::accepts(&values[row * width..][..width]));
        for (place, &row) in row_indices.iter().enumerate().filter(|(place, row)| place != *row) {
            values.copy_within(row * width..(row + 1) * width, place * width);
        }
        values.truncate(row_indices.len() * width);
        Ok(Self { values, width, row_indices, bad_row_indices })
    }

    /// Reads a two-dimensional `.npy` array of floats, integers or booleans.
    pub fn open(path: &Path) -> Result<Self> {
        let (values, width) = read_npy(path).map_err(|cause| Error::input(path, cause))?;
        Self::new(values, width)
    }

    /// The rows that hold something other than numbers between −10¹⁵ and 10¹⁵.
    pub fn bad_row_indices(&self) -> &[usize] {
        &self.bad_row_indices
    }

    /// The pool of these rows. Picks continue from the rows `against`, and none that equals one of
    /// those is picked.
    pub fn into_pool(self, method: Method, against: Option<&Self>) -> Result<Pool> {
        let Self { mut values, width, row_indices, .. } = self;
        let mut held = Vec::new();
        if let Some(against) = against {
            if against.width != width {
                let found = against.width;
                return Err(Error::Refused(format!(
                    "the vectors already held have {found} columns, not {width}"
                )));
            }
            let rows = || against.values.chunks_exact(width);
            let mut is_on_offer: HashMap<&[u32], bool> =
                rows().map(|row| (bytemuck::cast_slice(row), false)).collect();
            for (item, row) in values.chunks_exact(width).enumerate() {
                if let Some(is_on_offer) = is_on_offer.get_mut(bytemuck::cast_slice::<_, u32>(row))
                {
                    *is_on_offer = true;
                    held.push(item);
                }
            }
            values.reserve_exact(against.values.len());
            for row in rows().filter(|row| !is_on_offer[bytemuck::cast_slice::<_, u32>(row)]) {
                held.push(values.len() / width);
                values.extend(row);
            }
        }
        let space = Space::from_rows(values, width, method)?;
        Ok(Pool { method, space, record_indices: row_indices, held, smiles: Vec::new() })
    }
}

/// The values in row order, and the number of columns.
fn read_npy(path: &Path) -> io::Result<(Vec<f32>, usize)> {
    let file = File::open(path)?;
    let file_bytes = file.metadata()?.len();
    let array = NpyFile::new(BufReader::new(file))?;
    let (&[n_rows @ (1..), width @ (1..)], DType::Plain(kind)) = (array.shape(), array.dtype())
    else {
        let shape = array.shape();
        return Err(io::Error::other(format!(
            "expected a row of numbers for each item, but the array's shape is {shape:?}"
        )));
    };
    let value_bytes = kind.num_bytes().unwrap_or(1).max(1) as u64;
    if n_rows.saturating_mul(width).saturating_mul(value_bytes) > file_bytes {
        return Err(io::Error::other(format!(
            "the file is too short for {n_rows} rows of {width} values"
        )));
    }
    let (n_rows, width, order) = (n_rows as usize, width as usize, array.order());
    let values = match (kind.type_char(), value_bytes) {
        _ if cfg!(target_endian = "little") && kind.to_string() == "<f4" => {
            let mut values = vec![0.0; n_rows * width];
            array.into_inner().read_exact(bytemuck::cast_slice_mut(&mut values))?;
            values
        }
        (TypeChar::Float, 4) => convert(array, |value: f32| value)?,
        (TypeChar::Float, 8) => convert(array, |value: f64| value as f32)?,
        (TypeChar::Int, 1) => convert::<i8>(array, f32::from)?,
        (TypeChar::Int, 2) => convert::<i16>(array, f32::from)?,
        (TypeChar::Int, 4) => convert(array, |value: i32| value as f32)?,
        (TypeChar::Int, 8) => convert(array, |value: i64| value as f32)?,
        (TypeChar::Uint, 1) => convert::<u8>(array, f32::from)?,
        (TypeChar::Uint, 2) => convert::<u16>(array, f32::from)?,
        (TypeChar::Uint, 4) => convert(array, |value: u32| value as f32)?,
        (TypeChar::Uint, 8) => convert(array, |value: u64| value as f32)?,
        (TypeChar::Bool, 1) => convert::<bool>(array, f32::from)?,
        _ => {
            return Err(io::Error::other(format!(
                "cannot read the type {kind}; save the array as float32"
            )));
        }
    };
    if order == Order::Fortran {
        return Ok((
            (0..values.len()).map(|at| values[at % width * n_rows + at / width]).collect(),
            width,
        ));
    }
    Ok((values, width))
}

fn convert<T: npyz::Deserialize>(
    array: NpyFile<BufReader<File>>,
    to_f32: fn(T) -> f32,
) -> io::Result<Vec<f32>> {
    let mut values = Vec::with_capacity(array.len() as usize);
    for value in array.data().map_err(io::Error::other)? {
        values.push(to_f32(value?));
    }
    Ok(values)
}
