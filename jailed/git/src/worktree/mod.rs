//! Judges a working tree against the index. This runs under the `inspect` policy, which can read
//! neither git's data nor a secret.

mod attributes;
mod untracked;

use std::fs::Metadata;
use std::io::{self, ErrorKind};

use attributes::Attributes;
use base64::prelude::{BASE64_STANDARD, Engine};
use gix_hash::Kind;
use languages::{disk, os};
use messages::git::{
    CompareWorktree, Content, Endings, Mark, SUBMODULE_MODE, Status, Tracked, WorkFile, Worktree, is_under,
};
use messages::inspect::Skipped;
use protocol::Result;
use protocol::inspector::Options;

use super::baseline::stat_digest;
use super::endings;
use super::listing::{FILE_TYPE, TYPE_BITS, blob_id};
use crate::ignore::Case;
use crate::secrets::Secrets;

const LINK_MODE: u32 = 0o120000;
/// As base64, this still fits a frame.
const MAX_CONTENT_BYTES: u64 = 18 << 20;

struct Comparison<'a> {
    request: &'a CompareWorktree,
    secrets: Secrets,
    attributes: Attributes<'a>,
    max_file_bytes: u64,
    room: u64,
    /// The last directory found to be reached through no symlink.
    real_dir: String,
}

/// Fails with the reason that the state cannot be known.
type Verdict<T> = Result<T, String>;

pub fn compare(request: &CompareWorktree, options: &Options) -> Result<Worktree> {
    let mut comparison = Comparison {
        request,
        secrets: Secrets::new(options.secrets.clone()).within(&request.repository),
        attributes: Attributes::new(request),
        max_file_bytes: options.max_file_bytes,
        room: MAX_CONTENT_BYTES,
        real_dir: String::new(),
    };
    let mut found = Worktree::default();
    for tracked in
        request.baseline.entries.iter().filter(|entry| is_under(entry.file.as_bytes(), &request.under))
    {
        match comparison.tracked(tracked) {
            Ok(changed) => found.files.extend(changed),
            Err(reason) => {
                found.unknown.push(Skipped { file: request.repository.join(&tracked.file), reason })
            }
        }
    }
    if request.untracked {
        for file in untracked::list(request, &mut found.unknown) {
            let metadata =
                request.content.then(|| request.repository.join(&file).symlink_metadata().ok()).flatten();
            let mode = metadata.as_ref().map_or(0, |metadata| comparison.mode(metadata, None));
            let content = metadata.map(|metadata| comparison.content(&file, &metadata));
            found.files.push(WorkFile { file, status: Status::Untracked, mode, content });
        }
    }
    Ok(found)
}

