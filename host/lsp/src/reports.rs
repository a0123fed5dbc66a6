//! Waits for a server's report on a project's configuration, so that the first answer names the same
//! faults as later ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use policies::{Configuration, Policy};
use tokio::sync::watch;

use crate::{Channel, Ended};

/// A report follows within milliseconds, or never if a change left the project as it was.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_REPORTED: usize = 4096;

pub struct Reports {
    rules: Option<&'static Configuration>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    reported: BTreeSet<PathBuf>,
    /// Directories whose documents need no more waiting.
    settled: BTreeSet<PathBuf>,
}

impl Reports {
    pub fn new(policy: &'static Policy) -> Self {
        let rules = policy.language.as_ref().and_then(|language| language.configuration.as_ref());
        Self { rules, state: watch::Sender::default() }
    }

    pub fn arrived(&self, file: &Path) {
        self.state.send_if_modified(|state| {
            state.reported.len() < MAX_REPORTED && state.reported.insert(file.into())
        });
    }

    pub fn expect_anew(&self, changed: Vec<PathBuf>) {
        for file in changed.iter().filter(|file| self.rules.is_some_and(|rules| rules.files.matches(file))) {
            self.state.send_modify(|state| {
                state.settled.clear();
                // One that is no project's own may be the base of any.
                if !state.reported.remove(file) {
                    state.reported.clear();
                }
            });
        }
    }

    pub async fn wait_for(&self, documents: &[&PathBuf], channel: &dyn Channel) -> Result<(), Ended> {
        let Some(rules) = self.rules else { return Ok(()) };
        let mut by_dir: BTreeMap<_, _> =
            documents.iter().filter_map(|file| Some((file.parent()?, *file))).collect();
        by_dir.retain(|dir, _| !self.state.borrow().settled.contains(*dir));
        let mut awaited = BTreeSet::new();
        for call in Vec::from_iter(by_dir.values().map(|file| channel.ask_configuration(file))) {
            let answer = call.await?;
            let file = answer[&rules.field].as_str().map(PathBuf::from);
            awaited.extend(file.filter(|file| file.is_absolute()));
        }
        let mut state = self.state.subscribe();
        let _ = tokio::time::timeout(PATIENCE, state.wait_for(|state| state.reported.is_superset(&awaited)))
            .await;
        self.state.send_modify(|state| state.settled.extend(by_dir.into_keys().map(Path::to_path_buf)));
        awaited.iter().for_each(|file| self.arrived(file));
        Ok(())
    }
}
