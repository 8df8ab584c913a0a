//! The command, end to end.

mod analysis;
mod gpu;
mod import_data;
mod manual;
mod predict;
mod scratch;
mod select;
mod split;
mod stored;
mod train;
