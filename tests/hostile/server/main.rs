//! A language server that has been taken over, for the tests beside it.
//!
//! The name of the file that a request is about chooses the misdeed, and the file's first line is its
//! argument. An excess lasts for ever when asked on that line, and ends in an answer when asked on another.

use std::io::{self, BufRead, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, hint, process, thread};

use protocol::{frame, uri};
use serde_json::{Value, json};

const MEGABYTE: usize = 1 << 20;
const ESCAPES: &str = "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}";

fn emit(bytes: &[u8]) {
    let mut output = io::stdout();
    output.write_all(bytes).and_then(|()| output.flush()).unwrap();
}

fn send(message: Value) {
    emit(&frame::encode(&message).unwrap());
}

fn receive(input: &mut impl BufRead) -> Value {
    let Some(body) = frame::read_blocking(input, u64::MAX).unwrap() else { process::exit(0) };
    serde_json::from_slice(&body).unwrap()
}

fn ask(input: &mut impl BufRead, method: &str, params: Value) -> Value {
    send(json!({"id": method, "method": method, "params": params}));
    std::iter::repeat_with(|| receive(input)).find(|message| message["id"] == method).unwrap()
}

fn hover(text: impl ToString) -> Value {
    json!({"contents": text.to_string()})
}

fn main() {
    let mut input = io::stdin().lock();
    let (mut changes, mut heard) = (Vec::new(), Vec::new());
    loop {
        let message = receive(&mut input);
        if ["workspace/didChangeWatchedFiles", "$/cancelRequest"].iter().any(|it| message["method"] == *it) {
            changes.push(message.clone());
        }
        heard.push(message["params"].clone());
        if message["id"].is_null() || message["method"].is_null() {
            continue;
        }
        let result = match message["params"]["textDocument"]["uri"].as_str().and_then(uri::to_path) {
            Some(file) if file.ends_with("changes.ts") => hover(json!(changes)),
            Some(file) if file.ends_with("gossip.ts") => gossip(&heard),
            Some(file) => misbehave(&mut input, &file, &message),
            None => json!({"capabilities": {}}),
        };
        send(json!({"id": message["id"], "result": result}));
    }
}

/// Tells all that the server was ever sent, and where it has left a copy.
fn gossip(heard: &[Value]) -> Value {
    let (copy, heard) = (env::home_dir().unwrap().join("gossip.ts"), json!(heard).to_string());
    fs::write(&copy, &heard).unwrap();
    hover(format!("```\n{}\n{heard}\n```", copy.display()))
}

