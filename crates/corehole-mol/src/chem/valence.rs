//! The valence model, which agrees with RDKit's. Elements are given by atomic number.

/// The usual valences, lowest first. Empty for metals that take any number of bonds.
pub(super) fn usual(number: u8) -> &'static [i32] {
    match number {
        2 | 10 | 18 | 36 | 86 => &[0],
        1 | 3 | 9 | 11 | 17 | 19 | 35 | 37 | 55 | 87 => &[1],
        4 | 8 | 12 | 20 | 38 | 56 | 88 => &[2],
        5 | 7 | 13 | 31 | 49 => &[3],
        6 | 14 | 32 => &[4],
        15 | 33 | 51 | 83 => &[3, 5],
        16 | 34 | 52 | 84 => &[2, 4, 6],
        50 | 82 => &[2, 4],
        53 | 85 => &[1, 3, 5],
        54 => &[0, 2, 4, 6],
        _ => &[],
    }
}

/// Electrons outside the last closed shell.
pub(super) fn outer_electrons(number: u8) -> i32 {
    let closed = match number {
        0..=2 => 0,
        3..=10 => 2,
        11..=18 => 10,
        19..=29 => 18,
        30..=36 => 28,
        37..=47 => 36,
        48..=54 => 46,
        55..=71 => 54,
        72..=79 => 68,
        80..=86 => 78,
        _ => 86,
    };
    i32::from(number - closed)
}

pub(super) fn is_metal(number: u8) -> bool {
    !matches!(number, 1 | 2 | 5..=10 | 14..=18 | 33..=36 | 52..=54 | 85 | 86)
}

/// The neutral element with as many electrons as this ion.
pub(super) fn isoelectronic(number: u8, charge: i8) -> u8 {
    (i32::from(number) - i32::from(charge)).clamp(0, 118) as u8
}

/// The lowest allowed valence that holds `valence` bonds, or `None` if they are too many.
pub(super) fn filled(number: u8, charge: i8, valence: i32) -> Option<i32> {
    if usual(number).is_empty() {
        return Some(valence);
    }
    let like = isoelectronic(number, charge);
    // Anions of P, S, As and Se keep their own high valences, which halogens lack.
    let hypervalent = matches!((number, like), (15 | 16, 17..) | (33 | 34, 35..));
    let (valences, shift) =
        if hypervalent { (usual(number), i32::from(charge)) } else { (usual(like), 0) };
    let unlimited = valences.is_empty()
        || matches!(like, 3 | 11 | 12 | 19 | 20 | 37 | 38 | 56 | 88) && !hypervalent
        || (number, charge, valence) == (1, -1, 2);
    let allowed = valences.iter().map(|usual| usual + shift).find(|&usual| usual >= valence);
    allowed.or(unlimited.then_some(valence))
}

/// The unpaired electrons of an atom whose hydrogens are all stated.
pub(super) fn radical_electrons(number: u8, charge: i8, valence: i32) -> u8 {
    let (outer, charge) = (outer_electrons(number), i32::from(charge));
    let unshared = outer - valence - charge;
    if usual(number).is_empty() {
        return u8::from(valence == 0 && unshared % 2 == 1);
    }
    let shell = if number <= 2 { 2 } else { 8 };
    let mut gaps = shell - outer - valence + charge;
    if gaps < 0 {
        let higher = usual(number).iter().map(|usual| usual - valence + charge);
        gaps = higher.filter(|_| usual(number).len() > 1).find(|&gaps| gaps >= 0).unwrap_or(0);
    }
    (if unshared >= 0 { gaps.min(unshared) } else { gaps }) as u8
}
