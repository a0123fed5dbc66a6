//! The host's roots.

use testkit::*;

use crate::connection::{Connection, GENERATIONS, Generation};
use crate::{OUTSIDE, projects, readable};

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
