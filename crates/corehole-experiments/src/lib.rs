//! corehole-experiments
