//! The data that a chart shows, and the shapes that stand for them.

use std::collections::HashSet;

use super::axis::Scale;
use crate::Colour;
use crate::canvas::{Pen, Point, Rect, Shape};

/// Past this many points, those that others would hide are left out.
const CROWD: usize = 5_000;

/// A line, a set of points, a band or a set of bars.
///
/// Values may be `f32` or `f64`. Arrays of unequal length are read as far as the shorter one
/// goes, and a value that is not finite leaves a gap.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) kind: Kind,
    pub(super) label: String,
    pub(super) colour: Option<Colour>,
    /// A value for each point, which sets its colour, and the name of that quantity.
    pub(super) shading: Option<(Vec<f64>, String)>,
    pub(super) x: Vec<f64>,
    y: Vec<f64>,
    errors: Vec<f64>,
    width: f64,
    opacity: f64,
    /// In units of the width.
    dash: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Line,
    Area,
    Points,
    Bars,
    Band { high: Vec<f64> },
}

/// What a series needs to know of its chart in order to be drawn.
pub(super) struct Setting<'a> {
    pub x: &'a Scale<'a>,
    pub y: &'a Scale<'a>,
    pub colour: Colour,
    /// The range of values that the colour ramp spans.
    pub shading_range: [f64; 2],
    /// The centre and the width of this series' bars within a category one unit wide.
    pub bar_slot: [f64; 2],
}

impl Series {
    /// A line through the points.
    pub fn line(x: &[impl Copy + Into<f64>], y: &[impl Copy + Into<f64>]) -> Self {
        Self::new(Kind::Line, widen(x), widen(y), 1.8)
    }

    /// A line, tinted down to zero.
    pub fn area(x: &[impl Copy + Into<f64>], y: &[impl Copy + Into<f64>]) -> Self {
        Self::new(Kind::Area, widen(x), widen(y), 1.5)
    }

    /// A dot at each point.
    pub fn points(x: &[impl Copy + Into<f64>], y: &[impl Copy + Into<f64>]) -> Self {
        Self::new(Kind::Points, widen(x), widen(y), 7.0)
    }

    /// A tint between two curves.
    pub fn band<Y: Copy + Into<f64>>(x: &[impl Copy + Into<f64>], low: &[Y], high: &[Y]) -> Self {
        Self::new(Kind::Band { high: widen(high) }, widen(x), widen(low), 0.0)
    }

    /// A bar for each of [`Axis::categories`](crate::Axis::categories). Several such series stand
    /// side by side.
    pub fn bars(heights: &[impl Copy + Into<f64>]) -> Self {
        let x = (0..heights.len()).map(|index| index as f64).collect();
        Self::new(Kind::Bars, x, widen(heights), 0.0)
    }

    /// Names the series in the legend. Without a name it has no entry.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Sets the colour, in place of the chart's next [`Colour::category`].
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// Colours each point by a value, with a colour bar named `quantity`.
    pub fn colour_by(self, values: &[impl Copy + Into<f64>], quantity: impl Into<String>) -> Self {
        Self { shading: Some((widen(values), quantity.into())), ..self }
    }

    /// Sets the width of a line, or the diameter of points, in pixels.
    pub fn width(self, pixels: f64) -> Self {
        Self { width: pixels, ..self }
    }

    /// Sets how strong the tint of an area or a band is, from 0 to 1.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    /// Makes a line dashed.
    pub fn dashed(self) -> Self {
        Self { dash: Some([3.5, 3.0]), ..self }
    }

    /// Makes a line dotted.
    pub fn dotted(self) -> Self {
        Self { dash: Some([0.05, 2.2]), ..self }
    }

    /// Adds error bars that reach this far above and below each value.
    pub fn errors(self, errors: &[impl Copy + Into<f64>]) -> Self {
        Self { errors: widen(errors), ..self }
    }

    fn new(kind: Kind, x: Vec<f64>, y: Vec<f64>, width: f64) -> Self {
        let (label, errors) = (String::new(), Vec::new());
        Self {
            kind,
            label,
            colour: None,
            shading: None,
            x,
            y,
            errors,
            width,
            opacity: 0.16,
            dash: None,
        }
    }

    /// Every height that the series reaches at an x for which `is_shown` holds.
    pub(super) fn heights(&self, is_shown: impl Fn(f64) -> bool) -> Vec<f64> {
        let mut heights = Vec::new();
        for (index, (_, y)) in self.pairs().enumerate().filter(|(_, (x, _))| is_shown(*x)) {
            heights.push(y);
            heights.extend(self.errors.get(index).into_iter().flat_map(|e| [y - e, y + e]));
            if let Kind::Band { high } = &self.kind {
                heights.extend(high.get(index));
            }
        }
        if matches!(self.kind, Kind::Area | Kind::Bars) {
            heights.push(0.0);
        }
        heights
    }

