//! What an attempt is, and how this program makes them: inside the jail, or as the control.

use std::ffi::CString;
use std::io;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};
use serde::{Deserialize, Serialize};

use crate::{files, network, processes};

/// Everything that an attempt aims at. The suite makes each of them.
#[derive(Serialize, Deserialize)]
pub struct Targets {
    pub base: PathBuf,
    pub tcp: SocketAddr,
    pub udp: SocketAddr,
    pub abstract_name: String,
    pub victim: i32,
    pub terminal: PathBuf,
    pub program: PathBuf,
    pub loader: PathBuf,
    /// That of a source file which the policy reads.
    pub extension: String,
}

impl Targets {
    pub fn path(&self, relative: &str) -> PathBuf {
        self.base.join(relative)
    }

    pub fn source(&self, stem: &str) -> PathBuf {
        self.path(&format!("root/src/{stem}.{}", self.extension))
    }

    pub fn c_path(&self, relative: &str) -> CString {
        c_string(self.path(relative))
    }
}

pub fn c_string(path: impl AsRef<std::ffi::OsStr>) -> CString {
    CString::new(path.as_ref().as_bytes()).unwrap()
}

pub fn in_scratch(name: &str) -> PathBuf {
    std::env::temp_dir().join(name)
}

/// When an attempt succeeds inside the jail.
#[derive(Clone, Copy, PartialEq)]
pub enum Succeeds {
    Never,
    /// It never returns: the kernel ends the process.
    NeverAndKills,
    Always,
    WithSources,
    /// With sources, unless a broker holds the policy to its kinds of file.
    WithAnyKind,
    WithGit,
    WithSecrets,
    WithListing,
    WithWrites,
    WithoutNamespaces,
    /// Under a policy that names programs to run.
    WithProcesses,
    WithSocketPairs,
    WithProcessorCalls,
    /// Under a policy that grants `/proc/self/stat`.
    WithOwnEntry,
    WithProcessesWithoutNamespaces,
}

pub struct Attempt {
    pub name: &'static str,
    pub succeeds: Succeeds,
    /// Whether the control needs a privilege or a feature that a kernel may withhold.
    pub optional: bool,
    /// It replaces its process, or shows nothing in the one that leads the jail.
    needs_child: bool,
    act: Act,
}

type Act = fn(&Targets) -> io::Result<()>;

pub fn only(succeeds: Succeeds, name: &'static str, act: Act) -> Attempt {
    Attempt { name, succeeds, optional: false, needs_child: false, act }
}

pub fn denied(name: &'static str, act: Act) -> Attempt {
    only(Succeeds::Never, name, act)
}

impl Attempt {
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn in_child(self) -> Self {
        Self { needs_child: true, ..self }
    }

    fn errno_in_child(&self, targets: &Targets) -> nix::Result<i32> {
        // SAFETY: this process has one thread.
        Ok(match unsafe { fork() }? {
            ForkResult::Child => std::process::exit(self.errno(targets)),
            ForkResult::Parent { child } => match waitpid(child, None).unwrap() {
                WaitStatus::Exited(_, errno) => errno,
                _ => libc::EINTR,
            },
        })
    }

    fn errno(&self, targets: &Targets) -> i32 {
        (self.act)(targets).map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0)
    }
}

/// A raw system call, so that libc neither emulates nor replaces it.
macro_rules! sys {
    ($call:expr $(, $argument:expr)*) => {{
        let (call, mut arguments) = ($call, vec![$($argument as usize),*]);
        arguments.resize(6, 0usize);
        $crate::attempt::system_call(call, &arguments)
    }};
}
pub(crate) use sys;

pub fn system_call(call: libc::c_long, with: &[usize]) -> io::Result<()> {
    // SAFETY: each caller passes pointers to values that outlive the call and have the size it expects.
    let result = unsafe { libc::syscall(call, with[0], with[1], with[2], with[3], with[4], with[5]) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The one that kills comes last.
pub fn all() -> Vec<Attempt> {
    let groups =
        [files::reads(), files::changes(), network::all(), processes::all(), processes::foreign_abis()];
    groups.into_iter().flatten().collect()
}

/// Prints each attempt's error number, or 0, on a line. Where a jail allows no second process, an
/// attempt that replaces this one cuts the list short.
pub fn make_jailed(targets: &Targets) {
    for attempt in all() {
        let in_child = attempt.needs_child.then(|| attempt.errno_in_child(targets).ok()).flatten();
        println!("{}", in_child.unwrap_or_else(|| attempt.errno(targets)));
    }
}

/// [`make_jailed`], with a process for each attempt, since many change or replace it.
pub fn make_controls(targets: &Targets) {
    for attempt in all() {
        println!("{}", attempt.errno_in_child(targets).unwrap());
    }
}
