//! A project's index.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow, ensure};
use gix_hash::Kind;
use gix_index::entry::Flags;
use gix_index::{Entry, State};
use languages::disk::{self, Stamp};
use messages::inspect::IndexState;
use protocol::RealPath;

use super::ignore::read_rules;
use super::repository::{self, common_dir, git_dir};

const MAX_INDEX_BYTES: u64 = 512 << 20;
/// Past this many absent paths, the project itself stands for them.
const MAX_ABSENT: usize = 10_000;

/// The last index read for each project.
#[derive(Default)]
pub struct Indexes(HashMap<PathBuf, Index>);

struct Index {
    stamp: Stamp,
    files: Vec<String>,
    submodules: Vec<String>,
    absent: Vec<PathBuf>,
    ignore_case: Option<bool>,
}

impl Indexes {
    pub fn state(&mut self, project: &Path) -> Result<IndexState> {
        // Rules that cannot be read ignore nothing, which errs towards searching.
        let exclude = git_dir(project).ok().flatten().map(|dir| {
            let rules = common_dir(&dir).ok().and_then(|dir| read_rules(&dir.join("info/exclude")).ok());
            String::from_utf8_lossy(&rules.unwrap_or_default()).into_owned()
        });
        let Some(index) = self.current(project)? else {
            return Ok(IndexState { exclude, ..IndexState::default() });
        };
        // A symlink in a submodule's place could lead anywhere.
        let checked_out =
            |dir: &PathBuf| dir.real_path().is_ok_and(|real| real == *dir) && disk::exists(&dir.join(".git"));
        let submodules = index.submodules.iter().map(|path| project.join(path)).filter(checked_out).collect();
        Ok(IndexState {
            stamp: Some(index.stamp.to_string()),
            submodules,
            absent: index.absent.clone(),
            exclude,
            ignore_case: index.ignore_case,
        })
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
            let state = read(&dir.join("index")).with_context(context)?;
            self.0.insert(project.to_owned(), Index::of(project, &state, stamp));
        }
        Ok(self.0.get(project))
    }
}

/// An index file with all that its entries record. One that does not exist is empty.
pub fn read(file: &Path) -> Result<State> {
    if !disk::exists(file) {
        return Ok(State::new(Kind::Sha1));
    }
    let state = decode(file)?;
    let Some(link) = state.link().filter(|link| !link.shared_index_checksum.is_null()) else {
        return Ok(state);
    };
    // gix joins the halves of a split index, but would block on a FIFO and follow links without end.
    let shared = decode(&file.with_file_name(format!("sharedindex.{}", link.shared_index_checksum)))?;
    ensure!(shared.link().is_none(), "its shared index is itself split");
    Ok(gix_index::File::at(file, state.object_hash(), true, Default::default())?.into())
}

impl Index {
    fn of(project: &Path, state: &State, stamp: Stamp) -> Self {
        let named = |entry: &Entry| (String::from_utf8_lossy(entry.path(state)).into_owned(), entry.mode);
        let mut entries: Vec<_> = state.entries().iter().map(named).collect();
        entries.retain(|(path, mode)| stays_inside(path) && !mode.is_sparse());
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        let submodules =
            entries.extract_if(.., |(_, mode)| mode.is_submodule()).map(|(path, _)| path).collect();
        let files = entries.into_iter().map(|(path, _)| path).collect();
        let ignore_case =
            repository::open(project).ok().and_then(|open| open.config_snapshot().boolean("core.ignoreCase"));
        Self { stamp, submodules, files, absent: absent(project, state), ignore_case }
    }
}

/// The files in an index that is given by its bytes.
pub fn files_in(bytes: &[u8]) -> Result<Vec<String>> {
    let state = decode_bytes(bytes)?;
    ensure!(state.link().is_none(), "it is split");
    Ok(state.entries().iter().map(|entry| String::from_utf8_lossy(entry.path(&state)).into_owned()).collect())
}

