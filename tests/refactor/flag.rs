use std::io::{BufReader, Write as _};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use protocol::ipc::{Begin, Begun, End, Reply, Request, Session, ToFrontend, ToSupervisor};
use protocol::write::{Rewrite, Write};
use protocol::{Code, frame};
use testkit::*;

use crate::{TRIO, WRITES, applying, renaming};

/// Values that would make a tool act, by the name or the type of its argument.
fn eager(name: &str, property: &Value) -> Value {
    match (name, property["type"].as_str().unwrap()) {
        ("file" | "filePath", _) => json!("a.ts"),
        ("symbol", _) => json!("total"),
        ("path", _) => json!("."),
        ("digest" | "cursor" | "column", _) => Value::Null,
        (_, "boolean") => json!(true),
        (_, "integer") => json!(1),
        (_, "array") => json!(["a.ts"]),
        _ => property["enum"].get(0).cloned().unwrap_or(json!("fresh")),
    }
}

#[test]
fn without_the_flag_no_tool_changes_a_byte() {
    let sandbox = sandbox!(TRIO);
    let before = sandbox.root.contents();
    // Another host's flag is its own, though both share the daemon and the snapshot.
    let mut allowed = sandbox.serve(WRITES);
    allowed.call("refactor_rename", renaming("total", "sum"));
    let mut host = sandbox.serve(&["--toolsets", "compat"]);
    let mut refused = Vec::new();
    for tool in host.request("tools/list", json!({}))["tools"].as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        let (name, properties) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]["properties"]);
        let all = properties
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, property)| (name.clone(), eager(name, property)));
        let mut arguments = Value::Object(all.collect());
        if host.call(name, arguments.clone())["error"]["code"] == "WRITES_DISABLED" {
            refused.push(name.to_owned());
        }
        for apply in [json!(true), json!("true"), json!(1), Value::Null] {
            arguments["apply"] = apply;
            assert_ne!(host.call(name, arguments.clone())["applied"], true);
        }
    }
    failure(&sandbox.call("refactor_rename", applying(renaming("total", "sum"))), "WRITES_DISABLED");
    assert_eq!(sandbox.root.contents(), before);

    let listed = allowed.request("tools/list", json!({}));
    let writers = listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] == false);
    assert_eq!(writers.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>(), refused);
    assert!(refused.iter().any(|name| name == "git_init") && listed.to_string().len() <= 17_000);
    assert_eq!(allowed.call("refactor_rename", applying(renaming("total", "sum")))["applied"], true);
    assert_ne!(sandbox.root.contents(), before);
}

/// Starts this sandbox's daemon.
pub fn daemon_socket(sandbox: &Sandbox) -> PathBuf {
    succeed(&mut sandbox.command(&["daemon", "start"]));
    let mut entries =
        std::fs::read_dir(&sandbox.env["GLOVEBOX_RUNTIME_DIR"]).unwrap().map(|entry| entry.unwrap().path());
    entries.find(|path| path.extension().is_some_and(|extension| extension == "sock")).unwrap()
}

/// Sends a change to this sandbox's daemon, as a frontend that checks nothing would.
pub fn send(
    sandbox: &Sandbox,
    allow_writes: bool,
    changes: &[(&str, Option<&str>, &str)],
) -> protocol::Result<()> {
    let mut stream = BufReader::new(UnixStream::connect(daemon_socket(sandbox)).unwrap());
    let mut ask = |request: Request| -> Reply {
        stream
            .get_mut()
            .write_all(&frame::encode(&ToSupervisor::Request { id: 1, request }).unwrap())
            .unwrap();
        match serde_json::from_slice(&frame::read_blocking(&mut stream, 1 << 20).unwrap().unwrap()).unwrap() {
            ToFrontend::Reply { reply, .. } => reply,
            other => panic!("{other:?}"),
        }
    };
    let session = Session {
        roots: [sandbox.root.0.clone()].into(),
        reads: [sandbox.base.path("home")].into(),
        writes_dir: Some(sandbox.base.path("writes")),
        allow_writes,
        ..Session::default()
    };
    ask(session.into()).answer.unwrap();
    let Begun { since, .. } = serde_json::from_str(ask(Begin.into()).answer.unwrap().get()).unwrap();
    let basis = End { since, ..End::default() };
    let rewrite = |(file, before, after): &(&str, Option<&str>, &str)| Rewrite {
        file: sandbox.root.path(file),
        before: before.map(str::to_owned),
        after: (*after).into(),
        from: None,
    };
    ask(Write::Sources { rewrites: changes.iter().map(rewrite).collect(), basis }.into()).answer.map(drop)
}

#[test]
fn the_supervisor_holds_a_frontend_to_the_flag() {
    let sandbox = sandbox!("--- a.ts\nold");
    let change = [("a.ts", Some("old\n"), "new\n")];
    assert_eq!(send(&sandbox, false, &change).unwrap_err().code, Code::WritesDisabled);
    assert_eq!(sandbox.root.read("a.ts"), "old\n");
    send(&sandbox, true, &change).unwrap();
    assert_eq!(sandbox.root.read("a.ts"), "new\n");
}
