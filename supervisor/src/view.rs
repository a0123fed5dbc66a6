//! A snapshot as one connection sees it. Toolchains belong to the connection, since each frontend finds
//! its own, and only once the roots turn out to hold the language.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use policies::{Policy, WORKSPACE_COPY};
use protocol::Result;
use protocol::ipc::{Equip, Language, Layout, Toolchain};

use crate::Snapshot;
use crate::boundary::Boundary;
use crate::choice::Choice;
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
        let Some(policy) =
            self.snapshot.catalog.named(&language).filter(|_| !self.found.contains_key(&language))
        else {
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

    pub fn slot(&self, choice: &Choice, project: PathBuf) -> Arc<Slot> {
        let mut toolchain = self.found.get(&choice.policy.name).cloned().unwrap_or_default();
        toolchain.extend(choice.workspace_copy.clone().map(|copy| (WORKSPACE_COPY.into(), copy)));
        self.snapshot.slot(choice.policy, Some(project), toolchain)
    }

    /// A language's own provider fails without its package. For a stand-in, the answer goes on without it.
    fn lacks_package(&self, policy: &Policy) -> bool {
        policy.principal().is_some()
            && policy.package.is_some()
            && policy.installed_dir(&self.snapshot.session.provider_dirs).is_none()
    }

    fn lacks_toolchain(&self, policy: &Policy) -> bool {
        !policy.toolchain.is_empty() && !self.found.contains_key(&policy.name)
    }

    pub fn no_server(&self, policy: &Policy) -> Option<String> {
        let name = &policy.name;
        match self.missing.get(name) {
            Some((remedy, _)) => Some(remedy.clone()),
            None if !self.lacks_toolchain(policy) => None,
            None if self.lacks_package(policy) => Some(policy.not_installed().message),
            None => Some(format!("the roots hold no {name} file, so no server was looked for")),
        }
    }

    pub async fn layout(&self) -> Result<Layout> {
        let index = self.snapshot.tree.current().await?;
        let describe = |name: &str| {
            let served = self
                .snapshot
                .catalog
                .named(name)
                .and_then(|policy| Some((policy, policy.language.as_ref()?)));
            let policy = served.map(|(policy, _)| policy);
            let stand_in = policy.filter(|policy| policy.principal().is_some());
            let files = index.sources.get(name).copied().unwrap_or(0);
            let is_wanted = || {
                files > 0
                    || stand_in.is_some_and(|own| self.may_need(own, &index) && !self.lacks_package(own))
            };
            Language {
                name: name.into(),
                files,
                no_server: match policy {
                    Some(policy) => self.no_server(policy),
                    None => Some(format!("glovebox has no language server for {name}")),
                },
                awaits_toolchain: policy.is_some_and(|policy| self.lacks_toolchain(policy))
                    && is_wanted()
                    && self.missing.get(name).is_none_or(|(_, at)| at.elapsed() > MISSING_FOR),
                own_extensions: stand_in.map(|policy| policy.own_extensions().cloned().collect()),
                traits: served.map(|(_, language)| language.traits.clone()).unwrap_or_default(),
            }
        };
        let languages = self.snapshot.catalog.language_names().into_iter().map(describe).collect();
        Ok(Layout {
            roots: self.snapshot.session.roots.clone(),
            projects: index.projects(),
            languages,
            has_unfinished_write: crate::write::is_unfinished(&self.snapshot),
        })
    }
}
