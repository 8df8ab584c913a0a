//! What is left between calibrated DFT and a measurement, in a few numbers for each edge.

use serde::{Deserialize, Serialize};

use crate::{Edge, Result, error::require};

/// Atoms further than this from their edge's typical binding energy are corrected as if they were
/// only so far, since the measurements say nothing of them.
const LARGEST_CHEMICAL_SHIFT_EV: f64 = 8.0;
/// So far above the threshold a line keeps its energy and strength, as the atomic continuum must.
const UNCHANGED_FROM_EV: f32 = 12.0;

/// Moves, scales and widens each line of a site by its distance from the threshold, and corrects the
/// site's binding energy. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// For lines at [`Self::KNOTS_EV`]. Between those the changes are interpolated.
    pub lines: [LineChange; 4],
    /// How far all lines move for each eV of the site's chemical shift.
    pub line_slope: f64,
    /// Added to the binding energy.
    pub binding_shift_ev: f64,
    /// Added to the binding energy for each eV of chemical shift.
    pub binding_slope: f64,
}

/// What happens to one line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineChange {
    /// Added to its energy.
    pub shift_ev: f32,
    /// The factor on its area, the same for every polarisation.
    pub gain: f32,
    /// The standard deviation of a Gaussian that it is convolved with.
    pub blur_ev: f32,
}

impl Default for LineChange {
    fn default() -> Self {
        Self { shift_ev: 0.0, gain: 1.0, blur_ev: 0.0 }
    }
}

impl Correction {
    /// Energies above the threshold: deep and shallow π* states, Rydberg states and σ* resonances.
    pub const KNOTS_EV: [f32; 4] = [-7.0, -4.5, -1.5, 3.0];

    /// A gas-phase binding energy less one that is typical of the edge.
    pub fn chemical_shift_ev(edge: Edge, binding_energy_ev: f64) -> f64 {
        let typical_ev = match edge {
            Edge::C => 291.0,
            Edge::N => 406.0,
            Edge::O => 539.0,
        };
        (binding_energy_ev - typical_ev)
            .clamp(-LARGEST_CHEMICAL_SHIFT_EV, LARGEST_CHEMICAL_SHIFT_EV)
    }

    /// The corrected binding energy of a site.
    pub fn binding_energy_ev(&self, edge: Edge, raw_ev: f64) -> f64 {
        raw_ev + self.binding_shift_ev + self.binding_slope * Self::chemical_shift_ev(edge, raw_ev)
    }

    /// The change of a line at a distance from the threshold of a site with this chemical shift.
    #[inline]
    pub fn line(&self, above_threshold_ev: f32, chemical_shift_ev: f64) -> LineChange {
        let mut line = self.lines[0];
        let last = LineChange { blur_ev: self.lines[3].blur_ev, ..LineChange::default() };
        let knots_ev = Self::KNOTS_EV.into_iter().skip(1).chain([UNCHANGED_FROM_EV]);
        let ends = knots_ev.zip(self.lines[1..].iter().chain([&last]));
        for (start_ev, (end_ev, end)) in Self::KNOTS_EV.into_iter().zip(ends) {
            let share = ((above_threshold_ev - start_ev) / (end_ev - start_ev)).clamp(0.0, 1.0);
            line.shift_ev += share * (end.shift_ev - line.shift_ev);
            line.gain += share * (end.gain - line.gain);
            line.blur_ev += share * (end.blur_ev - line.blur_ev);
        }
        line.shift_ev += (self.line_slope * chemical_shift_ev) as f32;
        line
    }

    /// Refuses numbers that would give negative intensities, or that no fit could mean.
    pub fn check(&self) -> Result<()> {
        let is_sound = |line: &LineChange| {
            line.shift_ev.abs() <= 10.0
                && (0.0..=100.0).contains(&line.gain)
                && (0.0..=10.0).contains(&line.blur_ev)
        };
        let numbers = [self.line_slope, self.binding_shift_ev, self.binding_slope];
        require!(
            self.lines.iter().all(is_sound) && numbers.iter().all(|number| number.abs() <= 10.0),
            "a correction has a number out of range: {self:?}"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_interpolated_between_knots_and_fade_in_the_continuum() {
        let lines = [1.0, 2.0, 4.0, 8.0].map(|x| LineChange { shift_ev: x, gain: x, blur_ev: x });
        let correction = Correction { lines, line_slope: 0.25, ..Correction::default() };
        for (offset_ev, value) in [(-20.0, 1.0), (-7.0, 1.0), (-3.0, 3.0), (3.0, 8.0)] {
            let expected = LineChange { shift_ev: value + 0.5, gain: value, blur_ev: value };
            assert_eq!(correction.line(offset_ev, 2.0), expected);
        }
        let far = LineChange { blur_ev: 8.0, ..LineChange::default() };
        assert_eq!(correction.line(15.0, 0.0), far);
    }
}
