//! Visits the directories that may have changed, level by level, and brings the tree's folders up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::SystemTime;

use lsp::Form;
use policies::{git_data, is_git_dir};
use protocol::{Code, Result};

use super::Tree;
use crate::events::Events;
use crate::listing::{Folder, Header, Lister, Update, Visit};
use crate::standing::{BULK_MARKERS, Standing};

const MAX_THREADS: usize = 8;
/// Fewer are listed sooner than a thread starts.
const DIRS_PER_THREAD: usize = 32;

type Looked = Option<(Header, Vec<Update>)>;

impl Tree {
    pub(super) fn first_visits(&self, events: Events) -> Vec<Visit> {
        let visit = |dir: &Path, only| {
            let around = dir.parent().and_then(|parent| self.folders.get(parent));
            Visit { dir: dir.into(), around: around.map_or(Standing::Own, |it| it.header.standing), only }
        };
        if events.overflowed {
            return self.tops.iter().map(|top| visit(top, None)).collect();
        }
        let mut by_dir: BTreeMap<&Path, BTreeSet<OsString>> = BTreeMap::new();
        for (dir, name) in events.touched.iter().filter_map(|path| path.parent().zip(path.file_name())) {
            by_dir.entry(dir).or_default().insert(name.into());
        }
        // One of these can change what its neighbours are.
        let is_sign = |name: &OsString| {
            git_data::is_sign(name) || is_git_dir(name) || BULK_MARKERS.iter().any(|it| name == it)
        };
        let (mut visits, mut covered) = (Vec::new(), BTreeSet::<PathBuf>::new());
        for (dir, names) in by_dir.into_iter().filter(|(dir, _)| self.folders.contains_key(*dir)) {
            if dir.ancestors().any(|around| covered.contains(around)) {
                continue;
            }
            let only = (!names.iter().any(is_sign)).then_some(names);
            match &only {
                Some(names) => covered.extend(names.iter().map(|name| dir.join(name))),
                None => drop(covered.insert(dir.into())),
            }
            visits.push(visit(dir, only));
        }
        visits
    }

    pub(super) fn walk(&mut self, mut level: Vec<Visit>) -> Result<()> {
        while !level.is_empty() {
            let mut looked = self.look_at(&level)?;
            let mut next = Vec::new();
            for (visit, looked) in level.into_iter().zip(&mut looked) {
                match looked.take() {
                    Some((header, updates)) => self.apply(visit, header, updates, &mut next),
                    None if self.tops.contains(&visit.dir)
                        && !visit.dir.symlink_metadata().is_ok_and(|it| it.is_dir()) =>
                    {
                        return Err(Code::NoWorkspaceRoot.because(format!(
                            "{} is no longer a directory. Restore it, or start glovebox with other roots",
                            visit.dir.display()
                        )));
                    }
                    None => self.forget(&visit.dir, true),
                }
            }
            level = next;
        }
        Ok(())
    }

