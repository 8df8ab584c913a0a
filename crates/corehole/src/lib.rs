//! corehole
