//! Git's data. This file reads a project's index.

pub mod baseline;
pub mod branches;
pub mod diff;
mod endings;
pub mod history;
mod listing;
pub mod objects;
pub mod patch;
mod renames;
pub mod repository;
mod secrets;
pub mod store;
pub mod worktree;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow, ensure};
use gix_hash::Kind;
use gix_index::State;
use gix_index::entry::Mode;
use protocol::RealPath;
use protocol::inspect::IndexState;

use crate::disk::{self, Stamp};

const MAX_INDEX_BYTES: u64 = 512 << 20;
const MAX_GIT_FILE_BYTES: u64 = 8192;

/// The last index read for each project.
#[derive(Default)]
pub struct Indexes(HashMap<PathBuf, Index>);

struct Index {
    stamp: Stamp,
    files: Vec<String>,
    submodules: Vec<String>,
}

impl Indexes {
    pub fn state(&mut self, project: &Path) -> Result<IndexState> {
        let Some(index) = self.current(project)? else { return Ok(IndexState::default()) };
        // A symlink in a submodule's place could lead anywhere.
        let checked_out =
            |dir: &PathBuf| dir.real_path().is_ok_and(|real| real == *dir) && disk::exists(&dir.join(".git"));
        let submodules = index.submodules.iter().map(|path| project.join(path)).filter(checked_out).collect();
        Ok(IndexState { stamp: Some(index.stamp.to_string()), submodules })
    }

    pub fn tracked(&mut self, project: &Path) -> Result<Vec<String>> {
        Ok(self.current(project)?.map(|index| index.files.clone()).unwrap_or_default())
    }

    fn current(&mut self, project: &Path) -> Result<Option<&Index>> {
        let context = || format!("the git index of {} cannot be read", project.display());
        let Some(dir) = git_dir(project).with_context(context)? else { return Ok(None) };
        let stamp = match dir.join("index").symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            metadata => Stamp::of(&metadata.with_context(context)?),
        };
        if self.0.get(project).is_none_or(|index| index.stamp != stamp) {
            self.0.insert(project.to_owned(), read_index(&dir).with_context(context)?);
        }
        Ok(self.0.get(project))
    }
}

pub fn git_dir(project: &Path) -> Result<Option<PathBuf>> {
    let dot_git = project.join(".git");
    match dot_git.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if dot_git.is_dir() {
        return Ok(Some(dot_git));
    }
    let text = String::from_utf8(disk::read(&dot_git, MAX_GIT_FILE_BYTES)?.0)?;
    let dir = project.join(text.strip_prefix("gitdir:").context("`.git` holds no `gitdir:` line")?.trim());
    // One message for a missing and a withheld directory, so that neither can be probed for.
    ensure!(dir.read_dir().is_ok(), "`.git` names no readable git directory");
    Ok(Some(dir))
}

/// Where a git directory's configuration, hooks and objects are.
pub fn common_dir(git_dir: &Path) -> Result<PathBuf> {
    match disk::read(&git_dir.join("commondir"), MAX_GIT_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(git_dir.to_owned()),
        read => Ok(git_dir.join(String::from_utf8(read?.0)?.trim_end_matches(['\r', '\n']))),
    }
}

/// An index file with all that its entries record. One that does not exist is empty.
pub fn whole_index(file: &Path) -> Result<State> {
    if !disk::exists(file) {
        return Ok(State::new(Kind::Sha1));
    }
    let (state, _) = decode(file)?;
    let Some(link) = state.link().filter(|link| !link.shared_index_checksum.is_null()) else {
        return Ok(state);
    };
    // Only gix can join the two halves, so it is given none that would hang it.
    let (shared, _) = decode(&file.with_file_name(format!("sharedindex.{}", link.shared_index_checksum)))?;
    ensure!(shared.link().is_none(), "its shared index is itself split");
    Ok(gix_index::File::at(file, state.object_hash(), true, Default::default())?.into())
}

fn read_index(dir: &Path) -> Result<Index> {
    let (state, stamp) = decode(&dir.join("index"))?;
    let mut entries = entries(&state);
    if let Some(link) = state.link().filter(|link| !link.shared_index_checksum.is_null()) {
        entries.extend(shared_entries(dir, link).context("its shared index")?);
    }
    entries.retain(|(path, _)| stays_inside(path));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|a, b| a.0 == b.0);

    let mut index = Index { stamp, files: Vec::new(), submodules: Vec::new() };
    for (path, mode) in entries {
        if mode.is_submodule() {
            index.submodules.push(path);
        } else if !mode.is_sparse() {
            index.files.push(path);
        }
    }
    Ok(index)
}

