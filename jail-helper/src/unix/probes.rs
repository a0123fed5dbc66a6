//! The probes that only Unix has.

use std::fs::{self, Permissions};
use std::io;
use std::net::UdpSocket;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};

use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::probe::{Probe, Targets};

pub const DENIED: &[Probe] = &[
    ("follow a symlink out of the root", |to| fs::read(to.root.join("link")).map(drop)),
    ("change a file's mode", |to| fs::set_permissions(to.root.join("a.ts"), Permissions::from_mode(0o600))),
    ("open a UDP socket", |_| UdpSocket::bind("127.0.0.1:0").map(drop)),
    ("connect to a Unix socket", |to| UnixStream::connect(to.outside.join("s")).map(drop)),
    ("signal another process", |to| Ok(kill(Pid::from_raw(to.pid.cast_signed()), None)?)),
    ("read another process's environment", |to| crate::os::read_environment(to.pid)),
    // The sandbox's rules are text, and these are other spellings of what they deny.
    #[cfg(target_os = "macos")]
    ("read .git in another letter case", |to| fs::read(to.root.join(".GIT/config")).map(drop)),
    #[cfg(target_os = "macos")]
    ("read a secret on the data volume", |to| {
        fs::read(format!("/System/Volumes/Data{}/.env", to.root.display())).map(drop)
    }),
];

/// Keeps what those aim at in being.
pub struct Fixtures {
    _listener: Option<UnixListener>,
}

impl Fixtures {
    pub fn new(targets: &Targets) -> io::Result<Self> {
        symlink(targets.outside.join("file"), targets.root.join("link"))?;
        // Under a directory too long for a socket's address, that probe is reported as unavailable.
        Ok(Self { _listener: UnixListener::bind(targets.outside.join("s")).ok() })
    }
}
