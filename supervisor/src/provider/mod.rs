//! One jailed provider process, and the supervisor's side of the conversation with it.

mod advice;
mod client;
mod documents;
mod inbox;
mod life;
mod reports;
mod rpc;
mod signals;
mod watchdog;

use std::path::PathBuf;
use std::sync::Arc;

pub use client::Client;
pub use documents::Documents;
pub use inbox::Inbox;
use jail_helper::{Group, Streams};
pub use life::{End, Life};
use policies::Policy;
use protocol::Shown;
use protocol::ipc::Toolchain;
pub use rpc::{Answer, Refusal, Rpc};
use serde_json::json;
use tokio::sync::{Mutex, RwLock};

use crate::description;
use crate::snapshot::{Launch, Snapshot};

pub struct Provider {
    pub pid: u32,
    pub group: Arc<Group>,
    pub policy: &'static Policy,
    pub life: Arc<Life>,
    pub rpc: Arc<Rpc>,
    pub client: Arc<Client>,
    pub inbox: Arc<Inbox>,
    /// Held while a request is being sent, so that it follows the changes that precede it.
    pub documents: Mutex<Documents>,
    /// Requests share this. One with an overlay has it alone, so that no other is answered from its text.
    pub floor: RwLock<()>,
}

impl Provider {
    pub async fn start(
        snapshot: &Snapshot,
        policy: &'static Policy,
        toolchain: &Toolchain,
        project: Option<PathBuf>,
    ) -> Result<Self, End> {
        let launch = snapshot.prepare(policy, toolchain, None, project.as_deref()).await?;
        Self::launch(snapshot, policy, project, launch).await
    }

    pub(crate) async fn launch(
        snapshot: &Snapshot,
        policy: &'static Policy,
        project: Option<PathBuf>,
        launch: Launch,
    ) -> Result<Self, End> {
        let Launch { plan, scratch, inbox, folders, variables } = launch;
        let description =
            match project.as_ref().filter(|_| policy.language.as_ref().is_some_and(|it| it.is_described)) {
                Some(project) => description::of(snapshot, &policy.name, project, &variables, &plan).await?,
                None => Default::default(),
            };
        if policy.is_users {
            inbox.life.advise_on(&plan);
        }
        let limits = plan.limits;
        let mut jailed = snapshot.launch(plan, Streams::Piped).await?;
        let group = Arc::new(jailed.group);
        let child = &mut jailed.child;
        let (Some(pid), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("a new child with piped streams has them all");
        };
        let place = project.as_ref().or(snapshot.session.roots.first()).map(|dir| Shown::line(dir.display()));
        tracing::info!(provider = policy.name, pid, project = %place.unwrap_or_default(), layers = %jailed.layers, "launched");

        let life = inbox.life.clone();
        let client = Arc::new(Client::new(policy, folders, variables, description));
        let rpc = Rpc::start(stdin, stdout, client.clone(), life.clone(), limits);
        let watchdog = watchdog::Watchdog {
            pid,
            group: group.clone(),
            scratch,
            limits,
            life: life.clone(),
            rpc: rpc.clone(),
            rested: snapshot.activity.clone(),
        };
        tokio::spawn(watchdog.run(jailed.child, stderr, client.clone()));

        let documents = Documents::new(policy, limits, client.clone());
        let provider = Self {
            pid,
            group,
            policy,
            life,
            rpc,
            client,
            inbox,
            documents: Mutex::new(documents),
            floor: RwLock::new(()),
        };
        let answer =
            provider.rpc.request("initialize", &provider.client.initialize_params(snapshot)).answer().await?;
        answer.map_err(|refusal| provider.life.fail_saying("refused to start", &refusal.message))?;
        provider.rpc.notify("initialized", &json!({}));
        Ok(provider)
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.life.end(End::Retired);
    }
}
