//! One immutable set of roots and grants, with the providers that serve it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use jail_helper::{Holder, Jailed, Plan, Run, Streams, TreeGrant, WriteGrant};
use policies::{Access, Catalog, LibraryPlace, Policy, Scripts, WORKSPACE_COPY};
use protocol::ipc::{Session, Toolchain};
use protocol::write::Rewrite;
use protocol::{Code, RealPath, Result};
use serde_json::Value;
use tokio::sync::Notify;

use crate::boundary::Boundary;
use crate::folders::{self, Folders};
use crate::outfit::Outfit;
use crate::provider::Inbox;
use crate::self_test::SelfTest;
use crate::slot::Slot;
use crate::tree::{Index, Tree};
use crate::{Scratch, Supervisor, grants, lock, write};

/// The built-in role that serves every policy without a program.
pub const INSPECTOR: &str = "inspector";

type SlotKey = (&'static str, Option<PathBuf>, Toolchain);

pub struct Snapshot {
    pub(crate) session: Session,
    pub catalog: Catalog,
    pub(crate) boundary: Boundary,
    pub(crate) tree: Tree,
    pub(crate) activity: Arc<Notify>,
    restarts: Arc<AtomicU64>,
    slots: Mutex<HashMap<SlotKey, Arc<Slot>>>,
    self_test: Arc<SelfTest>,
    missing_layers: Mutex<BTreeSet<String>>,
    scratch: Scratch,
}

pub(crate) struct Launch {
    pub plan: Plan,
    pub scratch: Scratch,
    pub inbox: Arc<Inbox>,
    pub folders: Folders,
    /// For the policy's placeholders, in every folder.
    pub variables: Value,
}

impl Snapshot {
    pub fn new(session: Session, supervisor: &Supervisor) -> Result<Self> {
        if session.roots.is_empty() {
            return Err(Code::NoWorkspaceRoot.because("a snapshot needs a root. Pass --root DIR"));
        }
        for dir in session.roots.union(&session.reads) {
            if !dir.is_dir() || dir.real_path().ok().is_none_or(|real| real.as_os_str() != dir.as_os_str()) {
                return Err(
                    Code::NoWorkspaceRoot.because(format!("{} is not a canonical directory", dir.display()))
                );
            }
        }
        grants::check_guard_model(&session)?;
        let (boundary, catalog) = (Boundary::new(&session)?, Catalog::new(&session.policies)?);
        let scratch = supervisor.new_scratch()?;
        let snapshot = Self {
            self_test: supervisor.self_test(session.config.jail)?,
            tree: Tree::new(Index::new(&session, boundary.secrets.clone(), catalog.clone())?),
            catalog,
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

    pub(crate) fn slot(
        &self,
        policy: &'static Policy,
        project: Option<PathBuf>,
        toolchain: Toolchain,
    ) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        let place = slots.entry((&policy.name, project, toolchain));
        place
            .or_insert_with_key(|(_, project, toolchain)| {
                Arc::new(Slot::new(policy, project.clone(), toolchain.clone()))
            })
            .clone()
    }

    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        lock(&self.slots).values().cloned().collect()
    }

    pub(crate) fn count_restart(&self) {
        self.restarts.fetch_add(1, Ordering::Relaxed);
    }

    /// The only way into a jail. It leads past the self-test.
    pub async fn launch(&self, plan: Plan, streams: Streams) -> Result<Jailed> {
        let missing = self.self_test.admit(plan.accept_weak_jail).await?;
        let jailed = jail_helper::launch(plan, streams).await?;
        lock(&self.missing_layers)
            .extend(jailed.layers.missing().map(|layer| layer.name.clone()).chain(missing));
        Ok(jailed)
    }

    pub fn missing_layers(&self) -> BTreeSet<String> {
        lock(&self.missing_layers).clone()
    }

    fn library_beside_program(&self, policy: &Policy) -> Option<PathBuf> {
        policy.library.as_ref().filter(|library| library.place == LibraryPlace::BesideProgram)?;
        Some(Outfit::new(policy, &Toolchain::new(), &self.session).program().ok()?.parent()?.to_path_buf())
    }

    /// Starts a provider on the first root, to see that it can.
    pub async fn try_out(self: &Arc<Self>, policy: &'static Policy, toolchain: Toolchain) -> Result<()> {
        let project = self.session.roots.first().filter(|_| policy.language.is_some());
        self.slot(policy, project.cloned(), toolchain).run(self, |_| async { Ok(()) }).await
    }

    /// The plan under which something would run in a provider's place, and its scratch directory.
    pub async fn plan(
        &self,
        policy: &'static Policy,
        toolchain: &Toolchain,
        run: Run,
    ) -> Result<(Plan, Scratch)> {
        let project = self.session.roots.first().map(PathBuf::as_path);
        let launch = self.prepare(policy, toolchain, Some(run), project).await?;
        Ok((launch.plan, launch.scratch))
    }

    /// What the writer would be granted for a change of these files.
    pub fn write_grants(&self, files: &[PathBuf]) -> Result<Vec<WriteGrant>> {
        let rewrite = |file: &PathBuf| Rewrite {
            file: file.clone(),
            before: file.exists().then(String::new),
            after: String::new(),
        };
        Ok(write::grant(&self.session.roots, &write::of_sources(self, files.iter().map(rewrite).collect())?))
    }

    pub(crate) async fn prepare(
        &self,
        policy: &'static Policy,
        toolchain: &Toolchain,
        instead: Option<Run>,
        project: Option<&Path>,
    ) -> Result<Launch> {
        if self.session.scan_only && policy.workspace.access != Access::Everything {
            return Err(Code::InvalidArgument.because("this connection can only scan"));
        }
        let scratch = self.scratch.child().map_err(no_scratch)?;
        let outfit = Outfit::new(policy, toolchain, &self.session);
        let mut variables = outfit.variables.clone();
        variables["scratch"] = scratch.path().to_str().into();
        variables["project"] = project.and_then(Path::to_str).into();
        let run = instead.map_or_else(|| outfit.run(&variables), Ok)?;
        let scripts = policy.program.iter().filter_map(|program| program.scripts).flat_map(Scripts::files);
        for (name, text) in scripts {
            std::fs::write(scratch.path().join(name), text).map_err(no_scratch)?;
        }
        // Granting and subscribing under one lock leaves no change between the two.
        let mut index = self.tree.current().await?;
        let mut grants = grants::for_policy(policy, &index);
        let inbox = Arc::new(Inbox::new(policy, grants.split, toolchain.get(WORKSPACE_COPY).cloned()));
        index.subscribe(policy, Arc::downgrade(&inbox));

        let library = self.library_beside_program(policy);
        if let Some(library) =
            library.filter(|library| !index.tops.iter().any(|top| library.starts_with(top)))
        {
            self.boundary.add_library(library.clone());
            grants.trees.push(TreeGrant::whole(library));
        }
        grants.trees.extend(grants::guard_model(policy, &self.session));
        let environments = policy.language.as_ref().and_then(|language| language.environments.as_ref());
        let folders = project
            .map(|project| folders::of(project, environments, &self.session, &index))
            .unwrap_or_default();
        let plan = Plan {
            run,
            working_dir: project.unwrap_or(scratch.path()).to_path_buf(),
            trees: grants.trees,
            extras: outfit.extras(&variables),
            secrets: (policy.workspace.access == Access::Sources).then(|| self.boundary.secrets.as_data()),
            writes: Vec::new(),
            scratch: scratch.path().to_path_buf(),
            limits: self.session.config.limits,
            jail: self.session.config.jail,
            accept_weak_jail: self.session.accept_weak_jail,
            holder: Holder {
                policy: policy.name.clone(),
                own_dirs: self.session.provider_dirs.clone(),
                passing_dir: self.scratch.path().parent().map(Path::to_path_buf),
            },
        };
        Ok(Launch { plan, scratch, inbox, folders, variables })
    }
}

pub fn no_scratch(error: std::io::Error) -> protocol::Error {
    Code::JailUnavailable.because(format!(
        "cannot make a scratch directory: {error}. Set GLOVEBOX_RUNTIME_DIR to a writable directory"
    ))
}
