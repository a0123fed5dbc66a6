use std::process::Stdio;

use testkit::*;

const COMMANDS: [&[&str]; 2] = [&["search", "pay"], &["gate"]];

#[cfg(unix)]
fn on_a_terminal(sandbox: &Sandbox, args: &[&str]) -> String {
    let mut python = std::process::Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(&sandbox.binary).args(args);
    succeed(python.current_dir(&sandbox.root.0).env_clear().envs(&sandbox.env))
}

#[cfg(unix)]
#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let mut sandbox = sandbox!("--- a.py\npay = 1");
    sandbox.env.insert("TERM", "xterm".into());
    for args in COMMANDS {
        sandbox.env.insert("NO_COLOR", "1".into());
        assert!(!on_a_terminal(&sandbox, args).contains("\x1b[32m"));
        sandbox.env.remove("NO_COLOR");
        assert!(on_a_terminal(&sandbox, args).contains("\x1b[32m"));
        let piped = sandbox.command(args).output().unwrap();
        assert!(!piped.stdout.contains(&0x1b) && piped.stderr.is_empty(), "{piped:?}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = sandbox!("--- a.py\npay = 1");
    for args in COMMANDS.into_iter().chain([&["man"][..], &["completions", "zsh"], &["--help"]]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
}
