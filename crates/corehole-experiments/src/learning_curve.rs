//! The tensor network's error against the number of labels, and what it gains from picking them.

use corehole::data::{Dataset, Labelled, Split};
use corehole::export::{Align, Columns};
use corehole::nn::{Settings, SpectrumModel};
use corehole::plot::{Axis, Chart, Figure, Series};
use corehole::select::{LogDet, Vectors, greedy, random};
use corehole::spectra::Edge;
use corehole::{Error, Result};

use crate::breakdown::{scores_of, source};
use crate::statistics::{sample, shown, slope};
use crate::{Lab, Preset, Report};

/// The `source` of the molecules that stand for what users bring.
const USERS_CHEMISTRY: [&str; 8] =
    ["semiconductors", "drugs", "peptides", "polymers", "pairs", "reagents", "halides", "groups"];

/// The sizes of the training sets, and how each is trained.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The same for every run.
    pub settings: Settings,
    /// Molecules at each point of the curve. Each set holds the smaller ones.
    pub sizes: Vec<usize>,
    /// Molecules held before any are picked. None of them is of users' chemistry.
    pub held: usize,
    /// Molecules of users' chemistry that are added to those.
    pub picks: usize,
    /// How many random batches the picks are compared with.
    pub draws: u64,
}

impl Plan {
    /// `Paper` trains each point as long as `corehole train` does by default.
    pub fn new(preset: Preset) -> Result<Self> {
        let mut settings = Settings::standard("tensor")?;
        let (epochs, points, draws) = match preset {
            Preset::Quick => (8, 3, 1),
            Preset::Full => (12, 5, 2),
            Preset::Paper => (settings.recipe.epochs, 5, 5),
        };
        settings.recipe.epochs = epochs;
        let sizes = [300, 600, 1200, 2400, usize::MAX][..points].to_vec();
        Ok(Self { settings, sizes, held: 500, picks: 100, draws })
    }
}

/// One training set, and the median tensor errors of its model for C, N and O.
struct Point {
    name: String,
    molecules: usize,
    sites: usize,
    errors: [Option<f64>; 3],
}

/// Trains on growing parts of the `train` split and on picked batches, and scores on `test`.
pub fn run(lab: &Lab, data: &Dataset, plan: &Plan) -> Result<Report> {
    let mut pool: Vec<&Labelled> = data.part(Split::Train).collect();
    sample(&mut pool, usize::MAX, |_| ());
    let study = Study { lab, data, plan };
    let point = |&size: &usize| study.point("Random", &pool[..size.min(pool.len())], |_| true);
    let curve = plan.sizes.iter().map(point).collect::<Result<Vec<_>>>()?;
    let batches = study.batches(&pool)?;

    let (mut setup, mut chart) = (Vec::new(), Vec::new());
    setup.push(format!("The default network, {} epochs for each set", plan.settings.recipe.epochs));
    for (index, edge) in Edge::ALL.into_iter().enumerate() {
        let known = curve.iter().filter_map(|one| Some((one.molecules as f64, one.errors[index]?)));
        let (sizes, errors): (Vec<f64>, Vec<f64>) = known.unzip();
        let [x, y] = [&sizes, &errors].map(|all| all.iter().map(|x| x.ln()).collect::<Vec<_>>());
        setup.push(format!(
            "{edge}: the error goes as the number to the power {:.2}",
            slope(&x, &y)
        ));
        chart.push(Series::line(&sizes, &errors).label(edge.symbol()));
    }
    let chart =
        Chart::new(Axis::new("Training molecules").log(), Axis::new("Median tensor error").log())
            .with_all(chart);
    let rows = curve.iter().chain(&batches).map(Point::cells);
    Ok(Report {
        title: "Error against the number of labels".into(),
        setup,
        tables: vec![
            table("Scored on all of test", &curve),
            table("Scored on users' chemistry", &batches),
        ],
        findings: Vec::new(),
        files: vec![
            lab.write_figure("learning-curve.svg", &Figure::new(1).with(chart))?,
            lab.write_csv("learning-curve.csv", "training_set,molecules,sites,c,n,o", rows)?,
        ],
    })
}

