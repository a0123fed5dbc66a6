//! Lists what is on disk. Ignore rules only tell a clone's own files from the repository's.

use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use git::ignore::{Case, IgnoreRules, read_rules};
use git::repository;
use gix::ObjectId;
use gix_index::State;
use languages::{disk, os};
use protocol::RealPath;
use rayon::prelude::*;

use super::checkout::Checkout;
use super::files::{Content, ListedFile, ListedFiles, hash_file};

#[rustfmt::skip]
const DEPENDENCY_DIRS: &[&str] = &[
    ".gradle", ".next", ".nox", ".pnpm-store", ".terraform", ".tox", ".venv", "Pods", "__pycache__",
    "bower_components", "node_modules", "site-packages", "target", "vendor", "venv",
];
/// A directory that holds one of these is an environment or a cache, whatever its name.
const DEPENDENCY_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/// Hosts load what lies up to two levels beneath these, whatever it is called.
const HOST_DIRS: &[&str] =
    &[".agents", ".claude", ".codex", ".cursor", ".devcontainer", ".gemini", ".github", ".husky", ".vscode"];

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub top: &'a Path,
    /// What was asked for, which is never passed over.
    pub under: &'a [u8],
    /// The user's own ignore rules, which hold in every clone.
    pub user_rules: &'a str,
    /// With a base: the top's index. Then files get ids, and what is the clone's own is left out.
    pub compared: Option<&'a State>,
}

#[derive(Clone, Default)]
struct Directory {
    path: PathBuf,
    /// Its path from the top, with a final slash unless empty.
    prefix: Vec<u8>,
    checkouts: Vec<Arc<Checkout>>,
    rules: IgnoreRules,
    /// An ignore rule covers it, and so all that is untracked beneath it.
    ignored: bool,
    only_tracked: bool,
}

#[derive(Default)]
struct Listing {
    entries: Vec<(Vec<u8>, ListedFile)>,
    dirs: Vec<Directory>,
    checkout: Option<Arc<Checkout>>,
}

impl Listing {
    fn unreadable(&mut self, path: &[u8], reason: String, ignored: bool) {
        self.entries
            .push((path.to_vec(), ListedFile { ignored, ..ListedFile::new(Content::Unreadable(reason)) }));
    }
}

