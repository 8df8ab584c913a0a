//! Named `f32` matrices with a versioned JSON header, stored as safetensors.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub shape: [usize; 2],
    pub values: Vec<f32>,
}

#[derive(Debug, Default)]
pub(crate) struct Archive {
    pub arrays: BTreeMap<String, Array>,
}

/// The header of one kind of stored file.
pub(crate) trait Header: Serialize + DeserializeOwned {
    /// What messages call the file. Its header is under the metadata key `corehole_KIND`.
    const KIND: &str;
    /// The latest version. The header reads all earlier ones too.
    const VERSION: u32;

    /// The earliest version that can hold this header, which is the one written.
    fn version(&self) -> u32 {
        Self::VERSION
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    header: T,
}

impl Archive {
    pub fn from_bytes<H: Header>(bytes: &[u8]) -> Result<(H, Self)> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::Format(format!("not a corehole {}, or a damaged one: {cause}", H::KIND))
        };
        let metadata = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(&cause))?.1;
        let key = format!("corehole_{}", H::KIND);
        let json = metadata.metadata().as_ref().and_then(|metadata| metadata.get(&key));
        let json = json.ok_or_else(|| damaged(&format!("its metadata have no {key}")))?;
        let Versioned { format_version, header } =
            serde_json::from_str::<Versioned<serde_json::Value>>(json).map_err(|e| damaged(&e))?;
        if !(1..=H::VERSION).contains(&format_version) {
            return Err(Error::Format(format!(
                "the {} has format version {format_version}, and this corehole reads up to version {}",
                H::KIND,
                H::VERSION
            )));
        }
        let header = H::deserialize(header).map_err(|cause| damaged(&cause))?;
        let mut arrays = BTreeMap::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(|e| damaged(&e))?.iter() {
            let (Dtype::F32, &[rows, columns]) = (view.dtype(), view.shape()) else {
                return Err(damaged(&format!("{name} is not a matrix of 32-bit floats")));
            };
            let array = Array { shape: [rows, columns], values: floats(view.data()) };
            arrays.insert(name.to_owned(), array);
        }
        Ok((header, Self { arrays }))
    }

    pub fn to_bytes<H: Header>(&self, header: &H) -> Vec<u8> {
        let json = serde_json::to_string(&Versioned { format_version: header.version(), header });
        let metadata = [(format!("corehole_{}", H::KIND), json.expect("headers are plain data"))];
        let bytes: Vec<Vec<u8>> = (self.arrays.values())
            .map(|array| array.values.iter().flat_map(|value| value.to_le_bytes()).collect())
            .collect();
        let views = self.arrays.iter().zip(&bytes).map(|((name, array), bytes)| {
            (name, TensorView::new(Dtype::F32, array.shape.to_vec(), bytes).expect("a full array"))
        });
        safetensors::serialize(views, Some(HashMap::from(metadata))).expect("a small header")
    }

    /// Removes a matrix, which must have this shape and hold finite numbers.
    pub fn take(&mut self, name: &str, shape: [usize; 2]) -> Result<Vec<f32>> {
        let array = self.arrays.remove(name);
        let array = array.ok_or_else(|| Error::Format(format!("{name} is missing")))?;
        if array.shape != shape {
            let found = array.shape;
            return Err(Error::Format(format!("{name} has the shape {found:?}, not {shape:?}")));
        }
        if !array.values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::Format(format!("{name} holds numbers that are not finite")));
        }
        Ok(array.values)
    }
}

pub(crate) fn floats(little_endian: &[u8]) -> Vec<f32> {
    little_endian.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Replaces the file in one step, so that a stop leaves the old contents or the new.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().suffix(".tmp").make_in(folder, create)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io(path))
}
