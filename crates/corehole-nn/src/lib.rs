//! corehole-nn
