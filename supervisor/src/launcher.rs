//! Turns a policy, the roots and the present tree into a jail. It is the only way into one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jail_helper::{Brokered, Holder, Jailed, Plan, Run, Streams, TreeGrant};
use lsp::{Backlog, Folders};
use policies::{Access, Catalog, LibraryPlace, Policy, Scripts, WORKSPACE_COPY};
use protocol::config::Jail;
use protocol::ipc::{Session, Toolchain};
use protocol::{Code, RealPath, Result};
use serde_json::Value;
use tokio::sync::{Mutex as AsyncMutex, Notify, OnceCell, OwnedMutexGuard};
use watch::{Follower, Tree};

use crate::boundary::Boundary;
use crate::fixed::{Fixed, Granted, Survey};
use crate::liveness::{Inbox, Liveness};
use crate::reads::{Questions, Reads};
use crate::resolved_policy::ResolvedPolicy;
use crate::scratch::no_scratch;
use crate::self_test::SelfTest;
use crate::{Scratch, grants, lock};

pub struct Launcher {
    pub(crate) session: Session,
    pub catalog: Catalog,
    pub(crate) boundary: Boundary,
    pub(crate) tree: Arc<AsyncMutex<Tree>>,
    /// It stays empty where there is a broker. Whoever locks both takes the tree first.
    pub(crate) fixed: Arc<AsyncMutex<Fixed>>,
    /// Held while verdicts are renewed or acted on. It is locked before the others.
    pub(crate) judging: AsyncMutex<Judging>,
    has_broker: OnceCell<bool>,
    questions: Questions,
    /// Tells the pool that a provider has started, rested or stopped.
    pub(crate) activity: Arc<Notify>,
    self_test: Arc<SelfTest>,
    missing_layers: Mutex<BTreeSet<String>>,
    scratch: Scratch,
}

#[derive(Default)]
pub(crate) struct Judging {
    /// That of the rules by which the verdicts were made.
    pub stamp: u64,
    /// When a provider was last found able to read a secret, by the tree's clock.
    pub last_void: u64,
}

pub struct Prepared {
    pub plan: Plan,
    pub reads: Option<Reads>,
    pub(crate) scratch: Scratch,
    pub(crate) inbox: Arc<Inbox>,
    pub(crate) folders: Folders,
    /// For the policy's placeholders, in every folder.
    pub(crate) variables: Value,
}

