//! The commands that the how-to pages show.

use crate::scratch::{Scratch, repository};

/// The `corehole` commands in a page's `sh` blocks, without the program's name.
fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let text = blocks.collect::<String>().replace("\\\n", " ");
    text.lines().filter_map(|line| Some(line.strip_prefix("corehole ")?.to_owned())).collect()
}

#[test]
fn every_how_to_command_works() {
    // This page's commands need the DFT labeller, which the Python tests cover.
    let pages = repository("docs/how-to").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> = pages.filter(|path| !path.ends_with("fine-tune.md")).collect();
    assert!(pages.len() >= 8);
    for page in pages {
        let (scratch, commands) =
            (Scratch::new(), commands(&std::fs::read_to_string(&page).unwrap()));
        assert!(!commands.is_empty(), "{} shows no command", page.display());
        for command in commands {
            scratch.ok(&command);
        }
    }
}
