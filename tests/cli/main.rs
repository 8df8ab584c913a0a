//! The command, end to end.

mod analysis;
mod import_data;
mod predict;
mod scratch;
mod select;
mod split;
