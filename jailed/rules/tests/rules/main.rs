//! The rules, through their public entry points.

mod content;
mod data;
mod examples;
mod following;
mod grants;
mod reach;
mod skills;
mod structure;
mod template;

use glovebox_rules::{self as rules, File, Hit, Repository};
use proptest::test_runner::{Config, RngSeed};

/// Paths with their text.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Repository for Files<'_> {
    fn holds(&self, path: &str) -> bool {
        self.0.iter().any(|(held, _)| *held == path || held.starts_with(&format!("{path}/")))
    }

    fn read(&self, path: &str) -> Option<String> {
        self.0.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned())
    }

    fn files_beneath(&self, directory: &str) -> Box<dyn Iterator<Item = &str> + '_> {
        let start = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        Box::new(self.0.iter().filter_map(move |(path, _)| path.strip_prefix(&start)))
    }

    fn in_any_case(&self, path: &str) -> Vec<String> {
        self.0.iter().filter(|(held, _)| held.eq_ignore_ascii_case(path)).map(|it| it.0.to_owned()).collect()
    }
}

fn scan(path: &str, text: &str) -> Vec<Hit> {
    scan_among(path, text, &[])
}

fn scan_among(path: &str, text: &str, files: &[(&str, &str)]) -> Vec<Hit> {
    rules::scan(&File { path, text, repository: &Files(files) })
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
