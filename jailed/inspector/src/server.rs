//! JSON-RPC over standard input and output, one request at a time.

use std::io::{self, BufRead, Write};

use protocol::frame;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::handlers::{Failure, Handlers};

/// Room for the tracked list of the largest repositories.
const MAX_FRAME_BYTES: u64 = 256 << 20;
/// More threads gain little, and each counts against the jail's limits.
const MAX_THREADS: usize = 4;

const PARSE_ERROR: i32 = -32700;

/// Answers requests until standard input ends.
pub fn serve() -> io::Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    // With this thread in the pool, a small job never waits for another thread to wake.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
    pool.build_global().map_err(io::Error::other)?;
    serve_on(io::stdin().lock(), io::stdout().lock())
}

/// [`serve`], on other streams.
pub fn serve_on(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut handlers = Handlers::default();
    while let Some(body) = frame::read_blocking(&mut input, MAX_FRAME_BYTES)? {
        if let Some(response) = receive(&mut handlers, &body) {
            output.write_all(&frame::encode(&response)?)?;
            output.flush()?;
        }
    }
    Ok(())
}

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

fn receive(handlers: &mut Handlers, body: &[u8]) -> Option<Response> {
    let (id, answer) = match serde_json::from_slice::<Message>(body) {
        Ok(message) => {
            let (method, params) = (message.method?, message.params.map_or("null", RawValue::get));
            let Some(id) = message.id else {
                handlers.notify(&method, params);
                return None;
            };
            (id, handlers.request(&method, params))
        }
        Err(error) => {
            let message = format!("a malformed message: {error}");
            (Value::Null, Err(Failure { code: PARSE_ERROR, message }))
        }
    };
    Some(Response { jsonrpc: "2.0", id, outcome: answer.map_or_else(Outcome::Error, Outcome::Result) })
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
