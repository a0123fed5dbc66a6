//! What a change does to a source file's declarations and exports.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use gix::bstr::ByteSlice;
use languages::{exports, notebook};
use messages::impact::{Revision, Texts, Touched};
use messages::inspect::Declaration;
use protocol::text::decode;

use super::listing::{Blobs, Pair};

/// `lines` are the changed ones of the new text, from 1. The texts are carried while there is `room`.
/// It is `None` for a file that is no source code, or that cannot be read or parsed.
pub fn revision(pair: &Pair, lines: &[Range<u32>], blobs: &Blobs, room: &mut usize) -> Option<Revision> {
    let names = [pair.from.as_ref().unwrap_or(&pair.file), &pair.file].map(|name| name.to_str_lossy());
    let [old_file, new_file] = names.each_ref().map(|name| Path::new(&**name));
    languages::serving(old_file).or(languages::serving(new_file))?;
    let read =
        |file, version| Some(notebook::text_of(file, decode(&blobs.read(version).ok()?).text)?.into_owned());
    let text = |file, version: Option<_>| version.map_or(Some(None), |version| read(file, version).map(Some));
    let texts = Texts { old: text(old_file, pair.old.as_ref())?, new: text(new_file, pair.new.as_ref())? };
    let [old_text, new_text] = [&texts.old, &texts.new].map(|text| text.as_deref().unwrap_or_default());
    let (old, new) = (declared(old_file, old_text)?, declared(new_file, new_text)?);

    let old_paths = BTreeSet::from_iter(old.iter().map(path_of));
    let in_cells = protocol::is_notebook(new_file).then(|| super::patch::changed_lines(old_text, new_text));
    let (touched, touches_module) = touched(&new, in_cells.as_deref().unwrap_or(lines));
    let touched =
        touched.into_iter().map(|path| Touched { is_new: !old_paths.contains(&path), path }).collect();
    // A file that moves loses all its names, and a class that goes stands for its members.
    let (kept_text, kept) = if pair.from.is_some() { ("", &[][..]) } else { (new_text, &new[..]) };
    let kept = BTreeSet::from_iter(kept.iter().map(path_of));
    let undeclared = old_paths.difference(&kept).filter_map(|path| path.split_last());
    let undeclared = undeclared.filter(|(_, containers)| containers.is_empty() || kept.contains(*containers));
    let (before, after) = (exports::of_text(old_file, old_text), exports::of_text(old_file, kept_text));
    let unexported = before.named.difference(&after.named).chain(before.listed.difference(&after.listed));
    let lost = BTreeSet::from_iter(undeclared.map(|(name, _)| name.as_str()).chain(unexported.copied()));
    let lost = lost.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let loses_unnamed = !before.unnamed.is_subset(&after.unnamed);

    let left = room.checked_sub(old_text.len() + new_text.len());
    *room = left.unwrap_or(*room);
    Some(Revision { touched, touches_module, lost, loses_unnamed, texts: left.map(|_| texts) })
}

pub(super) fn declared(file: &Path, text: &str) -> Option<Vec<Declaration>> {
    let Some(language) = languages::serving(file) else { return Some(Vec::new()) };
    Some((language.outline)(file, text)?.declarations(file, text, |_| true))
}

fn path_of(found: &Declaration) -> Vec<String> {
    [&found.containers[..], std::slice::from_ref(&found.name)].concat()
}

/// The innermost declarations on some lines, and whether a line has none.
fn touched(declared: &[Declaration], lines: &[Range<u32>]) -> (BTreeSet<Vec<String>>, bool) {
    let mut waiting = Vec::from_iter(declared);
    waiting.sort_by_key(|found| std::cmp::Reverse(found.extent.start.line));
    let lines = lines.iter().flat_map(|lines| lines.start..lines.end.max(lines.start + 1));
    let (mut open, mut paths, mut touches_module) = (Vec::new(), BTreeSet::new(), false);
    for line in BTreeSet::from_iter(lines.map(|line| line.saturating_sub(1))) {
        open.extend(std::iter::from_fn(|| waiting.pop_if(|next| next.extent.start.line <= line)));
        open.retain(|found| line <= found.extent.end.line);
        let depth =
            open.iter().max_by_key(|found| found.position).map(|innermost| innermost.containers.len());
        touches_module |= depth.is_none();
        // A method's line may declare a field too.
        paths.extend(
            open.iter().filter(|found| Some(found.containers.len()) >= depth).map(|found| path_of(found)),
        );
    }
    (paths, touches_module)
}
