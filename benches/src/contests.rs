//! Each piece of work, and what it is measured against.

use anyhow::Result;
use corehole::Device;

use crate::inputs::{BATCH, BUILT, LIBRARY, MANY, PEPTIDES, SAMPLE, SOME};
use crate::runners::Bench;
use crate::{Rate, library};

/// ISD-PaiNN's channels and layers.
const SMALL: [usize; 2] = [128, 3];
const PAPER: [usize; 2] = [512, 8];

type Side = Box<dyn Fn(&Bench) -> Result<Rate>>;

pub struct Contest {
    pub work: String,
    pub unit: &'static str,
    pub ours: Side,
    /// The other side and its name, if there is one.
    pub beside: Option<(&'static str, Side)>,
}

pub fn all(device: Device) -> Vec<Contest> {
    if device.is_gpu() {
        return networks().into_iter().chain(files()).collect();
    }
    [networks(), selections(), files(), package(), analyses()].into_iter().flatten().collect()
}

fn networks() -> Vec<Contest> {
    let tensor_net = |arguments| torch("tensor_net.py", arguments);
    let isd_painn = |arguments| torch("isd_painn.py", arguments);
    let attentive_fp = |arguments| torch("attentive_fp.py", arguments);
    vec![
        contest("Default model, file to .npz", to_npz)
            .beside(("isd_painn.py at the paper's size", isd_painn("predict batch.xyz").1)),
        contest("Default model, file to .npz", to_npz).beside(tensor_net("predict few.xyz")),
        contest("Default model, prediction in memory", |bench| {
            library::default_prediction(bench, &bench.inputs.few)
        })
        .beside(tensor_net("predict few.xyz")),
        contest("Default model, one molecule a call", library::one_at_a_time)
            .beside(tensor_net("predict one.xyz")),
        contest("Default model, peptides in memory", |bench| {
            library::default_prediction(bench, &bench.inputs.peptides)
        })
        .beside(tensor_net("predict peptides.xyz")),
        contest("Default model, training", library::default_training)
            .beside(tensor_net("train few.xyz")),
        contest("One structure of over 10,000 atoms", |bench| {
            library::per_pair(bench, std::slice::from_ref(&bench.inputs.large))
        })
        .beside(("small molecules", |bench: &Bench| library::per_pair(bench, &bench.inputs.few)))
        .counting("neighbour pairs"),
        contest("ISD-PaiNN 128 × 3, prediction", |bench| {
            library::isd_prediction(bench, SMALL, &bench.inputs.few)
        })
        .beside(isd_painn("predict few.xyz --hidden 128 --layers 3")),
        contest("ISD-PaiNN 128 × 3, peptides", |bench| {
            library::isd_prediction(bench, SMALL, &bench.inputs.peptides)
        })
        .beside(isd_painn("predict peptides.xyz --hidden 128 --layers 3")),
        contest("ISD-PaiNN 128 × 3, training", |bench| {
            library::isd_training(bench, SMALL, &bench.inputs.few)
        })
        .beside(isd_painn("train few.xyz --hidden 128 --layers 3")),
        contest("ISD-PaiNN 512 × 8, prediction", |bench| {
            library::isd_prediction(bench, PAPER, &bench.inputs.few[..BATCH])
        })
        .beside(isd_painn("predict batch.xyz")),
        contest("ISD-PaiNN 512 × 8, training", |bench| {
            library::isd_training(bench, PAPER, &bench.inputs.few[..BATCH])
        })
        .beside(isd_painn("train batch.xyz")),
        contest("Attentive FP 280, prediction", library::attentive_prediction)
            .beside(attentive_fp("predict sample.smi")),
        contest("Attentive FP 280, training", library::attentive_training)
            .beside(attentive_fp("train sample.smi")),
    ]
}

fn selections() -> Vec<Contest> {
    let diverse =
        |items, line| ("diverse.py", move |bench: &Bench| bench.timed_baseline(items, line));
    let maxmin = diverse(LIBRARY, "diverse.py maxmin library.smi 1000");
    let scaffolds = diverse(LIBRARY, "diverse.py scaffolds library.smi");
    vec![
        contest("Log-determinant, 1,000 of 133,885 × 200", library::log_determinant)
            .beside(diverse(1, "diverse.py logdet vectors.npy 1000"))
            .counting("selections"),
        contest(
            "MaxMin, 1,000 of 20,000 SMILES",
            command(
                LIBRARY,
                "select library.smi -k 1000 --method maxmin --descriptor ecfp -o out.csv",
            ),
        )
        .beside(maxmin),
        contest(
            "MaxMin, from Python",
            python(
                LIBRARY,
                "select('library.smi', 1000, method='maxmin', descriptor='ecfp', threads=threads)",
            ),
        )
        .beside(maxmin),
        contest("Scaffold split", command(LIBRARY, "split library.smi -o out.csv"))
            .beside(scaffolds),
        contest(
            "Scaffold split, from Python",
            python(LIBRARY, "split('library.smi', threads=threads)"),
        )
        .beside(scaffolds),
    ]
}

fn files() -> Vec<Contest> {
    let rdkit =
        |line| ("conformers.py (RDKit, 3D only)", move |bench: &Bench| bench.baseline(line));
    let npz = ("file to .npz", some_to_npz);
    vec![
        contest("SMILES to .npz", command(BUILT, "predict build.smi -o out.npz"))
            .beside(rdkit("conformers.py build.smi")),
        contest("Peptides' SMILES to .npz", command(PEPTIDES, "predict peptides.smi -o out.npz"))
            .beside(rdkit("conformers.py peptides.smi")),
        contest("File to JSON", command(SOME, "predict some.xyz -o out.json")).beside(npz),
        contest("File to CSV", command(SOME, "predict some.xyz -o out.csv")).beside(npz),
        contest("File to .npz on twice the threads", |bench| {
            bench.command_on(2 * bench.threads(), MANY, "predict many.xyz -o out.npz")
        })
        .beside(("file to .npz", to_npz)),
        contest("One molecule, start to exit", command(1, "predict one.xyz"))
            .beside(("corehole --version", command(1, "--version")))
            .counting("runs"),
    ]
}

fn package() -> Vec<Contest> {
    let beside_command = |work, items, expression, arguments| {
        contest(work, python(items, expression)).beside(("the command", command(items, arguments)))
    };
    let npz = ("the command, to .npz", some_to_npz);
    vec![
        contest("Python's predict, one molecule", python(1, "predict(one).edges"))
            .beside(torch("tensor_net.py", "predict one.xyz")),
        contest("Python's predict, a file", python(SOME, "predict('some.xyz', threads=threads)"))
            .beside(npz),
        contest(
            "Python's predict_to_file",
            python(SOME, "predict_to_file('some.xyz', 'out.npz', threads=threads)"),
        )
        .beside(npz),
        beside_command(
            "Python's properties",
            SAMPLE,
            "properties('sample.smi', threads=threads)",
            "properties sample.smi -o out.csv",
        ),
        beside_command(
            "Python's select, by default",
            SAMPLE,
            "select('sample.smi', 100, threads=threads)",
            "select sample.smi -k 100 -o out.csv",
        ),
        beside_command(
            "Python's train, an epoch of Attentive FP",
            SAMPLE,
            "train('sample.csv', 'out', arch='attentive-fp', epochs=1, threads=threads)",
            "train --data sample.csv -o out --arch attentive-fp --epochs 1",
        ),
        beside_command(
            "Python's evaluate",
            SAMPLE,
            "evaluate('sample.csv', model='default-properties', split='all', threads=threads)",
            "evaluate --data sample.csv --model default-properties --split all",
        ),
    ]
}

/// They have no peer.
fn analyses() -> Vec<Contest> {
    let analyses = [
        ("xps", "one.xyz", "xps(one)"),
        ("eels", "one.xyz --kv 200 --collection 10", "eels(one)"),
        ("optical", "one.xyz --density 1", "optical(one, 1.0)"),
        ("compare", "synthetic-unknown.csv one.xyz", "compare('synthetic-unknown.csv', one)"),
        (
            "match",
            "synthetic-unknown.csv few.xyz",
            "match('synthetic-unknown.csv', 'few.xyz', threads=threads)",
        ),
        (
            "match --mixture",
            "synthetic-mixture.xdi candidates.smi",
            "unmix('synthetic-mixture.xdi', 'candidates.smi', threads=threads)",
        ),
        ("average", "glycine-conformers.xyz", "average('glycine-conformers.xyz', threads=threads)"),
        (
            "tilt",
            "synthetic-angles.txt --angles 20,40,55,70,90 --window 284,286.2",
            "tilt('synthetic-angles.txt', [20, 40, 55, 70, 90], (284, 286.2))",
        ),
        ("predict --plot", "out.png one.xyz", "predict(one).save('out.png')"),
    ];
    let both = |(name, arguments, expression)| {
        let line = format!("{name} {arguments}");
        [
            contest(&format!("Analysis: {name}"), move |bench| bench.command(1, &line))
                .counting("runs"),
            contest(&format!("Analysis: {name}, from Python"), python(1, expression))
                .counting("calls"),
        ]
    };
    analyses.into_iter().flat_map(both).collect()
}

fn contest(work: &str, ours: impl Fn(&Bench) -> Result<Rate> + 'static) -> Contest {
    Contest { work: work.to_owned(), unit: "molecules", ours: Box::new(ours), beside: None }
}

impl Contest {
    fn beside(
        self,
        (name, side): (&'static str, impl Fn(&Bench) -> Result<Rate> + 'static),
    ) -> Self {
        Self { beside: Some((name, Box::new(side))), ..self }
    }

    fn counting(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }
}

fn command(items: usize, arguments: &'static str) -> impl Fn(&Bench) -> Result<Rate> {
    move |bench| bench.command(items, arguments)
}

fn python(items: usize, expression: &'static str) -> impl Fn(&Bench) -> Result<Rate> {
    move |bench| bench.package(items, expression)
}

fn torch(
    program: &'static str,
    arguments: &'static str,
) -> (&'static str, impl Fn(&Bench) -> Result<Rate>) {
    (program, move |bench: &Bench| bench.torch(&format!("{program} {arguments}")))
}

fn to_npz(bench: &Bench) -> Result<Rate> {
    bench.command(MANY, "predict many.xyz -o out.npz")
}

fn some_to_npz(bench: &Bench) -> Result<Rate> {
    bench.command(SOME, "predict some.xyz -o out.npz")
}
