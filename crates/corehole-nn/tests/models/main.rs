//! Whole models through the public interface: their symmetries, their training and their files.

mod correction;
mod files;
mod made_up;
mod symmetry;
mod training;
