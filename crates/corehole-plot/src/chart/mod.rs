//! A chart: axes, series and markers, with the legend above the frame where it hides nothing.

mod axis;
mod series;

pub use axis::Axis;
pub(crate) use axis::extent;
pub use series::Series;

use crate::Colour;
use crate::canvas::{Anchor, Pen, Point, Rect, Shape, Text, font};
use axis::Scale;
use series::{Kind, Setting};

pub(crate) const TITLE_SIZE: f64 = 14.5;
pub(crate) const TITLE_HEIGHT: f64 = 24.0;
const LABEL_SIZE: f64 = 12.5;
const SMALL_SIZE: f64 = 11.5;
const LEFT_MARGIN: f64 = 66.0;
const LEGEND_ROW_HEIGHT: f64 = 17.0;
const SWATCH_WIDTH: f64 = 16.0;
const SLANTED_NAME_WIDTH: f64 = 110.0;
/// The height of a slanted name for each pixel of its width.
const SLANT_RISE: f64 = 0.6;
const GRID: Colour = Colour::hex(0xe9ecf0);

/// A panel that plots series against two axes.
#[derive(Clone, Debug)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    markers: Vec<(Point, String)>,
    x_rules: Vec<f64>,
    y_rules: Vec<f64>,
    x_spans: Vec<[f64; 2]>,
}

impl Chart {
    /// An empty chart. Give each axis as an [`Axis`] or just as its label.
    pub fn new(x: impl Into<Axis>, y: impl Into<Axis>) -> Self {
        Self {
            title: String::new(),
            x: x.into(),
            y: y.into(),
            series: Vec::new(),
            markers: Vec::new(),
            x_rules: Vec::new(),
            y_rules: Vec::new(),
            x_spans: Vec::new(),
        }
    }

    /// Sets the heading.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds a series, over those before it.
    pub fn with(self, series: Series) -> Self {
        self.with_all([series])
    }

    /// Adds several series.
    pub fn with_all(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }

    /// Labels a point, such as a peak. A label moves up to clear earlier ones, and is left out if
    /// there is no room, so add the most important first.
    pub fn marker(mut self, x: f64, y: f64, label: impl Into<String>) -> Self {
        self.markers.push(([x, y], label.into()));
        self
    }

    /// Adds an upright dashed line at `x`.
    pub fn x_rule(mut self, x: f64) -> Self {
        self.x_rules.push(x);
        self
    }

    /// Adds a level dashed line at `y`.
    pub fn y_rule(mut self, y: f64) -> Self {
        self.y_rules.push(y);
        self
    }

    /// Tints a range of x, such as the window of a fit.
    pub fn x_span(mut self, from: f64, to: f64) -> Self {
        self.x_spans.push([from, to]);
        self
    }

    /// The heights needed above and below the frame in a panel of this width.
    pub(crate) fn margins(&self, width: f64) -> [f64; 2] {
        let legend_rows = self.legend(width).last().map_or(0, |entry| entry.row + 1);
        let title = if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let label = if self.x.label.is_empty() { 0.0 } else { 20.0 };
        let slant = self.slanted_name_width(width).map_or(0.0, |width| SLANT_RISE * width);
        [title + legend_rows as f64 * LEGEND_ROW_HEIGHT + 8.0, 24.0 + slant + label]
    }

    /// Draws the chart in `panel`. Its neighbours share the `margins`, so that the frames align.
    pub(crate) fn draw(&self, panel: Rect, margins: [f64; 2], shapes: &mut Vec<Shape>) {
        let frame = Rect {
            left: panel.left + LEFT_MARGIN,
            top: panel.top + margins[0],
            right: panel.right - self.right_margin(),
            bottom: panel.bottom - margins[1],
        };
        let (x, y) = self.scales(frame);
        self.draw_heading(panel, shapes);
        self.draw_axes(panel, frame, &x, &y, shapes);
        let shading_range = self.draw_colour_bar(frame, shapes).unwrap_or_default();

        let mut data = self.guides(frame, &x, &y);
        let bar_width = 0.8 / self.series.iter().filter(|s| s.kind == Kind::Bars).count() as f64;
        let mut bar_centre = -0.4 + bar_width / 2.0;
        for (series, colour) in self.coloured_series() {
            let bar_slot = [bar_centre, bar_width];
            series.draw(&Setting { x: &x, y: &y, colour, shading_range, bar_slot }, &mut data);
            if series.kind == Kind::Bars {
                bar_centre += bar_width;
            }
        }
        let window = Rect::around(frame.centre(), frame.width() + 2.0, frame.height() + 2.0);
        shapes.push(Shape::Clipped { to: window, shapes: data });
        self.draw_markers(frame, &x, &y, shapes);
    }

