//! The names that a change takes away from other code.

use std::collections::BTreeSet;
use std::path::Path;

use gix::bstr::ByteSlice;
use protocol::position::without_bom;

use super::listing::{Blobs, Pair, Version};
use crate::languages;

/// A file that moves loses all its names, and a class that goes stands for its members.
pub fn lost(pair: &Pair, blobs: &Blobs) -> Vec<String> {
    let file = pair.from.as_ref().unwrap_or(&pair.file).to_str_lossy();
    let names = |version: Option<&Version>| declared(Path::new(&*file), version?, blobs);
    let Some(old) = names(pair.old.as_ref()) else { return Vec::new() };
    let new = names(pair.new.as_ref().filter(|_| pair.from.is_none())).unwrap_or_default();
    let lost = old.difference(&new).filter_map(|path| path.split_last());
    let lost = lost.filter(|(_, containers)| containers.is_empty() || new.contains(*containers));
    lost.map(|(name, _)| name.clone()).collect()
}

/// Each name after those of its containers.
fn declared(file: &Path, version: &Version, blobs: &Blobs) -> Option<BTreeSet<Vec<String>>> {
    let (language, bytes) = (languages::serving(file)?, blobs.read(version).ok()?);
    let text = bytes.to_str_lossy();
    let text = without_bom(&text);
    let found = (language.outline)(file, text)?.declarations(file, text, |_| true).into_iter();
    Some(found.map(|found| [found.containers, vec![found.name]].concat()).collect())
}