    pub(super) fn draw(&self, setting: &Setting<'_>, shapes: &mut Vec<Shape>) {
        let (colour, floor) = (setting.colour, setting.y.floor());
        let pen = self.pen(colour);
        let [bar_offset, bar_width] =
            if self.kind == Kind::Bars { setting.bar_slot } else { [0.0; 2] };
        let place = |x: f64, y: f64| Some([setting.x.pixel(x + bar_offset)?, setting.y.pixel(y)?]);
        let placed: Vec<Option<Point>> = self.pairs().map(|(x, y)| place(x, y)).collect();
        match &self.kind {
            Kind::Line | Kind::Area => {
                for points in unbroken_runs(&placed) {
                    if self.kind == Kind::Area {
                        let feet = [[points[points.len() - 1][0], floor], [points[0][0], floor]];
                        let points = [&points[..], &feet].concat();
                        shapes.push(Shape::Polygon { points, colour, opacity: self.opacity });
                    }
                    shapes.push(Shape::Stroke { points, pen });
                }
            }
            Kind::Band { high } => {
                let edges = |((x, low), &high): ((f64, f64), &f64)| {
                    let top = place(x, high)?;
                    let bottom =
                        if low.is_nan() { None } else { place(x, low).or(Some([top[0], floor])) };
                    Some([top, bottom?])
                };
                for run in unbroken_runs(&self.pairs().zip(high).map(edges).collect::<Vec<_>>()) {
                    let bottoms = run.iter().rev().map(|pair| pair[1]);
                    let points = run.iter().map(|pair| pair[0]).chain(bottoms).collect();
                    shapes.push(Shape::Polygon { points, colour, opacity: self.opacity });
                }
            }
            Kind::Bars => shapes.extend(self.pairs().filter_map(|(x, y)| {
                let [left, top] = place(x - 0.45 * bar_width, y)?;
                let [right, _] = place(x + 0.45 * bar_width, y)?;
                Some(Shape::block(Rect { left, top, right, bottom: floor }, colour, 1.0))
            })),
            Kind::Points => self.draw_points(&placed, setting, shapes),
        }
        let whisker = Pen::solid(if self.kind == Kind::Bars { Colour::INK } else { colour }, 1.1);
        for ((x, y), error) in self.pairs().zip(&self.errors) {
            let Some([at, top]) = place(x, y + error) else { continue };
            let bottom = setting.y.pixel(y - error).unwrap_or(floor);
            shapes.push(Shape::segment([at, top], [at, bottom], whisker));
            shapes.extend(
                [top, bottom].map(|y| Shape::segment([at - 2.5, y], [at + 2.5, y], whisker)),
            );
        }
    }

    /// The sample of the series that its legend entry shows.
    pub(super) fn swatch(&self, within: Rect, colour: Colour) -> Shape {
        let [x, y] = within.centre();
        match self.kind {
            Kind::Line | Kind::Area => {
                Shape::segment([within.left, y], [within.right, y], self.pen(colour))
            }
            Kind::Points => Shape::disc([x, y], self.width.max(6.0) / 2.0, colour),
            Kind::Bars => Shape::block(within, colour, 1.0),
            Kind::Band { .. } => Shape::block(within, colour, self.opacity),
        }
    }

    fn draw_points(
        &self,
        placed: &[Option<Point>],
        setting: &Setting<'_>,
        shapes: &mut Vec<Shape>,
    ) {
        let radius = self.width / 2.0;
        let opacity = if placed.len() > 300 { 0.6 } else { 1.0 };
        let [low, high] = setting.shading_range;
        let mut covered = HashSet::new();
        for (index, centre) in placed.iter().enumerate() {
            let Some(centre) = *centre else { continue };
            if placed.len() > CROWD && !covered.insert(centre.map(|v| (v / radius.max(1.5)) as i32))
            {
                continue;
            }
            let colour = match self.shading.as_ref().map(|(values, _)| values.get(index)) {
                None => setting.colour,
                Some(Some(value)) if value.is_finite() => {
                    Colour::ramp((value - low) / (high - low))
                }
                Some(_) => Colour::PALE,
            };
            shapes.push(Shape::Disc { centre, radius, colour, opacity });
        }
    }

    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.x.iter().copied().zip(self.y.iter().copied())
    }

    fn pen(&self, colour: Colour) -> Pen {
        let dash = self.dash.map(|lengths| lengths.map(|length| length * self.width));
        Pen { colour, width: self.width, dash }
    }
}

fn widen(values: &[impl Copy + Into<f64>]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn unbroken_runs<T: Copy>(items: &[Option<T>]) -> impl Iterator<Item = Vec<T>> {
    let runs = items.split(Option::is_none).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().flatten().copied().collect())
}
