//! Training, validation and test parts.

use std::fmt;
use std::str::FromStr;

/// The part of a data set that a molecule belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Split {
    /// Fitted on.
    Train,
    /// Used to choose between models.
    Valid,
    /// Used only to score.
    Test,
}

/// A word that names no [`Split`].
#[derive(Debug, thiserror::Error)]
#[error("unknown split '{0}': expected train, valid or test")]
pub struct UnknownSplit(String);

impl Split {
    /// The three parts, in their usual order.
    pub const ALL: [Split; 3] = [Split::Train, Split::Valid, Split::Test];
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Split::Train => "train",
            Split::Valid => "valid",
            Split::Test => "test",
        })
    }
}

impl FromStr for Split {
    type Err = UnknownSplit;

    fn from_str(text: &str) -> Result<Self, UnknownSplit> {
        match text.trim().to_ascii_lowercase().as_str() {
            "train" => Ok(Split::Train),
            "valid" | "val" | "validation" => Ok(Split::Valid),
            "test" => Ok(Split::Test),
            _ => Err(UnknownSplit(text.to_owned())),
        }
    }
}

/// The ISD-PaiNN paper's random split of `count` molecules, 64 : 16 : 20. Its own seed is 0.
///
/// A fifth is taken out for testing and then a fifth of the rest for validation, each time from the
/// front of NumPy's `RandomState(seed).permutation`.
pub fn random_split(count: usize, seed: u32) -> Vec<Split> {
    let mut splits = vec![Split::Train; count];
    let mut rest: Vec<usize> = (0..count).collect();
    for split in [Split::Test, Split::Valid] {
        MersenneTwister::new(seed).shuffle(&mut rest);
        for index in rest.drain(..rest.len().div_ceil(5)) {
            splits[index] = split;
        }
    }
    splits
}

/// MT19937 (Matsumoto and Nishimura, 1998), the generator behind NumPy's legacy interface.
struct MersenneTwister {
    state: [u32; 624],
    next: usize,
}

impl MersenneTwister {
    fn new(seed: u32) -> Self {
        let mut state = [seed; 624];
        for i in 1..state.len() {
            let mixed = state[i - 1] ^ (state[i - 1] >> 30);
            state[i] = mixed.wrapping_mul(1_812_433_253).wrapping_add(i as u32);
        }
        Self { state, next: 0 }
    }

    fn draw(&mut self) -> u32 {
        let ahead = |steps: usize| self.state[(self.next + steps) % 624];
        let joined = (ahead(0) & 0x8000_0000) | (ahead(1) & 0x7FFF_FFFF);
        let mut word = ahead(397) ^ (joined >> 1) ^ ((joined & 1) * 0x9908_B0DF);
        self.state[self.next] = word;
        self.next = (self.next + 1) % 624;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9D2C_5680;
        word ^= (word << 15) & 0xEFC6_0000;
        word ^ (word >> 18)
    }

    /// Fisher-Yates from the end, drawing each index by masking and rejection, as NumPy does.
    fn shuffle(&mut self, items: &mut [usize]) {
        for last in (1..items.len()).rev() {
            let mask = (last + 1).next_power_of_two() - 1;
            let mut other = usize::MAX;
            while other > last {
                other = self.draw() as usize & mask;
            }
            items.swap(last, other);
        }
    }
}
