//! Writes a canvas as SVG. It uses no ids, so that several figures can share one web page.

use std::fmt::{self, Display, Formatter};

use super::{Anchor, Canvas, Point, Shape};

/// Displays as the SVG document of a canvas.
pub(crate) struct Svg<'a>(pub &'a Canvas);

/// Makes text safe as the content of an XML or HTML element.
pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Display for Svg<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Canvas { width, height, shapes } = self.0;
        write!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}""#
        )?;
        write!(out, r#" viewBox="0 0 {width} {height}" fill="none" stroke-linecap="round""#)?;
        writeln!(
            out,
            r#" stroke-linejoin="round" font-family="Arimo, Arial, Helvetica, sans-serif">"#
        )?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        shapes.iter().try_for_each(|shape| write_shape(out, shape))?;
        writeln!(out, "</svg>")
    }
}

fn write_shape(out: &mut Formatter<'_>, shape: &Shape) -> fmt::Result {
    match shape {
        Shape::Stroke { points, pen } => {
            write!(out, r#"<polyline stroke="{}" stroke-width="{:.2}""#, pen.colour, pen.width)?;
            if let Some([dash, gap]) = pen.dash {
                write!(out, r#" stroke-dasharray="{dash:.2} {gap:.2}""#)?;
            }
            finish_with_points(out, points)
        }
        Shape::Polygon { points, colour, opacity } => {
            write!(out, r#"<polygon fill="{colour}" fill-opacity="{opacity}""#)?;
            finish_with_points(out, points)
        }
        Shape::Disc { centre: [x, y], radius, colour, opacity } => {
            write!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{colour}""#)?;
            if *opacity < 1.0 {
                write!(out, r#" fill-opacity="{opacity}""#)?;
            }
            writeln!(out, "/>")
        }
        Shape::Text(text) => {
            let ([x, y], baseline) = (text.at, text.baseline());
            let anchor = match text.anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            write!(out, r#"<text x="{x:.1}" y="{baseline:.1}" text-anchor="{anchor}""#)?;
            write!(out, r#" font-size="{:.1}" fill="{}""#, text.size, text.colour)?;
            if text.angle_deg != 0.0 {
                write!(out, r#" transform="rotate({} {x:.1} {y:.1})""#, text.angle_deg)?;
            }
            writeln!(out, ">{}</text>", escape(&text.content))
        }
        Shape::Clipped { to, shapes } => {
            // A nested viewport clips what it holds.
            let (x, y, width, height) = (to.left, to.top, to.width(), to.height());
            write!(out, r#"<svg x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#)?;
            writeln!(out, r#" viewBox="{x:.1} {y:.1} {width:.1} {height:.1}">"#)?;
            shapes.iter().try_for_each(|shape| write_shape(out, shape))?;
            writeln!(out, "</svg>")
        }
    }
}

fn finish_with_points(out: &mut Formatter<'_>, points: &[Point]) -> fmt::Result {
    write!(out, r#" points=""#)?;
    points.iter().try_for_each(|[x, y]| write!(out, "{x:.2},{y:.2} "))?;
    writeln!(out, r#""/>"#)
}