/// The base of a split index. gix would map it, block on a FIFO and follow its links without end.
fn shared_entries(dir: &Path, link: &gix_index::extension::Link) -> Result<Vec<(String, Mode)>> {
    let (shared, _) = decode(&dir.join(format!("sharedindex.{}", link.shared_index_checksum)))?;
    let mut entries: Vec<_> = entries(&shared).into_iter().map(Some).collect();
    if let Some(bitmaps) = &link.bitmaps {
        let deleted = bitmaps.delete.for_each_set_bit(|bit| entries.get_mut(bit).map(|entry| *entry = None));
        deleted.context("it is corrupt")?;
    }
    Ok(entries.into_iter().flatten().collect())
}

fn entries(state: &State) -> Vec<(String, Mode)> {
    state
        .entries()
        .iter()
        .map(|entry| (String::from_utf8_lossy(entry.path(state)).into(), entry.mode))
        .collect()
}

/// An index does not name its hash function, so its checksum has to tell.
fn decode(path: &Path) -> Result<(State, Stamp)> {
    let (bytes, stamp) = disk::read(path, MAX_INDEX_BYTES)?;
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: Some(MAX_INDEX_BYTES as usize),
        ..Default::default()
    };
    let mut failure = anyhow!("its checksum is wrong");
    for kind in [Kind::Sha1, Kind::Sha256].into_iter().filter(|&kind| checksum_fits(&bytes, kind)) {
        match State::from_bytes(&bytes, UNIX_EPOCH.into(), kind, options) {
            Ok((state, _)) => return Ok((state, stamp)),
            Err(error) => failure = anyhow!("{error}"),
        }
    }
    Err(failure.context("it is corrupt"))
}

fn checksum_fits(bytes: &[u8], kind: Kind) -> bool {
    let Some(length) = bytes.len().checked_sub(kind.len_in_bytes()) else { return false };
    let (body, checksum) = bytes.split_at(length);
    // `index.skipHash` writes zeros.
    checksum.iter().all(|&byte| byte == 0) || {
        let mut hasher = gix_hash::hasher(kind);
        hasher.update(body);
        hasher.try_finalize().is_ok_and(|hash| hash.as_bytes() == checksum)
    }
}

fn stays_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    fn tracked_after(commands: &[&str]) -> Vec<String> {
        let fixture = Fixture::new(&[("a.py", "a"), ("lib/é b.py", "b"), ("old/c.py", "c")]);
        commands.iter().for_each(|command| fixture.git(command));
        Indexes::default().tracked(&fixture.dir).unwrap()
    }

    #[test]
    fn every_index_format_is_read() {
        let all = ["a.py", "lib/é b.py", "old/c.py"];
        assert_eq!(tracked_after(&["init", "add ."]), all);
        assert_eq!(tracked_after(&["init --object-format=sha256", "add ."]), all);
        assert_eq!(tracked_after(&["init", "-c feature.manyFiles=true add ."]), all);
        assert_eq!(tracked_after(&["init --object-format=sha256", "-c index.skipHash=true add ."]), all);
        let split = ["config splitIndex.maxPercentChange 100", "update-index --split-index"];
        assert_eq!(
            tracked_after(&["init", "add a.py old", split[0], split[1], "add lib", "rm -rf old"]),
            all[..2]
        );
        let sparse = "sparse-checkout set --sparse-index lib";
        assert_eq!(tracked_after(&["init", "add .", "commit -m x", sparse]), all[..2]);
    }

    #[test]
    fn the_stamp_follows_the_index() {
        let fixture = Fixture::new(&[("a.py", ""), ("b.py", "")]);
        let mut indexes = Indexes::default();
        let mut stamp_after = |command| {
            fixture.git(command);
            indexes.state(&fixture.dir).unwrap().stamp
        };
        assert_eq!(stamp_after("init"), None);
        let first = stamp_after("add a.py");
        assert_eq!(stamp_after("ls-files"), first);
        assert_ne!(stamp_after("add b.py"), first);
    }

    #[test]
    fn worktrees_and_submodules_are_found() {
        let fixture = Fixture::new(&[("a.py", ""), ("sub/b.py", "")]);
        for command in ["-C sub init", "-C sub add .", "-C sub commit -m x", "init", "add .", "commit -m x"] {
            fixture.git(command);
        }
        fixture.git("worktree add tree");
        let mut indexes = Indexes::default();
        assert_eq!(indexes.state(&fixture.dir).unwrap().submodules, [fixture.dir.join("sub")]);
        assert_eq!(indexes.tracked(&fixture.dir.join("tree")).unwrap(), ["a.py"]);
    }

    #[test]
    fn a_bad_index_is_an_error() {
        let fixture = Fixture::new(&[("a/.git/index", "DIRC, and then nothing of use"), ("b/.git/HEAD", "")]);
        fixture.fifo("b/.git/index");
        let error = |dir| format!("{:#}", Indexes::default().state(&fixture.dir.join(dir)).unwrap_err());
        assert!(error("a").contains("corrupt"));
        assert!(error("b").contains(disk::NOT_REGULAR));
    }
}
