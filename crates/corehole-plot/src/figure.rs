//! A figure: a grid of panels under a title, and the formats that it is written in.

use std::path::Path;

use crate::canvas::svg::{Svg, escape};
use crate::canvas::{Anchor, Canvas, Rect, Shape, Text, font, png};
use crate::{Chart, Colour, Drawing, Error};

const BORDER: f64 = 18.0;
const GAP: f64 = 18.0;
const HEADING_HEIGHT: f64 = 40.0;
const SIDE_WIDTH: f64 = 380.0;

/// The kind of file that a figure is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Vector graphics, whose text can be edited.
    Svg,
    /// An image with two pixels for each pixel of the layout.
    Png,
    /// A web page that needs no network.
    Html,
}

impl Format {
    /// The format that the path's extension names, in either letter case.
    pub fn from_path(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            Some("html" | "htm") => Ok(Self::Html),
            _ => Err(Error::UnknownFormat(path.to_owned())),
        }
    }
}

/// One cell of a figure.
#[derive(Clone, Debug)]
pub enum Panel {
    /// Data against two axes.
    Chart(Box<Chart>),
    /// A molecule.
    Drawing(Drawing),
}

impl From<Chart> for Panel {
    fn from(chart: Chart) -> Self {
        Self::Chart(Box::new(chart))
    }
}

impl From<Drawing> for Panel {
    fn from(drawing: Drawing) -> Self {
        Self::Drawing(drawing)
    }
}

/// Panels that fill a grid row by row.
#[derive(Clone, Debug)]
pub struct Figure {
    title: String,
    subtitle: String,
    columns: usize,
    panel_size: [f64; 2],
    panels: Vec<Panel>,
    side: Option<Drawing>,
}

impl Figure {
    /// An empty figure with this many panels to a row.
    pub fn new(columns: usize) -> Self {
        Self {
            title: String::new(),
            subtitle: String::new(),
            columns: columns.max(1),
            panel_size: if columns > 1 { [460.0, 240.0] } else { [640.0, 300.0] },
            panels: Vec::new(),
            side: None,
        }
    }

    /// Sets the heading.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the smaller text that follows the heading.
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    /// Sets the width of each panel and the height of its frame, in pixels. Titles, legends and
    /// labels add to the height.
    pub fn panel_size(self, width: u16, frame_height: u16) -> Self {
        Self { panel_size: [width.max(200).into(), frame_height.max(50).into()], ..self }
    }

    /// Adds a [`Chart`] or a [`Drawing`] in the next cell.
    pub fn with(self, panel: impl Into<Panel>) -> Self {
        self.with_all([panel])
    }

    /// Adds several panels.
    pub fn with_all(mut self, panels: impl IntoIterator<Item = impl Into<Panel>>) -> Self {
        self.panels.extend(panels.into_iter().map(Into::into));
        self
    }

    /// Puts a molecule to the left of the whole grid.
    pub fn beside(self, drawing: Drawing) -> Self {
        Self { side: Some(drawing), ..self }
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        Svg(&self.lay_out()).to_string()
    }

    /// The contents of a file in this format.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, Error> {
        match format {
            Format::Svg => Ok(self.to_svg().into_bytes()),
            Format::Png => png::encode(&self.lay_out()),
            Format::Html => {
                let (title, svg) = (escape(&self.title), self.to_svg());
                let head = format!("<meta charset=\"utf-8\">\n<title>{title}</title>");
                Ok(format!("<!doctype html>\n{head}\n{svg}").into_bytes())
            }
        }
    }

    fn lay_out(&self) -> Canvas {
        let [panel_width, frame_height] = self.panel_size;
        let grid_left = BORDER + if self.side.is_some() { SIDE_WIDTH + GAP } else { 0.0 };
        let columns = self.columns.min(self.panels.len()) as f64;
        let width = (grid_left + columns * (panel_width + GAP) - GAP + BORDER).max(SIDE_WIDTH);
        let mut shapes = self.heading(width);
        let grid_top = BORDER + if shapes.is_empty() { 0.0 } else { HEADING_HEIGHT };

        let mut top = grid_top;
        for row in self.panels.chunks(self.columns) {
            let margins = row.iter().fold([8.0_f64, 24.0], |[above, below], panel| {
                let Panel::Chart(chart) = panel else { return [above, below] };
                let needed = chart.margins(panel_width);
                [above.max(needed[0].ceil()), below.max(needed[1].ceil())]
            });
            let bottom = top + margins[0] + frame_height + margins[1];
            for (column, panel) in row.iter().enumerate() {
                let left = grid_left + column as f64 * (panel_width + GAP);
                let cell = Rect { left, top, right: left + panel_width, bottom };
                match panel {
                    Panel::Chart(chart) => chart.draw(cell, margins, &mut shapes),
                    Panel::Drawing(drawing) => drawing.draw(cell, &mut shapes),
                }
            }
            top = bottom + GAP;
        }
        let bottom = (top - GAP).max(grid_top + frame_height);
        if let Some(drawing) = &self.side {
            let cell = Rect { left: BORDER, top: grid_top, right: BORDER + SIDE_WIDTH, bottom };
            drawing.draw(cell, &mut shapes);
        }
        Canvas { width, height: bottom + BORDER, shapes }
    }

    fn heading(&self, width: f64) -> Vec<Shape> {
        let (mut left, baseline) = (BORDER, BORDER + 17.0);
        let mut shapes = Vec::new();
        for (content, size, colour) in
            [(&self.title, 20.0, Colour::INK), (&self.subtitle, 14.0, Colour::GREY)]
        {
            let room = width - BORDER - left;
            if !content.is_empty() && room > 3.0 * size {
                let at = [left, baseline - font::CAPITAL_HEIGHT * size / 2.0];
                let text = Text::new(content, at, size, colour, Anchor::Start).within(room);
                left += font::width(&text.content, size) + 14.0;
                shapes.push(text.into());
            }
        }
        shapes
    }
}
