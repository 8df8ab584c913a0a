//! corehole-mol
