//! Which changes would show a secret's content.

use super::listing::{Blobs, Pair, Version};
use super::renames::Signature;
use crate::secrets::Secrets;

/// The secrets that a comparison deletes and adds. Their content may be under another name on its
/// other side, whether or not that name is paired with theirs, or theirs was asked about.
pub struct Moved {
    deleted: Vec<Trace>,
    added: Vec<Trace>,
}

struct Trace {
    id: gix::ObjectId,
    signature: Option<Signature>,
    is_lacking: bool,
}

impl Moved {
    pub fn among(pairs: &[Pair], secrets: &Secrets, blobs: &Blobs) -> Self {
        let trace = |version: &Version| Trace {
            id: version.id,
            signature: Signature::of(blobs, version),
            is_lacking: blobs.lacks(version),
        };
        let mut moved = Self { deleted: Vec::new(), added: Vec::new() };
        for pair in pairs {
            match (&pair.old, &pair.new) {
                (Some(old), None) if secrets.matches(&pair.file) => moved.deleted.push(trace(old)),
                (None, Some(new)) if secrets.matches(&pair.file) => moved.added.push(trace(new)),
                _ => {}
            }
        }
        moved
    }

    /// Whether a file comes or goes opposite a secret that it cannot be compared with.
    pub fn may_reach(&self, pair: &Pair) -> bool {
        let is_lacking = |traces: &[Trace]| traces.iter().any(|trace| trace.is_lacking);
        (pair.old.is_none() && is_lacking(&self.deleted)) || (pair.new.is_none() && is_lacking(&self.added))
    }

    pub fn reaches(&self, pair: &Pair, blobs: &Blobs) -> bool {
        [(&pair.new, &self.deleted), (&pair.old, &self.added)].into_iter().any(|(version, traces)| {
            version.as_ref().filter(|version| !traces.is_empty() && !version.id.is_empty_blob()).is_some_and(
                |version| {
                    let own = Signature::of(blobs, version);
                    traces.iter().any(|Trace { id, signature, .. }| {
                        *id == version.id
                            || signature.as_ref().zip(own.as_ref()).is_some_and(|(a, b)| a.resembles(b))
                    })
                },
            )
        })
    }
}
