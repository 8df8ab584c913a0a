//! One measured spectrum against a library of molecules, for a ranking or a mixture.

use corehole_spectra::{Curve, Fit, FitSettings, Matcher, Result, Similarity, fit_mixture};
use serde::Serialize;

use super::Sample;
use crate::Prediction;

/// A measurement that is ready to score molecules, on any number of threads.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    sample: &'a Sample,
    settings: FitSettings,
    matcher: Matcher,
}

/// One molecule of a library.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    /// Its place in the library, from 0.
    pub record_index: usize,
    /// Its name there.
    pub name: String,
    /// In Hill order.
    pub formula: String,
    /// How well it fits by itself. A molecule without the measured element scores 0.
    #[serde(flatten)]
    pub similarity: Similarity,
    /// Its [`Sample::counterpart`] and number of absorbing atoms, if it has any and they were kept.
    #[serde(skip)]
    pub spectrum: Option<(Curve, usize)>,
}

/// Collects candidates. Only the best keep their spectra, so a library may be of any size.
#[derive(Clone, Debug)]
pub struct Ranking {
    best: Vec<Candidate>,
    rest: Vec<Candidate>,
    kept_spectra: usize,
}

/// One molecule's part of a mixture.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Component {
    /// Its place in the library, from 0.
    pub record_index: usize,
    /// Its name there.
    pub name: String,
    /// In Hill order.
    pub formula: String,
    /// Its fraction of the absorbing atoms.
    pub atom_fraction: f64,
    /// Its fraction of the molecules that have such atoms.
    pub mole_fraction: f64,
    /// What it adds to the fit; empty if that is nothing.
    pub part: Vec<f64>,
}

impl<'a> Search<'a> {
    /// Fails if the measurement has no signal in the settings' window.
    pub fn new(sample: &'a Sample, settings: FitSettings) -> Result<Search<'a>> {
        Ok(Search {
            sample,
            settings,
            matcher: Matcher::new(&sample.curve, sample.technique, &settings)?,
        })
    }

    /// Scores one molecule.
    pub fn score(&self, prediction: &Prediction) -> Result<Candidate> {
        let edge = prediction.edge(self.sample.edge);
        let spectrum = edge
            .map(|edge| self.sample.counterpart(edge).map(|curve| (curve, edge.n_sites())))
            .transpose()?;
        let similarity = match &spectrum {
            Some((curve, _)) => self.matcher.score(curve)?,
            None => Similarity { score: 0.0, correlation: 0.0, shift_ev: 0.0 },
        };
        let (name, formula) = (prediction.structure.name.clone(), prediction.structure.formula());
        Ok(Candidate { record_index: prediction.record_index, name, formula, similarity, spectrum })
    }

    /// Fits the measurement as a mixture of the candidates that have spectra. Every candidate comes
    /// back, the largest fraction first.
    pub fn unmix(&self, candidates: &[Candidate]) -> Result<(Vec<Component>, Fit)> {
        let spectra = candidates.iter().filter_map(|candidate| candidate.spectrum.as_ref());
        let spectra: Vec<(&Curve, usize)> = spectra.map(|(curve, atoms)| (curve, *atoms)).collect();
        let mixture = fit_mixture(&self.sample.curve, &spectra, &self.settings)?;
        let mut parts = mixture.parts.into_iter();
        let component = |candidate: &Candidate| {
            let found = candidate.spectrum.as_ref().and_then(|_| parts.next());
            let found = found.filter(|part| part.atom_fraction > 0.0);
            let (atom_fraction, mole_fraction, part) = found
                .map(|part| (part.atom_fraction, part.mole_fraction, part.fitted))
                .unwrap_or_default();
            let (name, formula) = (candidate.name.clone(), candidate.formula.clone());
            Component {
                record_index: candidate.record_index,
                name,
                formula,
                atom_fraction,
                mole_fraction,
                part,
            }
        };
        let mut components: Vec<Component> = candidates.iter().map(component).collect();
        components.sort_by(|left, right| right.atom_fraction.total_cmp(&left.atom_fraction));
        Ok((components, mixture.fit))
    }
}

impl Ranking {
    /// A ranking in which this many of the best keep their spectra.
    pub fn new(kept_spectra: usize) -> Ranking {
        Ranking { best: Vec::new(), rest: Vec::new(), kept_spectra }
    }

    /// Adds a candidate.
    pub fn push(&mut self, candidate: Candidate) {
        let place =
            self.best.partition_point(|kept| kept.similarity.score >= candidate.similarity.score);
        self.best.insert(place, candidate);
        if self.best.len() > self.kept_spectra {
            self.rest.extend(self.best.pop().map(|last| Candidate { spectrum: None, ..last }));
        }
    }

    /// The candidates, best first. Ties keep the library's order.
    pub fn finish(mut self) -> Vec<Candidate> {
        self.best.append(&mut self.rest);
        self.best.sort_by(|left, right| {
            let by_score = right.similarity.score.total_cmp(&left.similarity.score);
            by_score.then(left.record_index.cmp(&right.record_index))
        });
        self.best
    }
}
