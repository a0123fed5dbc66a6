//! JSON-RPC with a provider that may have been taken over: every frame and queue is bounded.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lsp::Client;
use protocol::config::Limits;
use protocol::frame;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::io::{AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::server_requests::ServerRequests;
use crate::liveness::{End, Liveness};
use crate::lock;

/// Replies that a provider has asked for but not read.
const MAX_UNREAD_REPLY_BYTES: usize = 4 << 20;
/// A provider's own requests and notifications are parsed whole, so they get a tighter limit.
const MAX_PARAMS_BYTES: usize = 1 << 20;
/// When its output ends, a provider has usually died, and its exit status says more.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const PIPE_BYTES: usize = 1 << 16;

pub type Answer = Result<Box<RawValue>, Refusal>;

#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub code: i64,
    pub message: String,
}

pub struct Rpc {
    outgoing: mpsc::UnboundedSender<(Vec<u8>, Option<OwnedSemaphorePermit>)>,
    calls: Mutex<Calls>,
    liveness: Arc<Liveness>,
    /// Signals that something was sent.
    pub sent: Notify,
}

struct Calls {
    next_id: u64,
    /// A cancelled call stays here until it is answered, so that a hung provider is still found out.
    waiting: HashMap<u64, oneshot::Sender<Answer>>,
    /// How many requests wait for something that the provider says unasked.
    listening: usize,
    /// The last answer, or the request that ended a rest.
    since: Instant,
}

impl Calls {
    fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.listening > 0
    }
}

struct Listening<'a>(&'a Rpc);

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        lock(&self.0.calls).listening -= 1;
    }
}

#[derive(Serialize)]
struct Outgoing<'a, T: ?Sized> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: &'a T,
}

#[derive(Deserialize)]
struct Incoming {
    id: Option<Box<RawValue>>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
}

/// A request under way. Dropping it cancels the request.
pub struct Waiting<'a> {
    rpc: &'a Rpc,
    id: u64,
    answer: oneshot::Receiver<Answer>,
}

impl Rpc {
    pub fn start(
        stdin: ChildStdin,
        stdout: ChildStdout,
        client: Arc<Client>,
        liveness: Arc<Liveness>,
        limits: Limits,
    ) -> Arc<Self> {
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let calls =
            Mutex::new(Calls { next_id: 0, waiting: HashMap::new(), listening: 0, since: Instant::now() });
        let rpc = Arc::new(Self { outgoing, calls, liveness, sent: Notify::new() });
        let write = async move {
            let mut stdin = BufWriter::with_capacity(PIPE_BYTES, stdin);
            while let Some((frame, _unread)) = queue.recv().await {
                if stdin.write_all(&frame).await.is_err()
                    || (queue.is_empty() && stdin.flush().await.is_err())
                {
                    break;
                }
            }
            // The reader or the watchdog knows why it stopped listening.
            std::future::pending::<()>().await;
        };
        let own = rpc.clone();
        tokio::spawn(async move {
            tokio::select! {
                _ = own.liveness.ended() => {}
                _ = own.read(stdout, &client, limits) => {}
                () = write => {}
            }
        });
        rpc
    }

