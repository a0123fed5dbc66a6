//! Grants that are fixed at a provider's launch, for a system without a broker. No such system can deny
//! beneath a grant for certain, so each ancestor of a hidden entry grants its other entries one by one.

mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jail_helper::TreeGrant;
use policies::Policy;
use survey::Kind;
pub use survey::Survey;

use crate::boundary::follow_symlinks;
use crate::grants::relative;
use crate::liveness::{End, Inbox};

/// Past this many denials, a macOS profile is smaller with a grant for each neighbour.
const MAX_DENIALS: usize = 1000;

pub struct Fixed {
    pub survey: Survey,
    /// Whether each file is withheld because git ignores it.
    pub verdicts: HashMap<PathBuf, bool>,
    /// Where secrets have come before. These stay split, so that the next one takes no new provider.
    restless: HashSet<PathBuf>,
    held: Vec<(Arc<Inbox>, Granted)>,
}

#[derive(Default)]
pub struct Granted {
    pub trees: Vec<TreeGrant>,
    /// Directories granted entry by entry. What appears in one later is out of the rules' reach.
    pub split: HashSet<PathBuf>,
    shut: BTreeMap<PathBuf, u64>,
    paths: HashSet<PathBuf>,
    inodes: HashSet<u64>,
    /// Nothing but `paths` and `inodes` can be read. Otherwise all that is not shut may be.
    is_exact: bool,
}

impl Fixed {
    pub fn new(survey: Survey) -> Self {
        Self { survey, verdicts: HashMap::new(), restless: HashSet::new(), held: Vec::new() }
    }

    /// The files that a source could bring into a policy's answers, with their inodes.
    pub fn quotable(&self, policy: &Policy) -> Vec<(PathBuf, u64)> {
        let Some(language) = &policy.language else { return Vec::new() };
        let named = self
            .survey
            .entries()
            .filter(|(path, kind, _)| matches!(kind, Kind::Data | Kind::Link) && language.depends_on(path));
        let quotable = |(path, kind, inode): &survey::Entry| {
            let file = if *kind == Kind::Link { follow_symlinks(path).ok()? } else { path.clone() };
            let top = self.survey.tops.iter().find(|top| file.starts_with(top))?;
            let target =
                || jail_helper::stat_path(&file).ok().map(|stat| stat.inode).filter(|_| file.is_file());
            let inode = if *kind == Kind::Link { target()? } else { *inode };
            policy.may_quote_data(top, path, &file).then_some((file, inode))
        };
        named.filter_map(quotable).collect()
    }

    /// A file without a verdict is among these.
    pub fn hidden_to(&self, policy: &Policy) -> BTreeMap<PathBuf, u64> {
        let hidden = self.survey.entries().filter(|entry| matches!(entry.1, Kind::Hidden | Kind::TooLarge));
        let ignored =
            self.quotable(policy).into_iter().filter(|(file, _)| self.verdicts.get(file) != Some(&false));
        hidden.map(|(path, _, inode)| (path.clone(), *inode)).chain(ignored).collect()
    }

    pub fn grant(&self, policy: &Policy) -> Granted {
        let is_exact = cfg!(target_os = "linux") || !self.restless.is_empty();
        let mut granted = Granted { shut: self.hidden_to(policy), is_exact, ..Granted::default() };
        for top in &self.survey.tops {
            let hidden = Vec::from_iter(granted.shut.keys().filter(|path| path.starts_with(top)).cloned());
            let holders = hidden
                .iter()
                .filter_map(|path| path.parent())
                .chain(self.restless.iter().map(PathBuf::as_path));
            let split = HashSet::<&Path>::from_iter(
                holders.flat_map(Path::ancestors).filter(|dir| dir.starts_with(top)),
            );
            if split.is_empty() && hidden.is_empty() {
                granted.paths.insert(top.clone());
                granted.trees.push(TreeGrant::whole(top.clone()));
                continue;
            }
            let mut tree = TreeGrant::listing(top.clone());
            if self.restless.is_empty() && hidden.len() <= MAX_DENIALS {
                // With a name that cannot travel, only the entry-by-entry grant is safe.
                tree.withheld =
                    hidden.iter().map(|path| relative(path, top)).collect::<Option<_>>().unwrap_or_default();
            }
            for (path, kind, inode) in split.iter().flat_map(|dir| self.survey.list(dir)) {
                let is_unjudged =
                    policy.may_quote_data(top, &path, &path) && !self.verdicts.contains_key(&path);
                let entries = match kind {
                    _ if split.contains(&*path) || granted.shut.contains_key(&path) => continue,
                    Kind::Dir if self.survey.dirs.contains_key(&path) => &mut tree.dirs,
                    Kind::File => &mut tree.files,
                    Kind::Data if !is_unjudged => &mut tree.files,
                    Kind::Link => continue,
                    // It is newer than the survey.
                    _ => {
                        granted.shut.insert(path, inode);
                        continue;
                    }
                };
                entries.extend(relative(&path, top));
                granted.inodes.insert(inode);
                granted.paths.insert(path);
            }
            granted.split.extend(split.into_iter().map(Path::to_path_buf));
            granted.trees.push(tree);
        }
        granted
    }

    pub fn hold(&mut self, inbox: Arc<Inbox>, granted: Granted) {
        self.held.push((inbox, granted));
    }

    pub fn holders(&self) -> Vec<Arc<Inbox>> {
        self.held.iter().map(|(inbox, _)| inbox.clone()).collect()
    }

    /// Ends each of some providers that can read what is hidden now, and says whether there was one. One that
    /// had `ended` before the survey is checked this last time, since its answers may not be out yet.
    pub fn end_exposed(&mut self, inboxes: &[(Arc<Inbox>, bool)]) -> bool {
        let mut has_voided = false;
        for (inbox, ended) in inboxes {
            let Some(at) = self.held.iter().position(|(held, _)| Arc::ptr_eq(held, inbox)) else { continue };
            let (granted, hidden) = (&self.held[at].1, self.hidden_to(inbox.follower.policy));
            let exposed =
                Vec::from_iter(hidden.iter().filter(|(path, inode)| granted.reaches(path, **inode)));
            if granted.shut.keys().any(|path| !hidden.contains_key(path) && path.exists()) {
                inbox.follower.backlog.outdate();
            }
            self.restless.extend(
                exposed
                    .iter()
                    .filter_map(|(path, _)| path.parent())
                    .flat_map(Path::ancestors)
                    .map(Path::to_path_buf),
            );
            if !exposed.is_empty() || *ended {
                inbox.liveness.end(End::Retired);
                self.held.swap_remove(at);
            }
            has_voided |= !exposed.is_empty();
        }
        self.verdicts.retain(|file, _| file.parent().is_some_and(|dir| self.survey.dirs.contains_key(dir)));
        self.restless.retain(|dir| self.survey.dirs.contains_key(dir));
        has_voided
    }
}

impl Granted {
    /// A rule lies on a path or on an inode, depending on the system, so both count.
    fn reaches(&self, path: &Path, inode: u64) -> bool {
        let is_granted = |step: &Path| {
            self.paths.contains(step)
                || jail_helper::stat_path(step).is_ok_and(|stat| self.inodes.contains(&stat.inode))
        };
        self.shut.get(path) != Some(&inode)
            && (!self.is_exact || self.inodes.contains(&inode) || path.ancestors().any(is_granted))
    }
}
