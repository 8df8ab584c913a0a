//! SubMo-GNN's results, read to ±0.01 from the plots in its authors' release (GitHub,
//! tomotomonakanaka/SUBMO, commits 810ae89 and f40a054), and this run's findings beside them.

use super::contest::Contest;
use crate::Finding;
use crate::statistics::mean;

/// The quantities for which a rescaled WDUD was published.
pub(super) const QUANTITIES: [&str; 9] =
    ["mu", "alpha", "homo", "lumo", "gap", "r2", "zpve", "u0/electron", "cv/mode"];
pub(super) const FINGERPRINT_SELECTORS: [&str; 4] = ["MS-MK", "MM-MK", "MS-EF", "MM-EF"];

const SUBMO: [f64; 9] = [0.89, 0.82, 0.55, 0.67, 0.58, 0.60, 0.62, 0.52, 0.82];
const RESCALED_WDUDS: [(&str, [f64; 9]); 11] = [
    ("SubMo-GNN", SUBMO),
    ("MS-MK", [1.05, 0.85, 0.88, 0.77, 0.84, 0.83, 0.79, 0.78, 0.86]),
    ("MM-MK", [1.01, 0.91, 0.91, 0.89, 0.92, 0.87, 0.84, 0.93, 0.94]),
    ("MS-EF", [0.98, 0.87, 0.75, 0.90, 0.77, 0.81, 0.81, 0.57, 0.87]),
    ("MM-EF", [0.98, 0.96, 0.89, 0.81, 0.95, 0.88, 0.89, 0.78, 0.90]),
    ("log-det N", SUBMO),
    ("MS N", [0.93, 0.81, 0.63, 0.77, 0.67, 0.52, 0.45, 0.47, 0.84]),
    ("MM N", [0.90, 0.87, 0.62, 0.73, 0.70, 0.62, 0.76, 0.63, 0.85]),
    ("log-det no N", [0.86, 0.86, 0.57, 0.50, 0.56, 0.63, 0.76, 0.50, 0.77]),
    ("MS no N", [0.98, 0.83, 0.84, 0.75, 0.88, 0.37, 0.43, 0.29, 0.79]),
    ("MM no N", [0.92, 0.86, 0.65, 0.55, 0.65, 0.58, 0.71, 0.51, 0.81]),
];

pub(super) fn rescaled_wduds(selector: &str) -> Option<[f64; 9]> {
    RESCALED_WDUDS.into_iter().find(|(name, _)| *name == selector).map(|(_, values)| values)
}

/// This run's mean over the quantities that were published.
pub(super) fn mean_wdud(qm9: &Contest<'_>, selector: &str) -> f64 {
    mean(&QUANTITIES.map(|quantity| qm9.rescaled_wdud(selector, quantity)))
}

pub(super) fn findings(qm9: &Contest<'_>) -> Vec<Finding> {
    let [homo, gap, r2] =
        ["homo", "gap", "r2"].map(|quantity| qm9.rescaled_wdud("SubMo-GNN", quantity));
    let submo = mean_wdud(qm9, "SubMo-GNN");
    let best_fingerprint =
        FINGERPRINT_SELECTORS.map(|name| mean_wdud(qm9, name)).into_iter().fold(f64::MAX, f64::min);
    let [maccs, ecfp] = qm9.score("SubMo-GNN").mpds;
    let [least_maccs, least_ecfp] = [0, 1].map(|index| {
        FINGERPRINT_SELECTORS
            .map(|name| qm9.score(name).mpds[index])
            .into_iter()
            .fold(f64::MAX, f64::min)
    });
    let [with, without] = ["log-det N", "log-det no N"].map(|selector| mean_wdud(qm9, selector));
    vec![
        Finding::new(
            "SubMo-GNN's rescaled WDUD is 0.55 for HOMO, 0.58 for the gap and 0.60 for R2.",
            format!("{homo:.2}, {gap:.2} and {r2:.2}."),
            homo < 0.555 && gap < 0.585 && r2 < 0.605,
        ),
        Finding::new(
            "Its properties are more diverse than any fingerprint selector's: a mean of 0.67 against 0.81.",
            format!("{submo:.2} against {best_fingerprint:.2}."),
            submo < best_fingerprint,
        ),
        Finding::new(
            "Its structures are about as diverse as theirs: MPD 0.84 and 0.95, where their lowest are 0.79 and 0.94.",
            format!(
                "{maccs:.2} and {ecfp:.2}, where their lowest are {least_maccs:.2} and {least_ecfp:.2}."
            ),
            maccs > least_maccs - 0.01 && ecfp > least_ecfp - 0.01,
        ),
        Finding::new(
            "The normalisation layer changes the log-determinant's mean by less than 0.05: 0.67 with it and without.",
            format!("{with:.2} with it and {without:.2} without."),
            (with - without).abs() < 0.05,
        ),
    ]
}

pub(super) fn transfer_finding(transfer: Option<&Contest<'_>>) -> Finding {
    let paper =
        "The QM9 network picks diverse values of other properties too, in other sets of molecules.";
    let Some(transfer) = transfer else { return Finding::new(paper, "No table was named.", None) };
    let wdud = mean(&transfer.score("SubMo-GNN").rescaled_wduds);
    Finding::new(
        paper,
        format!("Its rescaled WDUD is {wdud:.2}, where random picks have 1."),
        wdud < 1.0,
    )
}
