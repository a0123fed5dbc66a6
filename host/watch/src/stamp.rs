//! Tells that a file has changed, without an event.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::Path;

use jail_helper::{Dir, FileKind, Stat};

/// Two writes of a larger file do not fit in one tick of the clock.
const MAX_HASHED_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    times: u64,
    /// A hash of the content, while it is so new that a further write might leave the times as they are.
    digest: Option<u64>,
}

impl Stamp {
    pub fn of(file: &Path, stat: &Stat) -> Self {
        let is_new = stat.kind == FileKind::File && stat.settled_times().is_none();
        Self { times: times_of(stat), digest: is_new.then(|| digest(file)).flatten() }
    }

    pub fn still_fits(&self, file: &Path, stat: &Stat) -> bool {
        self.times == times_of(stat) && (self.digest.is_none() || self.digest == digest(file))
    }
}

fn times_of(stat: &Stat) -> u64 {
    hash((stat.inode, stat.bytes, stat.modified, stat.changed))
}

/// It follows no symlink.
fn digest(file: &Path) -> Option<u64> {
    let file = Dir::open_canonical(file.parent()?).ok()?.open_file(file.file_name()?.as_ref()).ok()?;
    let mut content = Vec::new();
    file.take(MAX_HASHED_BYTES).read_to_end(&mut content).ok()?;
    Some(hash(content))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
