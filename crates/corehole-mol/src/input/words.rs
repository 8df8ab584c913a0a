//! Numbers, element labels and fixed columns, as the formats write them.

use std::ops::Range;

use crate::Element;
use crate::record::excerpt;

/// A real number, also with a Fortran `D` or Mathematica `*^` exponent, a decimal comma or a
/// typographic minus.
pub(super) fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let plain = word.trim().trim_end_matches(',').replace(',', ".");
        let plain = plain.replace("*^", "e").replace(['d', 'D'], "e");
        plain.replace(['−', '–'], "-").parse().ok()
    })
}

/// Three words as a position.
pub(super) fn position<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<[f64; 3], String> {
    let mut words = words.into_iter();
    let mut next = || {
        let word = words.next().ok_or("expected three coordinates")?;
        number(word).ok_or_else(|| format!("the coordinate '{}' is not a number", excerpt(word)))
    };
    Ok([next()?, next()?, next()?])
}

/// The element of a symbol in any case. `D` and `T` are hydrogen.
pub(super) fn symbol(word: &str) -> Option<Element> {
    Element::from_symbol(word).or(matches!(word, "D" | "T" | "d" | "t").then_some(Element::H))
}

/// The element of an atomic number, or of a symbol with any suffix that is not a letter (`Cl12`).
pub(super) fn label(word: &str) -> Result<Element, String> {
    let element = match leading_letters(word) {
        "" => word.parse().ok().and_then(Element::from_number),
        letters => symbol(letters),
    };
    element.ok_or_else(|| not_an_element(word))
}

pub(super) fn not_an_element(word: &str) -> String {
    format!("'{}' is not an element", excerpt(word))
}

/// The element of a force-field or PDB atom name, in which `CA` is a carbon and `CL1` a chlorine.
///
/// Mistaking a metal for C, N or O leaves an atom without fitting bonds, which is refused. Cl, Si
/// and Se could pass for C or S, so those letters always mean the two-letter element.
pub(super) fn atom_name(name: &str) -> Result<Element, String> {
    let letters = leading_letters(name.trim_start_matches(|c: char| c.is_ascii_digit()));
    let one = letters.get(..1).and_then(symbol);
    let two = letters.get(..2).and_then(Element::from_symbol).filter(|two| {
        matches!(two.symbol(), "Cl" | "Si" | "Se")
            || !one.is_some_and(|one| matches!(one.symbol(), "H" | "C" | "N" | "O" | "P" | "S"))
    });
    two.or(one).ok_or_else(|| format!("the atom name '{}' shows no element", excerpt(name)))
}

pub(super) fn leading_letters(word: &str) -> &str {
    &word[..word.bytes().take_while(u8::is_ascii_alphabetic).count()]
}

/// The trimmed text in some byte columns, as far as the line reaches.
pub(super) fn columns(line: &str, range: Range<usize>) -> &str {
    line.get(range.start..range.end.min(line.len())).unwrap_or("").trim()
}

/// What follows `prefix`, which may be in any case and indented.
pub(super) fn after<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = line.trim_start().split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The words between white space and commas.
pub(super) fn comma_words(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
}
