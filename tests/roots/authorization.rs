//! Adding a root with a person's consent.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use testkit::*;

use crate::connection::{Connection, GENERATIONS};
use crate::{AUTHORIZE, PREPARE, projects};

const INVALID: &str = "WORKSPACE_ROOT_AUTHORIZATION_INVALID";
const UNAVAILABLE: &str = "WORKSPACE_ROOT_AUTHORIZATION_UNAVAILABLE";

fn with_forms(sandbox: &Sandbox) -> [Connection; 2] {
    GENERATIONS.map(|generation| Connection::open(sandbox, generation, json!({"elicitation": {"form": {}}})))
}

/// The arguments that authorize it.
#[track_caller]
fn prepare(connection: &mut Connection, dir: &Path) -> Value {
    let prepared = connection.call(PREPARE, json!({"root": dir}));
    assert_eq!(prepared["canonicalRoot"], json!(dir.canonicalize().unwrap()), "{prepared:#}");
    json!({"authorizationRequestId": prepared["authorizationRequestId"], "root": prepared["canonicalRoot"]})
}

fn yes(_form: &Value) -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

#[test]
fn the_tools_need_their_flag_and_say_what_they_do() {
    let (sandbox, [_, one, ..]) = projects();
    let listed = |host: &mut Host| {
        let tools = host.request("tools/list", json!({}));
        tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == AUTHORIZE).cloned()
    };
    let mut plain = sandbox.serve(&[]);
    assert_eq!(listed(&mut plain), None);
    failure(&plain.call(PREPARE, json!({"root": one})), UNAVAILABLE);
    let tool = listed(&mut sandbox.serve(&["--allow-root-authorization"])).unwrap();
    assert_eq!(tool["annotations"]["destructiveHint"], true);
    assert_eq!(tool["annotations"]["readOnlyHint"], false);
}

#[test]
fn a_confirmed_request_adds_one_root_to_one_connection_once() {
    let (sandbox, [_, one, ..]) = projects();
    sandbox.base.link("alias", "one");
    for (mut connection, mut other) in with_forms(&sandbox).into_iter().zip(with_forms(&sandbox)) {
        let request = prepare(&mut connection, &sandbox.base.path("alias"));
        assert_eq!(connection.readable(&sandbox), ["root"]);
        failure(&other.call(AUTHORIZE, request.clone()), INVALID);
        connection.call_asking(AUTHORIZE, request.clone(), |form| {
            assert!(form["message"].as_str().unwrap().ends_with(one.to_str().unwrap()), "{form}");
            assert_eq!(form["requestedSchema"]["required"], json!(["confirm"]));
            assert_eq!(form["requestedSchema"]["properties"]["confirm"]["default"], Value::Null);
            yes(form)
        });
        assert_eq!(connection.readable(&sandbox), ["root", "one"]);
        assert_eq!(other.readable(&sandbox), ["root"]);
        failure(&connection.call(AUTHORIZE, request), INVALID);
    }
}

#[test]
fn anything_but_a_filled_in_yes_uses_the_request_up() {
    let (sandbox, [_, one, two, _]) = projects();
    for mut connection in with_forms(&sandbox) {
        for reply in [
            json!({"action": "decline", "content": {"confirm": true}}),
            json!({"action": "cancel"}),
            json!({"action": "accept"}),
            json!({"action": "accept", "content": {}}),
            json!({"action": "accept", "content": {"confirm": false}}),
            json!({"action": "accept", "content": {"confirm": "false"}}),
        ] {
            let request = prepare(&mut connection, &one);
            failure(&connection.call_asking(AUTHORIZE, request.clone(), |_| reply.clone()), INVALID);
            failure(&connection.call(AUTHORIZE, request), INVALID);
        }
        let mut mismatched = prepare(&mut connection, &one);
        mismatched["root"] = json!(two);
        failure(&connection.call(AUTHORIZE, mismatched), INVALID);
        assert_eq!(connection.readable(&sandbox), ["root"]);
    }
}

#[test]
fn an_accept_that_was_not_asked_for_is_nothing() {
    let (sandbox, [_, one, ..]) = projects();
    let [mut legacy, mut stateless] = with_forms(&sandbox);
    let unasked = |request: &Value, state: Value| {
        let responses = json!({"consent": yes(&Value::Null)});
        let mut call = json!({"name": AUTHORIZE, "arguments": request, "inputResponses": responses});
        if !state.is_null() {
            call["requestState"] = state;
        }
        call
    };
    let request = prepare(&mut stateless, &one);
    for state in [Value::Null, json!("guessed"), Value::Null, request["authorizationRequestId"].clone()] {
        let call = stateless.begin("tools/call", unasked(&request, state));
        assert_eq!(stateless.host.result(call)["resultType"], "input_required");
    }
    assert_eq!(stateless.readable(&sandbox), ["root"]);

    let request = prepare(&mut legacy, &one);
    legacy.host.send(json!({"id": 0, "result": yes(&Value::Null)}));
    legacy.begin("tools/call", unasked(&request, Value::Null));
    legacy.host.wait_for(|message| message["method"] == "elicitation/create");
    assert_eq!(legacy.readable(&sandbox), ["root"]);
}

