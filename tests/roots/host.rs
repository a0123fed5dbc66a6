//! The host's roots.

use testkit::*;

use crate::connection::{Connection, GENERATIONS, Generation};
use crate::{OUTSIDE, PROJECTS, projects, readable};

fn roots_question(host: &mut Host) -> Value {
    host.wait_for(|message| message["method"] == "roots/list")["id"].take()
}

#[test]
fn a_change_takes_effect_before_the_next_answer() {
    let (sandbox, [_, one, two, three]) = projects();
    for generation in GENERATIONS {
        let mut connection = Connection::open(&sandbox, generation, json!({"roots": {"listChanged": true}}));
        connection.set_roots(&[&one]);
        assert_eq!(connection.readable(&sandbox), ["one"]);
        connection.set_roots(&[&two, &three]);
        failure(&connection.call("lsp_document_symbols", json!({"file": one.join("a.py")})), OUTSIDE);
        assert_eq!(connection.readable(&sandbox), ["two", "thrée dirs"]);
        connection.set_roots(&[]);
        assert_eq!(connection.readable(&sandbox), ["root"]);
    }
}

#[test]
fn the_first_call_waits_for_the_roots() {
    let (sandbox, [_, one, ..]) = projects();
    let mut host = Connection::open(&sandbox, Generation::Legacy, json!({"roots": {}})).host;
    let call = host.begin_call("lsp_hover", json!({"file": one.join("a.py"), "symbol": "value"}));
    let question = roots_question(&mut host);
    host.request("ping", json!({}));
    host.send(json!({"id": question, "result": roots_reply(&[&one])}));
    assert_eq!(host.result(call)["isError"], false);
}

#[test]
fn an_older_reply_never_overwrites_a_newer() {
    let (sandbox, [_, one, two, _]) = projects();
    let mut host =
        Connection::open(&sandbox, Generation::Legacy, json!({"roots": {"listChanged": true}})).host;
    let older = roots_question(&mut host);
    host.send(json!({"method": "notifications/roots/list_changed"}));
    let newer = roots_question(&mut host);
    host.send(json!({"id": newer, "result": roots_reply(&[&two])}));
    host.request("ping", json!({}));
    host.send(json!({"id": older, "result": roots_reply(&[&one])}));
    assert_eq!(readable(&sandbox, |file| host.call("lsp_document_symbols", file)), ["two"]);
}

#[test]
fn a_host_that_goes_silent_loses_its_earlier_roots() {
    let (sandbox, [_, one, ..]) = projects();
    let mut connection =
        Connection::open(&sandbox, Generation::Legacy, json!({"roots": {"listChanged": true}}));
    connection.set_roots(&[&one]);
    assert_eq!(connection.readable(&sandbox), ["one"]);
    connection.set_roots(&[&one]);
    assert_eq!(readable(&sandbox, |file| connection.host.call("lsp_document_symbols", file)), ["root"]);
}

#[test]
fn a_protected_root_is_refused_with_no_fallback() {
    let (sandbox, _) = projects();
    for generation in GENERATIONS {
        let mut connection = Connection::open(&sandbox, generation, json!({"roots": {}}));
        connection.set_roots(&[&sandbox.base.path("home")]);
        let result = connection.call("lsp_document_symbols", json!({"file": "a.py"}));
        assert!(failure(&result, "NO_WORKSPACE_ROOT").contains("home directory"));
    }
}

/// The files that a host finds whose only root has this URI.
#[cfg(unix)]
fn found_under(connection: &mut Connection, uri: String) -> Value {
    connection.offer(json!({"roots": [{"uri": uri}]}));
    connection.call("search_text", json!({"pattern": "marker"}))
}

#[cfg(unix)]
#[test]
fn a_root_that_a_host_does_not_encode_is_that_very_directory() {
    let sandbox = sandbox!("");
    sandbox.base.write("code/beside.txt", "marker");
    let mut connection = Connection::open(&sandbox, Generation::Stateless, json!({"roots": {}}));
    for name in ["#old/app", "?", "100%", "my café ", "a%20b", "%2e%2e", "%2F", "x\\..", "\t"] {
        let dir = Tree(sandbox.base.path("code").join(name));
        dir.write("own.txt", "marker");
        let encoded = url::Url::from_file_path(&dir.0).unwrap().to_string();
        for uri in [format!("file://{}", dir.0.display()), encoded] {
            let found = found_under(&mut connection, uri.clone());
            assert_eq!(places(&found["locations"]), ["own.txt:1:1"], "{uri}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_root_with_two_meanings_is_the_one_that_holds_the_working_directory() {
    let mut sandbox = sandbox!("");
    sandbox.base.add("--- a b/decoded.txt\nmarker\n--- a%20b/literal.txt\nmarker");
    let uri = format!("file://{}", sandbox.base.path("a%20b").display());
    let mut found_from = |dir| {
        sandbox.root = Tree(sandbox.base.path(dir));
        found_under(&mut Connection::open(&sandbox, Generation::Legacy, json!({"roots": {}})), uri.clone())
    };
    assert!(failure(&found_from("root"), "NO_WORKSPACE_ROOT").contains("may mean"));
    assert_eq!(places(&found_from("a b")["locations"]), ["decoded.txt:1:1"]);
    assert_eq!(places(&found_from("a%20b")["locations"]), ["literal.txt:1:1"]);
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_give_a_remote_root_a_meaning() {
    let (sandbox, [_, one, ..]) = projects();
    sandbox.root.link("remote:/host/app", one);
    let mut connection = Connection::open(&sandbox, Generation::Stateless, json!({"roots": {}}));
    let result = found_under(&mut connection, "remote://host/app".into());
    assert!(failure(&result, "NO_WORKSPACE_ROOT").contains("names no local directory"));
}

#[test]
fn parallel_calls_are_each_answered_from_their_own_roots() {
    let (sandbox, dirs) = projects();
    PROJECTS.iter().for_each(|dir| sandbox.base.write(&format!("{dir}/name.txt"), dir));
    let mut connection = Connection::open(&sandbox, Generation::Stateless, json!({"roots": {}}));
    let calls = [1, 2, 1, 1, 0, 3, 2].map(|index| {
        // With no root of its own, a call gets the working directory.
        let roots = if index == 0 { roots_reply(&[]) } else { roots_reply(&[&dirs[index]]) };
        let params = json!({"name": "read_code", "arguments": {"file": "name.txt"}, "inputResponses": {"roots": roots}});
        (connection.begin("tools/call", params), PROJECTS[index])
    });
    for (id, dir) in calls {
        let lines = connection.host.result(id)["structuredContent"]["lines"].to_string();
        assert!(lines.contains(dir), "{dir}: {lines}");
    }
}
