//! corehole-plot
