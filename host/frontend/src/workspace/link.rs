//! One connection to a supervisor, shared by concurrent requests.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use protocol::ipc::{self, Ask, Reply, Request, ToFrontend, ToSupervisor};
use protocol::{Code, Error, Result, frame};
use supervisor::{Ticket, UnderWay};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::lock;

pub type Progress = Option<mpsc::UnboundedSender<String>>;

/// `None` once the connection has ended.
type Waiters = Mutex<Option<HashMap<u64, Waiter>>>;

struct Waiter {
    reply: oneshot::Sender<Reply>,
    progress: Progress,
    /// Set if the request may write.
    ticket: Option<Ticket>,
}

pub struct Link {
    outgoing: mpsc::UnboundedSender<ToSupervisor>,
    waiters: Arc<Waiters>,
    last_id: AtomicU64,
    writes: UnderWay,
}

impl Link {
    /// The connection closes when the link is dropped.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (input, mut output) = tokio::io::split(stream);
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let waiters = Arc::new(Mutex::new(Some(HashMap::new())));
        let link = Self {
            outgoing,
            waiters: waiters.clone(),
            last_id: AtomicU64::new(0),
            writes: UnderWay::default(),
        };
        tokio::spawn(async move {
            let write = async {
                while let Some(message) = queue.recv().await {
                    output.write_all(&frame::encode(&message)?).await?;
                }
                Ok(())
            };
            if let Err(error) =
                tokio::select! { ended = write => ended, ended = read(input, &waiters) => ended }
            {
                tracing::debug!("the connection to the supervisor ended: {error}");
            }
            lock(&waiters).take();
        });
        link
    }

    /// Counts each write among these, from its request until its reply.
    pub fn counting(self, writes: UnderWay) -> Self {
        Self { writes, ..self }
    }

    pub fn is_open(&self) -> bool {
        lock(&self.waiters).is_some()
    }

    /// Returns once the supervisor has hung up.
    pub async fn closed(&self) {
        self.outgoing.closed().await;
    }

    /// Fails the requests under way, and all later ones.
    pub fn close(&self) {
        lock(&self.waiters).take();
    }

    /// Dropping the future cancels the request, unless it may write: then only its reply tells when the
    /// files are whole again.
    pub async fn send(&self, request: Request, progress: Progress) -> Result<Reply> {
        let ticket = match request.may_write().then(|| self.writes.admit()).transpose() {
            Ok(ticket) => ticket,
            Err(error) => return Ok(Reply { answer: Err(error), missing_layers: [].into() }),
        };
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        let (reply, replied) = oneshot::channel();
        lock(&self.waiters).as_mut().ok_or_else(lost)?.insert(id, Waiter { reply, progress, ticket });
        let _cancel = CancelOnDrop(self, id);
        self.outgoing.send(ToSupervisor::Request { id, request }).map_err(|_| lost())?;
        replied.await.map_err(|_| lost())
    }

    pub async fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        let answer = self.send(request.into(), None).await?.answer?;
        serde_json::from_str(answer.get()).map_err(|_| lost())
    }
}

async fn read(input: impl AsyncRead + Unpin, waiters: &Waiters) -> std::io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    while let Some(body) = frame::read(&mut input, ipc::MAX_FRAME_BYTES).await? {
        let Some(waiters) = &mut *lock(waiters) else { continue };
        match serde_json::from_slice(&body)? {
            ToFrontend::Reply { id, reply } => {
                drop(waiters.remove(&id).map(|waiter| waiter.reply.send(reply)))
            }
            ToFrontend::Progress { id, message } => {
                drop(
                    waiters
                        .get(&id)
                        .and_then(|waiter| waiter.progress.as_ref())
                        .map(|progress| progress.send(message)),
                );
            }
        }
    }
    Ok(())
}

struct CancelOnDrop<'a>(&'a Link, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(link, id) = *self;
        let Some(waiters) = &mut *lock(&link.waiters) else { return };
        if waiters.get(&id).is_some_and(|waiter| waiter.ticket.is_none()) {
            waiters.remove(&id);
            let _ = link.outgoing.send(ToSupervisor::Cancel { id });
        }
    }
}

fn lost() -> Error {
    Code::DaemonUnavailable.because("the daemon went away. See `glovebox daemon logs`, or pass --no-daemon")
}