/// The outermost paths that a sparse checkout lacks altogether. People also give `skip-worktree` to
/// files that stay on disk, so the flag alone does not tell.
fn absent(project: &Path, state: &State) -> Vec<PathBuf> {
    let is_flagged = |entry: &Entry| entry.flags.contains(Flags::SKIP_WORKTREE);
    if !state.entries().iter().any(is_flagged) {
        return Vec::new();
    }
    let (mut lacking, mut present_dirs) = (Vec::new(), HashSet::new());
    for entry in state.entries() {
        let Some(path) = str::from_utf8(entry.path(state)).ok().filter(|path| stays_inside(path)) else {
            continue;
        };
        let path = Path::new(path.trim_end_matches('/'));
        if entry.mode.is_sparse() || (is_flagged(entry) && !disk::exists(&project.join(path))) {
            lacking.push(path);
        } else {
            present_dirs.extend(path.ancestors().skip(1));
        }
    }
    let is_lacking = |dir: &&Path| !dir.as_os_str().is_empty() && !present_dirs.contains(dir);
    let outermost: BTreeSet<_> =
        lacking.into_iter().filter_map(|path| path.ancestors().take_while(is_lacking).last()).collect();
    if outermost.len() > MAX_ABSENT {
        return vec![project.into()];
    }
    outermost.into_iter().map(|path| project.join(path)).collect()
}

fn decode(path: &Path) -> Result<State> {
    decode_bytes(&disk::read(path, MAX_INDEX_BYTES)?.0)
}

/// An index does not name its hash function, so its checksum has to tell.
fn decode_bytes(bytes: &[u8]) -> Result<State> {
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: Some(MAX_INDEX_BYTES as usize),
        ..Default::default()
    };
    let mut failure = anyhow!("its checksum is wrong");
    for kind in [Kind::Sha1, Kind::Sha256].into_iter().filter(|&kind| checksum_fits(bytes, kind)) {
        match State::from_bytes(bytes, UNIX_EPOCH.into(), kind, options) {
            Ok((state, _)) => return Ok(state),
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
    use languages::testing::TempProject;

    use super::*;

    fn tracked_after(commands: &[&str]) -> Vec<String> {
        let fixture = TempProject::new(&[("a.py", "a"), ("lib/é b.py", "b"), ("old/c.py", "c")]);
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
    fn only_what_a_sparse_checkout_lacks_is_absent() {
        for (command, expected) in [
            ("update-index --skip-worktree a.py", &[][..]),
            ("sparse-checkout set lib/x", &["lib/y", "old"]),
            ("sparse-checkout set --sparse-index lib/x", &["lib/y", "old"]),
            ("sparse-checkout set --no-cone /lib/", &["a.py", "old"]),
        ] {
            let fixture =
                TempProject::new(&[("a.py", ""), ("lib/x/b.py", ""), ("lib/y/c.py", ""), ("old/z/d.py", "")]);
            ["init", "add .", "commit -m x", command].into_iter().for_each(|command| fixture.git(command));
            let absent = Indexes::default().state(&fixture.dir).unwrap().absent;
            assert_eq!(
                Vec::from_iter(absent.iter().map(|path| fixture.relative(path))),
                expected,
                "{command}"
            );
        }
    }

    #[test]
    fn the_stamp_follows_the_index() {
        let fixture = TempProject::new(&[("a.py", ""), ("b.py", "")]);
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
        let fixture = TempProject::new(&[("a.py", ""), ("sub/b.py", "")]);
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
        let fixture =
            TempProject::new(&[("a/.git/index", "DIRC, and then nothing of use"), ("b/.git/HEAD", "")]);
        fixture.fifo("b/.git/index");
        let error = |dir| format!("{:#}", Indexes::default().state(&fixture.dir.join(dir)).unwrap_err());
        assert!(error("a").contains("corrupt"));
        assert!(error("b").contains(disk::NOT_REGULAR));
    }
}
