//! A list of shapes in pixels, with y downwards. Panels add to it, and each format paints it.

pub(crate) mod font;
pub(crate) mod png;
pub(crate) mod svg;

use crate::Colour;

pub(crate) type Point = [f64; 2];

pub(crate) struct Canvas {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

pub(crate) enum Shape {
    Stroke { points: Vec<Point>, pen: Pen },
    Polygon { points: Vec<Point>, colour: Colour, opacity: f64 },
    Disc { centre: Point, radius: f64, colour: Colour, opacity: f64 },
    Text(Text),
    Clipped { to: Rect, shapes: Vec<Shape> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// How a line is drawn. Its ends and joins are round.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<[f64; 2]>,
}

/// One line of text, whose capitals are centred vertically on `at`.
pub(crate) struct Text {
    pub content: String,
    pub at: Point,
    pub size: f64,
    pub colour: Colour,
    pub anchor: Anchor,
    /// Clockwise, about `at`.
    pub angle_deg: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

impl Shape {
    pub fn segment(from: Point, to: Point, pen: Pen) -> Self {
        Self::Stroke { points: vec![from, to], pen }
    }

    pub fn disc(centre: Point, radius: f64, colour: Colour) -> Self {
        Self::Disc { centre, radius, colour, opacity: 1.0 }
    }

    pub fn block(rect: Rect, colour: Colour, opacity: f64) -> Self {
        let Rect { left, top, right, bottom } = rect;
        let points = vec![[left, top], [right, top], [right, bottom], [left, bottom]];
        Self::Polygon { points, colour, opacity }
    }
}

impl From<Text> for Shape {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl Rect {
    pub fn around([x, y]: Point, width: f64, height: f64) -> Self {
        let (half_width, half_height) = (width / 2.0, height / 2.0);
        Self {
            left: x - half_width,
            top: y - half_height,
            right: x + half_width,
            bottom: y + half_height,
        }
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

impl Pen {
    pub fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dash: None }
    }
}

impl Text {
    pub fn new(content: &str, at: Point, size: f64, colour: Colour, anchor: Anchor) -> Self {
        // XML has no way to write most control characters.
        let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let content = content.replace(is_unprintable, " ");
        Self { content, at, size, colour, anchor, angle_deg: 0.0 }
    }

    pub fn turned(self, angle_deg: f64) -> Self {
        Self { angle_deg, ..self }
    }

    /// Cuts the text short with an ellipsis if it is wider than `width`.
    pub fn within(self, width: f64) -> Self {
        Self { content: font::shorten(&self.content, self.size, width), ..self }
    }

    pub fn baseline(&self) -> f64 {
        self.at[1] + font::CAPITAL_HEIGHT * self.size / 2.0
    }
}
