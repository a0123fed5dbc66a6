//! The files of one side of a scan: a working tree, an index or a commit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use git::objects::Objects;
use git::trees::Leaf;
use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::content::{self, Opened};

/// As in Linux.
const MAX_SYMLINKS: usize = 40;
const MAX_LINK_BYTES: u64 = 4096;
/// How many names symlinks to directories may add.
const MAX_ALIASES: usize = 2_000_000;
/// An oversized blob is still read up to here, to see whether it is a binary.
const MAX_BLOB_BYTES: u64 = 256 << 20;

/// Keyed by bytes, so that no two names become one.
pub type ListedFiles = BTreeMap<Vec<u8>, ListedFile>;

#[derive(Clone)]
pub struct ListedFile {
    pub content: Content,
    /// Git's id of the content, where two sides are compared.
    pub id: Option<ObjectId>,
    /// It is this clone's own, and no part of the repository.
    pub ignored: bool,
}

#[derive(Clone)]
pub struct Blob {
    objects: Arc<Objects>,
    id: ObjectId,
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

#[derive(Clone, PartialEq)]
pub enum Content {
    File(PathBuf),
    Blob(Blob),
    Link(Vec<u8>),
    /// Another name for a file, through a symlink to a directory.
    Alias,
    /// One whose files are not at hand.
    Submodule,
    /// A submodule whose files are listed beneath it.
    ListedSubmodule,
    Dependencies,
    Unreadable(String),
}

impl ListedFile {
    pub fn new(content: Content) -> Self {
        Self { content, id: None, ignored: false }
    }

    pub fn of_leaf(objects: &Arc<Objects>, Leaf { path, kind, id }: Leaf) -> (Vec<u8>, Self) {
        let content = match kind {
            EntryKind::Commit => Content::Submodule,
            EntryKind::Link => {
                let target = objects.size(id).ok().filter(|&size| size <= MAX_LINK_BYTES);
                let target = target.and_then(|_| objects.blob(id).ok());
                target.map_or_else(
                    || Content::Unreadable("it is a symlink with no valid target".into()),
                    Content::Link,
                )
            }
            _ => Content::Blob(Blob { objects: objects.clone(), id }),
        };
        (path, Self { content, id: Some(id), ignored: false })
    }

    /// Git's id of the content, which is computed if no comparison has needed it.
    pub fn identity(&self) -> Option<ObjectId> {
        match &self.content {
            Content::File(file) => self.id.or_else(|| hash_file(gix_hash::Kind::Sha1, file)),
            _ => self.id,
        }
    }
}

pub fn hash_file(hash: gix_hash::Kind, file: &Path) -> Option<ObjectId> {
    let (mut file, metadata) = languages::disk::open(file).ok()?;
    let (kind, progress) = (gix::objs::Kind::Blob, &mut gix::progress::Discard);
    gix::objs::compute_stream_hash(hash, kind, &mut file, metadata.len(), progress, &false.into()).ok()
}

pub enum Resolved {
    Inside(Vec<u8>),
    /// Absolute, or relative to the top.
    Outside(Vec<u8>),
    Loop,
}

pub struct Files {
    pub entries: ListedFiles,
    /// Symlinks add more names than are looked at, so any file may have one that is missing.
    pub lacks_aliases: bool,
    links: HashSet<Vec<u8>>,
    max_bytes: u64,
    /// Files that a rule followed a command into.
    followed: Mutex<BTreeSet<Vec<u8>>>,
    /// The paths that have a capital letter, by their spelling without.
    capitalized: OnceLock<HashMap<String, Vec<String>>>,
}

impl Files {
    pub fn new(entries: ListedFiles, max_bytes: u64) -> Self {
        let links = entries.iter().filter(|(_, entry)| matches!(entry.content, Content::Link(_)));
        let links = links.map(|(path, _)| path.clone()).collect();
        let (followed, capitalized) = Default::default();
        let mut files = Self { entries, lacks_aliases: false, links, max_bytes, followed, capitalized };
        let aliases;
        (aliases, files.lacks_aliases) = files.aliases();
        for (path, entry) in aliases {
            files.entries.entry(path).or_insert(entry);
        }
        files
    }