struct Study<'a> {
    lab: &'a Lab,
    data: &'a Dataset,
    plan: &'a Plan,
}

impl Study<'_> {
    /// What is held, then that with the picks of `select --against`, then with each random batch.
    fn batches(&self, pool: &[&Labelled]) -> Result<Vec<Point>> {
        let (mut candidates, mut held): (Vec<&Labelled>, Vec<&Labelled>) =
            pool.iter().partition(|molecule| is_users(molecule));
        held.truncate(self.plan.held);
        let model = self.train(&held)?;
        candidates.retain(|molecule| model.check(&molecule.structure).is_ok());
        if candidates.len() < self.plan.picks {
            let (count, sources) = (self.plan.picks, USERS_CHEMISTRY.join(", "));
            let cause = format!("the data need {count} training molecules from {sources}");
            return Err(Error::Refused(cause));
        }
        let all = [&held[..], &candidates].concat();
        let structures: Vec<_> = all.iter().map(|molecule| &molecule.structure).collect();
        let descriptors = model.descriptors(&structures)?;
        let vectors = Vectors::new(descriptors.concat(), descriptors[0].len())?;
        let held_indices: Vec<usize> = (0..held.len()).collect();
        let picks = greedy(&mut LogDet::new(&vectors)?, &held_indices, self.plan.picks)?;
        let picks = picks.iter().map(|pick| pick.index).collect();
        let mut batches =
            vec![("Held".to_owned(), Vec::new()), ("Held and picked".to_owned(), picks)];
        for seed in 0..self.plan.draws {
            let picks = random(all.len(), &held_indices, self.plan.picks, seed)?;
            batches.push((format!("Held and random batch {}", seed + 1), picks));
        }
        let point = |(name, picks): (String, Vec<usize>)| {
            let added = picks.iter().map(|&index| all[index]);
            self.point(&name, &held.iter().copied().chain(added).collect::<Vec<_>>(), is_users)
        };
        batches.into_iter().map(point).collect()
    }

    fn train(&self, molecules: &[&Labelled]) -> Result<SpectrumModel> {
        let molecules = molecules.iter().copied().cloned().collect();
        self.lab.spectrum_model(&Dataset { molecules, axes: self.data.axes }, &self.plan.settings)
    }

    fn point(
        &self,
        name: &str,
        molecules: &[&Labelled],
        is_scored: fn(&Labelled) -> bool,
    ) -> Result<Point> {
        let model = self.train(molecules)?;
        // A model refuses the elements that it has never seen.
        let is_known = |one: &&Labelled| model.check(&one.structure).is_ok();
        let test = self.data.part(Split::Test).filter(is_known).cloned().collect();
        let test = Dataset { molecules: test, axes: self.data.axes };
        let scores = scores_of(&model.evaluate(&test, None)?, &test, &is_scored);
        let error = |edge| scores.iter().find(|score| score.edge == edge)?.median_tensor_error;
        Ok(Point {
            name: name.to_owned(),
            molecules: molecules.len(),
            sites: molecules.iter().map(|molecule| molecule.sites.len()).sum(),
            errors: Edge::ALL.map(error),
        })
    }
}

impl Point {
    fn cells(&self) -> Vec<String> {
        let counts = [self.name.clone(), self.molecules.to_string(), self.sites.to_string()];
        [counts, self.errors.map(shown)].concat()
    }
}

fn table(title: &str, points: &[Point]) -> Columns {
    let headings = ["Molecules", "Sites", "C", "N", "O"].map(|heading| (heading, Align::Right));
    let mut table = Columns::new([(title, Align::Left)].into_iter().chain(headings));
    points.iter().for_each(|point| table.push(point.cells()));
    table
}

fn is_users(molecule: &Labelled) -> bool {
    source(molecule).is_some_and(|source| USERS_CHEMISTRY.contains(&source))
}
