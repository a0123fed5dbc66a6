//! One jailed provider process, and the bounded pipe to it.

mod rpc;
mod server_requests;
mod watchdog;

use std::path::PathBuf;
use std::sync::Arc;

use jail_helper::{Group, Plan, Run, Streams};
use lsp::{Client, Conversation};
use policies::Policy;
use protocol::ipc::Toolchain;
use protocol::{Shown, inspector};
pub use rpc::{Answer, Rpc};
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::launcher::Prepared;
use crate::liveness::{End, Inbox, Liveness};
use crate::{Launcher, description};

pub struct Provider {
    pub pid: u32,
    pub group: Arc<Group>,
    pub policy: &'static Policy,
    pub liveness: Arc<Liveness>,
    pub rpc: Arc<Rpc>,
    pub inbox: Arc<Inbox>,
    pub conversation: Conversation,
    pub scratch: PathBuf,
    /// Requests share this. One with an overlay has it alone, so that no other is answered from its text.
    pub overlay_lock: RwLock<()>,
}

impl Provider {
    pub async fn start(
        launcher: &Launcher,
        policy: &'static Policy,
        toolchain: &Toolchain,
        project: Option<PathBuf>,
    ) -> Result<Self, End> {
        let prepared = launcher.prepare(policy, toolchain, None, project.as_deref()).await?;
        Self::launch(launcher, policy, project, prepared).await
    }

    pub(crate) async fn launch(
        launcher: &Launcher,
        policy: &'static Policy,
        project: Option<PathBuf>,
        prepared: Prepared,
    ) -> Result<Self, End> {
        let Prepared { plan, reads, scratch, inbox, folders, variables } = prepared;
        let description =
            match project.as_ref().filter(|_| policy.language.as_ref().is_some_and(|it| it.is_described)) {
                Some(project) => {
                    description::of(launcher, &policy.name, project, &variables, (&plan, reads.clone()))
                        .await?
                }
                None => Default::default(),
            };
        if policy.is_users {
            advise_on(&plan, &inbox.liveness);
        }
        let (limits, home) = (plan.limits, plan.scratch.clone());
        let mut jailed = launcher.launch(plan, reads, Streams::Piped).await?;
        let group = Arc::new(jailed.group);
        let child = &mut jailed.child;
        let (Some(pid), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("a new child with piped streams has them all");
        };
        let place = project.as_ref().or(launcher.session.roots.first()).map(|dir| Shown::line(dir.display()));
        tracing::info!(provider = policy.name, pid, project = %place.unwrap_or_default(), layers = %jailed.layers, "launched");

        let liveness = inbox.liveness.clone();
        let client = Arc::new(Client::new(policy, folders, variables, description, liveness.log.clone()));
        let rpc = Rpc::start(stdin, stdout, client.clone(), liveness.clone(), limits);
        let watchdog = watchdog::Watchdog {
            pid,
            group: group.clone(),
            scratch,
            limits,
            liveness: liveness.clone(),
            rpc: rpc.clone(),
            rested: launcher.activity.clone(),
        };
        tokio::spawn(watchdog.run(jailed.child, stderr));

        let params = match &policy.language {
            Some(language) => client.initialize_params(language),
            None => inspector_params(launcher),
        };
        let conversation = Conversation::new(policy, limits, client, inbox.follower.backlog.clone());
        let provider = Self {
            pid,
            group,
            policy,
            liveness,
            rpc,
            inbox,
            conversation,
            scratch: home,
            overlay_lock: RwLock::new(()),
        };
        let answer = provider.rpc.request("initialize", &params).answer().await?;
        let answer = answer.map_err(|it| provider.liveness.fail_saying("refused to start", &it.message))?;
        provider.conversation.client.hear_capabilities(&answer);
        provider.rpc.notify("initialized", &json!({}));
        Ok(provider)
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.liveness.end(End::Retired);
    }
}

fn inspector_params(launcher: &Launcher) -> Value {
    let config = &launcher.session.config;
    let options = inspector::Options {
        max_file_bytes: config.limits.file_mb.bytes(),
        secrets: launcher.boundary.secrets.as_data(),
        languages: launcher.catalog.own_extensions(),
        gate: config.gate,
        guard_model: launcher.session.guard_model.clone(),
        guard_seconds: config.limits.guard_seconds.0,
    };
    json!({"initializationOptions": options})
}

/// Lets a failure's message tell the author of a policy which grant seems to be missing.
fn advise_on(plan: &Plan, liveness: &Liveness) {
    let Run::Program { path, args } = &plan.run else { return };
    let (extras, trees) = (&plan.extras, plan.trees.iter().map(|tree| &tree.root));
    let granted =
        trees.chain(&extras.data).chain(&extras.code).chain(&extras.programs).chain([&plan.scratch, path]);
    liveness.log.advise(granted.cloned(), args);
}
