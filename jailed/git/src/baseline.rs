//! The index and the settings against which a working tree is judged.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;

use gix::bstr::{BString, ByteSlice};
use gix_index::Entry;
use gix_index::entry::{Flags, Stat};
use languages::disk;
use messages::git::{Baseline, Mark, ReadBaseline, Tracked};
use protocol::{Code, Result};

use super::store::{Store, unreadable};
use crate::ignore::MAX_RULES_BYTES;

/// By which of base (1), ours (2) and theirs (4) exist.
const CONFLICTS: [&str; 8] = ["", "DD", "AU", "UD", "UA", "DU", "AA", "UU"];

/// One name in the index. In a conflict, `entry` is our side if there is one.
pub struct Staged {
    pub file: BString,
    pub entry: Entry,
    pub conflict: Option<&'static str>,
}

/// With the time at which the index was written.
pub fn staged(store: &Store) -> Result<(Vec<Staged>, (i64, i64))> {
    let dir = store.repo.git_dir();
    let written = match dir.join("index").symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound && is_bare(store) => {
            return Err(Code::InvalidArgument.because(
                "this repository is bare, so it has no working tree. Give one of its worktrees as `path`",
            ));
        }
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Default::default()),
        metadata => metadata.map_err(|_| unreadable("the index"))?,
    };
    let index = super::index::read(&dir.join("index")).map_err(|_| unreadable("the index"))?;
    // A crafted name must not lead the comparison out of the working tree.
    let is_plain =
        |part: &[u8]| ![&b""[..], b".", b"..", b".git"].iter().any(|name| part.eq_ignore_ascii_case(name));
    let named = index.entries().iter().map(|entry| (entry.path(&index).to_owned(), entry.clone()));
    let mut entries: Vec<_> = named.collect();
    if !entries.iter().all(|(file, _)| file.strip_suffix(b"/").unwrap_or(file).split_str("/").all(is_plain)) {
        return Err(unreadable("the index, which names a file outside the working tree,"));
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let one = |stages: &[(BString, Entry)]| {
        let (file, entry) =
            stages.iter().find(|(_, entry)| entry.stage_raw() == 2).unwrap_or(&stages[0]).clone();
        let present = stages.iter().fold(0, |mask, (_, entry)| mask | (1 << entry.stage_raw()) >> 1);
        Staged { file, entry, conflict: (present != 0).then_some(CONFLICTS[present]) }
    };
    Ok((entries.chunk_by(|a, b| a.0 == b.0).map(one).collect(), languages::os::modified(&written)))
}

/// A worktree shares the setting with its bare repository, and is not bare itself.
fn is_bare(store: &Store) -> bool {
    store.repo.config_snapshot().boolean("core.bare") == Some(true)
        && !disk::exists(&store.repo.git_dir().join("commondir"))
}

pub fn read(request: &ReadBaseline) -> Result<Baseline> {
    let store = Store::open(&request.repository)?;
    let (entries, written) = staged(&store)?;
    let config = store.repo.config_snapshot();
    let rules = |name: &str| match disk::read(&store.repo.common_dir().join(name), MAX_RULES_BYTES) {
        Ok((bytes, _)) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Code::FileUnreadable.because(format!(
            "git's {name} is of no use, as {}. Make it a small regular file",
            disk::reason(&error)
        ))),
    };
    let user = &request.user;
    let auto_crlf = config.boolean("core.autocrlf");
    let auto_crlf =
        auto_crlf.or_else(|| Some(config.string("core.autocrlf")?.eq_ignore_ascii_case(b"input")));
    let setting = |key: &str, users: Option<bool>| config.boolean(key).or(users);
    let not_followed = |key| {
        format!(
            "The repository's own {key} was not followed, since a repository may not name a file to read."
        )
    };
    let named_files = ["core.excludesFile", "core.attributesFile"].into_iter();
    let named_files = named_files.filter(|key| config.string(*key).is_some()).map(not_followed);
    Ok(Baseline {
        entries: entries.iter().map(|staged| tracked(staged, written)).collect(),
        is_sha256: store.repo.object_hash() == gix_hash::Kind::Sha256,
        auto_crlf: auto_crlf.or(user.auto_crlf).unwrap_or(false),
        file_mode: setting("core.fileMode", user.file_mode).unwrap_or(true),
        symlinks: setting("core.symlinks", user.symlinks).unwrap_or(true),
        ignore_case: setting("core.ignoreCase", user.ignore_case).unwrap_or(false),
        precomposes: cfg!(target_os = "macos")
            && setting("core.precomposeUnicode", user.precomposes) == Some(true),
        exclude: user.with_exclude(&rules("info/exclude")?),
        user_attributes: user.attributes.clone(),
        attributes: rules("info/attributes")?,
        doubts: user.doubts.iter().cloned().chain(named_files).collect(),
    })
}

fn tracked(Staged { file, entry, conflict }: &Staged, written: (i64, i64)) -> Tracked {
    let mark = match conflict {
        _ if entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE) => Some(Mark::Unwatched),
        _ if file.to_str().is_err() => Some(Mark::Misnamed),
        Some(code) => Some(Mark::Conflict((*code).into())),
        None => entry.flags.contains(Flags::INTENT_TO_ADD).then_some(Mark::IntentToAdd),
    };
    let Stat { mtime, ctime, ino, size, .. } = entry.stat;
    // A write in the tick in which the index was written changes no time.
    let is_racy = written <= (mtime.secs.into(), mtime.nsecs.into());
    // This is how git marks an entry that it found changed in that tick.
    let is_smudged = size == 0 && !entry.id.is_empty_blob();
    let stat = stat_digest([mtime.secs, mtime.nsecs, ctime.secs, ctime.nsecs, ino, size]);
    Tracked {
        file: file.to_str_lossy().into(),
        id: entry.id.to_string(),
        mode: entry.mode.bits(),
        size,
        stat: (!is_racy && !is_smudged).then_some(stat),
        mark,
    }
}

/// Of the modification time, the change time, the inode and the size, cut as the index cuts them.
pub fn stat_digest(fields: [u32; 6]) -> u64 {
    let mut hasher = DefaultHasher::new();
    fields.hash(&mut hasher);
    hasher.finish()
}
