//! `.cell` files: the atoms.

use corehole_mol::{BOHR_ANGSTROM, Element, Structure};

/// The molecule and the index of `C:ex`. The box only holds vacuum, so the structure has no cell.
pub(super) fn parse(text: &str) -> Result<(Structure, usize), String> {
    let text = text.to_ascii_uppercase();
    let (block, axes) = match Block::find(&text, "POSITIONS_ABS")? {
        Some(block) => (block, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
        None => {
            let block =
                Block::find(&text, "POSITIONS_FRAC")?.ok_or("it has no block of positions")?;
            let lattice =
                Block::find(&text, "LATTICE_CART")?.ok_or("it has no LATTICE_CART block")?;
            let [a, b, c] = &lattice.rows[..] else {
                return Err("LATTICE_CART must have three rows".into());
            };
            (block, [lattice.vector(a)?, lattice.vector(b)?, lattice.vector(c)?])
        }
    };
    let mut structure = Structure::default();
    for row in &block.rows {
        let symbol = row[0].split(':').next().unwrap_or("");
        let element = Element::from_symbol(symbol)
            .ok_or_else(|| format!("{:?} is not an element", row[0]))?;
        let along = block.vector(&row[1..])?;
        structure.elements.push(element);
        structure
            .positions_angstrom
            .push([0, 1, 2].map(|x| (0..3).map(|axis| along[axis] * axes[axis][x]).sum()));
    }
    let excited: Vec<usize> =
        (0..block.rows.len()).filter(|&atom| block.rows[atom][0] == "C:EX").collect();
    let [absorber] = excited[..] else {
        return Err(format!("{} atoms are C:ex; expected one", excited.len()));
    };
    structure
        .screen(&structure.elements)
        .map_err(|refusal| format!("it is not a whole molecule in a box: {refusal}"))?;
    Ok((structure, absorber))
}

struct Block<'a> {
    /// The words of each line that has any.
    rows: Vec<Vec<&'a str>>,
    unit_angstrom: f64,
}

impl<'a> Block<'a> {
    fn find(text: &'a str, name: &str) -> Result<Option<Self>, String> {
        let words = |line: &'a str| {
            line.split(['!', '#', ';']).next().unwrap_or("").split_whitespace().collect::<Vec<_>>()
        };
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().map(words).filter(|row| !row.is_empty());
        if !lines.any(|row| row == ["%BLOCK", name]) {
            return Ok(None);
        }
        let mut block = Self { rows: Vec::new(), unit_angstrom: 1.0 };
        for row in lines {
            match row[..] {
                ["%ENDBLOCK", ..] => return Ok(Some(block)),
                ["ANG"] => {}
                ["BOHR" | "A0"] => block.unit_angstrom = BOHR_ANGSTROM,
                ["NM"] => block.unit_angstrom = 10.0,
                _ => block.rows.push(row),
            }
        }
        Err(format!("the file is truncated inside {name}"))
    }

    fn vector(&self, words: &[&str]) -> Result<[f64; 3], String> {
        match [0, 1, 2].map(|index| words.get(index)?.parse::<f64>().ok()) {
            [Some(x), Some(y), Some(z)] => Ok([x, y, z].map(|value| value * self.unit_angstrom)),
            _ => Err(format!("expected three numbers, not {:?}", words.join(" "))),
        }
    }
}