    fn scales(&self, frame: Rect) -> (Scale<'_>, Scale<'_>) {
        let has_points = self.series.iter().any(|series| series.kind == Kind::Points);
        let x_values =
            self.series.iter().flat_map(|series| &series.x).chain(&self.x_rules).copied();
        let x_room = if has_points { [0.04; 2] } else { [0.0; 2] };
        let x = self.x.scale(x_values, x_room, [frame.left, frame.right]);

        let is_shown =
            |value| x.pixel(value).is_some_and(|at| is_between(at, frame.left, frame.right));
        let heights = self.series.iter().flat_map(|series| series.heights(is_shown));
        let marked = self.markers.iter().map(|([_, y], _)| *y);
        let y_values = heights.chain(marked).chain(self.y_rules.iter().copied());
        let headroom = if self.markers.is_empty() { 0.05 } else { 0.16 };
        let [low, high] = extent(y_values.clone()).unwrap_or_default();
        // Curves and bars stand on the axis, also when rounding leaves them just off it.
        let stands_on_zero = !has_points && !self.y.is_log && low.abs() <= 0.002 * high;
        let y_values = y_values.chain(stands_on_zero.then_some(0.0));
        let footroom = if stands_on_zero { 0.0 } else { 0.05 };
        let y = self.y.scale(y_values, [footroom, headroom], [frame.bottom, frame.top]);
        (x, y)
    }

    fn coloured_series(&self) -> impl Iterator<Item = (&Series, Colour)> {
        let mut used = 0;
        self.series.iter().map(move |series| {
            let colour = series.colour.unwrap_or_else(|| {
                used += 1;
                Colour::category(used - 1)
            });
            (series, colour)
        })
    }

    fn right_margin(&self) -> f64 {
        if self.series.iter().any(|series| series.shading.is_some()) { 84.0 } else { 12.0 }
    }

    /// The width of the longest category name, if the names are too wide to stand side by side.
    fn slanted_name_width(&self, panel_width: f64) -> Option<f64> {
        let names = &self.x.categories;
        let [_, widest] = extent(names.iter().map(|name| font::width(name, SMALL_SIZE)))?;
        let room = (panel_width - LEFT_MARGIN - self.right_margin()) / names.len() as f64;
        (widest + 6.0 > room).then_some(widest.min(SLANTED_NAME_WIDTH))
    }