impl Comparison<'_> {
    fn tracked(&mut self, tracked: &Tracked) -> Verdict<Option<WorkFile>> {
        let changed =
            |status, mode, content| Ok(Some(WorkFile { file: tracked.file.clone(), status, mode, content }));
        let metadata = match &tracked.mark {
            Some(Mark::Unwatched) => return Ok(None),
            Some(Mark::Misnamed) => return Err("its name is not valid UTF-8".into()),
            _ => self.stat(&tracked.file).map_err(|error| disk::reason(&error))?,
        };
        let metadata = match metadata {
            Some(metadata) if !metadata.is_dir() => metadata,
            Some(_) if tracked.mode == SUBMODULE_MODE => return Ok(None),
            _ => return changed(Status::Deleted, 0, None),
        };
        let mode = self.mode(&metadata, Some(tracked.mode));
        let status = match &tracked.mark {
            Some(Mark::IntentToAdd) => Status::Added,
            Some(Mark::Conflict(_)) => Status::Conflicted,
            _ if mode & TYPE_BITS != tracked.mode & TYPE_BITS => Status::TypeChanged,
            _ if mode != tracked.mode || self.differs(tracked, &metadata)? => Status::Modified,
            _ => return Ok(None),
        };
        changed(status, mode, self.request.content.then(|| self.content(&tracked.file, &metadata)))
    }

    /// What lies behind a symlink is not there, so nothing outside the tree is looked at.
    fn stat(&mut self, file: &str) -> io::Result<Option<Metadata>> {
        let stat = |path: &str| match self.request.repository.join(path).symlink_metadata() {
            Err(error) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => Ok(None),
            metadata => metadata.map(Some),
        };
        for dir in file.match_indices('/').map(|(end, _)| &file[..end]) {
            if !is_under(self.real_dir.as_bytes(), dir) {
                if !stat(dir)?.is_some_and(|metadata| metadata.is_dir()) {
                    return Ok(None);
                }
                self.real_dir = dir.into();
            }
        }
        stat(file)
    }

    fn mode(&self, metadata: &Metadata, staged: Option<u32>) -> u32 {
        let baseline = &self.request.baseline;
        match staged {
            _ if metadata.is_symlink() => LINK_MODE,
            Some(LINK_MODE) if !baseline.symlinks => LINK_MODE,
            Some(mode) if !baseline.file_mode && mode & TYPE_BITS == FILE_TYPE => mode,
            _ if baseline.file_mode && os::is_executable(metadata) => FILE_TYPE | 0o755,
            _ => FILE_TYPE | 0o644,
        }
    }

    fn differs(&mut self, tracked: &Tracked, metadata: &Metadata) -> Verdict<bool> {
        let (inode, size) = (os::inode(metadata) as i64, metadata.len() as i64);
        let (modified, changed) = (os::modified(metadata), os::changed(metadata));
        let stat = [modified.0, modified.1, changed.0, changed.1, inode, size];
        if tracked.stat == Some(stat_digest(stat.map(|field| field as u32))) {
            return Ok(false);
        }
        // Like git, this calls a file modified whose line endings alone changed its size.
        if tracked.size != 0 && tracked.size != size as u32 {
            return Ok(true);
        }
        let kind = if self.request.baseline.is_sha256 { Kind::Sha256 } else { Kind::Sha1 };
        let staged = gix::ObjectId::from_hex(tracked.id.as_bytes()).ok();
        let is_staged = |bytes: &[u8]| Some(blob_id(kind, bytes)) == staged;
        let bytes = self.read(&tracked.file, metadata)?;
        let is_same = is_staged(&bytes);
        if is_same && !bytes.contains(&b'\r') {
            return Ok(false);
        }
        Ok(match self.endings(&tracked.file, metadata) {
            Ok(Endings::Auto) | Err(_) if is_same => false,
            endings => {
                endings::normalized(&bytes, endings?, || None).map_or(!is_same, |bytes| !is_staged(&bytes))
            }
        })
    }

    fn endings(&mut self, file: &str, metadata: &Metadata) -> Verdict<Endings> {
        if metadata.is_symlink() { Ok(Endings::Kept) } else { self.attributes.endings(file) }
    }

    fn read(&self, file: &str, metadata: &Metadata) -> Verdict<Vec<u8>> {
        let path = self.request.repository.join(file);
        let bytes = if metadata.is_symlink() {
            disk::link_target(&path)
        } else if self.secrets.matches(file.as_bytes()) {
            return Err("it is a secret, of which only the size and times are known".into());
        } else {
            disk::read(&path, self.max_file_bytes).map(|(bytes, _)| bytes)
        };
        bytes.map_err(|error| disk::reason(&error))
    }

    fn content(&mut self, file: &str, metadata: &Metadata) -> Content {
        let mut read = || {
            let (endings, bytes) = (self.endings(file, metadata)?, self.read(file, metadata)?);
            let left = self.room.checked_sub(bytes.len() as u64);
            self.room = left.ok_or("the changed files are too large; ask for a file or a directory")?;
            Verdict::Ok(Content::Bytes { base64: BASE64_STANDARD.encode(bytes), endings })
        };
        read().unwrap_or_else(Content::Unread)
    }
}

fn case(request: &CompareWorktree) -> Case {
    if request.baseline.ignore_case { Case::Fold } else { Case::Sensitive }
}
