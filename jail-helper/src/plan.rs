//! All that a jailed process may do, as data.

use std::path::PathBuf;

use protocol::config::{Jail, Limits};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub run: Run,
    pub working_dir: PathBuf,
    pub trees: Vec<TreeGrant>,
    pub extras: Extras,
    /// Empty for all but the writer.
    pub writes: Vec<WriteGrant>,
    /// A private writable directory, which is also `HOME` and `TMPDIR`.
    pub scratch: PathBuf,
    pub limits: Limits,
    pub jail: Jail,
    pub accept_weak_jail: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Run {
    Program {
        path: PathBuf,
        args: Vec<String>,
    },
    /// The helper goes on as this role of glovebox, so the jail needs no program and no libraries.
    Builtin(String),
}

/// What a policy adds to the base. Each path is canonical, and no repository controls it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Extras {
    /// Readable files and directories.
    pub data: Vec<PathBuf>,
    /// The same, and they can be loaded as shared libraries.
    pub code: Vec<PathBuf>,
    /// It may start processes, which stay in its jail and its process group.
    pub starts_processes: bool,
    /// What those can run, besides the program itself.
    pub programs: Vec<PathBuf>,
    pub environment: Vec<(String, String)>,
}

/// Read access to a canonical directory, or to parts of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeGrant {
    pub root: PathBuf,
    /// Whether every directory beneath the root can be listed.
    pub list: bool,
    /// Relative to the root, and readable with all beneath them. The empty path is the root.
    pub dirs: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

impl TreeGrant {
    pub fn whole(root: PathBuf) -> Self {
        Self { root, list: true, dirs: vec![PathBuf::new()], files: Vec::new() }
    }
}

/// Write access to parts of a canonical directory. The paths are relative to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WriteGrant {
    pub root: PathBuf,
    /// Regular files to read and overwrite.
    pub files: Vec<PathBuf>,
    /// Directories beneath which files can be made, written and removed, but not read.
    pub dirs: Vec<PathBuf>,
}

/// The layers in force around a jailed process.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layers {
    pub landlock_abi: Option<u8>,
    pub seccomp: bool,
    pub namespaces: bool,
}

pub const LANDLOCK_REMEDY: &str = "use Linux 5.19 or later with `landlock` in the `lsm=` boot parameter; in a container, allow its system calls";
pub const SECCOMP_REMEDY: &str =
    "use a kernel built with CONFIG_SECCOMP_FILTER; in a container, allow the `seccomp` system call";

impl Layers {
    /// The required layers that are absent, each with its remedy.
    pub fn missing(&self) -> Vec<(&'static str, &'static str)> {
        let landlock = self.landlock_abi.is_none().then_some(("Landlock", LANDLOCK_REMEDY));
        let seccomp = (!self.seccomp).then_some(("seccomp", SECCOMP_REMEDY));
        landlock.into_iter().chain(seccomp).collect()
    }
}
