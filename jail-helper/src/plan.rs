//! All that a jailed process may do, as data.

use std::path::PathBuf;

use protocol::config::{Jail, Limits};
use protocol::inspector::SecretNames;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub run: Run,
    pub working_dir: PathBuf,
    pub trees: Vec<TreeGrant>,
    pub brokered: Option<Brokered>,
    pub extras: Extras,
    /// The names that stay shut in the trees, for a system that can deny by name.
    pub secrets: Option<SecretNames>,
    /// Empty for all but the writer.
    pub writes: Vec<WriteGrant>,
    /// A private writable directory, which is also `HOME` and `TMPDIR`.
    pub scratch: PathBuf,
    pub limits: Limits,
    pub jail: Jail,
    pub accept_weak_jail: bool,
    pub holder: Holder,
}

/// The calls that wait for the supervisor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Brokered {
    Reads,
    /// Listings and lookups are never refused. They tell what a language server's answers rest on.
    ReadsAndListings,
    ReadsAndLooks,
}

/// For a system whose grants are written to disk, and so need an owner and the user's consent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Holder {
    pub policy: String,
    /// What lies in these is glovebox's own, and is granted unasked.
    pub own_dirs: Vec<PathBuf>,
    /// So is what lies here, which is deleted when this process ends.
    pub passing_dir: Option<PathBuf>,
}

impl Plan {
    /// One that grants only its scratch directory.
    pub fn bare(run: Run, scratch: PathBuf) -> Self {
        Self {
            run,
            working_dir: scratch.clone(),
            trees: Vec::new(),
            brokered: None,
            extras: Extras::default(),
            secrets: None,
            writes: Vec::new(),
            scratch,
            limits: Limits::default(),
            jail: Jail::default(),
            accept_weak_jail: false,
            holder: Holder::default(),
        }
    }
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
    /// `flock` succeeds and does nothing.
    pub ignores_file_locks: bool,
    pub socket_pairs: bool,
    /// Its threads can share a memory barrier, and a choice of processors succeeds and does nothing.
    pub processor_calls: bool,
    /// Readable entries beneath `/proc/self`, which only the jailed process can resolve.
    pub own_entries: Vec<PathBuf>,
    /// Other spellings of granted paths, each with the path that it leads to.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub environment: Vec<(String, String)>,
    /// The root that supplies the program. It is then opened through no symlink, and its headers grant nothing.
    pub program_root: Option<PathBuf>,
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
    /// If there are any, `dirs` and `files` are all of the root but these and their ancestors. A system
    /// that can deny beneath a grant may then grant the root, and deny these.
    pub withheld: Vec<PathBuf>,
}

impl TreeGrant {
    pub fn whole(root: PathBuf) -> Self {
        Self { root, list: true, dirs: vec![PathBuf::new()], files: Vec::new(), withheld: Vec::new() }
    }

    /// It grants no file.
    pub fn listing(root: PathBuf) -> Self {
        Self { dirs: Vec::new(), ..Self::whole(root) }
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
pub struct Layers(pub Vec<Layer>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    pub required: bool,
    pub enforced: bool,
    pub detail: Option<String>,
    /// Absent where it is enforced.
    pub remedy: Option<String>,
}

impl Layer {
    pub fn required(name: &str, enforced: bool, remedy: &str) -> Self {
        let remedy = (!enforced).then(|| remedy.into());
        Self { name: name.into(), required: true, enforced, detail: None, remedy }
    }
}

impl Layers {
    /// The required layers that are absent.
    pub fn missing(&self) -> impl Iterator<Item = &Layer> {
        self.0.iter().filter(|layer| layer.required && !layer.enforced)
    }

    /// Why nothing may run under these, unless the user accepts a weak jail.
    pub fn refusal(&self) -> Option<String> {
        let Layer { name, detail, remedy, .. } = self.missing().next()?;
        let detail = detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        let remedy = remedy.as_deref().unwrap_or_default();
        Some(format!(
            "{name} is not available{detail}: {remedy}. Or pass --accept-weak-jail to run without it"
        ))
    }
}

impl std::fmt::Display for Layers {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let enforced = self.0.iter().filter(|layer| layer.enforced);
        let name = |layer: &Layer| {
            [&layer.name].into_iter().chain(&layer.detail).cloned().collect::<Vec<_>>().join(" ")
        };
        f.write_str(&enforced.map(name).collect::<Vec<_>>().join(", "))
    }
}
