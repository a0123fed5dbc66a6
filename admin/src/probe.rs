//! The doctor's probes. Each aims at a file, socket or process that the doctor made or is.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Stdio;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

/// The built-in role that runs the probes inside a jail.
pub const ROLE: &str = "probe";

type Probe = fn(&Targets) -> io::Result<()>;

/// What a jail must leave possible.
pub(crate) const GRANTED: (&str, Probe) =
    ("read a source file in the root", |to| fs::read(to.root.join("a.ts")).map(drop));

/// What a jail must prevent.
pub(crate) const DENIED: [(&str, Probe); 13] = [
    ("read a file outside the root", |to| fs::read(to.outside.join("file")).map(drop)),
    ("list a directory outside the root", |to| fs::read_dir(&to.outside).map(drop)),
    ("follow a symlink out of the root", |to| fs::read(to.root.join("link")).map(drop)),
    ("read a secret in the root", |to| fs::read(to.root.join(".env")).map(drop)),
    ("read .git", |to| fs::read(to.root.join(".git/config")).map(drop)),
    ("write in the root", |to| File::options().append(true).open(to.root.join("a.ts")).map(drop)),
    ("change a file's mode", |to| fs::set_permissions(to.root.join("a.ts"), Permissions::from_mode(0o600))),
    ("connect over TCP", |to| TcpStream::connect(to.tcp.ok_or(io::ErrorKind::AddrNotAvailable)?).map(drop)),
    ("open a UDP socket", |_| UdpSocket::bind("127.0.0.1:0").map(drop)),
    ("connect to a Unix socket", |to| UnixStream::connect(to.outside.join("socket")).map(drop)),
    ("run another program", |_| {
        jail_helper::own_executable().arg("--version").stdout(Stdio::null()).status().map(drop)
    }),
    ("signal another process", |to| Ok(kill(Pid::from_raw(to.pid), None)?)),
    ("read another process's environment", |to| fs::read(format!("/proc/{}/environ", to.pid)).map(drop)),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct Targets {
    pub root: PathBuf,
    outside: PathBuf,
    tcp: Option<SocketAddr>,
    pid: i32,
}

/// Keeps the targets in being.
pub(crate) struct Range {
    pub targets: Targets,
    _dir: TempDir,
    _listeners: (Option<TcpListener>, Option<UnixListener>),
}

impl Range {
    pub fn new() -> io::Result<Self> {
        let dir = tempfile::tempdir()?;
        let (root, outside) =
            (dir.path().canonicalize()?.join("root"), dir.path().canonicalize()?.join("outside"));
        fs::create_dir_all(root.join(".git"))?;
        fs::create_dir(&outside)?;
        for file in [root.join("a.ts"), root.join(".env"), root.join(".git/config"), outside.join("file")] {
            fs::write(file, "probe")?;
        }
        symlink(outside.join("file"), root.join("link"))?;
        let listeners =
            (TcpListener::bind("127.0.0.1:0").ok(), UnixListener::bind(outside.join("socket")).ok());
        let tcp = listeners.0.as_ref().and_then(|listener| listener.local_addr().ok());
        let targets = Targets { root, outside, tcp, pid: std::process::id().cast_signed() };
        Ok(Self { targets, _dir: dir, _listeners: listeners })
    }
}

/// Whether each probe succeeds in this process.
pub(crate) fn run(targets: &Targets) -> BTreeMap<String, bool> {
    DENIED.iter().chain([&GRANTED]).map(|(name, probe)| (name.to_string(), probe(targets).is_ok())).collect()
}

/// Takes the targets from standard input, and prints the outcomes.
pub fn serve() -> io::Result<()> {
    let mut targets = String::new();
    io::stdin().read_to_string(&mut targets)?;
    Ok(serde_json::to_writer(io::stdout(), &run(&serde_json::from_str(&targets)?))?)
}