    /// A host finds `.claude/settings.json` just as well if `.claude` is a symlink. Also says whether
    /// it stopped short.
    fn aliases(&self) -> (Vec<(Vec<u8>, ListedFile)>, bool) {
        let is_link = |entry: &ListedFile| matches!(entry.content, Content::Link(_));
        let links = self.entries.iter().filter(|(_, entry)| is_link(entry));
        let mut pending: Vec<_> = links.map(|(path, _)| (path.clone(), vec![path])).collect();
        let (mut aliases, mut seen) = (Vec::new(), 0);
        while let Some((link, chain)) = pending.pop() {
            let Resolved::Inside(dir) = self.resolve(&link) else { continue };
            for (path, entry) in self.beneath(&dir) {
                seen += 1;
                if seen > MAX_ALIASES {
                    return (aliases, true);
                }
                let alias = [&link, &b"/"[..], &path[dir.len() + usize::from(!dir.is_empty())..]].concat();
                if rules::is_loaded_by_host(&String::from_utf8_lossy(&alias)) {
                    aliases.push((
                        alias.clone(),
                        ListedFile { ignored: entry.ignored, ..ListedFile::new(Content::Alias) },
                    ));
                }
                if is_link(entry) && !chain.contains(&path) {
                    pending.push((alias, [&chain[..], &[path]].concat()));
                }
            }
        }
        (aliases, false)
    }

    pub fn beneath(&self, dir: &[u8]) -> impl Iterator<Item = (&Vec<u8>, &ListedFile)> + use<'_> {
        let prefix = if dir.is_empty() { Vec::new() } else { [dir, b"/"].concat() };
        self.entries.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }

    /// Follows symlinks as the kernel would, but passes through what does not exist.
    pub fn resolve(&self, path: &[u8]) -> Resolved {
        let parts = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
        let (mut done, mut rest, mut links) = (Vec::new(), parts(path), 0);
        let leave = |start: &[u8], rest: Vec<Vec<u8>>| {
            Resolved::Outside(
                rest.iter().rev().fold(start.to_vec(), |path, part| [&path[..], b"/", part].concat()),
            )
        };
        while let Some(part) = rest.pop() {
            match &part[..] {
                b"" | b"." => {}
                b".." if done.is_empty() => return leave(b"..", rest),
                b".." => drop(done.pop()),
                _ => {
                    done.push(part);
                    let content = self.entries.get(&done.join(&b'/')).map(|entry| &entry.content);
                    let Some(Content::Link(target)) = content else { continue };
                    links += 1;
                    if target.starts_with(b"/") {
                        return leave(target, rest);
                    } else if links > MAX_SYMLINKS {
                        return Resolved::Loop;
                    }
                    done.pop();
                    rest.extend(parts(target));
                }
            }
        }
        Resolved::Inside(done.join(&b'/'))
    }

    /// The entry that opening a path would reach.
    pub fn target(&self, path: &[u8]) -> Option<(&Vec<u8>, &ListedFile)> {
        let Resolved::Inside(path) = self.resolve(path) else { return None };
        self.entries.get_key_value(&path)
    }

    pub fn open(&self, content: &Content) -> Result<Opened, String> {
        match content {
            Content::File(file) => Opened::file(file, self.max_bytes),
            Content::Blob(Blob { objects, id }) => {
                let absent = |_| "this clone lacks its content; clone without --filter".to_owned();
                if objects.size(*id).map_err(absent)? > self.max_bytes.max(MAX_BLOB_BYTES) {
                    return Err(content::too_large(self.max_bytes));
                }
                Ok(Opened::blob(objects.blob(*id).map_err(absent)?, self.max_bytes))
            }
            Content::Unreadable(reason) => Err(reason.clone()),
            _ => Err(languages::disk::NOT_REGULAR.into()),
        }
    }

