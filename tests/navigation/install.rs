use std::process::Command;
use std::{env, fs};

use testkit::*;

/// With no provider, but with the machine's registry settings.
fn fresh() -> Sandbox {
    let mut sandbox = sandbox!("--- a.py\npay = 1");
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into());
    sandbox
}

fn online(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command(args);
    command.envs(env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("GLOVEBOX_")));
    command
}

fn script(tree: &Tree, name: &str, body: &str) {
    tree.write(name, format!("#!/bin/sh\n{body}\n"));
    tree.set_mode(name, 0o755);
}

#[test]
fn only_call_downloads_and_never_with_a_program_from_the_root() {
    let sandbox = fresh();
    for result in [
        sandbox.serve(&[]).call("lsp_hover", json!({"symbol": "pay"})),
        sandbox.json(&["hover", "pay", "--offline"]),
    ] {
        assert!(failure(&result, "PROVIDER_NOT_INSTALLED").contains("glovebox install python"));
    }
    let marker = sandbox.base.path("ran");
    for name in ["pip", "pip3", "python3"] {
        script(&sandbox.root, name, &format!("touch '{}'", marker.display()));
    }
    let path = format!(".:{}:{}", sandbox.root.0.display(), env::var("PATH").unwrap());
    let output = online(&sandbox, &["refs", "pay"]).env("PATH", &path).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "glovebox: installing the python provider\n");
    assert!(output.stdout.starts_with(b"1 reference") && !marker.exists());

    succeed(Command::new("sh").args(["-c", "pip3"]).env("PATH", &path).current_dir(&sandbox.root.0));
    assert!(marker.exists());
}

#[test]
fn a_package_with_another_hash_is_refused() {
    let mut sandbox = fresh();
    script(&sandbox.base, "bin/npm", "echo tampered > package.tgz");
    sandbox.env.insert("PATH", sandbox.base.path("bin").into());
    for args in [["install", "typescript"], ["install", "--from=a.py"]] {
        let output = sandbox.command(&args).output().unwrap();
        assert!(
            !output.status.success()
                && String::from_utf8_lossy(&output.stderr).contains("Nothing was installed")
        );
        assert_eq!(Tree(sandbox.base.path("data/providers")).contents().len(), 0);
    }
}

#[test]
fn a_saved_archive_installs_with_no_client() {
    let package = policies::named("python").unwrap().package.as_ref().unwrap();
    let pin = package.pin().unwrap();
    let saved = once(&pin.sha256, |dir| {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "download", "--no-deps", "--platform", pin.tag.as_ref().unwrap()]);
        succeed(pip.arg(format!("{}=={}", pin.name, package.version)).current_dir(dir));
    });
    let archive = fs::read_dir(saved).unwrap().next().unwrap().unwrap().path();
    let mut sandbox = fresh();
    sandbox.env.remove("PATH");
    succeed(sandbox.command(&["install", "--from"]).arg(archive));
    assert_eq!(complete(&sandbox.call("lsp_references", json!({"symbol": "pay"}))), ["a.py:1:1"]);
}
