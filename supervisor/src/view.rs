//! A snapshot as one connection sees it. Toolchains belong to the connection, since each frontend finds
//! its own, and only once the roots turn out to hold the language.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use policies::Policy;
use protocol::Result;
use protocol::ipc::{Equip, Language, Layout, Toolchain};

use crate::Snapshot;
use crate::boundary::Boundary;
use crate::outfit::Outfit;
use crate::slot::Slot;

/// After this long a missing toolchain is looked for again, as the user may have followed the remedy.
const MISSING_FOR: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct View {
    pub snapshot: Arc<Snapshot>,
    pub boundary: Boundary,
    found: BTreeMap<String, Toolchain>,
    missing: BTreeMap<String, (String, Instant)>,
}

impl View {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        Self {
            boundary: snapshot.boundary.clone(),
            snapshot,
            found: BTreeMap::new(),
            missing: BTreeMap::new(),
        }
    }

    /// A toolchain that was found stays for as long as the connection.
    pub fn equip(&mut self, Equip { language, toolchain }: Equip) {
        let Some(policy) = policies::named(&language).filter(|_| !self.found.contains_key(&language)) else {
            return;
        };
        match toolchain {
            Ok(toolchain) => {
                self.boundary.widen(Outfit::new(policy, &toolchain, &self.snapshot.session).libraries());
                self.missing.remove(&language);
                self.found.insert(language, toolchain);
            }
            Err(remedy) => drop(self.missing.insert(language, (remedy, Instant::now()))),
        }
    }

    pub fn slot(&self, policy: &'static Policy, project: Option<PathBuf>) -> Arc<Slot> {
        self.snapshot.slot(policy, project, self.found.get(&policy.name).cloned().unwrap_or_default())
    }

    pub async fn layout(&self) -> Result<Layout> {
        let index = self.snapshot.tree.current().await?;
        let describe = |name: &str| {
            let policy = policies::named(name);
            let served = policy.and_then(|policy| policy.language.as_ref());
            let files = index.sources.get(name).copied().unwrap_or(0);
            let lacks =
                policy.is_some_and(|policy| !policy.toolchain.is_empty()) && !self.found.contains_key(name);
            let missing = self.missing.get(name);
            let no_server = match missing {
                Some((remedy, _)) => Some(remedy.clone()),
                None if lacks => Some(format!("the roots hold no {name} file, so no server was looked for")),
                None => served.is_none().then(|| format!("glovebox has no language server for {name}")),
            };
            Language {
                name: name.into(),
                files,
                no_server,
                awaits_toolchain: lacks
                    && files > 0
                    && missing.is_none_or(|(_, at)| at.elapsed() > MISSING_FOR),
                traits: served.map(|language| language.traits.clone()).unwrap_or_default(),
            }
        };
        let languages = policies::language_names().into_iter().map(describe).collect();
        Ok(Layout {
            roots: self.snapshot.session.roots.clone(),
            projects: index.projects(),
            languages,
            has_unfinished_write: crate::write::is_unfinished(&self.snapshot),
        })
    }
}
