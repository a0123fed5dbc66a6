//! JSON-RPC with the editor. Each direction has a thread, so an editor that stalls holds up no provider.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Context;
use protocol::{Code, Error, frame};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc as async_mpsc, oneshot};

/// Far above any file that a provider may read.
const MAX_FRAME_BYTES: u64 = 256 << 20;
/// An editor that has stopped reading must not keep this process alive.
const LAST_WRITE_WAIT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct Incoming {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
}

#[derive(Serialize)]
pub struct Failure {
    code: i32,
    message: Cow<'static, str>,
}

impl Failure {
    const MALFORMED: Self = Self::new(-32700, "the message is no JSON-RPC object");
    pub const OUT_OF_TURN: Self =
        Self::new(-32600, "`initialize` comes once, and no request after `shutdown`");
    pub const UNKNOWN_METHOD: Self = Self::new(-32601, "glovebox does not offer this method");
    pub const NOT_INITIALIZED: Self = Self::new(-32002, "send `initialize` first");
    pub const CANCELLED: Self = Self::new(-32800, "the request was cancelled");
    pub const CONTENT_MODIFIED: Self = Self::new(-32801, "a buffer changed while the answer was composed");

    const fn new(code: i32, message: &'static str) -> Self {
        Self { code, message: Cow::Borrowed(message) }
    }

    /// The same message, under the code that LSP tells editors not to show.
    pub fn quiet(self) -> Self {
        Self { code: Self::CONTENT_MODIFIED.code, message: self.message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        // LSP's InvalidParams and RequestFailed.
        let code = if error.code == Code::InvalidArgument { -32602 } else { -32803 };
        Self { code, message: super::markdown::message(error).into() }
    }
}

pub struct Input(async_mpsc::UnboundedReceiver<io::Result<serde_json::Result<Incoming>>>);

#[derive(Clone)]
pub struct Output(mpsc::Sender<Vec<u8>>);

/// The future completes once every [`Output`] is gone and all is written.
pub fn stdio() -> (Input, Output, impl Future<Output = ()>) {
    let (arrived, input) = async_mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut stdin = io::BufReader::with_capacity(1 << 16, io::stdin());
        while let Some(body) = frame::read_blocking(&mut stdin, MAX_FRAME_BYTES).transpose() {
            let is_broken = body.is_err();
            if arrived.send(body.map(|body| serde_json::from_slice(&body))).is_err() || is_broken {
                break;
            }
        }
    });
    let ((output, frames), (writing, written)) = (mpsc::channel::<Vec<u8>>(), oneshot::channel::<()>());
    std::thread::spawn(move || {
        let (_writing, mut stdout) = (writing, io::stdout().lock());
        frames.iter().try_for_each(|frame| stdout.write_all(&frame).and_then(|()| stdout.flush()))
    });
    (Input(input), Output(output), async { drop(tokio::time::timeout(LAST_WRITE_WAIT, written).await) })
}

impl Input {
    /// A message that is not JSON is refused. After a broken frame, nothing tells where the next one starts.
    pub async fn next(&mut self, output: &Output) -> anyhow::Result<Option<Incoming>> {
        while let Some(message) = self.0.recv().await {
            match message.context("standard input does not speak the Language Server Protocol")? {
                Ok(message) => return Ok(Some(message)),
                Err(_) => output.fail(&Value::Null, Failure::MALFORMED),
            }
        }
        Ok(None)
    }
}

#[derive(Serialize)]
struct Response<'a, T> {
    jsonrpc: &'static str,
    id: &'a Value,
    result: T,
}

impl Output {
    pub fn respond(&self, id: &Value, answer: Result<impl Serialize, Failure>) {
        match answer {
            Ok(result) => self.send(&Response { jsonrpc: "2.0", id, result }),
            Err(failure) => self.fail(id, failure),
        }
    }

    pub fn fail(&self, id: &Value, failure: Failure) {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "error": failure}));
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Nothing waits for the reply.
    pub fn request(&self, id: u64, method: &str) {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method}));
    }

    fn send(&self, message: &impl Serialize) {
        drop(frame::encode(message).map(|frame| self.0.send(frame)));
    }
}
