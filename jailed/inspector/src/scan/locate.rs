//! Where a finding is shown. A reviewer sees only the lines that a change touches, and none of a symlink.

use protocol::Position;

use super::change::ScanTarget;
use super::files::Content;
use super::found::Found;

/// Moves the new findings of the file at `path` to a file that is in the repository, and that changed.
pub fn where_it_changed(change: &ScanTarget, path: &[u8], found: &mut [Found]) {
    let real_name = |path: &[u8]| change.head.target(path).map(|(real, _)| real.clone());
    let has_changed = |path: &[u8]| {
        let entry = change.head.entries.get(path);
        change.base.is_some() && entry.is_some_and(|entry| !change.is_unchanged(path, entry))
    };
    let own = change.head.entries.get(path).map(|entry| &entry.content);
    let real = real_name(path).filter(|real| real != path);
    let is_same = !has_changed(path);
    for found in found {
        let mut followed = found.also_quotes.iter().filter_map(|file| real_name(file.as_bytes()));
        let is_about_the_link = found.rule.category == messages::scan::Category::Link;
        if let Some(script) = followed.find(|script| is_same && has_changed(script)) {
            found.message =
                format!("is run from {}:{}, {}", found.file, found.position.line + 1, found.message);
            let [new, old] = [Some(change.head), change.base].map(|side| side?.text(&script));
            let line = first_difference(&old.unwrap_or_default(), &new.unwrap_or_default());
            (found.position, found.end) = (Position { line, character: 0 }, Position { line, character: 0 });
            show_in(found, &script);
        } else if let Some(real) = real.as_ref().filter(|_| !is_about_the_link) {
            found.message = format!("as {}, {}", found.file, found.message);
            show_in(found, real);
        } else if matches!(own, Some(Content::Blob(_))) && change.is_of_the_disk {
            found.message += " (tracked, but not on disk)";
        }
    }
}

fn show_in(found: &mut Found, file: &[u8]) {
    found.also_quotes.push(found.file.clone());
    found.shown_in = Some(String::from_utf8_lossy(file).into());
}

/// The first line of `new` that `old` does not have there, or its last if lines were only cut from the end.
pub fn first_difference(old: &str, new: &str) -> u32 {
    let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    same.min(new.lines().count().saturating_sub(1)) as u32
}