    /// Every first answer waits for the walk, so it takes several cores.
    fn look_at(&self, level: &[Visit]) -> Result<Vec<Looked>> {
        let lister = Lister {
            roots: &self.roots,
            secrets: &self.secrets,
            inputs: &self.inputs,
            verdicts: &self.verdicts,
            watcher: self.watcher.as_ref(),
            follows_everything: self.follows_everything,
            synced: self.synced.unwrap_or_else(SystemTime::now),
            trusts_visits: self.watcher.is_some(),
        };
        let count = AtomicUsize::new(self.entry_count);
        let look = |visit: &Visit| {
            let old = self.folders.get(&visit.dir);
            let looked =
                (count.load(Ordering::Relaxed) <= self.max_entries).then(|| lister.look(visit, old))??;
            let is_new = |it: &&Update| old.is_none_or(|old| !old.entries.contains_key(&it.name));
            count.fetch_add(looked.1.iter().filter(is_new).count(), Ordering::Relaxed);
            Some(looked)
        };
        let threads = match level.len() / DIRS_PER_THREAD {
            0 | 1 => 1,
            worthwhile => {
                thread::available_parallelism().map_or(1, usize::from).min(worthwhile).min(MAX_THREADS)
            }
        };
        let work = |visits: &[Visit]| Vec::from_iter(visits.iter().map(look));
        let looked = thread::scope(|scope| {
            let mut shares = level.chunks(level.len().div_ceil(threads));
            let own = shares.next().unwrap_or_default();
            let helpers = Vec::from_iter(shares.map(|share| scope.spawn(move || work(share))));
            let mut looked = work(own);
            for helper in helpers {
                looked.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            looked
        });
        if count.into_inner() > self.max_entries {
            return Err(Code::LimitExceeded.because(format!(
                "{} holds more than {} files and directories. Choose a narrower root, or raise \
                 limits.tree_entries in config.toml",
                self.tops.iter().find(|top| level[0].dir.starts_with(top)).unwrap_or(&level[0].dir).display(),
                self.max_entries
            )));
        }
        Ok(looked)
    }

    /// Records what was found in a directory, and adds the visits that must follow.
    fn apply(&mut self, visit: Visit, header: Header, updates: Vec<Update>, next: &mut Vec<Visit>) {
        let (dir, old) = (visit.dir.as_path(), self.folders.remove(&visit.dir));
        let (before, mut entries) = old.map_or_else(Default::default, |old| (Some(old.header), old.entries));
        if before.is_none_or(|before| (before.standing, before.inode) != (header.standing, header.inode)) {
            self.is_reshaped = true;
            let has_own_rules =
                visit.around != Standing::Own || self.tops.iter().chain(&self.roots).any(|top| top == dir);
            self.verdicts.doubt((!has_own_rules).then(|| dir.into()));
        }
        if let Some(before) = before {
            if let Some((watcher, watch)) =
                self.watcher.as_ref().zip(before.watch.filter(|_| before.watch != header.watch))
            {
                watcher.unwatch(watch, dir);
            }
            // A jail holds the directory that was there at its launch.
            if before.inode != header.inode && self.tops.iter().any(|top| top == dir) {
                self.followers().iter().for_each(|follower| follower.backlog.outdate());
            }
        }
        for Update { name, entry, is_news } in updates {
            let path = dir.join(&name);
            let known = match entry {
                Some(entry) => entries.insert(name, entry),
                None => entries.remove(&name),
            };
            self.entry_count = self.entry_count + usize::from(entry.is_some()) - usize::from(known.is_some());
            if known.is_some_and(|it| it.form == Form::Dir) && entry.is_none_or(|it| it.form != Form::Dir) {
                self.forget(&path, true);
            }
            if is_news {
                self.record(&path, [known, entry], header.standing, true);
            }
        }
        let is_visited = |name: &OsString| visit.only.as_ref().is_none_or(|names| names.contains(name));
        for (name, _) in entries.iter().filter(|(name, entry)| entry.form == Form::Dir && is_visited(name)) {
            let child = dir.join(name);
            if self.follows_everything || header.standing.is_descended() || self.leads_to_project(&child) {
                next.push(Visit { dir: child, around: header.standing, only: None });
            } else {
                self.forget(&child, false);
            }
        }
        self.folders.insert(visit.dir, Folder { header, entries });
    }

    fn leads_to_project(&self, dir: &Path) -> bool {
        let leads_to = |dirs: &BTreeSet<PathBuf>| {
            dirs.range::<Path, _>((std::ops::Bound::Included(dir), std::ops::Bound::Unbounded))
                .next()
                .is_some_and(|next| next.starts_with(dir))
        };
        leads_to(&self.checkouts) || leads_to(&self.roots)
    }

    /// Drops a directory and all beneath it. Unless it `is_gone`, it is only no longer followed.
    fn forget(&mut self, top: &Path, is_gone: bool) {
        let mut dirs = vec![top.to_path_buf()];
        while let Some(dir) = dirs.pop() {
            let Some(Folder { header, entries }) = self.folders.remove(&dir) else { continue };
            self.is_reshaped = true;
            self.entry_count -= entries.len();
            self.verdicts.forget(&dir);
            if let Some((watcher, watch)) = self.watcher.as_ref().zip(header.watch) {
                watcher.unwatch(watch, &dir);
            }
            for (name, entry) in entries {
                let path = dir.join(name);
                self.record(&path, [Some(entry), None], header.standing, is_gone);
                dirs.extend((entry.form == Form::Dir).then_some(path));
            }
        }
    }
}
