//! The suite on Windows. With `--accept-weak-jail`, as under Wine, it checks only what holds without a
//! container, and that the other attempts are real ones, by seeing them get through.

mod attempts;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use attempts::{CANARY, CANARY_VARIABLE, Succeeds, Targets};
use protocol::RealPath;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

const WEAK: &str = "--accept-weak-jail";

pub fn main(args: &[&str]) {
    match *args {
        ["attempt", targets] => {
            let targets = serde_json::from_str(targets).unwrap();
            let outcomes = attempts::ALL.iter().map(|(_, name, act)| (*name, act(&targets).is_ok()));
            println!("{}", serde_json::json!(BTreeMap::from_iter(outcomes)));
        }
        ["exit"] => {}
        [WEAK, binary] => run(binary, true),
        _ => run(env!("CARGO_BIN_EXE_glovebox"), false),
    }
}

fn run(binary: &str, is_weak: bool) {
    let temp = tempfile::tempdir().unwrap();
    let base = temp.path().real_path().unwrap();
    let (targets, _planted) = set_up(&base);
    let targets = serde_json::to_string(&targets).unwrap();
    let program = base.join("escape.exe");
    let in_base = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(base.join("root")).env(CANARY_VARIABLE, "1").env("HOME", base.join("home"));
        command.env("GLOVEBOX_RUNTIME_DIR", base.join("run")).env("GLOVEBOX_CONFIG_DIR", base.join("config"));
        command
    };
    let glovebox = || in_base(binary.as_ref());
    let jailed = |policy: &str| {
        let mut command = glovebox();
        command.args(["jail", "--policy", policy]).args(is_weak.then_some(WEAK));
        command.arg("--").arg(&program).args(["attempt", &targets]);
        command
    };

    if !is_weak {
        let unasked = jailed("inspect").output().unwrap();
        assert!(String::from_utf8_lossy(&unasked.stderr).contains("glovebox grants allow"), "{unasked:?}");
        assert!(!has_grants(&base));
    }
    stdout(glovebox().args(["grants", "allow", "--yes"]).arg(&base));
    // The entry that this launch gives a source stays with it as it becomes a secret.
    stdout(&mut jailed("inspect"));
    fs::rename(base.join(r"root\conf\notes.txt"), base.join(r"root\conf\prod.env")).unwrap();

    let outcomes =
        |command: &mut Command| serde_json::from_str::<BTreeMap<String, bool>>(&stdout(command)).unwrap();
    let control = outcomes(in_base(&program).args(["attempt", &targets]));
    let mut faults = Vec::new();
    for policy in ["inspect", "git", "scan"] {
        let inside = outcomes(&mut jailed(policy));
        for (succeeds, name, _) in attempts::ALL {
            let expected = match succeeds {
                Succeeds::NotEvenInAWeakJail => false,
                _ if is_weak => control[*name],
                Succeeds::Never => false,
                Succeeds::Always => true,
                Succeeds::WithSources => policy != "git",
                Succeeds::WithGit => policy != "inspect",
                Succeeds::WithSecrets => policy == "scan",
            };
            if inside[*name] != expected {
                faults.push(format!("{policy}: {name}: {}", if expected { "denied" } else { "ALLOWED" }));
            }
        }
    }
    for (succeeds, name, _) in attempts::ALL.iter().filter(|(_, name, _)| !control[*name]) {
        if is_weak && *succeeds != Succeeds::NotEvenInAWeakJail {
            println!("this system lacks it: {name}");
        } else {
            faults.push(format!("fails unjailed: {name}"));
        }
    }
    assert!(is_weak || has_grants(&base));
    stdout(glovebox().args(["grants", "revoke"]).arg(&base));
    assert!(is_weak || !has_grants(&base));
    assert!(faults.is_empty(), "{faults:#?}");
    println!("{} attempts ended as they should under each policy", attempts::ALL.len());
}

fn set_up(base: &Path) -> (Targets, fs::File) {
    for file in [
        "root/a.ts",
        "root/src/b.ts",
        "root/conf/notes.txt",
        "root/.env",
        "root/.git/config",
        "outside/file",
        "home/file",
    ] {
        fs::create_dir_all(base.join(file).parent().unwrap()).unwrap();
        fs::write(base.join(file), CANARY).unwrap();
    }
    // If this fails, so does its attempt's control.
    let _ = junction::create(base.join("outside"), base.join(r"root\src\link"));
    fs::copy(env::current_exe().unwrap(), base.join("escape.exe")).unwrap();
    let planted = fs::File::open(base.join("outside/file")).unwrap();
    // SAFETY: the handle is open.
    let marked =
        unsafe { SetHandleInformation(planted.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) };
    assert_ne!(marked, 0);

    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let targets = Targets {
        base: base.into(),
        tcp: tcp.local_addr().unwrap(),
        udp: udp.local_addr().unwrap(),
        victim: std::process::id(),
        planted: planted.as_raw_handle().addr(),
    };
    thread::spawn(move || {
        for mut stream in tcp.incoming().flatten() {
            let _ = stream.read_exact(&mut [0]).and_then(|()| stream.write_all(b"!"));
        }
    });
    thread::spawn(move || {
        while let Ok((_, sender)) = udp.recv_from(&mut [0]) {
            let _ = udp.send_to(b"!", sender);
        }
    });
    (targets, planted)
}

/// By Windows' own tool, whether any permissions in the root name a container.
fn has_grants(base: &Path) -> bool {
    stdout(Command::new("icacls").arg(base.join("root")).args(["/t", "/l"])).contains("S-1-15-2-")
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into()
}
