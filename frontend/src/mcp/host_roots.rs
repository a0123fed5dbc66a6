//! The host's roots. Up to protocol 2025-11-25 the server asks for them; from 2026-07-28 each call
//! is answered with a request for them, and repeated.
#![expect(deprecated, reason = "the 2026 protocol deprecates roots, but hosts still use them")]

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use protocol::uri;
use rmcp::model::{InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;

use crate::workspace::Workspace;

/// Some hosts declare roots and never send them.
const PATIENCE: Duration = Duration::from_secs(5);
const KEY: &str = "roots";

#[derive(Clone)]
pub struct HostRoots {
    workspace: Arc<Workspace>,
    turns: watch::Sender<Turns>,
}

#[derive(Default)]
struct Turns {
    asked: u64,
    settled: u64,
}

impl HostRoots {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, turns: watch::Sender::default() }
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
            own.settle(turn, reply.map(dirs).unwrap_or_default());
        });
    }

    fn settle(&self, turn: u64, dirs: Vec<PathBuf>) {
        if self.turns.borrow().asked == turn {
            self.workspace.set_host_roots(dirs);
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

    /// Takes the roots from a newer host's repeated call, or else returns the request for them.
    pub fn take_or_request(&self, responses: Option<&InputResponses>) -> Option<InputRequiredResult> {
        let Some(responses) = responses else {
            let request = InputRequest::ListRoots(ListRootsRequest::default());
            return Some(InputRequiredResult::new(Some([(KEY.into(), request)].into()), None));
        };
        let reply = responses.get(KEY).and_then(|reply| serde_json::from_value(reply.clone()).ok());
        self.workspace.set_host_roots(reply.map(dirs).unwrap_or_default());
        None
    }
}

/// A URI that names no local path is passed on as it is, to be refused with its name.
fn dirs(reply: ListRootsResult) -> Vec<PathBuf> {
    reply.roots.into_iter().map(|root| uri::to_path(&root.uri).unwrap_or_else(|| root.uri.into())).collect()
}
