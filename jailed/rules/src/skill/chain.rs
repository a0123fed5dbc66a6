//! Tells the steps from a source to a sink, each with its line.

use std::cell::RefCell;
use std::collections::HashMap;

use super::judge::Context;
use crate::rule::shown;
use crate::shell::{Analysis, Spot, Trail};

/// Between the source and the sink.
const MOST_STEPS: usize = 3;
/// Of a long chain, only so many of the last steps are looked at.
const MOST_WALKED: usize = 200;

/// Where the lines of each text start, by its index among the analysis's modules.
#[derive(Default)]
pub(super) struct Lines(RefCell<HashMap<Option<usize>, Vec<usize>>>);

pub(super) struct Chain<'a> {
    pub analysis: &'a Analysis,
    pub context: &'a Context<'a>,
}

impl<'a> Chain<'a> {
    /// The path and text of the file that holds the spot.
    pub fn file(&self, spot: &Spot) -> (&'a str, &'a str) {
        let module = spot.module.map(|index| &self.analysis.modules[index]);
        module.map_or((self.context.file.path, self.context.file.text), |(path, text)| (path, text))
    }

    pub fn code(&self, spot: &Spot) -> &'a str {
        self.file(spot).1.get(spot.range.clone()).unwrap_or_default()
    }

    pub fn line(&self, spot: &Spot) -> String {
        let (path, text) = self.file(spot);
        let mut lines = self.context.lines.0.borrow_mut();
        let ends =
            lines.entry(spot.module).or_insert_with(|| text.match_indices('\n').map(|it| it.0).collect());
        let line = ends.partition_point(|end| *end < spot.range.start) + 1;
        if spot.module.is_none() && self.context.named_at.is_none() {
            format!("line {line}")
        } else {
            format!("{}:{line}", shown(path))
        }
    }

    /// The chain, and the files that it quotes. It is empty if the data has no known source.
    pub fn tell(&self, trail: Trail, sink: &str, end: &Spot) -> (String, Vec<&'a str>) {
        let Some(source) = self.analysis.source_of(trail) else { return Default::default() };
        let mut between: Vec<_> = self.analysis.steps_back(trail).take(MOST_WALKED).collect();
        between.dedup_by(|a, b| a.what == b.what);
        let is_cut = between.len() > MOST_STEPS;
        let steps = [source].into_iter().chain(between.into_iter().take(MOST_STEPS).rev());
        let links: Vec<_> = steps.map(|step| (&*step.what, &step.spot)).chain([(sink, end)]).collect();
        let tell = |(what, spot): &(&str, &Spot)| {
            let what =
                if what.is_empty() { "an address".into() } else { shown(&what.replace("${_}", "…")) };
            format!("{what} ({})", self.line(spot))
        };
        let mut told: Vec<_> = links.iter().map(tell).collect();
        if is_cut {
            told.insert(1, "…".into());
        }
        (told.join(" → "), links.iter().map(|(_, spot)| self.file(spot).0).collect())
    }
}
