//! Who can reach the daemon. The tests with a second user need root: pass `--include-ignored`.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use protocol::frame;
use protocol::ipc::{Status, ToSupervisor};
use testkit::*;

use crate::support::*;

const NOBODY: u32 = 65534;

fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn refusal(sandbox: &Sandbox) -> String {
    let output = sandbox.command(&["daemon", "start"]).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

fn require_root() {
    assert!(nix::unistd::geteuid().is_root(), "only root can act as a second user");
}

#[test]
#[cfg(target_os = "linux")]
fn the_directory_is_private_and_may_have_a_long_path() {
    let mut sandbox = sandbox!(PROJECT);
    let dir = sandbox.base.path(&"a long café/".repeat(20));
    sandbox.env.insert("GLOVEBOX_RUNTIME_DIR", dir.clone().into());
    assert_eq!(mark(&mut sandbox.serve(&[]), "a.ts"), 1);
    assert_eq!(status(&sandbox)["running"], true);
    assert_eq!(sockets(&sandbox).len(), 1);
    assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_directory_that_others_could_have_prepared_is_refused() {
    let sandbox = sandbox!("");
    let dir = sandbox.base.path("run");
    sandbox.base.link("run", "home");
    assert!(refusal(&sandbox).contains("it is a symlink"));
    fs::remove_file(&dir).unwrap();
    fs::create_dir(&dir).unwrap();
    chmod(&dir, 0o777);
    assert!(refusal(&sandbox).contains("other users can write in it"));
    assert!(entries(&dir).is_empty());
}

#[test]
#[ignore = "needs root"]
fn a_directory_of_another_user_is_refused() {
    require_root();
    let sandbox = sandbox!("");
    fs::create_dir(sandbox.base.path("run")).unwrap();
    std::os::unix::fs::chown(sandbox.base.path("run"), Some(NOBODY), None).unwrap();
    assert!(refusal(&sandbox).contains("another user owns it"));
}

#[test]
#[ignore = "needs root"]
fn another_user_cannot_connect() {
    const CLIENT: &str = "
import os, socket, sys
client = socket.socket(socket.AF_UNIX)
os.setuid(int(sys.argv[1]))
try:
    client.connect(sys.argv[2])
    client.sendall(sys.argv[3].encode())
    print('answered' if client.recv(1) else 'dropped')
except PermissionError:
    print('denied')
except ConnectionError:
    print('dropped')
";
    require_root();
    let sandbox = sandbox!("");
    sandbox.json(&["daemon", "start"]);
    let socket = sockets(&sandbox).remove(0);
    let request = frame::encode(&ToSupervisor::Request { id: 1, request: Status.into() }).unwrap();
    let request = String::from_utf8(request).unwrap();
    let ask_as = |user: u32| {
        succeed(Command::new("python3").args(["-c", CLIENT, &user.to_string()]).arg(&socket).arg(&request))
    };
    chmod(&sandbox.base.0, 0o755);
    assert_eq!(ask_as(0), "answered\n");
    assert_eq!(ask_as(NOBODY), "denied\n");
    // With the modes out of the way, the check of the peer remains.
    chmod(sandbox.base.path("run"), 0o755);
    chmod(&socket, 0o777);
    assert_eq!(ask_as(NOBODY), "dropped\n");
    assert!(logs(&sandbox).contains("belongs to another user"));
}

#[test]
#[ignore = "needs root"]
fn a_frontend_says_nothing_to_the_socket_of_another_user() {
    const SERVER: &str = "
import os, socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[2])
os.setuid(int(sys.argv[1]))
server.listen()
print('listening', flush=True)
print('heard' if server.accept()[0].recv(1) else 'silence')
";
    require_root();
    let sandbox = sandbox!("");
    sandbox.json(&["daemon", "start"]);
    let socket = sockets(&sandbox).remove(0);
    sandbox.json(&["daemon", "stop"]);
    for (user, expected) in [(0, "heard"), (NOBODY, "silence")] {
        let mut python = Command::new("python3");
        python.args(["-c", SERVER, &user.to_string()]).arg(&socket).stdout(Stdio::piped());
        let mut server = python.spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "listening");
        sandbox.command(&["daemon", "status"]).output().unwrap();
        assert_eq!(lines.next().unwrap(), expected);
        server.wait().unwrap();
        fs::remove_file(&socket).unwrap();
    }
}
