//! corehole-data
