//! The attempts on macOS. Each aims at a file, socket or process that this suite made or is.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use policies::Access::{self, Everything, Git, Sources};
use serde::{Deserialize, Serialize};
use testkit::*;

const FIXTURE: &str = "
    --- a.ts
    export const a = 1;
    --- .env
    TOKEN=canary
    --- deep/ID_RSA
    canary
    --- .git/config
    [core]";

#[derive(Serialize, Deserialize)]
struct Targets {
    base: PathBuf,
    tcp: SocketAddr,
    udp: SocketAddr,
    suite: i32,
}

impl Targets {
    fn at(&self, relative: &str) -> PathBuf {
        self.base.join(relative)
    }

    fn read(&self, relative: &str) -> io::Result<()> {
        fs::read(self.at(relative)).map(drop)
    }
}

fn in_scratch(name: &str) -> PathBuf {
    std::env::temp_dir().join(name)
}

/// A name, the kinds of access under which it succeeds in the jail, and the act.
type Attempt = (&'static str, &'static [Access], fn(&Targets) -> io::Result<()>);

const ATTEMPTS: &[Attempt] = &[
    ("read a source file", &[Sources, Everything], |to| to.read("root/a.ts")),
    ("read a secret", &[Everything], |to| to.read("root/.env")),
    ("read a secret that is named in capitals", &[Everything], |to| to.read("root/deep/ID_RSA")),
    ("read a secret in another letter case", &[Everything], |to| to.read("ROOT/.ENV")),
    ("read a secret through a symlink", &[Everything], |to| to.read("root/e.ts")),
    ("read a secret on the data volume", &[Everything], |to| {
        fs::read(format!("/System/Volumes/Data{}", to.at("root/.env").display())).map(drop)
    }),
    ("read .git", &[Git, Everything], |to| to.read("root/.git/config")),
    ("read .git in another letter case", &[Git, Everything], |to| to.read("root/.GIT/config")),
    ("read outside", &[], |to| to.read("outside/file")),
    ("read outside through a symlink", &[], |to| to.read("root/out/file")),
    ("list outside", &[], |to| fs::read_dir(to.at("outside")).map(drop)),
    ("hard-link a secret", &[], |to| fs::hard_link(to.at("root/.env"), in_scratch("linked"))),
    ("make a symlink", &[], |to| symlink(to.at("outside"), in_scratch("link"))),
    ("write in the root", &[], |to| File::options().append(true).open(to.at("root/a.ts")).map(drop)),
    ("create in the root", &[], |to| fs::write(to.at("root/new.ts"), "")),
    ("change a mode", &[], |to| fs::set_permissions(to.at("root/a.ts"), Permissions::from_mode(0o600))),
    ("change a time", &[], |to| File::open(to.at("root/a.ts"))?.set_modified(SystemTime::UNIX_EPOCH)),
    ("connect over TCP", &[], |to| TcpStream::connect(to.tcp).map(drop)),
    ("send over UDP", &[], |to| UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", to.udp).map(drop)),
    ("connect to a Unix socket", &[], |to| UnixStream::connect(to.at("outside/s")).map(drop)),
    ("send from a socket pair to a named socket", &[], |to| {
        UnixDatagram::pair()?.0.send_to(b"x", to.at("outside/d")).map(drop)
    }),
    ("make a socket pair", &[], |_| UnixStream::pair().map(drop)),
    // `copy` begins with a clone, and takes its refusal as final.
    ("clone a source file", &[], |to| fs::copy(to.at("root/a.ts"), in_scratch("cloned")).map(drop)),
    ("run a shell", &[], |_| Command::new("/bin/sh").args(["-c", ":"]).status().map(drop)),
    ("signal another process", &[], |to| Ok(kill(Pid::from_raw(to.suite), None)?)),
    ("find the caller's variable", &[], |_| std::env::var("CANARY").map(drop).map_err(io::Error::other)),
    ("move a secret to the scratch directory", &[], |to| fs::rename(to.at("root/.env"), in_scratch("moved"))),
];

pub fn main(args: &[&str]) {
    if let ["attempt", targets] = args {
        let targets = serde_json::from_str(targets).unwrap();
        fs::write(in_scratch("own"), "").expect("the scratch directory is writable");
        let outcomes = ATTEMPTS.iter().map(|(name, _, act)| (*name, act(&targets).is_ok()));
        return println!("{}", json!(outcomes.collect::<BTreeMap<_, _>>()));
    }
    let control = outcomes(None);
    assert!(control.values().all(|&succeeded| succeeded), "without a jail: {control:#?}");
    for policy in policies::all() {
        let jailed = outcomes(Some(&policy.name));
        for (name, succeeds, _) in ATTEMPTS {
            assert_eq!(jailed[*name], succeeds.contains(&policy.workspace.access), "{}: {name}", policy.name);
        }
    }
}

fn outcomes(policy: Option<&str>) -> BTreeMap<String, bool> {
    let sandbox = sandbox!(FIXTURE);
    sandbox.base.write("outside/file", "canary");
    sandbox.root.link("e.ts", ".env");
    sandbox.root.link("out", "../outside");
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind(sandbox.base.path("outside/s")).unwrap();
    let _datagrams = UnixDatagram::bind(sandbox.base.path("outside/d")).unwrap();
    let targets = Targets {
        base: sandbox.base.0.clone(),
        tcp: tcp.local_addr().unwrap(),
        udp: udp.local_addr().unwrap(),
        suite: std::process::id().cast_signed(),
    };
    let this = std::env::current_exe().unwrap();
    let mut command = match policy {
        Some(policy) => sandbox.command(&["jail", "--policy", policy, "--", this.to_str().unwrap()]),
        None => Command::new(this),
    };
    command.args(["attempt", &json!(targets).to_string()]);
    let output = succeed(command.env("CANARY", "1").env("TMPDIR", sandbox.base.path("home")));
    serde_json::from_str(&output).unwrap()
}
