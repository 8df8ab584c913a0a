//! From a measured curve to one that can be compared: which edge, what background, what scale.

use crate::{
    Curve, Edge, Error, Result, Window, error::require, measured::Technique, regression::Line,
};

/// A background's slope is fitted only on this many points, over [`SLOPE_SPAN_EV`], or more.
const SLOPE_POINTS: usize = 5;
const SLOPE_SPAN_EV: f64 = 3.0;

/// The edge that a curve shows. If it spans several, this is the one that rises most.
pub fn detect_edge(curve: &Curve, technique: Technique) -> Result<Edge> {
    let rise = |&edge: &Edge| {
        let signal = without_background(curve, edge, technique);
        mean_within(&signal, edge.window(0.0, 20.0)).unwrap_or(f64::MIN)
    };
    let covered = Edge::ALL.into_iter().filter(|&edge| covers(curve, edge));
    covered.max_by(|left, right| rise(left).total_cmp(&rise(right))).ok_or_else(|| {
        Error::Invalid(format!(
            "the energies ({}) are outside the C, N and O K edges, near 285, 400 and 532 eV",
            curve.range()
        ))
    })
}

/// Subtracts the background and scales the edge step to 1.
///
/// The background is fitted below the edge: a line, a power law for energy loss, or a constant if the
/// points fix no slope. The step is the mean from 28 to 48 eV above the start of the edge's grid
/// (310-330 eV for carbon). A curve that ends before that gets unit area, and so does a
/// photoelectron spectrum, whose background is the line between its ends.
pub fn normalise(curve: &Curve, edge: Edge, technique: Technique) -> Result<Curve> {
    require!(covers(curve, edge), "the energies ({}) miss the {edge} K edge", curve.range());
    let signal = without_background(curve, edge, technique);
    let near_edge = edge.window(-3.0, 28.0);
    let size = curve.within(near_edge)?.map(|_, value| value.abs()).area();
    let area = signal.within(near_edge)?.area();
    require!(
        area > 1e-9 * size,
        "there is no signal at the {edge} K edge: the spectrum does not rise above its background"
    );
    let step = edge_step(&signal, edge).filter(|_| technique != Technique::Photoemission);
    let scale = step.filter(|&step| step > 1e-3 * area).unwrap_or(area);
    Ok(signal.map(|_, value| value / scale))
}

/// The mean well above the edge, if the curve reaches that far.
pub(crate) fn edge_step(curve: &Curve, edge: Edge) -> Option<f64> {
    mean_within(curve, edge.window(28.0, 48.0))
}

fn covers(curve: &Curve, edge: Edge) -> bool {
    curve.range().overlap(edge.window(0.0, 14.0)).is_some_and(|shared| shared.width_ev() >= 3.0)
}

fn without_background(curve: &Curve, edge: Edge, technique: Technique) -> Curve {
    if technique == Technique::Photoemission {
        let region = curve.within(edge.window(-8.0, 22.0)).unwrap_or_else(|_| curve.clone());
        let count = region.values().len().div_ceil(20);
        let ends = region.points().take(count).chain(region.points().rev().take(count));
        return Line::through(ends).map_or(curve.clone(), |line| curve.map(|x, y| y - line.at(x)));
    }
    let reach_ev = if technique == Technique::EnergyLoss { 40.0 } else { 15.0 };
    let Ok(before) = curve.within(edge.window(-reach_ev, -0.5)) else {
        // With no pre-edge, the foot of the first peak is the best that is known.
        let foot = curve.points().take_while(|point| point.0 <= edge.grid().start_ev + 2.0);
        let level = foot.map(|point| point.1).reduce(f64::min).unwrap_or(0.0);
        return curve.map(|_, value| value - level);
    };
    let level = before.area() / before.range().width_ev();
    let sloped =
        sloped_background(&before, technique).map(|background| curve.map(|x, y| y - background(x)));
    // A slope that swallows the edge came from some feature below it, not from the background.
    let keeps_edge =
        |signal: &Curve| mean_within(signal, edge.window(10.0, 28.0)).is_none_or(|mean| mean > 0.0);
    sloped.filter(keeps_edge).unwrap_or_else(|| curve.map(|_, value| value - level))
}

fn sloped_background(before: &Curve, technique: Technique) -> Option<impl Fn(f64) -> f64> {
    if before.values().len() < SLOPE_POINTS || before.range().width_ev() < SLOPE_SPAN_EV {
        return None;
    }
    let is_power_law =
        technique == Technique::EnergyLoss && before.values().iter().all(|&y| y > 0.0);
    let warp = move |value: f64| if is_power_law { value.max(1e-300).ln() } else { value };
    let line = Line::through(before.points().map(move |(x, y)| (warp(x), warp(y))))?;
    let is_significant = line.slope.abs() > 3.0 * line.standard_error(0.0, 1.0)?;
    // Far below the edge a power law has no meaning, and would overflow.
    let lowest_ev = before.range().start_ev();
    (is_significant && !(is_power_law && line.slope > 0.0)).then_some(move |energy_ev: f64| {
        if is_power_law { line.at(energy_ev.max(lowest_ev).ln()).exp() } else { line.at(energy_ev) }
    })
}

pub(crate) fn mean_within(curve: &Curve, window: Window) -> Option<f64> {
    curve.within(window).ok().map(|part| part.area() / part.range().width_ev())
}
