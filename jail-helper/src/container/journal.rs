//! Which directories the user lets glovebox grant, and which grants it has made there. A grant is
//! recorded before it is made, so that a crash loses track of none.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use protocol::config::Version;
use protocol::drive_path::DrivePath;
use serde::{Deserialize, Serialize};

use super::{Acls, Blueprint, access};

const FILE: &str = "grants.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    version: Version,
    pub allowed: BTreeSet<DrivePath>,
    /// By the container's name.
    pub containers: BTreeMap<String, Record>,
    #[serde(skip)]
    dir: PathBuf,
    /// One process at a time changes the journal and the lists that it describes.
    #[serde(skip)]
    _turn: Option<File>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub policy: String,
    /// Its entries are on these, or beneath them.
    pub paths: BTreeSet<DrivePath>,
    /// The last change ran to its end.
    settled: bool,
}

impl Journal {
    pub fn open(dir: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            fs::create_dir_all(dir)?;
            let turn = File::create(dir.join("grants.lock"))?;
            turn.lock()?;
            let journal = match fs::read(dir.join(FILE)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
                bytes => serde_json::from_slice(&bytes?)?,
            };
            Ok(Self { dir: dir.into(), _turn: Some(turn), ..journal })
        };
        read().with_context(|| format!("cannot read the journal of grants, {}", dir.join(FILE).display()))
    }

    fn save(&self) -> Result<()> {
        let write = || {
            let draft = self.dir.join("grants.new");
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.sync_all()?;
            drop(file);
            fs::rename(draft, self.dir.join(FILE))
        };
        write().with_context(|| format!("cannot write {}", self.dir.join(FILE).display()))
    }

    pub fn allow(&mut self, dir: DrivePath) -> Result<()> {
        self.allowed.insert(dir);
        self.save()
    }

    /// Records a container, before any entry of its own exists.
    pub fn enrol(&mut self, blueprint: &Blueprint, policy: &str) -> Result<()> {
        if self.containers.contains_key(&blueprint.name) {
            return Ok(());
        }
        let record = Record { policy: policy.into(), paths: blueprint.lasting.clone(), settled: true };
        self.containers.insert(blueprint.name.clone(), record);
        self.save()
    }

    /// Makes an enrolled container's grants, or none if one lacks consent. `own` holds glovebox's own
    /// files, which need none.
    pub fn grant(&mut self, blueprint: &Blueprint, own: &[DrivePath], acls: &impl Acls) -> Result<()> {
        let allowed = self.allowed.clone();
        let may_change = |path: &DrivePath| match blueprint.lasting.iter().find(|top| path.starts_with(top)) {
            Some(top) if !own.iter().chain(&allowed).any(|dir| path.starts_with(dir)) => bail!(
                "to be read from the jail, {top} needs an entry in its permissions, and glovebox adds none \
                 unasked. Only the user can agree, with: glovebox grants allow \"{top}\""
            ),
            _ => Ok(()),
        };
        let was_settled = self.settle(&blueprint.name, false)?;
        access::grant(blueprint, acls, !was_settled, may_change)?;
        self.settle(&blueprint.name, true).map(drop)
    }

    fn settle(&mut self, name: &str, settled: bool) -> Result<bool> {
        let record = self.containers.get_mut(name).context("the container is not in the journal")?;
        let before = std::mem::replace(&mut record.settled, settled);
        self.save().map(|()| before)
    }

    /// Withdraws consent for all that overlaps a directory, or for everything, and removes the containers
    /// that have grants there.
    pub fn revoke(
        &mut self,
        dir: Option<&DrivePath>,
        remove: impl Fn(&str, &Record) -> Result<()>,
    ) -> Result<usize> {
        let overlaps =
            |path: &DrivePath| dir.is_none_or(|dir| path.starts_with(dir) || dir.starts_with(path));
        let withdrawn: Vec<_> = self.allowed.iter().filter(|path| overlaps(path)).cloned().collect();
        let is_affected =
            |path: &DrivePath| overlaps(path) || withdrawn.iter().any(|dir| path.starts_with(dir));
        let mut affected = self.containers.clone();
        affected.retain(|_, record| record.paths.iter().any(is_affected));
        affected.keys().try_for_each(|name| self.retire(name, &remove))?;
        // Consent goes last, since a repetition finds the containers by it.
        self.allowed.retain(|path| !overlaps(path));
        self.save().map(|()| affected.len())
    }

    /// A record goes only once `remove` has succeeded, so this can be repeated.
    pub fn retire(&mut self, name: &str, remove: impl Fn(&str, &Record) -> Result<()>) -> Result<()> {
        self.settle(name, false)?;
        remove(name, &self.containers[name])?;
        self.containers.remove(name);
        self.save()
    }
}
