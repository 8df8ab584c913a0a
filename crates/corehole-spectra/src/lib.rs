//! corehole-spectra
