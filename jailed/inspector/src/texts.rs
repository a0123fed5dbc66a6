//! The bytes of files that were searched before. Under a broker, an open costs many times what a look at the
//! file's times does.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};

use languages::disk::{self, Stamp};

use crate::lock;

/// Once it is spent, nothing is added: searches go through all files in turn, so the oldest are needed next.
const MAX_BYTES: usize = 64 << 20;
const BYTES_PER_FILE: usize = 200;

#[derive(Default)]
pub struct Texts(Mutex<Kept>);

/// `None` for a binary file.
type Bytes = Option<Arc<Vec<u8>>>;

#[derive(Default)]
struct Kept {
    files: HashMap<OsString, (Stamp, Bytes)>,
    bytes: usize,
}

fn cost(bytes: &Bytes) -> usize {
    BYTES_PER_FILE + bytes.as_ref().map_or(0, |bytes| bytes.len())
}

impl Texts {
    /// As [`disk::read_to_search`].
    pub fn read(&self, path: &Path, max_bytes: u64, is_text: bool) -> Result<Bytes, String> {
        if let Some(bytes) = languages::unsaved::bytes_of(path) {
            return Ok(Some(bytes));
        }
        let stamp = path.symlink_metadata().ok().map(|metadata| Stamp::of(&metadata));
        let known =
            lock(&self.0).files.get(path.as_os_str()).filter(|(then, _)| Some(*then) == stamp).cloned();
        if let Some((_, bytes)) = known.filter(|(_, bytes)| bytes.is_some() || !is_text) {
            // A file that was asked for by name may still be binary to the next search.
            return Ok(bytes.filter(|bytes| is_text || !disk::looks_binary(bytes)));
        }
        let stamp = stamp.filter(Stamp::is_settled);
        let mut buffer = Vec::new();
        let bytes = disk::read_to_search(path, max_bytes, is_text, &mut buffer)?.then(|| Arc::new(buffer));
        self.forget(path);
        let kept = &mut *lock(&self.0);
        if let Some(stamp) = stamp.filter(|_| kept.bytes + cost(&bytes) <= MAX_BYTES) {
            kept.bytes += cost(&bytes);
            let replaced = kept.files.insert(path.into(), (stamp, bytes.clone()));
            kept.bytes -= replaced.map_or(0, |(_, bytes)| cost(&bytes));
        }
        Ok(bytes)
    }

    /// Whether the next search would have to open the file again for lack of room.
    pub fn has_no_room_for(&self, path: &Path, size: usize) -> bool {
        let kept = lock(&self.0);
        kept.bytes + BYTES_PER_FILE + size > MAX_BYTES && !kept.files.contains_key(path.as_os_str())
    }

    pub fn forget(&self, path: &Path) {
        let kept = &mut *lock(&self.0);
        kept.bytes -= kept.files.remove(path.as_os_str()).map_or(0, |(_, bytes)| cost(&bytes));
    }
}
