//! One immutable set of roots and grants, with the providers that serve it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use jail_helper::{Layers, Plan, Run, TreeGrant};
use policies::{Access, LibraryPlace, Policy};
use protocol::ipc::{Language, Layout, Session};
use protocol::{Code, Result};
use tokio::sync::Notify;

use crate::boundary::Boundary;
use crate::folders::{self, Folders};
use crate::provider::Inbox;
use crate::slot::Slot;
use crate::tree::{Index, Tree};
use crate::{Scratch, Supervisor, grants, lock};

/// The built-in role that serves every policy without a program.
pub const INSPECTOR: &str = "inspector";

type SlotKey = (&'static str, Option<PathBuf>);

pub struct Snapshot {
    pub(crate) session: Session,
    pub(crate) boundary: Boundary,
    pub(crate) tree: Tree,
    pub(crate) activity: Arc<Notify>,
    restarts: Arc<AtomicU64>,
    slots: Mutex<HashMap<SlotKey, Arc<Slot>>>,
    missing_layers: Mutex<BTreeSet<String>>,
    scratch: Scratch,
}

pub(crate) struct Launch {
    pub plan: Plan,
    pub scratch: Scratch,
    pub inbox: Arc<Inbox>,
    pub folders: Folders,
}

impl Snapshot {
    pub fn new(session: Session, supervisor: &Supervisor) -> Result<Self> {
        if session.roots.is_empty() {
            return Err(Code::NoWorkspaceRoot.because("a snapshot needs a root. Pass --root DIR"));
        }
        for dir in session.roots.union(&session.reads) {
            if !dir.is_dir() || dir.canonicalize().ok().is_none_or(|real| real.as_os_str() != dir.as_os_str())
            {
                return Err(
                    Code::NoWorkspaceRoot.because(format!("{} is not a canonical directory", dir.display()))
                );
            }
        }
        let boundary = Boundary::new(&session)?;
        let scratch = supervisor.scratch.child().map_err(no_scratch)?;
        let snapshot = Self {
            tree: Tree::new(Index::new(&session, boundary.secrets.clone())),
            session,
            boundary,
            activity: supervisor.activity.clone(),
            restarts: supervisor.restarts.clone(),
            slots: Mutex::default(),
            missing_layers: Mutex::default(),
            scratch,
        };
        // A location from an earlier answer can be asked about before its provider has started.
        for library in policies::all().iter().filter_map(|policy| snapshot.library_beside_program(policy)) {
            snapshot.boundary.add_library(library);
        }
        snapshot.boundary.add_library(snapshot.scratch.path().to_path_buf());
        Ok(snapshot)
    }

    pub(crate) async fn layout(&self) -> Result<Layout> {
        let index = self.tree.current().await?;
        let describe = |name: &str| {
            let served = policies::named(name).and_then(|policy| policy.language.as_ref());
            Language {
                name: name.into(),
                files: index.sources.get(name).copied().unwrap_or(0),
                no_server: served.is_none().then(|| format!("glovebox has no language server for {name}")),
                traits: served.map(|language| language.traits.clone()).unwrap_or_default(),
            }
        };
        let languages = policies::language_names().into_iter().map(describe).collect();
        Ok(Layout { roots: self.session.roots.clone(), projects: index.projects(), languages })
    }

    pub(crate) fn slot(&self, policy: &'static Policy, project: Option<PathBuf>) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        slots
            .entry((&policy.name, project.clone()))
            .or_insert_with(|| Arc::new(Slot::new(policy, project)))
            .clone()
    }

    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        lock(&self.slots).values().cloned().collect()
    }

    pub(crate) fn count_restart(&self) {
        self.restarts.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn note_layers(&self, layers: &Layers) {
        lock(&self.missing_layers).extend(layers.missing().into_iter().map(|(layer, _)| layer.to_owned()));
    }

    pub(crate) fn missing_layers(&self) -> BTreeSet<String> {
        lock(&self.missing_layers).clone()
    }

    pub(crate) fn run_for(&self, policy: &Policy) -> Result<Run> {
        let Some(program) = &policy.program else { return Ok(Run::Builtin(INSPECTOR.into())) };
        Ok(Run::Program { path: self.program_of(policy)?, args: program.args.clone() })
    }

    fn program_of(&self, policy: &Policy) -> Result<PathBuf> {
        let program =
            policy.installed_program(&self.session.provider_dirs).ok_or_else(|| policy.not_installed())?;
        // Only the user can make a root of their home, and what they installed there is still theirs.
        let holds_home = |root: &Path| self.session.home.as_ref().is_some_and(|home| home.starts_with(root));
        match self.session.roots.iter().find(|root| program.starts_with(root) && !holds_home(root)) {
            None => Ok(program),
            Some(root) => Err(Code::InvalidConfiguration.because(format!(
                "{} lies under the root {}, and no program is taken from a root. Set GLOVEBOX_DATA_DIR to a \
                 directory outside it and run `glovebox install`",
                program.display(),
                root.display()
            ))),
        }
    }

    fn library_beside_program(&self, policy: &Policy) -> Option<PathBuf> {
        policy.library.as_ref().filter(|library| library.place == LibraryPlace::BesideProgram)?;
        Some(self.program_of(policy).ok()?.parent()?.to_path_buf())
    }

    /// Starts a provider on the first root, to see that it can.
    pub async fn try_out(self: &Arc<Self>, policy: &'static Policy) -> Result<()> {
        let project = self.session.roots.first().filter(|_| policy.language.is_some());
        self.slot(policy, project.cloned()).run(self, |_| async { Ok(()) }).await
    }

    /// The plan under which something would run in a provider's place, and its scratch directory.
    pub async fn plan(&self, policy: &'static Policy, run: Run) -> Result<(Plan, Scratch)> {
        let launch = self.prepare(policy, run, self.session.roots.first().map(PathBuf::as_path)).await?;
        Ok((launch.plan, launch.scratch))
    }

    pub(crate) async fn prepare(
        &self,
        policy: &'static Policy,
        run: Run,
        project: Option<&Path>,
    ) -> Result<Launch> {
        if self.session.scan_only && policy.workspace.access != Access::Everything {
            return Err(Code::InvalidArgument.because("this connection can only scan"));
        }
        let scratch = self.scratch.child().map_err(no_scratch)?;
        // Granting and subscribing under one lock leaves no change between the two.
        let mut index = self.tree.current().await?;
        let mut grants = grants::for_access(policy.workspace.access, &index);
        let inbox = Arc::new(Inbox::new(policy, grants.split));
        index.subscribe(Arc::downgrade(&inbox));

        let library = self.library_beside_program(policy);
        if let Some(library) =
            library.filter(|library| !index.tops.iter().any(|top| library.starts_with(top)))
        {
            self.boundary.add_library(library.clone());
            grants.trees.push(TreeGrant::whole(library));
        }
        let environments = policy.language.as_ref().and_then(|language| language.environments.as_ref());
        let folders = project
            .map(|project| folders::of(project, environments, &self.session, &index))
            .unwrap_or_default();
        let plan = Plan {
            run,
            working_dir: project.unwrap_or(scratch.path()).to_path_buf(),
            trees: grants.trees,
            scratch: scratch.path().to_path_buf(),
            limits: self.session.config.limits,
            jail: self.session.config.jail,
            accept_weak_jail: self.session.accept_weak_jail,
        };
        Ok(Launch { plan, scratch, inbox, folders })
    }
}

pub fn no_scratch(error: std::io::Error) -> protocol::Error {
    Code::JailUnavailable.because(format!(
        "cannot make a scratch directory: {error}. Set GLOVEBOX_RUNTIME_DIR to a writable directory"
    ))
}
