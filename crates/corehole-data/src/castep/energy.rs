//! `.castep` logs: the total energies.

use std::path::Path;

use super::read_text;
use crate::error::InFile;
use crate::{Error, Result};

/// The logo's first line, with which each run of a log opens.
const BANNER: &str = "CCC   AA    SSS  TTTTT  EEEEE  PPPP";

/// The onset of a site's edge: the difference of the two runs' total energies, each corrected from
/// the pseudo-atom to the all-electron atom (Mizoguchi et al., J. Phys.: Condens. Matter 21, 104204).
pub fn excitation_energy_ev(ground_state: &Path, core_hole: &Path) -> Result<f64> {
    let energy_ev = |path| corrected_energy_ev(&read_text(path)?).in_file(path);
    let excitation_ev = energy_ev(core_hole)? - energy_ev(ground_state)?;
    if !(250.0..350.0).contains(&excitation_ev) {
        let other = ground_state.display();
        let cause = format!(
            "with {other} it gives an excitation energy of {excitation_ev:.1} eV, far from the C K edge: the runs do not match"
        );
        return Err(Error::new(core_hole, cause));
    }
    Ok(excitation_ev)
}

/// Reruns append to a log, and the last one counts.
fn corrected_energy_ev(log: &str) -> Result<f64, String> {
    let (_, run) = log.rsplit_once(BANNER).ok_or("it has no CASTEP banner")?;
    let energy_ev = |marker: &str, lines_below: usize| {
        let line = run.lines().skip_while(|line| !line.contains(marker)).nth(lines_below);
        let line = line.ok_or_else(|| format!("the last run has no '{marker}': it is truncated or unfinished, or its excited atom is not C:ex"))?;
        let number =
            line.trim_end().strip_suffix("eV").and_then(|rest| rest.split_whitespace().next_back());
        number
            .and_then(|word| word.parse::<f64>().ok())
            .ok_or_else(|| format!("no energy in eV follows '{marker}'"))
    };
    let all_electron_ev = energy_ev("Atomic calculation performed for C:ex", 2)?;
    let pseudo_ev = energy_ev("Pseudo atomic calculation performed for C:ex", 2)?;
    Ok(energy_ev("Final energy", 0)? + all_electron_ev - pseudo_ev)
}
