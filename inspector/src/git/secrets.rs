//! Which changes would show a secret's content.

use gix::bstr::ByteSlice;
use globset::{Glob, GlobSet};
use protocol::inspect::SecretNames;
use protocol::{Code, Result};

use super::listing::{Blobs, Pair, Version};
use super::renames::{Outline, base_name};

pub struct Secrets {
    secret: GlobSet,
    exempt: GlobSet,
}

impl Secrets {
    pub fn new(names: &SecretNames) -> Result<Self> {
        let set = |patterns: &[String]| {
            let globs = patterns.iter().map(|pattern| Glob::new(&pattern.to_lowercase()));
            let set = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
            set.map_err(|error| Code::InvalidConfiguration.because(error))
        };
        Ok(Self { secret: set(&names.secret)?, exempt: set(&names.exempt)? })
    }

    pub fn matches(&self, file: &[u8]) -> bool {
        let name = base_name(file).to_str_lossy().to_lowercase();
        self.secret.is_match(&name) && !self.exempt.is_match(&name)
    }
}

/// The secrets that a comparison deletes and adds. Their content may be under another name on its
/// other side, whether or not that name is paired with theirs, or theirs was asked about.
pub struct Moved {
    deleted: Vec<Trace>,
    added: Vec<Trace>,
}

struct Trace {
    id: gix::ObjectId,
    outline: Option<Outline>,
}

impl Moved {
    pub fn among(pairs: &[Pair], secrets: &Secrets, blobs: &Blobs) -> Self {
        let trace = |version: &Version| Trace { id: version.id, outline: Outline::of(blobs, version) };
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

    pub fn reaches(&self, pair: &Pair, blobs: &Blobs) -> bool {
        [(&pair.new, &self.deleted), (&pair.old, &self.added)].into_iter().any(|(version, traces)| {
            version.as_ref().filter(|version| !traces.is_empty() && !version.id.is_empty_blob()).is_some_and(
                |version| {
                    let own = Outline::of(blobs, version);
                    traces.iter().any(|Trace { id, outline }| {
                        *id == version.id
                            || outline.as_ref().zip(own.as_ref()).is_some_and(|(a, b)| a.resembles(b))
                    })
                },
            )
        })
    }
}
