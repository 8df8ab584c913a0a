//! EMSA/MSA (ISO 22029).

use super::{
    Measurement, ReadError, Technique, columns, excerpt,
    table::{Cell, Table},
};

pub(super) fn is_msa(text: &str) -> bool {
    let mut keywords = text.lines().take(20).filter_map(keyword);
    keywords.any(|(name, value)| name == "FORMAT" && value.to_ascii_uppercase().contains("EMSA"))
}

pub(super) fn read(text: &str) -> Result<Measurement, ReadError> {
    let mut lines = text.lines().zip(1..);
    let header = Header::read(&mut lines)?;
    let mut table = Table::default();
    let mut pending_energy = None;
    for (line, number) in lines {
        if let Some((name, _)) = keyword(line) {
            if name == "ENDOFDATA" {
                break;
            }
            continue;
        }
        let texts = line
            .split(|c: char| (c == ',' && !header.has_decimal_commas) || c.is_whitespace())
            .filter(|text| !text.is_empty());
        for text in texts {
            let cell = Cell::parse(text);
            if cell == Cell::Text {
                let cause = format!("'{}' is not a number", excerpt(text));
                return Err(ReadError::Line { line: number, cause });
            }
            let energy = match header.offset_and_step {
                Some((offset, step)) => {
                    Some(Cell::Number(offset + table.lines.len() as f64 * step))
                }
                None => pending_energy.take(),
            };
            match energy {
                Some(energy) => table.push(number, &[energy, cell])?,
                None => pending_energy = Some(cell),
            }
        }
        if pending_energy.is_some() {
            let cause = "DATATYPE XY needs an intensity for each energy".into();
            return Err(ReadError::Line { line: number, cause });
        }
    }
    if table.columns.len() < 2 {
        return Err(ReadError::Content("found no numbers after #SPECTRUM".into()));
    }
    table.names = vec![format!("energy {}", header.unit), String::new()];
    Ok(Measurement { technique: header.technique, ..columns::pair_with_energies(table)? })
}

struct Header {
    /// For DATATYPE Y; XY has its energies in the data.
    offset_and_step: Option<(f64, f64)>,
    has_decimal_commas: bool,
    unit: &'static str,
    technique: Technique,
}

impl Header {
    /// Reads up to `#SPECTRUM`. NPOINTS is not used, since files get it wrong.
    fn read<'a>(lines: &mut impl Iterator<Item = (&'a str, usize)>) -> Result<Header, ReadError> {
        let (mut offset, mut step, mut has_energies) = (None, None, false);
        let mut has_decimal_commas = false;
        let (mut unit, mut technique) = ("eV", Technique::EnergyLoss);
        for (line, number) in lines {
            let Some((name, value)) = keyword(line) else { continue };
            let value = excerpt(value).to_ascii_uppercase();
            // The standard's own sample writes numbers such as `2.0 E-06`.
            let parsed = match Cell::parse(&value.replace(' ', "")) {
                Cell::Number(parsed) => Some(parsed),
                _ => None,
            };
            match name.as_str() {
                "OFFSET" => offset = parsed,
                "XPERCHAN" => {
                    (step, has_decimal_commas) = (parsed, parsed.is_some() && value.contains(','))
                }
                "DATATYPE" => has_energies = value == "XY",
                "XUNITS" if value.contains("KEV") => unit = "keV",
                "XUNITS"
                    if value.contains("MEV")
                        || matches!(&value[..], "NM" | "CHANNEL" | "CHANNELS") =>
                {
                    let cause = format!("XUNITS must be eV or keV, not {value}");
                    return Err(ReadError::Line { line: number, cause });
                }
                "SIGNALTYPE" if value == "PES" => technique = Technique::Photoemission,
                "SIGNALTYPE" if !matches!(&value[..], "" | "ELS" | "EELS") => {
                    let cause = format!("SIGNALTYPE {value} is not an energy-loss spectrum");
                    return Err(ReadError::Line { line: number, cause });
                }
                "SPECTRUM" => {
                    let offset_and_step = offset.zip(step).filter(|_| !has_energies);
                    if offset_and_step.is_none() && !has_energies {
                        let cause =
                            "DATATYPE Y needs numbers for #OFFSET and #XPERCHAN above".into();
                        return Err(ReadError::Line { line: number, cause });
                    }
                    return Ok(Header { offset_and_step, has_decimal_commas, unit, technique });
                }
                _ => {}
            }
        }
        Err(ReadError::Content("an EMSA/MSA file needs a #SPECTRUM line".into()))
    }
}

/// The upper-case name, without its unit, and the value of `#BEAMKV   -kV: 120.0`.
fn keyword(line: &str) -> Option<(String, &str)> {
    let line = line.trim_start().strip_prefix('#')?;
    let (key, value) = line.split_once(':').unwrap_or((line, ""));
    let name = key.trim_start().split([' ', '\t', '-']).next()?;
    Some((name.to_ascii_uppercase(), value))
}
