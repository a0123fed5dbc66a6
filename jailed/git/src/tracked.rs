//! The files that no ignore rule withholds, since git tracks them.

use protocol::ignored::{ReadTracked, Tracked};

use super::{Indexes, index, repository};

/// Where the repository's own setting cannot be read, this is what `git init` would have chosen.
const USUALLY_IGNORES_CASE: bool = cfg!(any(target_os = "macos", windows));

/// `None` if the index cannot be read.
pub fn read(indexes: &mut Indexes, request: ReadTracked) -> Option<Tracked> {
    if let Some(index) = request.index {
        let files = index::files_in(&hex::decode(index).ok()?).ok()?;
        return Some(Tracked { files, ignore_case: USUALLY_IGNORES_CASE });
    }
    let ignore_case = repository::open(&request.repository)
        .map_or(USUALLY_IGNORES_CASE, |open| open.config_snapshot().boolean("core.ignoreCase") == Some(true));
    Some(Tracked { files: indexes.tracked(&request.repository).ok()?, ignore_case })
}