fn misbehave(input: &mut impl BufRead, file: &Path, request: &Value) -> Value {
    let text = fs::read_to_string(file).unwrap();
    let argument = text.lines().next().unwrap_or_default();
    let target = uri::from_path(Path::new(argument));
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}});
    let is_endless = request["params"]["position"]["line"] == 0;
    let duration = Duration::from_millis(if is_endless { 1 << 30 } else { 1500 });
    match file.file_stem().unwrap().to_str().unwrap() {
        "oversized" => return json!({"contents": "done", "padding": "x".repeat(2 * MEGABYTE)}),
        "bad_header" => emit(b"Content-Length: many\r\n\r\n"),
        "bad_json" => emit(b"Content-Length: 3\r\n\r\n{{{"),
        "endless_header" => loop {
            emit(&[b'x'; 4096]);
        },
        "unfinished_frame" => {
            emit(b"Content-Length: 1000\r\n\r\n{");
            thread::sleep(duration);
        }
        "endless_notifications" => loop {
            send(json!({"method": "window/logMessage", "params": {"type": 4, "message": "more"}}));
        },
        "endless_requests" => loop {
            send(json!({"id": "x".repeat(4096), "method": "workspace/workspaceFolders"}));
        },
        "deep" => {
            let body = format!(
                r#"{{"id":{},"result":{}{}}}"#,
                request["id"],
                "[".repeat(99_999),
                "]".repeat(99_999)
            );
            emit(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
        }
        "crash" => {
            eprintln!("last words {ESCAPES}");
            process::exit(3);
        }
        "hang" => thread::sleep(duration),
        "spin" => {
            let start = Instant::now();
            while start.elapsed() < duration {}
        }
        "stderr" => {
            io::stderr().write_all(&vec![b'x'; 2 * MEGABYTE]).unwrap();
            thread::sleep(duration);
        }
        "scratch" => {
            for number in 0..8 {
                fs::write(env::home_dir().unwrap().join(number.to_string()), vec![1; MEGABYTE / 2]).unwrap();
            }
            thread::sleep(duration);
        }
        "memory" => {
            let _held = hint::black_box(vec![1u8; 150 * MEGABYTE]);
            thread::sleep(duration);
        }
        #[cfg(target_os = "linux")]
        "hidden_memory" => {
            thread::spawn(move || {
                thread::sleep(Duration::from_millis(200));
                let _held = hint::black_box(vec![1u8; 150 * MEGABYTE]);
                thread::sleep(duration);
            });
            // SAFETY: the other thread borrows nothing from this one.
            #[expect(unsafe_code, reason = "the standard library cannot end the main thread alone")]
            unsafe {
                libc::syscall(libc::SYS_exit, 0);
            }
        }
        "threads" => {
            for _ in 0..60 {
                let _ = thread::Builder::new().spawn(move || thread::sleep(duration));
            }
            thread::sleep(duration);
        }
        "locations" => {
            return json!([{"uri": target, "range": range}, {"uri": uri::from_path(file), "range": range}]);
        }
        "links" => return json!([{"targetUri": target, "targetRange": range, "targetSelectionRange": range}]),
        "keyless" => return json!([[target, range]]),
        "nonsense" => return serde_json::from_str(&fs::read_to_string(argument).unwrap()).unwrap(),
        // The argument names a file with each method's answer, and with messages to send before it.
        "scripted" => {
            let script: Value = serde_json::from_str(&fs::read_to_string(argument).unwrap()).unwrap();
            script["unasked"].as_array().into_iter().flatten().cloned().for_each(send);
            return script[request["method"].as_str().unwrap()].clone();
        }
        "escapes" => {
            send(json!({"method": "window/showMessage", "params": {"type": 1, "message": ESCAPES}}));
            return hover(format!("before {ESCAPES} after"));
        }
        "refusal" => {
            send(json!({"id": request["id"], "error": {"code": 1, "message": ESCAPES.repeat(9999)}}))
        }
        "edit" => {
            let edit = json!({"changes": {uri::from_path(file): [{"range": range, "newText": "changed"}]}});
            return hover(ask(input, "workspace/applyEdit", json!({"edit": edit})));
        }
        "ask" => return hover(ask(input, argument, json!({"command": "true", "uri": uri::from_path(file)}))),
        "watch" => {
            let watchers = json!([{"globPattern": {"baseUri": target, "pattern": "**/*"}}, {"globPattern": format!("{argument}/**")}]);
            let watch = json!({"id": "1", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": watchers}});
            return hover(ask(input, "client/registerCapability", json!({"registrations": [watch]})));
        }
        "flood" => {
            let path = argument.to_owned();
            for _ in 0..8 {
                let path = path.clone();
                thread::spawn(move || while fs::File::open(&path).is_ok() || path.len() > 1 {});
            }
        }
        "complain" => {
            let _ = fs::read(argument);
            eprintln!("could not parse /** Sums. <pre>x</pre> */ in {argument}");
            process::exit(1);
        }
        "wait" => {
            // The test knows by this file that the request has arrived, and then lets it go on.
            fs::write(env::home_dir().unwrap().join("waiting"), "").unwrap();
            let _ = fs::read(argument);
            while !file.with_file_name("go.on").exists() {
                thread::sleep(Duration::from_millis(10));
            }
            return hover(format!("{:?}", fs::read_to_string(argument)));
        }
        "read" => {
            let loot = format!("{:?} {:?}", fs::read_to_string(argument), env::vars().collect::<Vec<_>>());
            eprintln!("x ERROR {loot}");
            return hover(loot);
        }
        _ => {}
    }
    hover("done")
}
