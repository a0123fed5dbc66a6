//! Takes a frontend's request to the provider that its policy chooses, through the guard.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use protocol::ipc::{Inspect, Relay, Relayed};
use protocol::retry::Retries;
use protocol::{Code, Result, inspector};
use serde_json::value::RawValue;

use crate::guard::{Filter, Guarded, Inspector, not_allowed, refused};
use crate::liveness::End;
use crate::provider::Provider;
use crate::view::View;
use crate::{Snapshot, call, ignored};

pub type Progress<'a> = &'a (dyn Fn(String) + Sync);

pub async fn inspect(snapshot: &Snapshot, request: &Inspect) -> Result<Box<RawValue>> {
    let policy = inspector::policy_for(&request.method).ok_or_else(|| not_allowed(&request.method))?;
    let ask = |provider: Arc<Provider>| async move {
        if inspector::family_of(&request.method) == inspector::SEARCHES {
            let checkouts = snapshot.launcher.tree.lock().await.checkouts_around(None);
            ignored::brief(snapshot, &provider, checkouts).await?;
        }
        let channel = Guarded::new(&provider, &snapshot.launcher.boundary, &[]);
        let answer = channel.ask(&request.method, &request.params).await?;
        Ok(answer.map_err(|refusal| refused(&provider, &refusal.message)))
    };
    snapshot.inspector(policy).run(&Retries::default(), ask).await?
}

impl Inspector for Snapshot {
    fn answer(&self, request: Inspect) -> BoxFuture<'_, Result<Box<RawValue>>> {
        Box::pin(async move { inspect(self, &request).await })
    }
}

pub async fn relay(view: &View, request: &Relay, progress: Progress<'_>) -> Result<Relayed> {
    let (snapshot, launcher) = (&*view.snapshot, &view.snapshot.launcher);
    let policy = launcher.catalog.named(&request.language);
    let policy = policy.filter(|policy| policy.language.is_some() && policy.principal().is_none());
    let policy = policy.ok_or_else(|| not_allowed(&request.language))?;
    let mut filter = Filter::new(&view.boundary);
    let documents = request.calls.iter().map(|call| filter.document_of(call)).collect::<Result<Vec<_>>>()?;
    let choice = {
        let tree = launcher.tree.lock().await;
        let servers = view.servers(&tree);
        if !servers.projects.contains(&request.project) {
            let project = request.project.display();
            return Err(Code::FileNotFound.because(format!("{project} is no longer a project. Call again")));
        }
        servers.choose(policy, request, &documents)
    };
    for (file, _) in &request.overlay {
        launcher.boundary.check(file)?;
    }
    let (documents, retries) = (&documents, &Retries::default());
    let slot = view.slot(&choice, request.project.clone());
    if slot.usable().is_none() {
        call::before_launch(snapshot, choice.policy).await?;
    }
    let ask = |provider: Arc<Provider>| async move {
        let mut channel = Guarded::new(&provider, &view.boundary, &request.calls);
        channel.inspector = Some(snapshot);
        let exchange = async {
            let _turn = match request.overlay.is_empty() {
                true => (Some(provider.overlay_lock.read().await), None),
                false => (None, Some(provider.overlay_lock.write().await)),
            };
            provider.conversation.exchange(&channel, request, documents, retries).await.is_ok()
        };
        let is_answered = tokio::select! {
            is_answered = exchange => is_answered,
            () = provider.conversation.client.forward_progress(progress) => false,
        };
        if is_answered {
            Ok(channel.finish(&request.project))
        } else {
            Err(provider.liveness.ending().unwrap_or(End::Retired))
        }
    };
    let mut relayed = slot.run(retries, ask).await?;
    relayed.notices.extend(choice.shortfalls);
    Ok(relayed)
}