    /// Whether this side has a version of the file, or may have one, that the clone does not hold.
    pub fn lacks(&self, path: &[u8]) -> bool {
        match self.entries.get(path).map(|entry| &entry.content) {
            Some(Content::Blob(Blob { objects, id })) => objects.size(*id).is_err(),
            Some(_) => false,
            None => self.absent_submodule_at(path).is_some(),
        }
    }

    /// The submodule that a path leads to or into, if its files are not at hand.
    pub fn absent_submodule_at(&self, path: &[u8]) -> Option<&ListedFile> {
        let Resolved::Inside(real) = self.resolve(path) else { return None };
        let mut steps = memchr::memchr_iter(b'/', &real).chain([real.len()]).map(|end| &real[..end]);
        steps.find_map(|step| self.entries.get(step).filter(|entry| entry.content == Content::Submodule))
    }

    /// The text at a path, if it is text and can be read.
    pub fn text(&self, path: &[u8]) -> Option<String> {
        let opened = self.open(&self.target(path)?.1.content).ok()?;
        if opened.is_binary(&String::from_utf8_lossy(path)) { None } else { opened.text().ok() }
    }

    pub fn was_followed(&self, path: &[u8]) -> bool {
        self.followed.lock().unwrap_or_else(PoisonError::into_inner).contains(path)
    }
}

impl rules::Repository for Files {
    fn holds(&self, path: &str) -> bool {
        let supplied = |path: &[u8]| {
            let entry = self.entries.get(path);
            entry.is_some_and(|entry| entry.content != Content::Dependencies)
                || self.beneath(path).next().is_some()
        };
        // Rules ask this for most files of a tree, and few paths have a symlink or a dot among their steps.
        let steps = || memchr::memchr_iter(b'/', path.as_bytes()).chain([path.len()]).map(|end| &path[..end]);
        let is_direct = || {
            !path.split('/').any(|step| matches!(step, "" | "." | ".."))
                && !steps().any(|step| self.links.contains(step.as_bytes()))
        };
        supplied(path.as_bytes())
            || !is_direct()
                && matches!(self.resolve(path.as_bytes()), Resolved::Inside(real) if supplied(&real))
    }

    fn read(&self, path: &str) -> Option<String> {
        let (real, entry) = self.target(path.as_bytes())?;
        self.followed.lock().unwrap_or_else(PoisonError::into_inner).insert(real.clone());
        let opened = self.open(&entry.content).ok()?;
        let is_binary = opened.is_binary(path);
        let text = opened.bytes().ok().map(|bytes| content::readings(&bytes).collect::<Vec<_>>().join("\n"));
        // Read as text, two programs can be the same, and a large one cannot be read at all.
        if is_binary { Some(format!("{}\0{}", text.unwrap_or_default(), entry.identity()?)) } else { text }
    }

    fn files_beneath(&self, directory: &str) -> Box<dyn Iterator<Item = &str> + '_> {
        let Resolved::Inside(real) = self.resolve(directory.as_bytes()) else {
            return Box::new(std::iter::empty());
        };
        let start = real.len() + usize::from(!real.is_empty());
        let supplied = self.beneath(&real).filter(|(_, entry)| !entry.ignored);
        Box::new(supplied.filter_map(move |(path, _)| str::from_utf8(&path[start..]).ok()))
    }

    fn in_any_case(&self, path: &str) -> Vec<String> {
        let capitalized = self.capitalized.get_or_init(|| {
            let mut paths = HashMap::<_, Vec<_>>::new();
            for path in self.files_beneath("").filter(|path| path.chars().any(char::is_uppercase)) {
                paths.entry(path.to_lowercase()).or_default().push(path.to_owned());
            }
            paths
        });
        let lowered = path.to_lowercase();
        let mut paths = capitalized.get(&lowered).cloned().unwrap_or_default();
        paths.extend(self.entries.contains_key(lowered.as_bytes()).then_some(lowered));
        paths
    }
}
