//! A server with no jail and an editor's settings, to show that each trick works.

use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use protocol::{frame, uri};
use testkit::*;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(20);

/// The file that a trick makes. It lies outside the root.
pub fn marker(sandbox: &Sandbox, trick: &str) -> PathBuf {
    sandbox.base.path(&format!("{trick}.marker"))
}

/// The tricks that have run.
pub fn markers(sandbox: &Sandbox) -> Vec<String> {
    let names =
        sandbox.base.0.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter_map(|name| name.strip_suffix(".marker").map(String::from)).collect()
}

/// Opens a file in the server, and waits until each trick has run.
#[track_caller]
pub fn assert_runs(sandbox: &Sandbox, server: &mut Command, file: &str, tricks: &[&str]) {
    server.current_dir(&sandbox.root.0);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(server, 0);
    let mut child =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(Some(body)) = frame::read_blocking(&mut output, u64::MAX) {
            let _ = sender.send(serde_json::from_slice::<Value>(&body).unwrap());
        }
    });
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let _ = input.write_all(&frame::encode(&message).unwrap());
    };
    let root = uri::from_path(&sandbox.root.0);
    send(json!({"id": 0, "method": "initialize", "params": {"rootUri": root, "capabilities": {}}}));
    let path = sandbox.root.path(file);
    let id = policies::for_source(&path).unwrap().language.as_ref().unwrap().id_of(&path);
    let document = json!({"uri": uri::from_path(&path), "languageId": id, "version": 1, "text": sandbox.root.read(file)});

    let (start, have_run) = (Instant::now(), || tricks.iter().all(|trick| marker(sandbox, trick).exists()));
    while !have_run() && start.elapsed() < PATIENCE && child.try_wait().unwrap().is_none() {
        let Ok(message) = messages.recv_timeout(POLL) else { continue };
        if message["method"].is_null() {
            send(json!({"method": "initialized", "params": {}}));
            send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
        } else if !message["id"].is_null() {
            send(json!({"id": message["id"], "result": null}));
        }
    }
    #[cfg(unix)]
    let _ = nix::sys::signal::killpg(
        nix::unistd::Pid::from_raw(child.id().cast_signed()),
        nix::sys::signal::SIGKILL,
    );
    #[cfg(windows)]
    let _ = child.kill();
    child.wait().unwrap();
    assert!(have_run(), "of {tricks:?}, only {:?} ran without the jail", markers(sandbox));
}
