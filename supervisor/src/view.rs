//! A snapshot as one connection sees it. Toolchains belong to the connection, since each frontend finds
//! its own, and only once the roots turn out to hold the language.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use lsp::{Choice, Machine, MissingToolchains, Servers};
use policies::{Policy, WORKSPACE_COPY};
use protocol::ipc::{SetToolchain, SetUnsaved, Toolchain};
use protocol::{Code, Result};
use watch::Tree;

use crate::boundary::Boundary;
use crate::resolved_policy::ResolvedPolicy;
use crate::slot::Slot;
use crate::{Launcher, Snapshot};

#[derive(Clone)]
pub struct View {
    pub snapshot: Arc<Snapshot>,
    pub boundary: Boundary,
    found: BTreeMap<String, Toolchain>,
    missing: MissingToolchains,
}

impl View {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        Self {
            boundary: snapshot.launcher.boundary.clone(),
            snapshot,
            found: BTreeMap::new(),
            missing: BTreeMap::new(),
        }
    }

    /// A toolchain that was found stays for as long as the connection.
    pub fn set_toolchain(&mut self, SetToolchain { language, toolchain }: SetToolchain) {
        let launcher = &self.snapshot.launcher;
        let Some(policy) = launcher.catalog.named(&language).filter(|it| !self.has_toolchain(it)) else {
            return;
        };
        match toolchain {
            Ok(toolchain) => {
                self.boundary.widen(ResolvedPolicy::new(policy, &toolchain, &launcher.session).libraries());
                self.missing.remove(&language);
                self.found.insert(language, toolchain);
            }
            Err(remedy) => drop(self.missing.insert(language, (remedy, Instant::now()))),
        }
    }

    /// A provider may be hostile, so none that another connection can ask is ever shown the text.
    pub fn set_unsaved(&self, SetUnsaved { file, text, kept }: SetUnsaved) -> Result<()> {
        let Launcher { session, catalog, .. } = &*self.snapshot.launcher;
        let file = if text.is_some() { self.boundary.check(&file)?.path().into() } else { file };
        if session.private.is_none() || catalog.language_of(&file).is_none() {
            return Err(Code::InvalidArgument.because("only a private snapshot's source can be unsaved"));
        }
        self.boundary.unsaved.set(file, text, kept, session.config.limits.file_mb)
    }

    pub fn servers<'a>(&'a self, tree: &'a Tree) -> Servers<'a> {
        let (session, inventory) = (&self.snapshot.launcher.session, &tree.inventory);
        Servers { session, inventory, projects: tree.projects(), missing: &self.missing, machine: self }
    }

    pub fn slot(&self, choice: &Choice, project: PathBuf) -> Arc<Slot> {
        let mut toolchain = self.found.get(&choice.policy.name).cloned().unwrap_or_default();
        toolchain.extend(choice.workspace_copy.clone().map(|copy| (WORKSPACE_COPY.into(), copy)));
        self.snapshot.slot(choice.policy, Some(project), toolchain)
    }
}

impl Machine for View {
    fn has_toolchain(&self, policy: &Policy) -> bool {
        self.found.contains_key(&policy.name)
    }

    fn has_package(&self, policy: &Policy) -> bool {
        policy.installed_dir(&self.snapshot.launcher.session.provider_dirs).is_some()
    }

    /// This only advises. The kernel holds the launch to the same root.
    fn copy_in(&self, package: &Path, policy: &Policy) -> Option<PathBuf> {
        let pin = |_: &str| Some(policy.package.as_ref()?.pin()?.name.clone());
        let file = policy.workspace_copy.as_ref()?.file.fill(pin)?;
        let root = self.snapshot.launcher.session.roots.iter().find(|root| package.starts_with(root))?;
        let inside =
            |path: &Path| self.boundary.check(path).ok().filter(|real| real.path().starts_with(root));
        let file = inside(&inside(package)?.path().join(file))?;
        file.open_regular().ok()?;
        file.path().to_str().map(PathBuf::from)
    }
}
