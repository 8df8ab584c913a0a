//! XYZ frames with `key=value` comment lines.

use std::io::{self, BufRead};

use crate::{Element, Structure};

/// Streams the frames of an XYZ file, each with the `key=value` pairs of its comment line.
pub fn read_xyz(
    input: impl BufRead,
) -> impl Iterator<Item = io::Result<(Structure, Vec<(String, String)>)>> {
    let mut lines = input.lines();
    std::iter::from_fn(move || {
        let count = lines.find(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))?;
        Some(frame(count, &mut lines))
    })
}

fn frame(
    count: io::Result<String>,
    lines: &mut impl Iterator<Item = io::Result<String>>,
) -> io::Result<(Structure, Vec<(String, String)>)> {
    let mut next = || lines.next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()));
    let count: usize = count?.trim().parse().map_err(io::Error::other)?;
    let comment = next()?;
    let parts: Vec<&str> = comment.split('"').collect();
    let fields: Vec<(String, String)> = parts
        .chunks_exact(2)
        .map(|pair| (pair[0].trim().trim_end_matches('=').to_owned(), pair[1].to_owned()))
        .collect();
    let name = fields.iter().find(|(key, _)| key == "name").map_or(&comment, |(_, name)| name);
    let mut structure = Structure { name: name.clone(), ..Structure::default() };
    for _ in 0..count {
        let line = next()?;
        let mut words = line.split_whitespace();
        let element = words.next().and_then(Element::from_symbol);
        let position = [(); 3].map(|()| words.next().and_then(|word| word.parse().ok()));
        let (Some(element), [Some(x), Some(y), Some(z)]) = (element, position) else {
            return Err(io::Error::other(format!("not an atom: {line}")));
        };
        structure.elements.push(element);
        structure.positions_angstrom.push([x, y, z]);
    }
    Ok((structure, fields))
}
