//! `cargo xtask default-model`.

use std::ops::ControlFlow;

use corehole::data::{Dataset, Split};
use corehole::nn::{Progress, Settings};
use corehole::{AtomicFile, Model, Trained, Training};

use crate::options::repository;

/// How many training structures are embedded for fine-tuning to rehearse.
const REHEARSED: usize = 600;
/// The default settings suit the smaller data sets that users bring.
const TENSOR_BATCH: usize = 32;
const TENSOR_EPOCHS: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// Which embedded model to remake
    #[arg(long, value_parser = ["tensor", "attentive-fp"], default_value = "tensor")]
    arch: String,
}

impl Args {
    /// Does what `corehole train` does, and embeds the result with the
    /// present model's correction to measurement.
    pub fn run(self) -> anyhow::Result<()> {
        let is_tensor = self.arch == "tensor";
        let training = Training {
            data: repository(if is_tensor {
                "data/core-hole"
            } else {
                "data/qm9/properties.csv.gz"
            }),
            targets: Vec::new(),
            folder: repository("out/default-model").join(&self.arch),
        };
        let mut epochs = 0;
        let mut observer = |Progress { curve, .. }: Progress| {
            if std::mem::replace(&mut epochs, curve.len()) < curve.len() {
                eprintln!("epoch {epochs}: {:?}", curve[epochs - 1]);
            }
            ControlFlow::Continue(())
        };
        let mut settings = Settings::standard(&self.arch)?;
        if is_tensor {
            (settings.recipe.batch, settings.recipe.epochs) = (TENSOR_BATCH, TENSOR_EPOCHS);
        }
        let trained = training.run(&settings, None, |error| eprintln!("{error}"), &mut observer)?;

        let models = repository("crates/corehole/models");
        let bytes = match trained {
            Trained::Spectra(model) => {
                model.with_corrections(Model::embedded().network().card().corrections)?.to_bytes()
            }
            Trained::Properties(model) => model.to_bytes(),
        };
        AtomicFile::write_whole(&models.join(format!("{}.safetensors", self.arch)), &bytes)?;
        if is_tensor {
            let data = Dataset::open(&training.data)?;
            let molecules: Vec<_> = data.part(Split::Train).collect();
            let mut file = AtomicFile::create(&models.join("rehearsal.xyz"))?;
            let count = REHEARSED.min(molecules.len());
            for index in 0..count {
                molecules[index * molecules.len() / count].structure.write_xyz(&mut file, &[])?;
            }
            file.commit()?;
        }
        Ok(())
    }
}