    pub fn request(&self, method: &str, params: &(impl Serialize + ?Sized)) -> Waiting<'_> {
        let (sender, answer) = oneshot::channel();
        let mut calls = lock(&self.calls);
        if !calls.is_busy() {
            calls.since = Instant::now();
        }
        calls.next_id += 1;
        let id = calls.next_id;
        calls.waiting.insert(id, sender);
        self.send(&Outgoing { jsonrpc: "2.0", id: Some(id), method, params });
        Waiting { rpc: self, id, answer }
    }

    /// Waits for a signal as for an answer: the provider stays awake, and is held to the same limits.
    pub async fn while_busy(&self, signal: impl Future<Output = ()>) -> Result<(), End> {
        let _listening = {
            let mut calls = lock(&self.calls);
            if !calls.is_busy() {
                calls.since = Instant::now();
            }
            calls.listening += 1;
            Listening(self)
        };
        self.sent.notify_one();
        tokio::select! {
            () = signal => lock(&self.calls).since = Instant::now(),
            end = self.liveness.ended() => return Err(end),
        }
        Ok(())
    }

    pub fn notify(&self, method: &str, params: &impl Serialize) {
        self.send(&Outgoing { jsonrpc: "2.0", id: None, method, params });
    }

    fn send(&self, message: &impl Serialize) {
        if let Ok(frame) = frame::encode(message) {
            let _ = self.outgoing.send((frame, None));
            self.sent.notify_one();
        }
    }

    /// Whether a request is unanswered, and since when nothing has been answered.
    pub fn activity(&self) -> (bool, Instant) {
        let calls = lock(&self.calls);
        (calls.is_busy(), calls.since)
    }

    async fn read(&self, stdout: ChildStdout, client: &Client, limits: Limits) -> End {
        let mut stdout = BufReader::with_capacity(PIPE_BYTES, stdout);
        let unread = Arc::new(Semaphore::new(MAX_UNREAD_REPLY_BYTES));
        let mut requests =
            ServerRequests { provider: self.liveness.name, client, refused: Default::default() };
        loop {
            let body = match frame::read(&mut stdout, limits.frame_mb.bytes()).await {
                Ok(Some(body)) => body,
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    return self.liveness.exceed(format!("sent {error},"), "frame_mb");
                }
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    return self.liveness.fail(format!("sent {error}"));
                }
                Ok(None) | Err(_) => {
                    tokio::time::sleep(EXIT_GRACE).await;
                    return self.liveness.fail("closed its output");
                }
            };
            let Ok(message) = serde_json::from_slice::<Incoming>(&body) else {
                return self.liveness.fail("sent a malformed message");
            };
            if let Err(end) = self.receive(message, &mut requests, &unread) {
                return end;
            }
            // One pipe's worth of buffer can hold thousands of frames.
            tokio::task::consume_budget().await;
        }
    }

    fn receive(
        &self,
        message: Incoming,
        requests: &mut ServerRequests,
        unread: &Arc<Semaphore>,
    ) -> Result<(), End> {
        let Some(method) = message.method else {
            let mut calls = lock(&self.calls);
            if let Some(caller) = message.id.and_then(|id| calls.waiting.remove(&id.get().parse().ok()?)) {
                calls.since = Instant::now();
                let result = message.result.unwrap_or_else(|| RawValue::NULL.to_owned());
                let _ = caller.send(message.error.map_or(Ok(result), Err));
            }
            return Ok(());
        };
        let params = message.params.filter(|params| params.get().len() <= MAX_PARAMS_BYTES);
        let params = params.and_then(|params| serde_json::from_str(params.get()).ok()).unwrap_or_default();
        let Some(id) = message.id else {
            requests.client.hear(&method, &params);
            return Ok(());
        };
        let flood = || self.liveness.fail("sent requests without reading the replies");
        if id.get().len() > MAX_PARAMS_BYTES {
            return Err(flood());
        }
        let reply = match requests.answer(&method, &params) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "not allowed"}}),
        };
        let frame = frame::encode(&reply).map_err(|_| flood())?;
        let permit = unread
            .clone()
            .try_acquire_many_owned(frame.len().try_into().unwrap_or(u32::MAX))
            .map_err(|_| flood())?;
        let _ = self.outgoing.send((frame, Some(permit)));
        Ok(())
    }
}

impl Waiting<'_> {
    pub async fn answer(mut self) -> Result<Answer, End> {
        tokio::select! {
            biased;
            Ok(answer) = &mut self.answer => Ok(answer),
            end = self.rpc.liveness.ended() => Err(end),
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if lock(&self.rpc.calls).waiting.contains_key(&self.id) {
            self.rpc.notify("$/cancelRequest", &json!({"id": self.id}));
        }
    }
}
