//! Which directories are a project's own, and so are followed file by file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// These, and the directories that hold a marker, are set aside without waiting for the ignore rules.
const BULK_NAMES: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "__pycache__"];
pub const BULK_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/// So deep lie the worktrees and environments that tools make, as in `.claude/worktrees/NAME`.
const IGNORED_DEPTH: u8 = 2;
/// Temporary directories come and go, so the verdicts are made anew when there are this many more.
const MAX_VERDICTS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// With its depth beneath the directory that git ignores.
    Ignored(u8),
    /// Installed packages, or a cache.
    Bulk,
}

impl Standing {
    /// Whether the directories in it are listed although no server has looked there.
    pub fn is_descended(self) -> bool {
        match self {
            Self::Own => true,
            Self::Ignored(depth) => depth < IGNORED_DEPTH,
            Self::Bulk => false,
        }
    }
}

/// What the inspector has said of directories. Until it has, one is taken for what it looks like.
#[derive(Default)]
pub struct Verdicts {
    /// Whether searches leave it out, where that is so or its looks say otherwise.
    known: HashMap<PathBuf, bool>,
    unjudged: HashSet<PathBuf>,
}

impl Verdicts {
    /// `holds` tells whether the directory has an entry of some name.
    pub fn standing(&self, dir: &Path, around: Standing, holds: impl Fn(&str) -> bool) -> Standing {
        let is_bulk =
            BULK_NAMES.iter().any(|name| dir.ends_with(name)) || BULK_MARKERS.into_iter().any(&holds);
        match (around, self.known.get(dir)) {
            _ if holds(".git") => Standing::Own,
            (Standing::Own, Some(false)) => Standing::Own,
            _ if is_bulk => Standing::Bulk,
            (Standing::Own, None) => Standing::Own,
            (Standing::Own, Some(true)) => Standing::Ignored(0),
            (Standing::Ignored(depth), _) => Standing::Ignored(depth.saturating_add(1)),
            (Standing::Bulk, _) => Standing::Bulk,
        }
    }

    pub fn doubt(&mut self, dirs: impl IntoIterator<Item = PathBuf>) {
        self.unjudged.extend(dirs.into_iter().filter(|dir| dir.to_str().is_some()));
    }

    pub fn judged(&self) -> Vec<PathBuf> {
        self.known.keys().cloned().collect()
    }

    pub fn forget(&mut self, dir: &Path) {
        self.unjudged.remove(dir);
    }

    /// They stay so until their verdicts are learned, since the call that asks may be cancelled.
    pub fn unjudged(&self) -> Vec<PathBuf> {
        self.unjudged.iter().cloned().collect()
    }

    /// Returns the directories whose standing changes. `standing_of` gives the present one.
    pub fn learn(
        &mut self,
        verdicts: impl Iterator<Item = (PathBuf, bool)>,
        standing_of: impl Fn(&Path) -> Option<Standing>,
    ) -> BTreeSet<PathBuf> {
        if self.known.len() > MAX_VERDICTS {
            self.known.retain(|dir, _| standing_of(dir).is_some());
        }
        let mut changed = BTreeSet::new();
        for (dir, is_left_out) in verdicts {
            self.unjudged.remove(&dir);
            let was_left_out = standing_of(&dir).is_some_and(|standing| standing != Standing::Own);
            if is_left_out || was_left_out || self.known.contains_key(&dir) {
                changed.extend((is_left_out != was_left_out).then(|| dir.clone()));
                self.known.insert(dir, is_left_out);
            }
        }
        // What lies in a directory that is set aside needs no verdict of its own.
        let is_inside = |dir: &Path| dir.parent().is_some_and(|parent| self.known.get(parent) == Some(&true));
        for dir in Vec::from_iter(self.known.keys().filter(|dir| is_inside(dir)).cloned()) {
            self.known.remove(&dir);
            changed.remove(&dir);
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::Standing::*;
    use super::*;

    #[test]
    fn a_verdict_outranks_looks_and_a_checkout_outranks_both() {
        let known = [("dist".into(), true), ("kept/node_modules".into(), false)].into();
        let verdicts = Verdicts { known, ..Verdicts::default() };
        for (dir, around, entry, expected) in [
            ("src", Own, "", Own),
            ("dist", Own, "", Ignored(0)),
            ("dist/a", Ignored(0), "", Ignored(1)),
            ("dist/a", Ignored(0), ".git", Own),
            ("dist/env", Ignored(0), "pyvenv.cfg", Bulk),
            ("node_modules", Own, "", Bulk),
            ("node_modules/a", Bulk, "", Bulk),
            ("kept/node_modules", Own, "", Own),
            ("target", Own, "CACHEDIR.TAG", Bulk),
        ] {
            assert_eq!(verdicts.standing(dir.as_ref(), around, |name| name == entry), expected, "{dir}");
        }
    }
}
