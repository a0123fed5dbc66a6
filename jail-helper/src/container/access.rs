//! Brings the access control lists on disk in line with a blueprint.
//!
//! An entry stays with its file through a rename and outlasts the launch that made it. So nothing is
//! assumed from earlier launches: all that must be shut is looked at anew.

use std::collections::BTreeSet;
use std::io;

use anyhow::{Context, Result, ensure};
use protocol::drive_path::DrivePath;

use super::{Ace, Blueprint};

/// What one file or directory allows a container.
#[derive(Debug, Clone, Default)]
pub struct Held {
    pub is_dir: bool,
    pub explicit: BTreeSet<Ace>,
    pub inherited: BTreeSet<Ace>,
    /// What it allows every container, as Program Files does.
    pub public: BTreeSet<Ace>,
}

/// The disk, as it concerns one container. No call follows a link.
pub trait Acls {
    /// `None` for a link, for what is gone, and for what even the user cannot reach.
    fn held(&self, path: &DrivePath) -> io::Result<Option<Held>>;
    /// Replaces the container's explicit entries, and works out the inherited ones anew, here and beneath.
    fn set(&self, path: &DrivePath, entries: &BTreeSet<Ace>) -> io::Result<()>;
    fn names(&self, dir: &DrivePath) -> io::Result<Vec<String>>;
}

fn held(acls: &impl Acls, path: &DrivePath) -> Result<Option<Held>> {
    acls.held(path).with_context(|| format!("cannot read who may open {path}"))
}

fn set(acls: &impl Acls, path: &DrivePath, entries: &BTreeSet<Ace>) -> Result<()> {
    acls.set(path, entries).with_context(|| {
        format!(
            "cannot change who may open {path}, which you must own. Use a copy in a directory of your own"
        )
    })
}

fn children(acls: &impl Acls, dir: &DrivePath) -> Result<Vec<DrivePath>> {
    let names = acls.names(dir).with_context(|| format!("cannot list {dir}"))?;
    Ok(names.iter().map(|name| dir.child(name)).collect())
}

/// Grants what a blueprint lists, and shuts the rest of its trees. `may_change` is asked about each
/// path first. After an interruption, an entry that is in place may not have reached all beneath it.
pub fn grant(
    blueprint: &Blueprint,
    acls: &impl Acls,
    was_interrupted: bool,
    may_change: impl Fn(&DrivePath) -> Result<()>,
) -> Result<()> {
    let wanted = |path: &DrivePath, is_dir| -> BTreeSet<Ace> {
        blueprint.grants.get(path).into_iter().flatten().flat_map(|right| right.entries(is_dir)).collect()
    };
    let mut changes = Vec::new();
    for path in blueprint.grants.keys() {
        let Some(now) = held(acls, path)? else { continue };
        let mut entries = wanted(path, now.is_dir);
        entries.retain(|entry| !now.public.iter().any(|public| public.covers(*entry)));
        if entries != now.explicit || (was_interrupted && !entries.is_empty()) {
            may_change(path)?;
            changes.push((path, entries));
        }
    }
    changes.iter().try_for_each(|(path, entries)| set(acls, path, entries))?;

    // This comes last, so that a secret with a second, granted name ends up shut.
    let mut paths = blueprint.guarded.clone();
    while let Some(path) = paths.pop() {
        let Some(mut now) = held(acls, &path)? else { continue };
        let entries = wanted(&path, now.is_dir);
        let is_dir = now.is_dir;
        let exposes = |entries: &BTreeSet<Ace>| entries.iter().any(|entry| entry.exposes(is_dir));
        if exposes(&entries) {
            continue;
        }
        if exposes(&now.explicit) || exposes(&now.inherited) {
            may_change(&path)?;
            set(acls, &path, &entries)?;
            now = held(acls, &path)?.unwrap_or_default();
        }
        // A directory's own entries decide only for files that are yet to come.
        let is_git = path.names().last().is_some_and(|name| name.eq_ignore_ascii_case(".git"));
        if is_dir && !is_git {
            paths.extend(children(acls, &path)?);
            continue;
        }
        ensure!(
            ![now.explicit, now.inherited, now.public].iter().any(exposes),
            "{path} must be withheld, but its permissions let application packages read it. Remove ALL \
             APPLICATION PACKAGES from them, or move the project to a directory of your own"
        );
    }
    Ok(())
}

/// Removes every entry of the container from a path and all beneath it, wherever files have moved there.
pub fn strip(top: &DrivePath, acls: &impl Acls) -> Result<()> {
    let mut paths = vec![top.clone()];
    while let Some(path) = paths.pop() {
        let Some(now) = held(acls, &path)? else { continue };
        if !now.explicit.is_empty() || !now.inherited.is_empty() {
            set(acls, &path, &BTreeSet::new())?;
        }
        if now.is_dir {
            paths.extend(children(acls, &path)?);
        }
    }
    Ok(())
}
