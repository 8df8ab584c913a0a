//! A checkpoint knows its settings only by their digest, and the defaults have changed since some
//! were written.

use std::path::Path;

use serde_json::json;

use super::checkpoint::unfinished_run;
use crate::settings::Settings;

/// The settings of the run in the checkpoint, if the request that gives `settings` today gave those
/// before the tensor network had a Hamiltonian.
pub(crate) fn earlier_settings(
    checkpoint: &Path,
    settings: &Settings,
    fingerprint: impl Fn(&Settings) -> String,
) -> Option<Settings> {
    let mut candidates = vec![settings.with(&json!({"network": {"hamiltonian_atoms": 0}})).ok()?];
    let unfinished = unfinished_run(checkpoint).filter(|run| *run != fingerprint(settings))?;
    let (asked, today) = (json!(settings), json!(Settings::standard("tensor").ok()?));
    for (table, key, earlier) in [
        ("network", "tensor_products", json!(false)),
        ("network", "bond_channels", json!(0)),
        ("network", "hidden", json!(64)),
        ("network", "channels", json!(48)),
        ("network", "lines", json!(48)),
        ("recipe", "weight_decay", json!(0.2)),
    ] {
        // Today's default may also have been asked for by name, so both are tried.
        if asked[table][key] == today[table][key] {
            let change = json!({table: {key: earlier}});
            let changed = candidates.iter().filter_map(|candidate| candidate.with(&change).ok());
            candidates = changed.chain(candidates.clone()).collect();
        }
    }
    candidates.into_iter().find(|candidate| fingerprint(candidate) == unfinished)
}
