//! Which files are withheld because git ignores them: the untracked ones that are not source code and
//! lie in no dependency. Where the rules cannot be read, a search leaves nothing out, but
//! this withholds.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git::ignore::{Case, IgnoreRules, read_rules};
use languages::disk;
use policies::ShownIgnored;
use policies::ignored::{ENVIRONMENT_MARKERS, bears_on_verdicts, is_dependency_dir};
use protocol::ignored::{FindStale, SetRules, Withheld};

use crate::walk;

/// Files come and go, so the verdicts on them are dropped when there are this many.
const MAX_VERDICTS: usize = 1 << 20;

#[derive(Default)]
pub struct Ignored {
    /// By root, read grant or nested checkout.
    checkouts: HashMap<PathBuf, Arc<Checkout>>,
    shown: ShownIgnored,
    dirs: HashMap<PathBuf, Option<Directory>>,
    verdicts: HashMap<OsString, Option<Withheld>>,
}

struct Checkout {
    stamp: u64,
    repository: PathBuf,
    rules: IgnoreRules,
    are_rules_known: bool,
    /// In lower case, if letter case is ignored.
    tracked: Option<BTreeSet<String>>,
    case: Case,
}

/// What holds for the entries of a directory.
#[derive(Clone)]
struct Directory {
    /// The outermost root or read grant around it.
    top: Arc<Path>,
    checkout: Arc<Checkout>,
    rules: IgnoreRules,
    are_rules_known: bool,
    is_ignored: bool,
    is_dependency: bool,
    /// A search knows no rule from around its project.
    search_rules: IgnoreRules,
    is_unsearched: bool,
}

impl Ignored {
    pub fn stale(&self, FindStale(dirs): FindStale) -> Vec<PathBuf> {
        let is_current = |dir: &PathBuf, stamp| self.checkouts.get(dir).is_some_and(|own| own.stamp == stamp);
        dirs.into_iter().filter(|(dir, stamp)| !is_current(dir, *stamp)).map(|(dir, _)| dir).collect()
    }

    pub fn set(&mut self, request: SetRules) -> anyhow::Result<()> {
        let SetRules { dir, stamp, repository, rules, tracked, settings } = request;
        self.shown = ShownIgnored::new(&settings).map_err(|error| anyhow::anyhow!(error.message))?;
        let folds = tracked.as_ref().is_some_and(|tracked| tracked.ignore_case);
        let key = |file: String| if folds { file.to_lowercase() } else { file };
        let are_rules_known = rules.is_some();
        let mut stacked = IgnoreRules::default();
        rules.iter().flatten().for_each(|(base, text)| stacked.add(&prefix_of(base), text.as_bytes()));
        let checkout = Checkout {
            stamp,
            repository,
            rules: stacked,
            are_rules_known,
            tracked: tracked.map(|tracked| tracked.files.into_iter().map(key).collect()),
            case: if folds { Case::Fold } else { Case::Sensitive },
        };
        self.checkouts.insert(dir, checkout.into());
        self.forget();
        Ok(())
    }

