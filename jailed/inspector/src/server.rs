//! JSON-RPC over standard input and output. Requests are served side by side, each after the notifications
//! that precede it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope};

use protocol::frame;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::handlers::{Failure, Handlers};
use crate::{cancel, lock};

/// Room for the tracked list of the largest repositories.
const MAX_FRAME_BYTES: u64 = 256 << 20;
/// For one request. More gain little, and each counts against the jail's limits.
const MAX_THREADS: usize = 4;
/// Further requests wait unread.
const MAX_WORKERS: usize = 8;
/// As much as a main thread has, since parsers recurse.
const STACK_BYTES: usize = 8 << 20;

const PARSE_ERROR: i32 = -32700;
const CANCELLED: i32 = -32800;

/// Answers requests until standard input ends.
pub fn serve() -> io::Result<()> {
    // A worker that unwinds would leave its request unanswered. The supervisor replaces a process that ends.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort()
    }));
    Server::run(BufReader::new(io::stdin()), io::stdout(), MAX_WORKERS)
}

/// [`serve`], on other streams, and one request at a time.
pub fn serve_on(input: impl BufRead + Send, output: impl Write + Send) -> io::Result<()> {
    Server::run(input, output, 1)
}

/// Workers take turns at the input. The one that reads a request answers it, so none waits for a thread to wake.
struct Server<I, O> {
    input: Mutex<(I, Handlers)>,
    output: Mutex<O>,
    /// By the request's id.
    running: Mutex<HashMap<String, cancel::Flag>>,
    idle_workers: AtomicUsize,
    spare_workers: AtomicUsize,
}

impl<I: BufRead + Send, O: Write + Send> Server<I, O> {
    fn run(input: I, output: O, workers: usize) -> io::Result<()> {
        let server = Self {
            input: Mutex::new((input, Handlers::default())),
            output: Mutex::new(output),
            running: Mutex::default(),
            idle_workers: 1.into(),
            spare_workers: (workers - 1).into(),
        };
        thread::scope(|scope| server.work(scope))
    }

    fn work<'a>(&'a self, scope: &'a Scope<'a, '_>) -> io::Result<()> {
        let flag = cancel::Flag::of_this_thread();
        flag.adopt_on_this_thread();
        // Each worker is in a pool of its own, so that a long search takes no thread from a short one.
        let (threads, shared) = (thread::available_parallelism().map_or(1, usize::from), flag.clone());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(MAX_THREADS)).use_current_thread();
        let _pool = pool.start_handler(move |_| shared.adopt_on_this_thread()).build();
        while let Some((id, job)) = self.next_request(&flag)? {
            let may_add = |spare: usize| spare.checked_sub(1);
            if self.idle_workers.fetch_sub(1, Ordering::Relaxed) == 1
                && self.spare_workers.fetch_update(Ordering::Relaxed, Ordering::Relaxed, may_add).is_ok()
            {
                self.idle_workers.fetch_add(1, Ordering::Relaxed);
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.work(scope))?;
            }
            let answer = job.and_then(|(handlers, method, params)| handlers.request(&method, &params));
            lock(&self.running).remove(&id.to_string());
            let cancelled = || Err(Failure { code: CANCELLED, message: "it was cancelled".into() });
            let answer = if cancel::is_requested() { cancelled() } else { answer };
            self.idle_workers.fetch_add(1, Ordering::Relaxed);
            self.respond(id, answer)?;
        }
        Ok(())
    }

    /// Obeys the notifications on the way to it.
    fn next_request(&self, flag: &cancel::Flag) -> io::Result<Option<(Value, Job)>> {
        let (input, handlers) = &mut *lock(&self.input);
        flag.set(false);
        while let Some(body) = frame::read_blocking(input, MAX_FRAME_BYTES)? {
            let message = match serde_json::from_slice::<Message>(&body) {
                Ok(message) => message,
                Err(error) => {
                    let message = format!("a malformed message: {error}");
                    return Ok(Some((Value::Null, Err(Failure { code: PARSE_ERROR, message }))));
                }
            };
            let params = message.params.map_or("null", RawValue::get);
            match (message.method.as_deref(), message.id) {
                (None, _) => {}
                (Some("$/cancelRequest"), None) => {
                    let id = serde_json::from_str::<Value>(params).unwrap_or_default()["id"].to_string();
                    lock(&self.running).get(&id).into_iter().for_each(|flag| flag.set(true));
                }
                (Some(method), None) => handlers.notify(method, params),
                (Some("initialize"), Some(id)) => self.respond(id, handlers.initialize(params))?,
                (Some(method), Some(id)) => {
                    lock(&self.running).insert(id.to_string(), flag.clone());
                    return Ok(Some((id, Ok((handlers.clone(), method.into(), params.into())))));
                }
            }
        }
        Ok(None)
    }

    fn respond(&self, id: Value, answer: Result<Box<RawValue>, Failure>) -> io::Result<()> {
        let outcome = answer.map_or_else(Outcome::Error, Outcome::Result);
        let (response, mut output) =
            (frame::encode(&Response { jsonrpc: "2.0", id, outcome })?, lock(&self.output));
        output.write_all(&response).and_then(|()| output.flush())
    }
}

/// A method and its parameters, with the state to answer from.
type Job = Result<(Handlers, String, String), Failure>;

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Response {
    jsonrpc: &'static str,
    id: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Result(Box<RawValue>),
    Error(Failure),
}

#[cfg(test)]
mod tests {
    use messages::inspect::FindWord;
    use protocol::inspector::Method;
    use serde_json::json;

    use super::*;
    use crate::handlers::{INVALID_PARAMS, METHOD_NOT_FOUND};

    #[test]
    fn every_request_is_answered_and_no_notification_is() {
        let options = json!({ "initializationOptions": { "max_file_bytes": 9 } });
        let scope = |language| json!({ "language": language, "projects": [{ "dir": "/p", "stamp": "1" }] });
        let messages = [
            json!({ "id": 1, "method": "initialize", "params": options }),
            json!({ "method": "initialized" }),
            json!({ "id": "a", "method": "nonsense" }),
            json!({ "id": 3, "method": FindWord::NAME, "params": {} }),
            json!({ "id": 4, "method": FindWord::NAME, "params": { "scope": scope("cobol"), "word": "a" } }),
            json!({ "id": 5, "method": FindWord::NAME, "params": { "scope": scope("python"), "word": "a" } }),
        ];
        let input: Vec<u8> = messages.iter().flat_map(|message| frame::encode(message).unwrap()).collect();
        let mut output = Vec::new();
        serve_on(input.as_slice(), &mut output).unwrap();

        let mut output = output.as_slice();
        let answers: Vec<Value> = std::iter::from_fn(|| frame::read_blocking(&mut output, 1000).unwrap())
            .map(|body| serde_json::from_slice(&body).unwrap())
            .collect();
        assert_eq!(answers[0]["result"], json!({ "capabilities": {} }));
        assert_eq!(answers[1]["error"]["code"], METHOD_NOT_FOUND);
        assert_eq!(answers[2]["error"]["code"], INVALID_PARAMS);
        assert_eq!(answers[3]["error"]["message"], "an unknown language, `cobol`");
        assert_eq!(answers[4..], [json!({ "jsonrpc": "2.0", "id": 5, "result": null })]);
    }
}
