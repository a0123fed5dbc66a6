//! The host's roots. Up to protocol 2025-11-25 the server asks for them; from 2026-07-28 each call
//! is answered with a request for them, and repeated.
#![expect(deprecated, reason = "the 2026 protocol deprecates roots, but hosts still use them")]

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult};
use rmcp::{Peer, RoleServer};
use tokio::sync::{RwLock, RwLockReadGuard, watch};

use crate::workspace::Workspace;

/// Some hosts declare roots and never send them.
const PATIENCE: Duration = Duration::from_secs(5);
const KEY: &str = "roots";

#[derive(Clone)]
pub struct HostRoots {
    workspace: Arc<Workspace>,
    turns: watch::Sender<Turns>,
    /// The roots of a newer host's calls that are under way.
    held: Arc<RwLock<Vec<String>>>,
}

#[derive(Default)]
struct Turns {
    asked: u64,
    settled: u64,
}

impl HostRoots {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, turns: watch::Sender::default(), held: Arc::default() }
    }

    /// Asks an older host. From now on, only the reply to this question counts.
    pub fn ask(&self, peer: Peer<RoleServer>) {
        self.turns.send_modify(|turns| turns.asked += 1);
        let (own, turn) = (self.clone(), self.turns.borrow().asked);
        tokio::spawn(async move {
            let mut reply = std::pin::pin!(peer.list_roots());
            let reply = match tokio::time::timeout(PATIENCE, &mut reply).await {
                Ok(reply) => reply,
                Err(_) => {
                    // The host may have withdrawn a root, so none of the earlier ones is kept.
                    tracing::warn!("the host has not sent its roots; going on without them");
                    own.settle(turn, Vec::new());
                    reply.await
                }
            };
            own.settle(turn, reply.map(uris).unwrap_or_default());
        });
    }

    fn settle(&self, turn: u64, uris: Vec<String>) {
        if self.turns.borrow().asked == turn {
            self.workspace.set_host_roots(uris);
            self.turns.send_modify(|turns| turns.settled = turn);
        }
    }

    pub fn ask_once(&self, peer: &Peer<RoleServer>) {
        if self.turns.borrow().asked == 0 {
            self.ask(peer.clone());
        }
    }

    pub fn is_settled(&self) -> bool {
        let turns = self.turns.borrow();
        turns.settled == turns.asked
    }

    pub async fn settled(&self) {
        let _ = self.turns.subscribe().wait_for(|turns| turns.settled == turns.asked).await;
    }

    /// Puts in force the roots that a newer host's call brought, until the guard is dropped. Calls with
    /// the same roots run side by side, and one with other roots waits for its turn.
    pub async fn hold(&self, responses: Option<&InputResponses>) -> RwLockReadGuard<'_, Vec<String>> {
        let reply = responses.and_then(|all| serde_json::from_value(all.get(KEY)?.clone()).ok());
        let wanted = reply.map(uris).unwrap_or_default();
        let mut held = self.held.read().await;
        if *held != wanted {
            drop(held);
            let mut alone = self.held.write().await;
            alone.clone_from(&wanted);
            held = alone.downgrade();
        }
        self.workspace.set_host_roots(wanted);
        held
    }
}

/// Has a newer host repeat its call with its roots.
pub fn request() -> InputRequiredResult {
    let request = InputRequest::ListRoots(ListRootsRequest::default());
    InputRequiredResult::new(Some([(KEY.into(), request)].into()), None)
}

fn uris(reply: ListRootsResult) -> Vec<String> {
    reply.roots.into_iter().map(|root| root.uri).collect()
}
