//! The selectors and criteria against goldens, and against slow, plain versions of themselves.

mod goldens;
mod properties;

use corehole_select::Pick;

fn order(picks: &[Pick]) -> Vec<usize> {
    picks.iter().map(|pick| pick.index).collect()
}