#[test]
fn a_request_expires() {
    let (sandbox, [_, one, ..]) = projects();
    sandbox.configure("[limits]\nauthorization_seconds = 1");
    for mut connection in with_forms(&sandbox) {
        let request = prepare(&mut connection, &one);
        std::thread::sleep(Duration::from_secs(1));
        failure(&connection.call(AUTHORIZE, request), "WORKSPACE_ROOT_AUTHORIZATION_EXPIRED");
        assert_eq!(connection.readable(&sandbox), ["root"]);
    }
}

#[test]
fn a_directory_swapped_before_or_during_the_question_is_refused() {
    let (sandbox, [_, one, two, _]) = projects();
    let aside = sandbox.base.path("aside");
    for mut connection in with_forms(&sandbox) {
        let request = prepare(&mut connection, &one);
        fs::rename(&one, &aside).unwrap();
        sandbox.base.link("one", &two);
        failure(&connection.call(AUTHORIZE, request), INVALID);
        fs::remove_file(&one).unwrap();
        fs::rename(&aside, &one).unwrap();

        let request = prepare(&mut connection, &one);
        let result = connection.call_asking(AUTHORIZE, request, |form| {
            fs::remove_dir_all(&one).unwrap();
            sandbox.base.write("one/a.py", "value = 2");
            yes(form)
        });
        assert!(failure(&result, INVALID).contains("replaced"));
        assert_eq!(connection.readable(&sandbox), ["root"]);
    }
}

#[test]
fn protected_directories_cannot_be_requested() {
    let (mut sandbox, [_, one, ..]) = projects();
    sandbox.root.link("home", "../home");
    for mut connection in with_forms(&sandbox) {
        for dir in ["/", "/etc", "/tmp", "home", ".", "root/home"] {
            failure(
                &connection.call(PREPARE, json!({"root": sandbox.base.path(dir)})),
                "WORKSPACE_ROOT_TOO_BROAD",
            );
        }
    }
    sandbox.env.insert("HOME", sandbox.base.path("missing").into());
    for mut connection in with_forms(&sandbox) {
        assert!(failure(&connection.call(PREPARE, json!({"root": one})), UNAVAILABLE).contains("HOME"));
        assert_eq!(connection.readable(&sandbox), ["root"]);
    }
}

/// Types a line into a command, and returns whether it succeeded and all that it printed.
fn type_into(command: &mut Command, line: &str) -> (bool, String) {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // It may have ended without reading.
    let _ = writeln!(input, "{line}");
    let output = child.wait_with_output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn without_forms_a_person_confirms_at_a_terminal() {
    let (sandbox, [_, one, ..]) = projects();
    for generation in GENERATIONS {
        let mut connection = Connection::open(&sandbox, generation, json!({}));
        let request = prepare(&mut connection, &one);
        let id = request["authorizationRequestId"].as_str().unwrap();
        let mut terminal = Command::new("script");
        terminal.args(["-qec", r#""$GLOVEBOX" authorize "$ID""#, "/dev/null"]).env_clear().envs(&sandbox.env);
        terminal.env("GLOVEBOX", &sandbox.binary).env("ID", id);

        let (confirmed, said) = type_into(&mut sandbox.command(&["authorize", id]), "yes");
        assert!(!confirmed && said.contains("terminal"), "{said}");
        let (confirmed, said) = type_into(&mut terminal, "no");
        assert!(!confirmed && said.contains(one.to_str().unwrap()), "{said}");
        let waiting = connection.call(AUTHORIZE, request.clone());
        assert!(failure(&waiting, UNAVAILABLE).contains(&format!("glovebox authorize {id}")));

        assert!(type_into(&mut terminal, "yes").0);
        assert_eq!(connection.readable(&sandbox), ["root"]);
        assert_eq!(connection.call(AUTHORIZE, request.clone())["authorized"], true);
        assert_eq!(connection.readable(&sandbox), ["root", "one"]);
        assert!(!type_into(&mut terminal, "yes").0);
    }
}
