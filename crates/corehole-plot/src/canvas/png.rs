//! Paints a canvas as a PNG image.

use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Mask, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash,
    Transform,
};

use super::{Anchor, Canvas, Pen, Point, Shape, Text, font};
use crate::{Colour, Error};

/// Image pixels for each pixel of the layout: sharp on dense screens and in print.
const ZOOM: f32 = 2.0;

pub(crate) fn encode(canvas: &Canvas) -> Result<Vec<u8>, Error> {
    let [width, height] = [canvas.width, canvas.height].map(|side| (side as f32 * ZOOM) as u32);
    let mut image = Pixmap::new(width, height)
        .ok_or_else(|| Error::Png(format!("no image can be {width} by {height} pixels")))?;
    image.fill(Color::WHITE);
    for shape in &canvas.shapes {
        paint(&mut image, shape, None);
    }
    image.encode_png().map_err(|error| Error::Png(error.to_string()))
}

/// Gives `None` for a shape with nothing to show, such as a line of one point.
fn paint(image: &mut Pixmap, shape: &Shape, mask: Option<&Mask>) -> Option<()> {
    let zoom = Transform::from_scale(ZOOM, ZOOM);
    let (path, colour, opacity) = match shape {
        Shape::Stroke { points, pen } => {
            image.stroke_path(&join(points)?, &ink(pen.colour, 1.0), &stroke(pen), zoom, mask);
            return Some(());
        }
        Shape::Clipped { to, shapes } => {
            let [left, top, right, bottom] =
                [to.left, to.top, to.right, to.bottom].map(|v| v as f32);
            let window =
                PathBuilder::from_rect(tiny_skia::Rect::from_ltrb(left, top, right, bottom)?);
            let mut mask = Mask::new(image.width(), image.height())?;
            mask.fill_path(&window, FillRule::Winding, false, zoom);
            for shape in shapes {
                paint(image, shape, Some(&mask));
            }
            return Some(());
        }
        Shape::Polygon { points, colour, opacity } => (join(points)?, *colour, *opacity),
        Shape::Disc { centre: [x, y], radius, colour, opacity } => {
            (PathBuilder::from_circle(*x as f32, *y as f32, *radius as f32)?, *colour, *opacity)
        }
        Shape::Text(text) => (outline(text)?, text.colour, 1.0),
    };
    image.fill_path(&path, &ink(colour, opacity), FillRule::Winding, zoom, mask);
    Some(())
}

fn ink(Colour(red, green, blue): Colour, opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    paint
}

fn stroke(pen: &Pen) -> Stroke {
    Stroke {
        width: pen.width as f32,
        line_cap: LineCap::Round,
        line_join: LineJoin::Round,
        dash: pen.dash.and_then(|[dash, gap]| StrokeDash::new(vec![dash as f32, gap as f32], 0.0)),
        ..Stroke::default()
    }
}

fn join(points: &[Point]) -> Option<Path> {
    let ([x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(*x as f32, *y as f32);
    for [x, y] in rest {
        path.line_to(*x as f32, *y as f32);
    }
    path.finish()
}

fn outline(text: &Text) -> Option<Path> {
    let units_per_em = f64::from(font::FACE.units_per_em());
    let mut glyphs = Glyphs { path: PathBuilder::new(), offset: 0.0 };
    for character in text.content.chars() {
        font::FACE.outline_glyph(font::glyph(character), &mut glyphs);
        glyphs.offset += font::advance(character, units_per_em) as f32;
    }
    let scale = (text.size / units_per_em) as f32;
    let share_before_anchor = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => 0.5,
        Anchor::End => 1.0,
    };
    let [x, y] = text.at.map(|value| value as f32);
    let placement = Transform::from_scale(scale, -scale)
        .post_translate(x - share_before_anchor * glyphs.offset * scale, text.baseline() as f32)
        .post_rotate_at(text.angle_deg as f32, x, y);
    glyphs.path.finish()?.transform(placement)
}

/// Collects the outlines of a row of glyphs, in font units.
struct Glyphs {
    path: PathBuilder,
    offset: f32,
}

impl ttf_parser::OutlineBuilder for Glyphs {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(x + self.offset, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(x + self.offset, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(x1 + self.offset, y1, x + self.offset, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(x1 + self.offset, y1, x2 + self.offset, y2, x + self.offset, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
