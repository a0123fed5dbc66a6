//! Turns a policy, the roots and the present tree into a jail. It is the only way into one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jail_helper::{Holder, Jailed, Plan, Run, Streams, TreeGrant};
use lsp::{Backlog, Folders};
use policies::{Access, Catalog, LibraryPlace, Policy, Scripts, WORKSPACE_COPY};
use protocol::config::Jail;
use protocol::ipc::{Session, Toolchain};
use protocol::{Code, RealPath, Result};
use serde_json::Value;
use tokio::sync::Notify;

use crate::boundary::Boundary;
use crate::inbox::Inbox;
use crate::resolved_policy::ResolvedPolicy;
use crate::scratch::no_scratch;
use crate::self_test::SelfTest;
use crate::tree::{Index, Tree};
use crate::{Scratch, grants, lock};

pub struct Launcher {
    pub(crate) session: Session,
    pub catalog: Catalog,
    pub(crate) boundary: Boundary,
    pub(crate) tree: Tree,
    /// Tells the pool that a provider has started, rested or stopped.
    pub(crate) activity: Arc<Notify>,
    self_test: Arc<SelfTest>,
    missing_layers: Mutex<BTreeSet<String>>,
    scratch: Scratch,
}

pub(crate) struct Prepared {
    pub plan: Plan,
    pub scratch: Scratch,
    pub inbox: Arc<Inbox>,
    pub folders: Folders,
    /// For the policy's placeholders, in every folder.
    pub variables: Value,
}

impl Launcher {
    pub(crate) fn new(
        session: Session,
        scratch: Scratch,
        start_self_test: impl FnOnce(Jail) -> Result<Arc<SelfTest>>,
        activity: Arc<Notify>,
    ) -> Result<Self> {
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
        let invalid = |cause| Code::InvalidConfiguration.because(cause);
        catalog
            .all()
            .filter(|policy| policy.is_users)
            .try_for_each(|it| lsp::Quirks::parse(it).map(drop))
            .map_err(invalid)?;
        let self_test = start_self_test(session.config.jail)?;
        let tree = Tree::new(Index::new(&session, boundary.secrets.clone(), catalog.clone())?);
        let launcher = Self {
            session,
            catalog,
            boundary,
            tree,
            activity,
            self_test,
            missing_layers: Mutex::default(),
            scratch,
        };
        // A location from an earlier answer can be asked about before its provider has started.
        for library in policies::all().iter().filter_map(|policy| launcher.library_beside_program(policy)) {
            launcher.boundary.add_library(library);
        }
        launcher.boundary.add_library(launcher.scratch.path().to_path_buf());
        Ok(launcher)
    }

    /// Every launch must first pass the self-test.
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
        Some(
            ResolvedPolicy::new(policy, &Toolchain::new(), &self.session)
                .program()
                .ok()?
                .parent()?
                .to_path_buf(),
        )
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

    pub(crate) async fn prepare(
        &self,
        policy: &'static Policy,
        toolchain: &Toolchain,
        instead: Option<Run>,
        project: Option<&Path>,
    ) -> Result<Prepared> {
        if self.session.scan_only && policy.workspace.access != Access::Everything {
            return Err(Code::InvalidArgument.because("this connection can only scan"));
        }
        let scratch = self.scratch.child().map_err(no_scratch)?;
        let resolved = ResolvedPolicy::new(policy, toolchain, &self.session);
        let mut variables = resolved.variables.clone();
        variables["scratch"] = scratch.path().to_str().into();
        variables["project"] = project.and_then(Path::to_str).into();
        let run = instead.map_or_else(|| resolved.run(&variables), Ok)?;
        let scripts = policy.program.iter().filter_map(|program| program.scripts).flat_map(Scripts::files);
        for (name, text) in scripts {
            std::fs::write(scratch.path().join(name), text).map_err(no_scratch)?;
        }
        // Granting and subscribing under one lock leaves no change between the two.
        let mut index = self.tree.current().await?;
        let mut grants = grants::for_policy(policy, &index);
        let inbox = Arc::new(Inbox::new(
            policy,
            Backlog::new(policy, grants.split, toolchain.get(WORKSPACE_COPY).cloned()),
        ));
        index.subscribe(policy, Arc::downgrade(&inbox));

        let library = self.library_beside_program(policy);
        if let Some(library) =
            library.filter(|library| !index.outer_dirs.iter().any(|top| library.starts_with(top)))
        {
            self.boundary.add_library(library.clone());
            grants.trees.push(TreeGrant::whole(library));
        }
        grants.trees.extend(grants::guard_model(policy, &self.session));
        let folders =
            |project| lsp::folders(policy, project, &index.projects(), &self.session, &index.inventory);
        let folders = project.map(folders).unwrap_or_default();
        let plan = Plan {
            run,
            working_dir: project.unwrap_or(scratch.path()).to_path_buf(),
            trees: grants.trees,
            extras: resolved.extras(&variables),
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
        Ok(Prepared { plan, scratch, inbox, folders, variables })
    }
}