    fn legend(&self, panel_width: f64) -> Vec<LegendEntry<'_>> {
        let width = panel_width - LEFT_MARGIN;
        let (mut row, mut offset) = (0, 0.0);
        let mut entries = Vec::new();
        for (series, colour) in self.coloured_series().filter(|(s, _)| !s.label.is_empty()) {
            let label = font::shorten(&series.label, SMALL_SIZE, width - 2.0 * SWATCH_WIDTH);
            let entry_width = SWATCH_WIDTH + 6.0 + font::width(&label, SMALL_SIZE);
            if offset + entry_width > width {
                (row, offset) = (row + 1, 0.0);
            }
            entries.push(LegendEntry { series, colour, label, row, offset });
            offset += entry_width + 14.0;
        }
        entries
    }

    fn draw_heading(&self, panel: Rect, shapes: &mut Vec<Shape>) {
        let (left, mut top) = (panel.left + LEFT_MARGIN, panel.top);
        if !self.title.is_empty() {
            let title =
                Text::new(&self.title, [left, top + 9.0], TITLE_SIZE, Colour::INK, Anchor::Start);
            shapes.push(title.within(panel.right - left).into());
            top += TITLE_HEIGHT;
        }
        for entry in self.legend(panel.width()) {
            let (x, y) = (left + entry.offset, top + 7.0 + entry.row as f64 * LEGEND_ROW_HEIGHT);
            let swatch = Rect::around([x + SWATCH_WIDTH / 2.0, y], SWATCH_WIDTH, 9.0);
            shapes.push(entry.series.swatch(swatch, entry.colour));
            let at = [swatch.right + 6.0, y];
            shapes.push(Text::new(&entry.label, at, SMALL_SIZE, Colour::INK, Anchor::Start).into());
        }
    }

    fn draw_axes(
        &self,
        panel: Rect,
        frame: Rect,
        x: &Scale<'_>,
        y: &Scale<'_>,
        shapes: &mut Vec<Shape>,
    ) {
        let Rect { left, right, bottom, .. } = frame;
        let spine = Pen::solid(Colour::GREY, 1.0);
        for (at, label) in y.ticks(30.0) {
            shapes.push(Shape::segment([left, at], [right, at], Pen::solid(GRID, 1.0)));
            shapes.push(tick_text(&label, [left - 7.0, at], Anchor::End).into());
        }
        let slanted_width = self.slanted_name_width(panel.width());
        for (at, label) in x.ticks(52.0) {
            shapes.push(Shape::segment([at, bottom], [at, bottom + 4.0], spine));
            shapes.push(Shape::from(if slanted_width.is_some() {
                let name = tick_text(&label, [at + 3.0, bottom + 12.0], Anchor::End);
                name.within(SLANTED_NAME_WIDTH).turned(-38.0)
            } else {
                tick_text(&label, [at, bottom + 14.0], Anchor::Middle)
            }));
        }
        shapes.push(Shape::segment([left, bottom], [right, bottom], spine));
        let [middle_x, middle_y] = frame.centre();
        let level = bottom + 34.0 + SLANT_RISE * slanted_width.unwrap_or(0.0);
        shapes.push(axis_text(&self.x.label, [middle_x, level], frame.width()).into());
        let y_label = axis_text(&self.y.label, [panel.left + 8.0, middle_y], frame.height() + 50.0);
        shapes.push(y_label.turned(-90.0).into());
    }

    /// Returns the range of values that the bar spans, if the chart has one.
    fn draw_colour_bar(&self, frame: Rect, shapes: &mut Vec<Shape>) -> Option<[f64; 2]> {
        const STEPS: u32 = 64;
        let shadings = || self.series.iter().filter_map(|series| series.shading.as_ref());
        let (_, quantity) = shadings().next()?;
        let [low, high] = extent(shadings().flat_map(|(values, _)| values).copied())?;
        let high = if low < high { high } else { low + 1.0 };
        let (left, right) = (frame.right + 12.0, frame.right + 22.0);
        for share in (0..STEPS).map(|step| f64::from(step) / f64::from(STEPS)) {
            // Each block reaches the top, so that no seam shows between neighbours.
            let block =
                Rect { left, top: frame.top, right, bottom: frame.bottom - share * frame.height() };
            shapes.push(Shape::block(block, Colour::ramp(share), 1.0));
        }
        let axis = Axis::default().range(low, high);
        for (at, label) in
            axis.scale([].into_iter(), [0.0; 2], [frame.bottom, frame.top]).ticks(44.0)
        {
            shapes.push(tick_text(&label, [right + 5.0, at], Anchor::Start).into());
        }
        let name = axis_text(quantity, [right + 54.0, frame.centre()[1]], frame.height());
        shapes.push(name.turned(-90.0).into());
        Some([low, high])
    }

    fn guides(&self, frame: Rect, x: &Scale<'_>, y: &Scale<'_>) -> Vec<Shape> {
        let pen = Pen { colour: Colour::GREY, width: 1.0, dash: Some([4.0, 4.0]) };
        let spans = self.x_spans.iter().filter_map(|&[from, to]| {
            let span = Rect { left: x.pixel(from)?, right: x.pixel(to)?, ..frame };
            Some(Shape::block(span, Colour::PALE, 0.3))
        });
        let upright = self.x_rules.iter().filter_map(|&value| x.pixel(value));
        let level = self.y_rules.iter().filter_map(|&value| y.pixel(value));
        spans
            .chain(upright.map(|at| Shape::segment([at, frame.top], [at, frame.bottom], pen)))
            .chain(level.map(|at| Shape::segment([frame.left, at], [frame.right, at], pen)))
            .collect()
    }

    fn draw_markers(&self, frame: Rect, x: &Scale<'_>, y: &Scale<'_>, shapes: &mut Vec<Shape>) {
        let mut labels: Vec<(Rect, String)> = Vec::new();
        for ([x_value, y_value], label) in &self.markers {
            let (Some(x), Some(y)) = (x.pixel(*x_value), y.pixel(*y_value)) else { continue };
            if !is_between(x, frame.left, frame.right) || !is_between(y, frame.top, frame.bottom) {
                continue;
            }
            let label = font::shorten(label, SMALL_SIZE, frame.width() / 2.0);
            let width = font::width(&label, SMALL_SIZE) + 6.0;
            let centre_x = x.max(frame.left + width / 2.0).min(frame.right - width / 2.0);
            let place = (1..)
                .map(|rise| Rect::around([centre_x, y - 15.0 * f64::from(rise)], width, 14.0))
                .take_while(|place| place.bottom > frame.top)
                .find(|place| !labels.iter().any(|(taken, _)| taken.overlaps(place)));
            if let Some(place) = place {
                shapes.push(Shape::segment(
                    [x, y - 3.0],
                    [x, place.bottom],
                    Pen::solid(Colour::GREY, 0.8),
                ));
                labels.push((place, label));
            }
        }
        for (place, label) in labels {
            shapes.push(Shape::block(
                Rect::around(place.centre(), place.width() - 5.0, 11.0),
                Colour::WHITE,
                0.8,
            ));
            shapes.push(
                Text::new(&label, place.centre(), SMALL_SIZE, Colour::INK, Anchor::Middle).into(),
            );
        }
    }
}

struct LegendEntry<'a> {
    series: &'a Series,
    colour: Colour,
    label: String,
    row: usize,
    offset: f64,
}

fn is_between(pixel: f64, low: f64, high: f64) -> bool {
    (low - 0.5..=high + 0.5).contains(&pixel)
}

fn tick_text(label: &str, at: Point, anchor: Anchor) -> Text {
    Text::new(label, at, SMALL_SIZE, Colour::GREY, anchor)
}

fn axis_text(label: &str, at: Point, room: f64) -> Text {
    Text::new(label, at, LABEL_SIZE, Colour::INK, Anchor::Middle).within(room)
}
