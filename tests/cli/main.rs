//! The command, end to end.

mod analysis;
mod predict;
mod scratch;
mod select;
mod split;
