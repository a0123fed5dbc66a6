//! A user's own policy can run a server on the JVM, .NET, Node or Python.

use std::process::Command;

use testkit::*;

use crate::PROJECT;

fn with_policy(rules: &str) -> Sandbox {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("a.own", "word\n");
    let head = r#"
        version = 1
        name = "own"
        workspace = { access = "sources", reason = "A test." }
        language.extensions = { own = "own" }
    "#;
    let rules = rules.replace("BASE", sandbox.base.0.to_str().unwrap());
    sandbox.base.write("config/providers/own.toml", format!("{head}{rules}"));
    sandbox
}

/// Each answers a hover with what a package beside it exports, and says whether it can read a file outside.
const NODE_SERVER: &str = r#"#!/usr/bin/env node
const fs = require("fs");
let outside = "denied";
try { outside = fs.readFileSync(process.argv[2], "utf8"); } catch {}
const contents = `${require("greeting")} ${process.memoryUsage().rss > 0} ${outside}`;
if (process.argv[3]) { console.log(contents); process.exit(); }
let input = "";
process.stdin.on("data", (data) => {
  input += data;
  for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(input)) && input.length >= head[0].length + +head[1]; ) {
    const { id, method } = JSON.parse(input.substr(head[0].length, +head[1]));
    input = input.slice(head[0].length + +head[1]);
    const result = { initialize: { capabilities: {} }, "textDocument/hover": { contents } }[method] ?? null;
    const body = JSON.stringify({ jsonrpc: "2.0", id, result });
    if (id !== undefined) process.stdout.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
  }
});
"#;
const PYTHON_SERVER: &str = r#"#!/usr/bin/env python3
import asyncio, json, os, sqlite3, sys, zlib
import greeting
asyncio.run(asyncio.sleep(0, os.environ["PATH"]))
try:
    outside = open(sys.argv[1]).read()
except OSError:
    outside = "denied"
contents = f"{greeting.TEXT} {str(zlib.crc32(b'a') > 0).lower()} {outside}"
if sys.argv[2:]:
    sys.exit(print(contents))
while head := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(head.split()[1])))
    result = {"initialize": {"capabilities": {}}, "textDocument/hover": {"contents": contents}}.get(message["method"])
    body = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), "result": result})
    if "id" in message:
        print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)
"#;

fn with_script(runtime: &str) -> Sandbox {
    let sandbox = with_policy(&format!(
        r#"program = {{ file = "BASE/my tools/server", runtime = "{runtime}", args = ["BASE/private"], reason = "A test." }}"#
    ));
    sandbox.base.write("private", "read");
    sandbox
}

#[track_caller]
fn assert_serves(sandbox: &Sandbox, interpreter: &std::path::Path) {
    let hover = sandbox.call("lsp_hover", at("a.own", 1, 1)).to_string();
    assert!(hover.contains("hello true denied"), "{hover}");
    let mut control = Command::new(interpreter);
    control.arg(sandbox.base.path("my tools/server")).arg(sandbox.base.path("private")).arg("once");
    assert_eq!(succeed(&mut control), "hello true read\n");
}

#[test]
fn a_node_script_runs_with_the_packages_around_it() {
    let sandbox = with_script("node");
    sandbox.base.write("npm é/node_modules/server/bin/main.js", NODE_SERVER);
    sandbox.base.write("npm é/node_modules/greeting/index.js", "module.exports = 'hello';");
    sandbox.base.link("my tools/server", sandbox.base.path("npm é/node_modules/server/bin/main.js"));
    assert_serves(&sandbox, "node".as_ref());
}

#[test]
fn a_python_script_runs_with_the_packages_of_its_environment() {
    let sandbox = with_script("python");
    let (environment, python) = (sandbox.base.path("venv é"), sandbox.base.path("venv é/bin/python3"));
    succeed(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&environment));
    let packages =
        succeed(Command::new(&python).args(["-c", "import site; print(site.getsitepackages()[0])"]));
    std::fs::write(format!("{}/greeting.py", packages.trim()), "TEXT = 'hello'").unwrap();
    sandbox.base.write("venv é/bin/server", PYTHON_SERVER);
    sandbox.base.link("my tools/server", environment.join("bin/server"));
    assert_serves(&sandbox, &python);
}

#[test]
fn a_script_without_a_runtime_is_told_to_name_one_and_none_is_taken_from_a_root() {
    let sandbox = with_policy(r#"program = { file = "BASE/server", reason = "A test." }"#);
    sandbox.base.write("server", NODE_SERVER);
    let result = sandbox.call("lsp_hover", at("a.own", 1, 1));
    assert!(failure(&result, "PROVIDER_FAILED").contains("set `runtime`"), "{result:#}");

    let sandbox = with_script("node");
    sandbox.root.write("server.js", NODE_SERVER);
    sandbox.base.link("my tools/server", sandbox.root.path("server.js"));
    let result = sandbox.call("lsp_hover", at("a.own", 1, 1)).to_string();
    assert!(result.contains("script was not found outside the workspace"), "{result}");
}

#[test]
fn a_grant_holds_under_the_name_that_it_was_given() {
    let sandbox = with_policy(
        r#"program = { file = "/bin/true", reason = "A test." }
        reads = [{ path = "BASE/links/current/lib", reason = "A test." }, { path = "/proc/self", reason = "A test." }]"#,
    );
    sandbox.base.write("versions/2/lib/data", "two\n");
    sandbox.base.link("links/current", "../versions/2");
    let data = sandbox.base.path("links/current/lib/data");
    for setting in ["jail.namespaces = true", "jail.namespaces = false"] {
        sandbox.configure(setting);
        let mut cat = sandbox.command(&["jail", "--policy", "own", "--", "cat"]);
        assert_eq!(succeed(cat.arg(&data).arg("/proc/self/comm")), "two\ncat\n", "{setting}");
    }
}

#[test]
fn doctor_names_a_rule_that_grants_nothing() {
    let sandbox = with_policy(
        r#"program = { file = "/bin/true", reason = "A test." }
        reads = [{ path = "BASE", reason = "A test." }, { path = "/usr/include", reason = "A test." }]"#,
    );
    let report = sandbox.json(&["doctor"]);
    let own = report["providers"].as_array().unwrap().iter().find(|it| it["name"] == "own").unwrap();
    assert_eq!(own["passed_over"], json!([sandbox.base.0]));
}
