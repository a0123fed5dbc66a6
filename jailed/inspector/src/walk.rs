//! Lists one project's files, and picks those of one language family from the list.
//!
//! Tracked paths are never opened. They only keep the walk from leaving out what it finds, so one
//! that is missing, absolute or behind a symlink has no effect.

use std::collections::HashSet;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use git::ignore::{Case, IgnoreRules, read_rules};
use languages::Language;
use languages::disk;
use messages::inspect::{Excludes, Skipped};
use policies::git_data;
use policies::ignored::ENVIRONMENT_MARKERS;
use protocol::RealPath;

const DEPENDENCY_DIRS: [&str; 3] = ["node_modules", "__pycache__", "site-packages"];
/// A directory that holds one of these is a Python environment or another project.
const FOREIGN_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", ".git"];
const IN_GIT_DATA: &str = "it lies in a directory that has the form of git's own data, which is withheld";

#[derive(Clone, Copy)]
pub enum Wanted {
    AnyFile,
    /// Whatever is not in another project.
    EvenIgnored,
}

#[derive(Default)]
pub struct Entries {
    /// The directories that no rule leaves out.
    pub dirs: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub links: Vec<Link>,
    pub skipped: Vec<Skipped>,
    /// Those of `skipped` that could hide a file of any language, since they are or may be directories.
    pub skipped_dirs: HashSet<PathBuf>,
}

#[derive(Clone)]
pub struct Link {
    pub path: PathBuf,
    /// `None` unless it can be read. It is looked up only for a language family.
    pub target: Option<PathBuf>,
    /// A rule for directories leaves it out.
    is_left_out_as_dir: bool,
}

impl Entries {
    /// The links and the skipped entries that matter to a search of one family's files.
    pub fn gaps_for(&self, language: &Language) -> (Vec<Link>, Vec<Skipped>) {
        let in_family = |path: &Path| language.serves(path) || language.leaves_unserved(path);
        let link = |link: &Link| {
            let in_family = in_family(&link.path);
            if !in_family && link.is_left_out_as_dir {
                return None;
            }
            // Only what the jail lets us read counts as a target, so no answer tells what exists outside.
            let is_readable =
                |target: &PathBuf| target.read_dir().is_ok() || (in_family && disk::open(target).is_ok());
            let target = link.path.real_path().ok().filter(is_readable);
            let is_own =
                |dir: &PathBuf| !FOREIGN_MARKERS.iter().any(|marker| disk::exists(&dir.join(marker)));
            (in_family || target.as_ref().is_some_and(is_own)).then(|| Link { target, ..link.clone() })
        };
        let matters = |gap: &&Skipped| in_family(&gap.file) || self.skipped_dirs.contains(&gap.file);
        (self.links.iter().filter_map(link).collect(), self.skipped.iter().filter(matters).cloned().collect())
    }
}

/// Whether a walk passes over the untracked files of a directory, whatever the ignore rules say.
pub fn holds_dependencies(dir: &Path) -> bool {
    DEPENDENCY_DIRS.iter().any(|name| dir.ends_with(name))
        || ENVIRONMENT_MARKERS.iter().any(|marker| disk::exists(&dir.join(marker)))
}

/// `tracked` is sorted.
pub fn walk(project: &Path, wanted: Wanted, tracked: &[String], excludes: &Excludes) -> Entries {
    let mut top = Directory { path: project.to_owned(), ..Directory::default() };
    top.rules.add(b"", excludes.rules.as_bytes());
    let case = if excludes.ignore_case { Case::Fold } else { Case::Sensitive };
    let mut walk = Walk { wanted, tracked, case, pending: vec![top], found: Entries::default() };
    while let Some(mut dir) = walk.pending.pop() {
        // Not every jail lets git's data be listed.
        if let Err(error) = walk.directory(&mut dir)
            && (!dir.is_git_data || walk.tracks_beneath(&dir.prefix))
        {
            walk.skip(&dir.path, true, &disk::reason(&error));
        }
    }
    // A new file that only an editor holds belongs where the directory around it does.
    let is_here = |file: &PathBuf| {
        let existing = file.ancestors().find(|path| disk::exists(path));
        existing.is_some_and(|dir| dir != file && walk.found.dirs.iter().any(|listed| listed == dir))
    };
    let new = Vec::from_iter(languages::unsaved::files().into_iter().filter(is_here));
    walk.found.sources.extend(new);
    // Comparing paths by their components costs more than listing them did.
    let by_components = |byte: &u8| if std::path::is_separator((*byte).into()) { 0 } else { *byte };
    let key = |path: &PathBuf| Vec::from_iter(path.as_os_str().as_encoded_bytes().iter().map(by_components));
    walk.found.sources.sort_by_cached_key(key);
    walk.found
}

