//! The embedded font. It has the widths of Arial and Helvetica, so a layout measured with it
//! holds in an SVG viewer too.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

/// In units of the font size.
pub(crate) const CAPITAL_HEIGHT: f64 = 0.69;

pub(crate) static FACE: LazyLock<Face<'static>> = LazyLock::new(|| {
    Face::parse(include_bytes!("../../assets/Arimo-Regular.ttf"), 0)
        .expect("the embedded font is valid")
});

/// The character's glyph, or the empty box if the font lacks it.
pub(crate) fn glyph(character: char) -> GlyphId {
    FACE.glyph_index(character).unwrap_or_default()
}

pub(crate) fn advance(character: char, size: f64) -> f64 {
    let units = FACE.glyph_hor_advance(glyph(character)).unwrap_or_default();
    f64::from(units) * size / f64::from(FACE.units_per_em())
}

pub(crate) fn width(text: &str, size: f64) -> f64 {
    text.chars().map(|character| advance(character, size)).sum()
}

pub(crate) fn shorten(text: &str, size: f64, max_width: f64) -> String {
    if width(text, size) <= max_width {
        return text.to_owned();
    }
    let mut used = advance('…', size);
    let fits = |&character: &char| {
        used += advance(character, size);
        used <= max_width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
