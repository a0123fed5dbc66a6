//! The tests that reach a change, however many calls lie between.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use messages::usage::Purpose;
use protocol::Result;

use super::{Named, Search};
use crate::Context;

/// Past the depth asked for, so many symbols are followed. The rest of the way goes by imports.
const MAX_LEDGERS: usize = 30;

impl Search {
    /// Goes on from `frontier`, the symbols whose users are yet to be sought.
    pub(super) async fn find_tests(&mut self, cx: &Context, mut frontier: Vec<Named>) -> Result<()> {
        self.room = MAX_LEDGERS;
        loop {
            let reached = std::mem::take(&mut self.reached);
            let purposes = cx.purposes(reached.iter().map(PathBuf::as_path)).await?;
            let tests = purposes.into_iter().filter(|(file, purpose)| is_to_run(file, purpose));
            let new = Vec::from_iter(tests.map(|(file, _)| file).filter(|it| self.tests.insert(it.clone())));
            self.touched.tests.extend(new);
            // Only a runner calls a test. Python's test modules import each other's helpers, and others' do not.
            frontier.retain(|Named { symbol, target }| {
                let file = &*symbol.spot.file;
                let is_kept_there = target.language != "python" && is_named_as_a_case(file);
                !(self.tests.contains(file)
                    && (is_kept_there || symbol.name.to_lowercase().starts_with("test")))
            });
            if frontier.is_empty() || frontier.len() > self.room {
                break;
            }
            // The doubts of these symbols say nothing of the depth asked for.
            let further = cx.collect(async |cx| self.expand(cx, frontier, None).await).await;
            frontier = further.ignoring_gaps().unwrap_or_else(|error| {
                cx.add_gap(format!("Not every test was sought: {}.", error.message));
                Vec::new()
            });
        }
        frontier.append(&mut self.unfollowed);
        self.find_importing_tests(cx, frontier).await
    }

    async fn find_importing_tests(&mut self, cx: &Context, symbols: Vec<Named>) -> Result<()> {
        let module = |Named { symbol, target }| (target.language, symbol.spot.file.to_path_buf());
        let mut modules = BTreeSet::from_iter(symbols.into_iter().map(module));
        let mut seen = modules.clone();
        while !modules.is_empty() {
            if cx.is_late() {
                cx.add_gap("Time ran out before every test was sought.".into());
                break;
            }
            let purposes = cx.purposes(modules.iter().map(|(_, file)| file.as_path())).await?;
            let mut next = BTreeSet::new();
            for (language, file) in modules {
                let purpose = &purposes[&file];
                if is_to_run(&file, purpose) && self.tests.insert(file.clone()) {
                    self.touched.importing_tests.push(file.clone());
                }
                if !(purpose.test && is_named_as_a_case(&file)) {
                    let importers = self.importers.of(cx, &language, &file).await?;
                    let importers = importers.into_iter().map(|file| (language.clone(), file));
                    next.extend(importers.filter(|module| seen.insert(module.clone())));
                }
            }
            modules = next;
        }
        Ok(())
    }
}

/// Python's runners go by a file's name. Others may take all that lies in a directory.
fn is_to_run(file: &Path, purpose: &Purpose) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_helper = name.ends_with(".py") && (!name.contains("test") || name == "conftest.py");
    purpose.test && !purpose.fixture && !is_helper
}

/// Any other file among the tests may be a helper, which leads on to more.
pub(super) fn is_named_as_a_case(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("test_")
        || [".test.", "spec.", "_test.", "_test_", "Test.java", "Tests.java", "IT.java"]
            .iter()
            .any(|mark| name.contains(mark))
}