struct Walk<'a> {
    wanted: Wanted,
    tracked: &'a [String],
    case: Case,
    pending: Vec<Directory>,
    found: Entries,
}

#[derive(Default)]
struct Directory {
    path: PathBuf,
    /// Its path in the project, with a final slash unless empty.
    prefix: String,
    rules: IgnoreRules,
    only_tracked: bool,
    /// It has the form of git's own directory, under another name than `.git`.
    has_git_form: bool,
    /// It is, or lies in, what git owns in such a directory.
    is_git_data: bool,
}

impl Walk<'_> {
    fn directory(&mut self, dir: &mut Directory) -> io::Result<()> {
        let entries = disk::children(&dir.path)?;
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let is_foreign = match self.wanted {
            Wanted::EvenIgnored => holds(".git"),
            _ => FOREIGN_MARKERS.into_iter().any(holds),
        };
        dir.only_tracked |= !dir.prefix.is_empty() && is_foreign;
        dir.has_git_form = entries.iter().any(|(name, _)| name.eq_ignore_ascii_case("HEAD"))
            && git_data::has_form_at(&dir.path);
        self.found.dirs.extend((!dir.only_tracked).then(|| dir.path.clone()));
        if !dir.only_tracked && holds(".gitignore") {
            // Rules that cannot be read ignore nothing, which errs towards searching.
            dir.rules
                .add(dir.prefix.as_bytes(), &read_rules(&dir.path.join(".gitignore")).unwrap_or_default());
        }
        for (name, kind) in entries.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(".git")) {
            self.entry(dir, Path::new(name), *kind);
        }
        Ok(())
    }

    fn entry(&mut self, dir: &Directory, name: &Path, kind: FileType) {
        let is_git_data =
            dir.is_git_data || (dir.has_git_form && git_data::owns(name.as_os_str(), kind.is_dir()));
        let (path, name) = (dir.path.join(name), name.to_string_lossy());
        let relative = format!("{}{name}", dir.prefix);
        let may_be_dir = kind.is_dir() || kind.is_symlink();
        let is_unwanted = |as_dir: bool| {
            (as_dir && DEPENDENCY_DIRS.contains(&&*name))
                || dir.rules.ignores(relative.as_bytes(), as_dir, self.case)
        };
        let left_out =
            dir.only_tracked || (!matches!(self.wanted, Wanted::EvenIgnored) && is_unwanted(kind.is_dir()));
        if left_out && !self.is_tracked(&relative, kind) {
            return;
        }
        if is_git_data && !kind.is_dir() {
            // A repository can give any directory this form, so what it could hide there is named.
            if self.is_tracked(&relative, kind) || policies::language_of(&path).is_some() {
                self.skip(&path, may_be_dir, IN_GIT_DATA);
            }
        } else if path.to_str().is_none() {
            self.skip(&path, may_be_dir, "its name is not valid UTF-8");
        } else if kind.is_dir() {
            self.pending.push(Directory {
                path,
                prefix: relative + "/",
                rules: dir.rules.clone(),
                only_tracked: left_out,
                has_git_form: false,
                is_git_data,
            });
        } else if kind.is_symlink() {
            let is_left_out_as_dir = is_unwanted(true) && !self.is_tracked(&relative, kind);
            self.found.links.push(Link { path, target: None, is_left_out_as_dir });
        } else if !kind.is_file() {
            self.skip(&path, false, disk::NOT_REGULAR);
        } else {
            self.found.sources.push(path);
        }
    }

    fn is_tracked(&self, relative: &str, kind: FileType) -> bool {
        match kind.is_dir() {
            true => self.tracks_beneath(&format!("{relative}/")),
            false => self.tracked.binary_search_by(|path| path.as_str().cmp(relative)).is_ok(),
        }
    }

    fn tracks_beneath(&self, prefix: &str) -> bool {
        let first = self.tracked.get(self.tracked.partition_point(|path| path.as_str() < prefix));
        first.is_some_and(|path| path.starts_with(prefix))
    }

    fn skip(&mut self, path: &Path, may_be_dir: bool, reason: &str) {
        // JSON cannot carry a name that is not UTF-8.
        let file = PathBuf::from(path.to_string_lossy().into_owned());
        self.found.skipped_dirs.extend(may_be_dir.then(|| file.clone()));
        self.found.skipped.push(Skipped { file, reason: reason.to_owned() });
    }
}
