//! The command, end to end.

mod predict;
mod scratch;
