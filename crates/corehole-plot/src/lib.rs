//! Figures of spectra and molecules, as SVG, PNG or HTML. It takes plain arrays and returns bytes.
//!
//! ```
//! use corehole_plot::{Axis, Chart, Figure, Format, Series};
//!
//! let energies_ev = [289.0, 290.0, 291.0, 292.0];
//! let chart = Chart::new(Axis::new("Binding energy (eV)").reversed(), "Counts")
//!     .with(Series::points(&energies_ev, &[0.1, 1.1, 0.3, 0.0]).label("Measured"))
//!     .with(Series::line(&energies_ev, &[0.1, 1.0, 0.4, 0.0]).label("Predicted").dashed())
//!     .marker(290.0, 1.1, "C1");
//! let figure = Figure::new(1).title("Benzene").with(chart);
//! let bytes = figure.render(Format::from_path("xps.png".as_ref())?)?;
//! assert!(bytes.starts_with(b"\x89PNG"));
//! # Ok::<(), corehole_plot::Error>(())
//! ```

mod canvas;
mod chart;
mod colour;
mod drawing;
mod figure;
mod prediction;

use std::path::PathBuf;

pub use chart::{Axis, Chart, Series};
pub use colour::Colour;
pub use drawing::{Drawing, atom_label};
pub use figure::{Figure, Format, Panel};
pub use prediction::{EdgeCurves, SiteCurves, prediction_figure, render_prediction};

/// Why a figure could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The path's extension names no [`Format`].
    #[error("the name of a plot must end in .svg, .png or .html, and {} does not", .0.display())]
    UnknownFormat(PathBuf),
    /// The image could not be made or encoded.
    #[error("cannot make the PNG image: {0}")]
    Png(String),
}
