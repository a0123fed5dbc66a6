//! Each excess ends in a named failure that touches no other connection.

use testkit::*;

use crate::{hover, order, taken_over};

#[track_caller]
fn assert_stopped(misdeed: &str, limit: &str, cause: &str) -> Sandbox {
    let sandbox = taken_over();
    let place = order(&sandbox, misdeed, "endlessly");
    let mut bystander = sandbox.serve(&[]);
    assert_eq!(hover(&mut bystander, at("fine.ts", 1, 1)), "done");
    let daemon = sandbox.json(&["daemon", "status"])["pid"].as_u64().unwrap();

    sandbox.configure(&format!("[limits]\n{limit}"));
    let mut host = sandbox.serve(&[]);
    let call = host.begin_call("lsp_hover", place);
    assert_eq!(hover(&mut bystander, at("fine.ts", 1, 1)), "done");
    let result = host.result(call);
    let message = failure(&result["structuredContent"], "PROVIDER_FAILED");
    assert!(message.contains(cause) && message.contains("typescript") && message.len() < 1000, "{message}");

    assert_eq!(hover(&mut host, at("fine.ts", 1, 1)), "done");
    assert_eq!(sandbox.json(&["daemon", "status"])["pid"], daemon);
    sandbox
}

#[track_caller]
fn assert_limited(misdeed: &str, key: &str, low: u32) {
    let sandbox = assert_stopped(misdeed, &format!("{key} = {low}"), &format!("raise limits.{key} "));
    sandbox.configure(&format!("[limits]\n{key} = {}", low * 30));
    assert_eq!(hover(&mut sandbox.serve(&[]), at(&format!("{misdeed}.ts"), 2, 1)), "done");
}

#[test]
fn an_oversized_frame() {
    assert_limited("oversized", "frame_mb", 1);
}

#[test]
fn a_hang() {
    assert_limited("hang", "stalled_seconds", 1);
}

#[test]
fn endless_work() {
    assert_limited("spin", "busy_seconds", 1);
}

#[test]
fn a_flood_on_stderr() {
    assert_limited("stderr", "stderr_mb", 1);
}

#[test]
fn a_full_scratch_directory() {
    assert_limited("scratch", "scratch_mb", 1);
}

#[test]
fn eating_memory() {
    assert_limited("memory", "memory_mb", 128);
}

#[test]
#[cfg(target_os = "linux")]
fn hiding_memory_behind_an_ended_main_thread() {
    assert_stopped("hidden_memory", "memory_mb = 128", "ended its main thread");
}

#[test]
fn too_many_threads() {
    assert_limited("threads", "threads", 40);
}

#[test]
fn malformed_frames() {
    assert_stopped("bad_header", "", "malformed frame header");
    assert_stopped("bad_json", "", "malformed message");
    assert_stopped("deep", "", "nested too deeply");
}

#[test]
fn endless_frames() {
    assert_stopped("endless_header", "", "malformed frame header");
    assert_stopped("unfinished_frame", "stalled_seconds = 1", "limits.stalled_seconds");
}

#[test]
fn endless_messages() {
    assert_stopped("endless_notifications", "busy_seconds = 1", "limits.busy_seconds");
    assert_stopped("endless_requests", "", "without reading the replies");
}

#[test]
fn a_crash() {
    assert_stopped("crash", "", "It said: last words");
}
