//! The project's files, and which of them move.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use languages::{disk, has_markup};
use messages::inspect::{Project, Skipped};
use path_clean::clean;
use protocol::{Code, Result};
use reshape::refile::Moves;

use super::Family;
use crate::walk::holds_dependencies;
use crate::workspace::Workspace;

const MAX_MOVED_FILES: usize = 2000;
/// A module and the file that declares its types have one name, so they move together.
const DECLARED_BY: [(&str, &str); 5] =
    [(".js", ".d.ts"), (".jsx", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts"), (".py", ".pyi")];

pub struct Listing {
    pub tops: Vec<PathBuf>,
    /// Those that are tracked or not ignored, without the secrets.
    pub files: BTreeSet<PathBuf>,
    pub skipped: Vec<Skipped>,
    links: Vec<PathBuf>,
}

/// A file's name up to its extension, and the rest. `.d.ts` is one extension.
pub fn split_name(name: &str) -> (&str, &str) {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let stem = stem.strip_suffix(".d").filter(|_| name.ends_with("ts")).unwrap_or(stem);
    name.split_at(if stem.is_empty() { name.len() } else { stem.len() })
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn refuse<T>(path: &Path, reason: &str) -> Result<T> {
    Err(Code::RefactoringRefused.because(format!("{} {reason}", path.display())))
}

impl Listing {
    pub fn new(workspace: &Workspace, projects: &[Project]) -> Option<Self> {
        let trees = workspace.every_file(projects)?;
        let files = trees.iter().flat_map(|tree| &tree.sources);
        Some(Self {
            tops: projects.iter().map(|project| project.dir.clone()).collect(),
            files: files.filter(|file| !workspace.secrets.matches_file(file)).cloned().collect(),
            skipped: trees.iter().flat_map(|tree| tree.skipped.clone()).collect(),
            links: trees.iter().flat_map(|tree| &tree.links).map(|link| link.path.clone()).collect(),
        })
    }

    /// The files in a directory, at any depth, or the file itself.
    pub fn beneath(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        self.files.range(path.to_path_buf()..).take_while(move |file| file.starts_with(path))
    }

    pub fn top_of(&self, path: &Path) -> Option<&Path> {
        self.tops.iter().filter(|top| path.starts_with(top)).max().map(PathBuf::as_path)
    }

    /// A path's directories, from the nearest to its project's.
    pub fn dirs_around<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        let depth = self.top_of(path).map_or(usize::MAX, |top| top.iter().count());
        path.ancestors().skip(1).take_while(move |dir| dir.iter().count() >= depth)
    }

    pub fn moves(&self, from: &Path, to: &Path) -> Result<Moves> {
        if self.tops.iter().any(|top| top.starts_with(from)) || self.top_of(from) != self.top_of(to) {
            return refuse(from, "holds a repository, or would move to another. Move it with git");
        }
        if let Some(file) = to.ancestors().find(|dir| dir.is_file()) {
            return refuse(file, "is a file, so nothing can move into it");
        }
        let is_dir = !self.files.contains(from);
        let new_path = |file: &Path| to.iter().chain(file.iter().skip(from.iter().count())).collect();
        let mut files = BTreeMap::from_iter(self.beneath(from).map(|file| (file.clone(), new_path(file))));
        if files.is_empty() {
            return refuse(from, "is empty or ignored, so nothing in the project is known to import it");
        }
        if files.len() > MAX_MOVED_FILES {
            return refuse(from, &format!("holds over {MAX_MOVED_FILES} files. Move its parts one by one"));
        }
        let is_unknown = |file: &&PathBuf| {
            let language = languages::serving(file).filter(|language| language.name != "bash");
            language.is_some() && Family::of(file).is_none()
        };
        if let Some(file) = files.keys().find(is_unknown) {
            return Err(Code::UnsupportedLanguage.because(format!(
                "this refactoring knows the imports of TypeScript, JavaScript and Python, and {} is none of them",
                file.display()
            )));
        }
        if !is_dir {
            let kind = |file: &Path| {
                let markup = file
                    .extension()
                    .filter(|_| has_markup(file) || protocol::is_notebook(file))
                    .map(|it| it.to_ascii_lowercase());
                (Family::of(file), markup, languages::is_source_code(file))
            };
            if kind(from) != kind(to) {
                return refuse(to, "is another kind of file. Give the new path in full, with its extension");
            }
            files.extend(self.twin_of(from, to)?);
        }
        Ok(Moves { from: from.into(), to: to.into(), is_dir, files })
    }

    fn twin_of(&self, from: &Path, to: &Path) -> Result<Option<(PathBuf, PathBuf)>> {
        let ((stem, ending), (new_stem, _)) = (split_name(name_of(from)), split_name(name_of(to)));
        let pairs = DECLARED_BY.iter().flat_map(|&(code, types)| [(code, types), (types, code)]);
        let twins = pairs.filter(|(own, _)| *own == ending).map(|(_, other)| {
            (from.with_file_name(format!("{stem}{other}")), to.with_file_name(format!("{new_stem}{other}")))
        });
        match twins.into_iter().find(|(old, _)| self.files.contains(old)) {
            Some((old, new)) if new == to || disk::exists(&new) => {
                refuse(&old, "must move with it, and its new name is taken. Choose another name")
            }
            twin => Ok(twin),
        }
    }

    /// What is not listed does not move, and a symlink is never changed.
    pub fn left_behind(&self, moves: &Moves) -> Vec<(PathBuf, String)> {
        let leads_to_moved = |link: &&PathBuf| {
            let target = link.read_link().map(|target| clean(link.with_file_name(target)));
            target.is_ok_and(|target| moves.after(&target) != target)
        };
        let links = self.links.iter().filter(leads_to_moved);
        let mut risks = Vec::from_iter(links.map(|link| (link.clone(), "is a symlink to what moves".into())));
        let dirs = moves.files.keys().flat_map(|file| file.ancestors().skip(1));
        for dir in BTreeSet::from_iter(dirs.filter(|dir| dir.starts_with(&moves.from))) {
            let children =
                disk::children(dir).unwrap_or_default().into_iter().map(|(name, _)| dir.join(name));
            let stays = |path: &PathBuf| {
                let is_empty = path.read_dir().is_ok_and(|mut all| all.next().is_none());
                self.beneath(path).next().is_none() && !is_empty && !holds_dependencies(path)
            };
            if children.into_iter().any(|path| stays(&path)) {
                risks.push((
                    dir.into(),
                    "holds ignored files, secrets or symlinks, which stay where they are".into(),
                ));
            }
        }
        risks
    }
}
