//! The state of a run between two epochs, in one file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Epoch;
use super::optimiser::OptimiserState;
use crate::archive::{Archive, Header, write_atomically};
use crate::error::{Error, Result};
use crate::parameters::{Layout, Values};
use crate::settings::Recipe;

pub(super) struct State {
    pub values: Values,
    /// The weights of the best epoch, if the recipe keeps that one.
    pub best: Option<Values>,
    pub optimiser: OptimiserState,
    pub curve: Vec<Epoch>,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    fingerprint: String,
    steps: u64,
    has_best: bool,
    curve: Vec<Epoch>,
}

impl Header for Checkpoint {
    const KIND: &str = "checkpoint";
    const VERSION: u32 = 1;
}

/// The fingerprint of the run that left this checkpoint, if there is one and it can be read.
pub(super) fn unfinished_run(path: &Path) -> Option<String> {
    Some(Archive::from_bytes::<Checkpoint>(&std::fs::read(path).ok()?).ok()?.0.fingerprint)
}

impl State {
    pub fn new(layout: &Layout, recipe: &Recipe, values: Values) -> Self {
        let optimiser = OptimiserState::new(layout, recipe.optimiser);
        Self { values, best: None, optimiser, curve: Vec::new() }
    }

    pub fn save(&mut self, path: &Path, layout: &Layout, fingerprint: &str) -> Result<()> {
        let mut archive = Archive::default();
        layout.write(&mut archive, "current.", self.values.clone());
        if let Some(best) = &self.best {
            layout.write(&mut archive, "best.", best.clone());
        }
        self.optimiser.write(&mut archive);
        let header = Checkpoint {
            fingerprint: fingerprint.to_owned(),
            steps: self.optimiser.steps,
            has_best: self.best.is_some(),
            curve: self.curve.clone(),
        };
        write_atomically(path, &archive.to_bytes(&header))
    }

    pub fn resume(&mut self, path: &Path, layout: &Layout, fingerprint: &str) -> Result<()> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        self.restore(&bytes, layout, fingerprint).map_err(|error| error.in_file(path))
    }

    fn restore(&mut self, bytes: &[u8], layout: &Layout, fingerprint: &str) -> Result<()> {
        let (header, mut archive) = Archive::from_bytes::<Checkpoint>(bytes)?;
        if header.fingerprint != fingerprint {
            return Err(Error::Format(
                "this is an unfinished run with other data or settings; \
                 repeat those to finish it, delete the file to start afresh, or use another folder"
                    .into(),
            ));
        }
        self.values = layout.read(&mut archive, "current.")?;
        self.best = header.has_best.then(|| layout.read(&mut archive, "best.")).transpose()?;
        self.optimiser.read(&mut archive)?;
        self.optimiser.steps = header.steps;
        self.curve = header.curve;
        Ok(())
    }
}
