//! Intensities as decimals that read back exactly.
//!
//! CSV and JSON hold some 20,000 of them for each molecule, and a printer of shortest forms takes
//! longer over those than the network does. Nearly all are small, so one notation serves, with the
//! seven to nine digits that the number's exponent calls for.

/// The most that [`put`] writes.
pub(super) const ROOM: usize = 17;

/// The exponent fields of the numbers from 2⁻¹²⁶ up to 1/16.
const SMALL: std::ops::Range<usize> = 1..123;

/// For each exponent field, the gap between neighbouring floats as g × 10⁻ᵏ, with g from 1 to 10.
static GAPS: [(f64, usize); SMALL.end] = {
    let mut gaps = [(0.0, 0); SMALL.end];
    let (mut field, mut gap, mut k) = (150, 1.0, 0);
    while field > 0 {
        (field, gap) = (field - 1, gap / 2.0);
        if gap < 1.0 {
            (gap, k) = (gap * 10.0, k + 1);
        }
        if field < SMALL.end {
            gaps[field] = (gap, k);
        }
    }
    gaps
};

/// `000` to `999`, each padded to four bytes.
static TRIPLES: [[u8; 4]; 1000] = {
    let (mut texts, mut n) = ([*b"0000"; 1000], 0);
    while n < 1000 {
        texts[n][0] += (n / 100) as u8;
        texts[n][1] += (n / 10 % 10) as u8;
        texts[n][2] += (n % 10) as u8;
        n += 1;
    }
    texts
};

/// Writes a comma and the number at `end`, and returns the new end. It may spoil all [`ROOM`].
#[inline(always)]
pub(super) fn put(value: f32, text: &mut [u8], end: usize) -> usize {
    let room = &mut text[end..end + ROOM];
    room[..2].copy_from_slice(b",-");
    let bits = value.to_bits();
    let (field, fraction) = ((bits >> 23 & 0xff) as usize, bits & 0x7f_ffff);
    // Below a power of two the gap is only half as wide.
    if !SMALL.contains(&field) || fraction == 0 {
        return end + 1 + put_shortest(value, &mut room[1..]);
    }
    // Floats lie more than 1 apart on this scale, so the nearest whole number reads back as this one.
    // Adding 2⁵² leaves it in the low bits.
    let (gap, k) = GAPS[field];
    let whole = (f64::from(fraction | 0x80_0000) * gap + 4_503_599_627_370_496.0).to_bits() as u32;
    let missing = usize::from(whole < 100_000_000) + usize::from(whole < 10_000_000);
    let nine_digits = (whole * [1, 10, 100][missing]) as usize;

    let (first, high) = (1 + (bits >> 31) as usize, TRIPLES[nine_digits / 1_000_000]);
    room[first + 1..first + 5].copy_from_slice(&high);
    room[first..first + 2].copy_from_slice(&[high[0], b'.']);
    room[first + 4..first + 8].copy_from_slice(&TRIPLES[nine_digits / 1000 % 1000]);
    room[first + 7..first + 11].copy_from_slice(&TRIPLES[nine_digits % 1000]);
    let (mark, exponent) = (first + 10 - missing, k + missing - 8);
    let is_long = usize::from(exponent >= 10);
    room[mark..mark + 2].copy_from_slice(b"e-");
    room[mark + 2..mark + 4].copy_from_slice(&TRIPLES[exponent][2 - is_long..][..2]);
    end + mark + 3 + is_long
}

#[inline(never)]
fn put_shortest(value: f32, text: &mut [u8]) -> usize {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    text[..digits.len()].copy_from_slice(digits);
    digits.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(value: f32) -> String {
        let mut text = [0; ROOM];
        let end = put(value, &mut text, 0);
        String::from_utf8(text[1..end].to_vec()).unwrap()
    }

    #[test]
    fn numbers_look_as_expected() {
        let values =
            [0.026_722_783, -5.428_834_6e-10, 0.010_000_001, 0.0, 0.25, 291.2157, f32::NAN];
        let expected =
            ["2.6722783e-2", "-5.4288346e-10", "1.00000007e-2", "0.0", "0.25", "291.2157", "NaN"];
        assert_eq!(values.map(text), expected);
    }

    #[test]
    fn numbers_read_back_exactly_in_either_precision() {
        let ends =
            (0..512u32).flat_map(|top| [0, 1, 0x7f_ffff].map(|fraction| top << 23 | fraction));
        let values = (0..=u32::MAX).step_by(20_011).chain(ends).map(f32::from_bits);
        for value in values.filter(|value| value.is_finite()) {
            let text = text(value);
            assert_eq!(text.parse::<f32>().unwrap().to_bits(), value.to_bits(), "{text}");
            assert_eq!(text.parse::<f64>().unwrap() as f32, value, "{text}");
        }
    }
}
