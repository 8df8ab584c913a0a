//! Axes: their range, their ticks, and the map from values to pixels.

/// One axis of a chart. A string converts to a linear axis with that label.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub(super) label: String,
    pub(super) categories: Vec<String>,
    pub(super) is_log: bool,
    is_reversed: bool,
    range: Option<[f64; 2]>,
}

impl Axis {
    /// A linear axis that spans the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// An axis with these names at 0, 1, 2 and so on, as bars need.
    pub fn categories(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let categories: Vec<String> = names.into_iter().map(Into::into).collect();
        let range = Some([-0.5, categories.len() as f64 - 0.5]);
        Self { categories, range, ..Self::default() }
    }

    /// Makes the axis logarithmic. Values that are not positive are left out.
    pub fn log(self) -> Self {
        Self { is_log: true, ..self }
    }

    /// Makes values fall along the axis, as binding energies do by custom.
    pub fn reversed(self) -> Self {
        Self { is_reversed: true, ..self }
    }

    /// Fixes the range. Data outside it are clipped.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low.min(high), low.max(high)]), ..self }
    }

    /// Lays the axis over `pixels`, leaving the shares `room` of its span free below and above
    /// the values.
    pub(super) fn scale(
        &self,
        values: impl Iterator<Item = f64>,
        room: [f64; 2],
        mut pixels: [f64; 2],
    ) -> Scale<'_> {
        let fixed = self.range.and_then(|range| extent(range.into_iter().map(|v| self.warp(v))));
        let [low, high] = fixed.filter(|[low, high]| low < high).unwrap_or_else(|| {
            let [low, high] = extent(values.map(|v| self.warp(v))).unwrap_or([0.0, 1.0]);
            let span = high - low;
            if span <= 1e-12 * high.abs() {
                let margin = if high == 0.0 { 1.0 } else { 0.1 * high.abs() };
                return [low - margin, high + margin];
            }
            [low - room[0] * span, high + room[1] * span]
        });
        if self.is_reversed {
            pixels.reverse();
        }
        Scale { axis: self, low, high, pixels }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.is_log { value.log10() } else { value }
    }
}

impl From<&str> for Axis {
    fn from(label: &str) -> Self {
        Self::new(label)
    }
}

impl From<String> for Axis {
    fn from(label: String) -> Self {
        Self::new(label)
    }
}

/// An axis laid over a range of pixels. `low` and `high` are logarithms on a log axis.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    pixels: [f64; 2],
}

impl Scale<'_> {
    /// Where the value lies, or `None` if the axis has no place for it.
    pub fn pixel(&self, value: f64) -> Option<f64> {
        let share = (self.axis.warp(value) - self.low) / (self.high - self.low);
        // Far outside the frame only the direction matters, and dashes cost by their length.
        let [from, to] = self.pixels;
        share.is_finite().then(|| from + share.clamp(-100.0, 100.0) * (to - from))
    }

    /// Where bars and filled curves stand: at zero, or at the low end of a log axis.
    pub fn floor(&self) -> f64 {
        self.pixel(0.0).unwrap_or(self.pixels[0])
    }

    /// The pixels and labels of ticks at round values, about `spacing` pixels apart or more.
    pub fn ticks(&self, spacing: f64) -> Vec<(f64, String)> {
        let room = ((self.pixels[1] - self.pixels[0]).abs() / spacing).max(2.0);
        let (low, high) = (self.low, self.high);
        let ticks = if !self.axis.categories.is_empty() {
            (0..).map(f64::from).zip(self.axis.categories.iter().cloned()).collect()
        } else if !self.axis.is_log {
            linear_ticks(low, high, room)
        } else if high - low < 0.8 {
            linear_ticks(10_f64.powf(low), 10_f64.powf(high), room)
        } else {
            log_ticks(low, high, room)
        };
        ticks.into_iter().filter_map(|(value, label)| Some((self.pixel(value)?, label))).collect()
    }
}

/// The least and the greatest of the finite values.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn linear_ticks(low: f64, high: f64, room: f64) -> Vec<(f64, String)> {
    let least_step = (high - low) / room;
    let decade = 10_f64.powf(least_step.log10().floor());
    let multiple = [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= least_step).unwrap_or(10.0);
    let step = multiple * decade;
    let first = (low / step - 1e-9).ceil();
    let needs_powers = !(1e-3..1e6).contains(&low.abs().max(high.abs()));
    (0..=room as u32)
        .map(|count| (first + f64::from(count)) * step)
        .filter(|&value| value <= high + 1e-9 * step)
        .map(|value| (value, tick_label(value, step, needs_powers)))
        .collect()
}

fn log_ticks(low: f64, high: f64, room: f64) -> Vec<(f64, String)> {
    let multiples: &[f64] = if high - low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = ((high - low) / room).ceil().max(1.0) as usize;
    let decades = (low.floor() as i32..=high.ceil() as i32).step_by(stride).map(|e| 10_f64.powi(e));
    decades
        .flat_map(|decade| multiples.iter().map(move |multiple| multiple * decade))
        .filter(|value| (low - 1e-9..=high + 1e-9).contains(&value.log10()))
        .map(|value| (value, tick_label(value, value, low < -4.0 || high > 5.0)))
        .collect()
}

/// Writes as many digits as `step` needs.
fn tick_label(value: f64, step: f64, needs_powers: bool) -> String {
    let exponent_of = |number: f64| (number.abs().log10() + 1e-9).floor() as i32;
    if value.abs() < 1e-6 * step {
        return "0".to_owned();
    }
    if !needs_powers {
        let decimals = (-exponent_of(step)).max(0) as usize;
        return format!("{value:.decimals$}").replace('-', "−");
    }
    let exponent = exponent_of(value);
    let decimals = exponent.saturating_sub(exponent_of(step)).clamp(0, 15) as usize;
    let mantissa = format!("{:.decimals$}×", value / 10_f64.powi(exponent)).replace('-', "−");
    let raise = |digit: char| {
        digit.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
    };
    let power: String = exponent.to_string().chars().map(raise).collect();
    format!("{}10{power}", if mantissa == "1×" { "" } else { &mantissa })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, low: f64, high: f64) -> String {
        let scale = axis.scale([low, high].into_iter(), [0.0; 2], [0.0, 400.0]);
        scale.ticks(60.0).into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_fall_on_round_values() {
        assert_eq!(labels(Axis::new(""), 282.0, 310.0), "285 290 295 300 305 310");
        assert_eq!(labels(Axis::new(""), -0.1, 0.2), "−0.10 −0.05 0 0.05 0.10 0.15 0.20");
        assert_eq!(labels(Axis::new(""), 0.0, 5e-5), "0 10⁻⁵ 2×10⁻⁵ 3×10⁻⁵ 4×10⁻⁵ 5×10⁻⁵");
        assert_eq!(labels(Axis::new("").log(), 1e-5, 0.1), "10⁻⁵ 10⁻⁴ 10⁻³ 10⁻² 10⁻¹");
        assert_eq!(labels(Axis::new("").log(), 9.0, 210.0), "10 20 50 100 200");
    }

    #[test]
    fn a_reversed_log_axis_maps_decades_evenly() {
        let axis = Axis::new("").log().reversed().range(1.0, 100.0);
        let scale = axis.scale([].into_iter(), [0.1; 2], [0.0, 200.0]);
        let pixels = [1.0, 10.0, 100.0, 0.0].map(|value| scale.pixel(value));
        assert_eq!(pixels, [Some(200.0), Some(100.0), Some(0.0), None]);
    }
}