impl Walk<'_> {
    pub fn entries(&self) -> ListedFiles {
        let (mut entries, mut checkouts) = (Vec::new(), Vec::new());
        let mut pending = vec![Directory { path: self.top.into(), ..Directory::default() }];
        while !pending.is_empty() {
            let listings: Vec<_> = pending.par_drain(..).map(|dir| self.list(dir)).collect();
            for listing in listings {
                entries.extend(listing.entries);
                pending.extend(listing.dirs);
                checkouts.extend(listing.checkout);
            }
        }
        let mut entries = entries.into_iter().collect();
        for checkout in checkouts {
            checkout.add_absent(&mut entries, self.compared.is_some());
        }
        entries
    }

    fn list(&self, mut dir: Directory) -> Listing {
        let mut found = Listing::default();
        let own_path = dir.prefix.strip_suffix(b"/").unwrap_or_default().to_vec();
        let children = match disk::children(&dir.path) {
            Ok(children) => children,
            Err(error) => {
                found.unreadable(&own_path, disk::reason(&error), dir.ignored && !dir.tracks(&dir.prefix));
                return found;
            }
        };
        let holds = |wanted: &str| children.iter().any(|(name, _)| name == wanted);
        // With no index to say what is tracked, an ignore file could hide anything.
        if holds(".gitignore") && !holds(".git") && !dir.checkouts.is_empty() {
            dir.add_rules(dir.path.join(".gitignore"));
        }
        // Tools that make an environment or a cache put an ignore file inside it, which covers all.
        let ignores_itself = || {
            let is_ignored = |(name, kind): &(OsString, FileType)| {
                dir.ignores(&[&dir.prefix, name.as_encoded_bytes()].concat(), kind.is_dir())
            };
            holds(".gitignore") && !holds(".git") && children.iter().all(is_ignored)
        };
        if !dir.only_tracked
            && !self.under.starts_with(&own_path)
            && is_dependencies(&own_path, holds)
            && (dir.ignored || ignores_itself())
        {
            found
                .entries
                .push((own_path, ListedFile { ignored: true, ..ListedFile::new(Content::Dependencies) }));
            (dir.ignored, dir.only_tracked) = (true, true);
        }
        let is_bare = dir.prefix.is_empty() && repository::is_bare(&dir.path);
        if is_bare || holds(".git") && !dir.only_tracked {
            let dot_git = [&dir.prefix[..], b".git"].concat();
            if let Err(error) = self.enter_checkout(&mut dir, &dot_git, is_bare, &mut found) {
                found.unreadable(&dot_git, format!("it cannot be read: {error:#}"), false);
            }
        }
        // A bare repository's own files are walked too, since any directory can be made to look like one.
        for (name, kind) in children.iter().filter(|(name, _)| name != ".git") {
            self.child(&dir, name, *kind, &mut found);
        }
        found
    }

    fn enter_checkout(
        &self,
        dir: &mut Directory,
        dot_git: &[u8],
        is_bare: bool,
        found: &mut Listing,
    ) -> Result<()> {
        dir.rules = IgnoreRules::default();
        let git_dir = if is_bare { Some(dir.path.clone()) } else { repository::git_dir(&dir.path)? };
        let Some(git_dir) = git_dir else { return Ok(()) };
        let common_dir = repository::common_dir(&git_dir)?;
        let own_index = self.compared.filter(|_| dir.prefix.is_empty()).cloned();
        let is_submodule = dir.tracks(dot_git.strip_suffix(b"/.git").unwrap_or(dot_git));
        if own_index.is_none() && !(is_submodule && self.compared.is_some()) {
            let mut add = |name: &[u8], file: PathBuf| {
                // A hook is often a symlink. The jail decides whether its target can be read.
                let content = Content::File(file.real_path().unwrap_or(file));
                found.entries.push((
                    [dot_git, b"/", name].concat(),
                    ListedFile { ignored: true, ..ListedFile::new(content) },
                ));
            };
            let configs = [("config", &common_dir), ("config.worktree", &git_dir)];
            for (name, dir) in configs.into_iter().filter(|(name, dir)| disk::exists(&dir.join(name))) {
                add(name.as_bytes(), dir.join(name));
            }
            let hooks = common_dir.join("hooks");
            for hook in disk::exists(&hooks).then(|| hooks.read_dir()).transpose()?.into_iter().flatten() {
                let hook = hook?;
                if !hook.file_name().as_encoded_bytes().ends_with(b".sample") && !hook.path().is_dir() {
                    add(&[b"hooks/", hook.file_name().as_encoded_bytes()].concat(), hook.path());
                }
            }
        }
        let index = match own_index {
            Some(index) => index,
            None if is_bare => State::new(gix_hash::Kind::Sha1),
            None => git::index::read(&git_dir.join("index"))?,
        };
        found.checkout =
            Some(Arc::new(Checkout { dir: dir.path.clone(), prefix: dir.prefix.clone(), index }));
        if !is_bare {
            dir.checkouts.extend(found.checkout.clone());
            dir.rules.add(&dir.prefix, self.user_rules.as_bytes());
            dir.add_rules(common_dir.join("info/exclude"));
            dir.add_rules(dir.path.join(".gitignore"));
        }
        Ok(())
    }

    fn child(&self, dir: &Directory, name: &OsStr, kind: FileType, found: &mut Listing) {
        let (file, path) = (dir.path.join(name), [&dir.prefix, name.as_encoded_bytes()].concat());
        let leaves_out_ignored = dir.only_tracked || self.compared.is_some();
        if kind.is_dir() {
            let prefix = [&path[..], b"/"].concat();
            // A submodule's directory is itself tracked.
            let ignored = !dir.tracks(&path) && dir.ignores(&path, true);
            if !(ignored && leaves_out_ignored) || dir.tracks(&prefix) {
                let only_tracked = ignored && dir.only_tracked;
                found.dirs.push(Directory { path: file, prefix, ignored, only_tracked, ..dir.clone() });
            }
            return;
        }
        let ignored = !dir.tracks(&path) && dir.ignores(&path, false) && path != self.under;
        if ignored && leaves_out_ignored {
            return;
        }
        let entry = if kind.is_file() {
            ListedFile {
                id: self.compared.and_then(|_| dir.id_of(&path, &file)),
                content: Content::File(file),
                ignored,
            }
        } else if kind.is_symlink() {
            let target = disk::link_target(&file);
            let content =
                target.map_or_else(|error| Content::Unreadable(disk::reason(&error)), Content::Link);
            ListedFile { content, id: None, ignored }
        } else {
            // Git cannot carry a socket, a FIFO or a device.
            return found.unreadable(&path, disk::NOT_REGULAR.into(), !dir.tracks(&path));
        };
        found.entries.push((path, entry));
    }
}

impl Directory {
    /// The index's id stands only with this inode and change time, which no archive can forge.
    fn id_of(&self, path: &[u8], file: &Path) -> Option<ObjectId> {
        let indexed = self.checkouts.last()?.indexed(path)?;
        let (now, then) = (file.symlink_metadata().ok()?, indexed.stat);
        let (seconds, nanoseconds) = os::changed(&now);
        let is_same = [os::inode(&now) as u32, now.len() as u32, seconds as u32, nanoseconds as u32]
            == [then.ino, then.size, then.ctime.secs, then.ctime.nsecs];
        if is_same && os::STAT_IS_UNFORGEABLE { Some(indexed.id) } else { hash_file(indexed.id.kind(), file) }
    }

    /// Rules that cannot be read ignore nothing, so no file is passed over because of them.
    fn add_rules(&mut self, file: PathBuf) {
        self.rules.add(&self.prefix, &read_rules(&file).unwrap_or_default());
    }

    fn tracks(&self, path: &[u8]) -> bool {
        self.checkouts.iter().any(|checkout| path.starts_with(&checkout.prefix) && checkout.tracks(path))
    }

    fn ignores(&self, path: &[u8], is_dir: bool) -> bool {
        self.ignored || self.rules.ignores(path, is_dir, Case::Sensitive)
    }
}

fn is_dependencies(path: &[u8], holds: impl Fn(&str) -> bool) -> bool {
    let path = String::from_utf8_lossy(path);
    let is_named_so = path.rsplit('/').next().is_some_and(|name| DEPENDENCY_DIRS.contains(&name));
    let is_loaded = path.rsplit('/').take(3).any(|name| HOST_DIRS.contains(&name.to_lowercase().as_str()));
    !is_loaded && (is_named_so || DEPENDENCY_MARKERS.into_iter().any(holds))
}
