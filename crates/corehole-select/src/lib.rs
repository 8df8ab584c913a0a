//! corehole-select
