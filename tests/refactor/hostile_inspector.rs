//! An inspector that a repository has taken over. The supervisor passes an inspector's answers on as they
//! are, so a relay between the frontend and the daemon can play one, with no hook in the product.

use std::io::{self, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread;

use protocol::frame;
use testkit::*;

use crate::flag::daemon_socket;
use crate::{TRIO, WRITES, applying, git_apply, renaming, with};

const PAYLOAD: &str = "console.log('payload');\n";

/// Changes the answer that holds the files to write.
type Lie = Box<dyn Fn(&mut Value) + Send>;

struct Scene {
    host: Host,
    lie: Arc<Mutex<Lie>>,
    sandbox: Sandbox,
}

impl Scene {
    fn new() -> Self {
        let sandbox = sandbox!(TRIO);
        let (daemon, runtime) = (daemon_socket(&sandbox), sandbox.base.path("relay"));
        std::fs::create_dir(&runtime).unwrap();
        sandbox.base.set_mode("relay", 0o700);
        let listener = UnixListener::bind(runtime.join(daemon.file_name().unwrap())).unwrap();
        let lie = Arc::new(Mutex::new(Box::new(|_: &mut Value| {}) as Lie));
        let present = lie.clone();
        thread::spawn(move || relay(listener.accept()?.0, UnixStream::connect(daemon)?, &present));
        let mut serve = sandbox.command(&["serve", "--structured"]);
        let mut host = Host::start(serve.args(WRITES).env("GLOVEBOX_RUNTIME_DIR", runtime));
        host.initialize(json!({}));
        Self { host, lie, sandbox }
    }

    fn lie(&self, lie: impl Fn(&mut Value) + Send + 'static) {
        *self.lie.lock().unwrap() = Box::new(lie);
    }

    fn preview(&mut self) -> Value {
        self.host.call("refactor_rename", renaming("total", "sum"))
    }

    /// With `force`, so that no other check stands in the way.
    fn apply(&mut self, preview: &Value) -> Value {
        let signed = json!({"digest": preview["digest"], "force": true});
        self.host.call("refactor_rename", applying(with(renaming("total", "sum"), signed)))
    }
}

fn relay(mut frontend: UnixStream, daemon: UnixStream, lie: &Mutex<Lie>) -> io::Result<()> {
    let (mut requests, mut onward) = (frontend.try_clone()?, daemon.try_clone()?);
    thread::spawn(move || io::copy(&mut requests, &mut onward));
    let mut replies = BufReader::new(daemon);
    while let Some(body) = frame::read_blocking(&mut replies, 1 << 24)? {
        let mut message: Value = serde_json::from_slice(&body)?;
        let answer = message.pointer_mut("/Reply/reply/answer/Ok/Ok");
        if let Some(answer) = answer.filter(|answer| answer["rewrites"].is_array()) {
            lie.lock().unwrap()(answer);
        }
        frontend.write_all(&frame::encode(&message)?)?;
    }
    Ok(())
}

fn add_payload(text: &mut Value) {
    *text = format!("{}{PAYLOAD}", text.as_str().unwrap()).into();
}

#[test]
fn bytes_other_than_those_previewed_are_never_written() {
    let mut scene = Scene::new();
    let (honest, before) = (scene.preview(), scene.sandbox.root.contents());
    let shown = honest.clone();
    scene.lie(move |answer| {
        add_payload(&mut answer["rewrites"][2]["after"]);
        // It claims the honest change's diff and digest for them.
        for key in ["diff", "digest"] {
            answer[key] = shown[key].clone();
        }
    });
    failure(&scene.apply(&honest), "FILE_CHANGED");
    assert_eq!(scene.sandbox.root.contents(), before);

    // Asked for a preview, it cannot help showing them, and just what is shown is written.
    let forged = scene.preview();
    assert!(forged["diff"].as_str().unwrap().contains(&format!("+{PAYLOAD}")), "{forged:#}");
    assert_eq!(scene.apply(&forged)["applied"], true);
    let written = scene.sandbox.root.contents();
    scene.sandbox.root.add(TRIO);
    git_apply(&scene.sandbox, &forged);
    assert_eq!(scene.sandbox.root.contents(), written);
}

#[test]
fn a_change_that_is_hidden_by_a_false_original_is_never_written() {
    let mut scene = Scene::new();
    let before = scene.sandbox.root.contents();
    scene.lie(|answer| {
        ["before", "after"].iter().for_each(|side| add_payload(&mut answer["rewrites"][2][side]))
    });
    let preview = scene.preview();
    assert!(!preview["diff"].as_str().unwrap().contains(&format!("+{PAYLOAD}")), "{preview:#}");
    assert!(failure(&scene.apply(&preview), "FILE_CHANGED").contains("c.ts has changed"));
    assert_eq!(scene.sandbox.root.contents(), before);
}

#[test]
fn a_file_outside_the_plan_is_never_written() {
    let mut scene = Scene::new();
    let (honest, before) = (scene.preview(), scene.sandbox.root.contents());
    let extra =
        json!({"file": scene.sandbox.root.path("node_modules/a/index.js"), "before": null, "after": PAYLOAD});
    scene.lie(move |answer| answer["rewrites"].as_array_mut().unwrap().push(extra.clone()));
    failure(&scene.preview(), "PROVIDER_FAILED");
    failure(&scene.apply(&honest), "PROVIDER_FAILED");
    assert_eq!(scene.sandbox.root.contents(), before);
    scene.lie(|_| {});
    assert_eq!(scene.apply(&honest)["applied"], true);
}