impl Launcher {
    pub(crate) fn new(
        session: Session,
        scratch: Scratch,
        start_self_test: impl FnOnce(Jail) -> Result<Arc<SelfTest>>,
        activity: Arc<Notify>,
        questions: Questions,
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
        let (secrets, judge) = (boundary.secrets.clone(), boundary.clone());
        let resolve = Box::new(move |path: &Path| Some(judge.check(path).ok()?.path().to_path_buf()));
        let mut tree = Tree::new(&session, secrets.clone(), catalog.clone(), resolve)?;
        if !cfg!(target_os = "linux") || !session.config.jail.broker {
            tree.follow_everything();
        }
        let (tops, inputs, limits) = (session.tops(), catalog.inputs()?, session.config.limits);
        let fixed = Fixed::new(Survey { tops, secrets, inputs, limits, dirs: Default::default() });
        let launcher = Self {
            session,
            catalog,
            boundary,
            tree: Arc::new(tree.into()),
            fixed: Arc::new(fixed.into()),
            judging: AsyncMutex::default(),
            has_broker: OnceCell::new(),
            questions,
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

    /// Whether reads are decided as they happen. The self-test finds that out, and it holds for the snapshot.
    pub(crate) async fn has_broker(&self) -> Result<bool> {
        let find_out = || self.self_test.has_broker(self.session.accept_weak_jail);
        self.has_broker.get_or_try_init(find_out).await.copied()
    }

    /// The tree, with every earlier change told to the providers. Without events, `only` narrows the rescan.
    pub(crate) async fn catch_up(&self, only: Option<&BTreeSet<PathBuf>>) -> Result<OwnedMutexGuard<Tree>> {
        let mut tree = self.tree.clone().lock_owned().await;
        if tree.is_behind(only) { blocking(tree, Tree::catch_up).await } else { Ok(tree) }
    }

    pub(crate) async fn survey(&self) -> Result<OwnedMutexGuard<Fixed>> {
        blocking(self.fixed.clone().lock_owned().await, |fixed| fixed.survey.renew()).await
    }

    /// Every launch must first pass the self-test.
    pub async fn launch(&self, plan: Plan, reads: Option<Reads>, streams: Streams) -> Result<Jailed> {
        let missing = self.self_test.admit(plan.accept_weak_jail).await?;
        let mut jailed = jail_helper::launch(plan, streams).await?;
        if let Some((broker, reads)) = jailed.broker.take().zip(reads) {
            let no_thread =
                |error| Code::ProviderFailed.because(format!("the broker did not start: {error}"));
            broker.serve(move |broker, asked| reads.decide(broker, asked)).map_err(no_thread)?;
        }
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
        let kept = grants::kept_dir(&self.session, policy, toolchain).filter(|dir| dir.is_dir());
        variables[grants::KEPT] = kept.clone().unwrap_or(scratch.path().join(grants::KEPT)).to_str().into();
        let run = instead.map_or_else(|| resolved.run(&variables), Ok)?;
        let scripts = policy.program.iter().filter_map(|program| program.scripts).flat_map(Scripts::files);
        for (name, text) in scripts {
            std::fs::write(scratch.path().join(name), text).map_err(no_scratch)?;
        }
        let (access, tops) = (policy.workspace.access, self.session.tops());
        let is_brokered = access == Access::Sources && self.has_broker().await?;
        // Granting and subscribing under one lock leaves no change between the two.
        let mut tree = self.tree.lock().await;
        let fixed = if access == Access::Sources && !is_brokered { Some(self.survey().await?) } else { None };
        let mut granted = fixed.as_ref().map_or_else(Granted::default, |fixed| fixed.grant(policy));
        let mut trees = match access {
            Access::Sources if is_brokered => tops.iter().cloned().map(TreeGrant::listing).collect(),
            Access::Sources => std::mem::take(&mut granted.trees),
            Access::Git => grants::git(&self.session, &tree.projects(), &self.boundary.secrets),
            Access::Everything => grants::everything(&self.session),
            Access::NamedFiles => Vec::new(),
        };
        let (mut extras, mut libraries) = (resolved.extras(&variables), resolved.libraries());
        extras.data.extend(kept);
        let looks = (is_brokered && policy.language.is_some()).then(|| tree.new_looks(&extras.data));
        let heard = match looks {
            None => Brokered::Reads,
            Some(_) if lsp::Quirks::of(policy).lists_before_looking => Brokered::ReadsAndListings,
            Some(_) => Brokered::ReadsAndLooks,
        };
        let backlog =
            Backlog::new(policy, std::mem::take(&mut granted.split), toolchain.get(WORKSPACE_COPY).cloned());
        let liveness = Arc::new(Liveness::new(&policy.name));
        let log = liveness.log.clone();
        let inbox = Arc::new(Inbox {
            follower: Arc::new(Follower { policy, backlog: Arc::new(backlog), looks, log }),
            liveness,
        });
        tree.subscribe(&inbox.follower);
        fixed.into_iter().zip([granted]).for_each(|(mut fixed, granted)| fixed.hold(inbox.clone(), granted));

        if let Some(library) = self.library_beside_program(policy) {
            if !tops.iter().any(|top| library.starts_with(top)) {
                self.boundary.add_library(library.clone());
                trees.push(TreeGrant::whole(library.clone()));
            }
            libraries.push(library);
        }
        trees.extend(grants::guard_model(policy, &self.session));
        let folders =
            |project| lsp::folders(policy, project, &tree.projects(), &self.session, &tree.inventory);
        let folders = project.map(folders).unwrap_or_default();
        variables["folders"] = serde_json::to_value(&folders).unwrap_or_default();
        let reads = is_brokered.then(|| Reads {
            tops,
            libraries,
            secrets: self.boundary.secrets.clone(),
            max_source_bytes: self.session.config.limits.file_mb.bytes(),
            is_describing: false,
            follower: inbox.follower.clone(),
            questions: self.questions.clone(),
        });
        let plan = Plan {
            run,
            working_dir: project.unwrap_or(scratch.path()).to_path_buf(),
            trees,
            brokered: is_brokered.then_some(heard),
            extras,
            secrets: (access == Access::Sources).then(|| self.boundary.secrets.as_data()),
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
        Ok(Prepared { plan, reads, scratch, inbox, folders, variables })
    }
}

/// The work owns the lock, so it finishes even if the request is cancelled.
async fn blocking<T: Send + 'static>(
    mut state: OwnedMutexGuard<T>,
    work: fn(&mut T) -> Result<()>,
) -> Result<OwnedMutexGuard<T>> {
    let task = tokio::task::spawn_blocking(move || work(&mut state).map(|()| state));
    task.await.map_err(|error| Code::ProviderFailed.because(format!("the directory walk failed: {error}")))?
}