    pub fn notice(&mut self, changed: &Path) {
        if bears_on_verdicts(changed) {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        (self.dirs, self.verdicts) = Default::default();
    }

    pub fn verdict(&mut self, file: &Path) -> Option<Withheld> {
        if let Some(verdict) = self.verdicts.get(file.as_os_str()) {
            return *verdict;
        }
        if self.verdicts.len() >= MAX_VERDICTS {
            self.forget();
        }
        let verdict = self.judge(file);
        self.verdicts.insert(file.into(), verdict);
        verdict
    }

    pub fn ignores_dir(&mut self, dir: &Path) -> bool {
        self.directory(dir).is_some_and(|dir| dir.is_ignored)
    }

    /// Whether searches leave a path out with all beneath it: it is ignored or holds dependencies, and
    /// git tracks nothing there.
    pub fn leaves_out(&mut self, path: &Path) -> bool {
        let Some(around) = path.parent().and_then(|dir| self.directory(dir)) else { return false };
        let is_dir = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let is_untracked =
            [around.checkout.tracks(path), around.checkout.tracks_beneath(path)] == [Some(false); 2];
        is_untracked && around.leaves_out(path, is_dir)
    }

    fn judge(&mut self, file: &Path) -> Option<Withheld> {
        if languages::is_source_code(file) && !protocol::is_notebook(file) {
            return None;
        }
        let Some(dir) = file.parent().and_then(|dir| self.directory(dir)) else {
            return Some(Withheld::MayBeIgnored);
        };
        let is_tracked = dir.checkout.tracks(file);
        if dir.is_dependency || is_tracked == Some(true) {
            return None;
        }
        let verdict = match dir.ignores(file, false) {
            true if is_tracked.is_some() => Withheld::Ignored,
            false if dir.are_rules_known => return None,
            _ => Withheld::MayBeIgnored,
        };
        (!self.shown.matches(file.strip_prefix(&dir.top).unwrap_or(file))).then_some(verdict)
    }

    /// `None` outside all that the supervisor has described.
    fn directory(&mut self, dir: &Path) -> Option<Directory> {
        let unknown = Vec::from_iter(dir.ancestors().take_while(|dir| !self.dirs.contains_key(*dir)));
        for dir in unknown.into_iter().rev() {
            let parent = dir.parent().and_then(|parent| self.dirs[parent].clone());
            self.dirs.insert(dir.into(), self.enter(parent, dir));
        }
        self.dirs[dir].clone()
    }

    fn enter(&self, parent: Option<Directory>, path: &Path) -> Option<Directory> {
        let holds = |name: &str| disk::exists(&path.join(name));
        let checkout = self.checkouts.get(path);
        let is_checkout = checkout.is_some() && holds(".git");
        let mut dir = match (parent, checkout) {
            (Some(parent), Some(checkout)) if is_checkout => Directory::new(parent.top, checkout),
            (Some(parent), _) => Directory {
                is_ignored: parent.ignores(path, true),
                is_unsearched: parent.leaves_out(path, true),
                ..parent
            },
            (None, checkout) => Directory::at_top(path, checkout?),
        };
        // A project is not its own dependency, even if its environment was made in its top directory.
        dir.is_dependency |= !is_checkout
            && (path.file_name().is_some_and(is_dependency_dir)
                || ENVIRONMENT_MARKERS.into_iter().any(holds));
        if !dir.is_ignored && !dir.is_dependency {
            match read_rules(&path.join(".gitignore")) {
                Ok(text) if text.is_empty() => {}
                Ok(text) => [&mut dir.rules, &mut dir.search_rules]
                    .into_iter()
                    .for_each(|rules| rules.add(&prefix_of(path), &text)),
                Err(_) => dir.are_rules_known = false,
            }
        }
        Some(dir)
    }
}

impl Directory {
    fn new(top: Arc<Path>, checkout: &Arc<Checkout>) -> Self {
        Self {
            top,
            checkout: checkout.clone(),
            rules: checkout.rules.clone(),
            are_rules_known: checkout.are_rules_known,
            is_ignored: false,
            is_dependency: false,
            search_rules: checkout.rules.clone(),
            is_unsearched: false,
        }
    }

    fn at_top(top: &Path, checkout: &Arc<Checkout>) -> Self {
        let mut dir = Self::new(top.into(), checkout);
        if top != checkout.repository {
            dir.search_rules = IgnoreRules::default();
        }
        let mut way = top.ancestors().take_while(|step| *step != checkout.repository);
        let is_ignored = way.any(|step| dir.ignores(step, true));
        // The user chose this directory, and the repository around it has no part in it.
        if is_ignored && checkout.tracks_beneath(top) == Some(false) {
            return Self { rules: IgnoreRules::default(), ..dir };
        }
        Self { is_ignored, ..dir }
    }

    fn leaves_out(&self, entry: &Path, is_dir: bool) -> bool {
        self.is_unsearched
            || self.search_rules.ignores(protocol::all_slashed(entry).as_bytes(), is_dir, self.checkout.case)
            || (is_dir && walk::holds_dependencies(entry))
    }

    fn ignores(&self, entry: &Path, is_dir: bool) -> bool {
        self.is_ignored
            || self.rules.ignores(protocol::all_slashed(entry).as_bytes(), is_dir, self.checkout.case)
    }
}

impl Checkout {
    fn key(&self, path: &Path) -> Option<String> {
        let path = protocol::slashed(path.strip_prefix(&self.repository).ok()?);
        Some(if self.case == Case::Fold { path.to_lowercase() } else { path.into() })
    }

    fn tracks(&self, file: &Path) -> Option<bool> {
        Some(self.tracked.as_ref()?.contains(&self.key(file)?))
    }

    fn tracks_beneath(&self, dir: &Path) -> Option<bool> {
        let prefix = self.key(dir)? + "/";
        let first = self.tracked.as_ref()?.range(prefix.clone()..).next();
        Some(first.is_some_and(|file| file.starts_with(&prefix)))
    }
}

/// A directory as the start of the absolute paths beneath it.
fn prefix_of(dir: &Path) -> Vec<u8> {
    format!("{}/", protocol::all_slashed(dir).trim_end_matches('/')).into()
}
