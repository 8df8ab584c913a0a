//! The picks over their pool.

use corehole_plot::{Chart, Colour, Figure, Series};

use super::space::Space;
use super::{Method, Selection};
use crate::Result;

/// About this many of a larger pool's items, evenly spaced, stand for it.
const MAX_SHOWN: usize = 20_000;

impl Selection<'_> {
    /// The picks over the pool in its first two principal components, beside the gain of each pick.
    pub fn figure(&self) -> Result<Figure> {
        let pool = self.pool;
        let thinned = |items: Vec<usize>| {
            items.iter().step_by(items.len().div_ceil(MAX_SHOWN).max(1)).copied().collect()
        };
        let layers: [Vec<usize>; 3] =
            [thinned((0..pool.n_items()).collect()), thinned(pool.held.clone()), self.items()];
        let mut coordinates =
            pool.space.vectors(&layers.concat())?.principal_coordinates().into_iter();
        let [all, held, picks] = layers.map(|items| {
            let (x, y): (Vec<f32>, Vec<f32>) =
                coordinates.by_ref().take(items.len()).map(|[x, y]| (x, y)).unzip();
            Series::points(&x, &y)
        });
        let size = |count: usize| if count > 300 { 3.5 } else { 6.5 };
        let map = Chart::new("First principal component", "Second principal component")
            .with(all.colour(Colour::PALE).width(size(pool.n_items())).label("Pool"))
            .with_all((!pool.held.is_empty()).then(|| {
                held.colour(Colour::category(0)).width(size(pool.held.len())).label("Already held")
            }))
            .with(picks.colour(Colour::category(3)).width(size(self.picks.len())).label("Picks"));

        let (numbers, gains): (Vec<f64>, Vec<f64>) =
            (1_u32..).zip(&self.picks).map(|(number, pick)| (f64::from(number), pick.gain)).unzip();
        let curve = if gains.len() > 20 {
            Series::line(&numbers, &gains)
        } else {
            Series::points(&numbers, &gains)
        };
        let gain = match (pool.method, &pool.space) {
            (Method::LogDet | Method::Random, _) => "Rise of the log-determinant",
            (Method::MaxMin, Space::Vectors(_)) => "Distance to the nearest earlier pick",
            (Method::MaxMin, _) => "Tanimoto distance to the nearest earlier pick",
            (Method::MaxSum, _) => "Sum of distances to the earlier picks",
            (Method::Wg, _) => "Fall of the mean WDUD",
        };
        let figure =
            Figure::new(2).title(format!("{} picks", self.picks.len())).panel_size(480, 340);
        let figure = figure.subtitle(format!("from {} candidates", pool.n_candidates()));
        Ok(figure.with(map).with(Chart::new("Pick", gain).with(curve.colour(Colour::category(3)))))
    }
}
