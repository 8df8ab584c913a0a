//! `cargo xtask user-files`.

use std::path::PathBuf;

/// Check a folder of users' files against its expected.csv
#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let files = corehole_experiments::user_files::check(&self.folder)?;
        for (file, departure) in &files {
            println!("{file}: {}", departure.as_deref().unwrap_or("as expected"));
        }
        let departures = files.iter().filter(|file| file.1.is_some()).count();
        anyhow::ensure!(
            departures == 0,
            "{departures} of {} files depart from the table",
            files.len()
        );
        Ok(())
    }
}
