//! The ignored files that a source could pull into a language server's answers: data that it can import,
//! and whatever a symlink gives the name of a source. They are left out of that server's grants.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Weak;

use policies::ignored::{bears_on_verdicts, is_dependency_dir, is_importable};
use policies::{Language, Policy};

use super::{Index, Kind};
use crate::boundary::follow_symlinks;
use crate::inbox::Inbox;

#[derive(Default)]
pub struct Imports {
    data: BTreeSet<PathBuf>,
    /// The symlinks whose names a language reads.
    links: BTreeSet<PathBuf>,
    /// Whether each file is withheld.
    verdicts: HashMap<PathBuf, bool>,
    /// The checkouts that the verdicts rest on.
    stamps: BTreeMap<PathBuf, u64>,
    /// Changes whenever what must be shut could.
    epoch: u64,
    /// By policy: the epoch of the last round, and the files and directories that it shut.
    shut: HashMap<&'static str, (u64, BTreeSet<PathBuf>)>,
    servers: Vec<Server>,
}

struct Server {
    policy: &'static str,
    inbox: Weak<Inbox>,
    /// What was left out of its grants.
    shut: BTreeSet<PathBuf>,
}

/// One settling of what a policy must not read. The index is unlocked while the inspector judges.
pub struct Round {
    epoch: u64,
    withheld: BTreeSet<PathBuf>,
    pub unjudged: Vec<PathBuf>,
}

impl Imports {
    /// `relative` is the path from its root, and `is_input` says whether any language reads such a name.
    pub(super) fn tally<'a>(
        &mut self,
        path: &Path,
        relative: impl Fn() -> &'a Path,
        kinds: [Option<Kind>; 2],
        is_input: bool,
    ) {
        let [before, after] = kinds;
        self.notice(path);
        if before == after && after != Some(Kind::Link) {
            return;
        }
        // Any file may be the one that a link was waiting for.
        self.epoch += u64::from(is_input || !self.links.is_empty() || kinds.contains(&Some(Kind::Link)));
        self.verdicts.remove(path);
        if !is_input {
            return;
        }
        let is_data =
            after == Some(Kind::File) && is_importable(path) && !relative().iter().any(is_dependency_dir);
        for (set, is_member) in [(&mut self.data, is_data), (&mut self.links, after == Some(Kind::Link))] {
            match is_member {
                true => set.insert(path.into()),
                false => set.remove(path),
            };
        }
    }

    pub(super) fn notice(&mut self, changed: &Path) {
        if bears_on_verdicts(changed) {
            self.forget();
        }
    }

    fn forget(&mut self) {
        (self.verdicts, self.stamps) = Default::default();
        self.epoch += 1;
    }

    pub fn rest_on(&mut self, checkouts: BTreeSet<PathBuf>, stamp: impl Fn(&Path) -> u64) {
        for dir in checkouts {
            self.stamps.entry(dir).or_insert_with_key(|dir| stamp(dir));
        }
    }

    pub fn restamp(&mut self, stamp: impl Fn(&Path) -> u64) {
        if self.stamps.iter().any(|(dir, known)| stamp(dir) != *known) {
            self.forget();
        }
    }

    /// All that is shut to any language.
    pub fn withheld(&self) -> BTreeSet<PathBuf> {
        self.shut.values().flat_map(|(_, shut)| shut).cloned().collect()
    }

    pub fn shut_to(&self, policy: &Policy) -> BTreeSet<PathBuf> {
        self.shut.get(policy.name.as_str()).map(|(_, shut)| shut.clone()).unwrap_or_default()
    }

    pub(super) fn subscribe(&mut self, policy: &'static Policy, inbox: Weak<Inbox>) {
        self.servers.retain(|server| server.inbox.strong_count() > 0);
        self.servers.push(Server { policy: &policy.name, inbox, shut: self.shut_to(policy) });
    }
}

impl Index {
    /// `None` if the last round still holds.
    pub fn begin_round(&self, policy: &Policy) -> Option<Round> {
        let (imports, language) = (&self.imports, policy.language.as_ref()?);
        if imports.shut.get(policy.name.as_str()).is_some_and(|(epoch, _)| *epoch == imports.epoch) {
            return None;
        }
        let is_data = |file: &Path| language.reads.matches(file) && is_importable(file);
        let links = imports.links.iter().filter(|link| language.id_of(link).is_some() || is_data(link));
        let targets = links.filter_map(|link| follow_symlinks(link).ok()).filter(|target| {
            self.kind_of(target) == Some(Kind::File)
                && language.id_of(target).is_none()
                && !language.restarts.matches(target)
        });
        let mut round = Round { epoch: imports.epoch, withheld: BTreeSet::new(), unjudged: Vec::new() };
        for file in imports.data.iter().filter(|file| is_data(file)).cloned().chain(targets) {
            match imports.verdicts.get(&file) {
                Some(false) => {}
                None if file.to_str().is_some() => round.unjudged.push(file),
                _ => _ = round.withheld.insert(file),
            }
        }
        Some(round)
    }

    /// `verdicts` says of each unjudged file whether it is withheld.
    pub fn end_round(&mut self, policy: &'static Policy, round: Round, verdicts: impl Iterator<Item = bool>) {
        let Some(language) = &policy.language else { return };
        let Round { epoch, mut withheld, unjudged } = round;
        for (file, is_withheld) in unjudged.into_iter().zip(verdicts) {
            withheld.extend(is_withheld.then(|| file.clone()));
            if epoch == self.imports.epoch {
                self.imports.verdicts.insert(file, is_withheld);
            }
        }
        let mut needs = Needs { index: self, language, withheld: &withheld, known: HashMap::new() };
        let shut = withheld.iter().map(|file| needs.widest_unneeded(file).to_path_buf()).collect();
        let mut is_disturbed = false;
        for server in self.imports.servers.iter().filter(|server| server.policy == policy.name) {
            let Some(inbox) = server.inbox.upgrade().filter(|inbox| !inbox.is_void()) else { continue };
            if !withheld.iter().all(|file| file.ancestors().any(|path| server.shut.contains(path))) {
                inbox.void();
                is_disturbed = true;
            } else if !inbox.backlog.is_stale() && server.shut.iter().any(|path| needs.any_at(path)) {
                inbox.backlog.make_stale();
                is_disturbed = true;
            }
        }
        self.revision += u64::from(is_disturbed);
        self.imports.shut.insert(&policy.name, (epoch, shut));
    }
}

/// Tells where a server has something to read.
struct Needs<'a> {
    index: &'a Index,
    language: &'a Language,
    withheld: &'a BTreeSet<PathBuf>,
    known: HashMap<&'a Path, bool>,
}

impl<'a> Needs<'a> {
    fn any_at(&mut self, path: &'a Path) -> bool {
        let is_needed = |(path, kind): (&Path, Kind)| {
            kind == Kind::File && self.language.depends_on(path) && !self.withheld.contains(path)
                || kind == Kind::Link
        };
        *self.known.entry(path).or_insert_with(|| self.index.subtree(path).any(is_needed))
    }

    /// A cache of data files is shut whole, so that its next file restarts no server.
    fn widest_unneeded(&mut self, file: &'a Path) -> &'a Path {
        if !self.language.reads.matches(file) {
            return file;
        }
        let index = self.index;
        let is_outer_dir =
            |dir: &Path| index.roots.contains(dir) || index.outer_dirs.iter().any(|top| top == dir);
        file.ancestors()
            .skip(1)
            .take_while(|dir| !is_outer_dir(dir) && !self.any_at(dir))
            .last()
            .unwrap_or(file)
    }
}
