//! One file's change, as a patch for `git apply`.

use std::ops::Range;
use std::time::{Duration, Instant};

use gix::bstr::ByteSlice;
use messages::git::{Edit, Omission};
use protocol::Shown;
use similar::{Algorithm, DiffTag};

use super::listing::{Blobs, Pair, Source, TYPE_BITS, Version};

const CONTEXT_LINES: usize = 3;
const MAX_HEADING_BYTES: usize = 80;
/// Past this, the patch is still right but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// Only content decides. An attribute would let a repository hide its changes.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

pub fn of(pair: &Pair, blobs: &Blobs) -> Result<Edit, Omission> {
    if let Some(Version { source: Source::Unread(reason), .. }) = &pair.new {
        return Err(Omission::Other(reason.clone()));
    }
    let names = [pair.from.as_ref().unwrap_or(&pair.file).as_slice(), &pair.file];
    let mut edit = Edit::default();
    match [pair.old.as_ref(), pair.new.as_ref()] {
        // A patch cannot change a file's type, so one goes and another comes.
        [Some(old), Some(new)] if old.mode & TYPE_BITS != new.mode & TYPE_BITS => {
            append(&mut edit, names, [Some(old), None], blobs)?;
            append(&mut edit, names, [None, Some(new)], blobs)?;
        }
        sides => append(&mut edit, names, sides, blobs)?,
    }
    Ok(edit)
}

fn append(
    edit: &mut Edit,
    names: [&[u8]; 2],
    sides: [Option<&Version>; 2],
    blobs: &Blobs,
) -> Result<(), Omission> {
    let (old_name, new_name) = (quoted("a/", names[0]), quoted("b/", names[1]));
    edit.patch += &format!("diff --git {old_name} {new_name}\n");
    edit.patch += &match sides.map(|side| side.map(|version| version.mode)) {
        [None, Some(mode)] => format!("new file mode {mode:o}\n"),
        [Some(mode), None] => format!("deleted file mode {mode:o}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    if names[0] != names[1] {
        edit.patch += &format!("rename from {}\nrename to {}\n", quoted("", names[0]), quoted("", names[1]));
    }
    let ids = sides.map(|side| side.map(|version| version.id));
    if ids[0] == ids[1] {
        return Ok(());
    }
    let read = |side: Option<_>| side.map_or(Ok(Default::default()), |version| blobs.read(version));
    let (old, new) = (read(sides[0]).map_err(Omission::Other)?, read(sides[1]).map_err(Omission::Other)?);
    if is_binary(&old) || is_binary(&new) {
        return Err(Omission::Binary);
    }
    let [old_id, new_id] = ids.map(|id| id.map_or("0000000".into(), |id| id.to_hex_with_len(7).to_string()));
    edit.patch += &match sides {
        [Some(old), Some(new)] if old.mode == new.mode => {
            format!("index {old_id}..{new_id} {:o}\n", old.mode)
        }
        _ => format!("index {old_id}..{new_id}\n"),
    };
    if old != new {
        labels(edit, [sides[0].map(|_| old_name), sides[1].map(|_| new_name)]);
        hunks(edit, &old, &new);
    }
    Ok(())
}

/// Without git's own header, whose paths `git apply` would take from the top of the repository and not
/// from the directory that it runs in.
pub fn append_plain(edit: &mut Edit, name: &str, old: Option<&str>, new: &str) {
    labels(edit, [old.map(|_| quoted("a/", name.as_bytes())), Some(quoted("b/", name.as_bytes()))]);
    hunks(edit, old.unwrap_or_default().as_bytes(), new.as_bytes());
}

/// With git's own header, which alone can move a file or make an empty one.
pub fn append_moving(edit: &mut Edit, [from, to]: [&str; 2], old: Option<&str>, new: &str) {
    let (from, to) = (from.as_bytes(), to.as_bytes());
    let (old_name, new_name) = (quoted("a/", from), quoted("b/", to));
    edit.patch += &format!("diff --git {old_name} {new_name}\n");
    if old.is_none() {
        edit.patch += "new file mode 100644\n";
    } else if from != to {
        edit.patch += &format!("rename from {}\nrename to {}\n", quoted("", from), quoted("", to));
    }
    if old.unwrap_or_default() != new {
        labels(edit, [old.map(|_| old_name), Some(new_name)]);
        hunks(edit, old.unwrap_or_default().as_bytes(), new.as_bytes());
    }
}

/// As [`Edit::lines`], for texts that are not a file's own.
pub fn changed_lines(old: &str, new: &str) -> Vec<Range<u32>> {
    let mut edit = Edit::default();
    hunks(&mut edit, old.as_bytes(), new.as_bytes());
    edit.lines
}

fn labels(edit: &mut Edit, names: [Option<String>; 2]) {
    let [old, new] = names.map(|name| match name {
        None => "/dev/null".into(),
        // A tab marks the end of a name that holds a space.
        Some(name) if name.contains(' ') => name + "\t",
        Some(name) => name,
    });
    edit.patch += &format!("--- {old}\n+++ {new}\n");
}

fn hunks(edit: &mut Edit, old: &[u8], new: &[u8]) {
    let [old, new]: [Vec<_>; 2] = [old, new].map(|text| text.lines_with_terminator().collect());
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + SEARCH_TIME),
    );
    let (mut heading, mut searched) = (String::new(), 0);
    // Lines that were added, less those removed, before the present hunk.
    let mut shift = 0;
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        let start = hunk[0].old_range().start;
        let (old_length, new_length) = hunk
            .iter()
            .fold((0, 0), |sum, step| (sum.0 + step.old_range().len(), sum.1 + step.new_range().len()));
        // Without leading context, a hunk is at the start of the file.
        let start = if hunk[0].tag() == DiffTag::Equal { start } else { 0 };
        let opens = |line: &&&[u8]| line[0].is_ascii_alphabetic() || b"_$".contains(&line[0]);
        if let Some(line) = old[searched..start].iter().rfind(opens) {
            heading =
                format!(" {}", line[..line.len().min(MAX_HEADING_BYTES)].trim_ascii_end().to_str_lossy());
        }
        searched = start;
        let mut at = start.saturating_add_signed(shift);
        edit.patch +=
            &format!("@@ -{} +{} @@{heading}\n", span(start..start + old_length), span(at..at + new_length));
        shift += new_length as isize - old_length as isize;
        for step in hunk {
            let (before, after) = (&old[step.old_range()], &new[step.new_range()]);
            if step.tag() == DiffTag::Equal {
                write(edit, ' ', before);
            } else {
                write(edit, '-', before);
                write(edit, '+', after);
                edit.removed += before.len();
                edit.added += after.len();
                edit.lines.push(at as u32 + 1..(at + after.len()) as u32 + 1);
            }
            at += after.len();
        }
    }
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn write(edit: &mut Edit, sign: char, lines: &[&[u8]]) {
    for line in lines {
        edit.is_lossy |= !line.is_utf8();
        edit.patch.push(sign);
        edit.patch += &line.to_str_lossy();
        if !line.ends_with(b"\n") {
            edit.patch += "\n\\ No newline at end of file\n";
        }
    }
}

/// In git's quotes, if the name could be misread without them.
fn quoted(prefix: &str, name: &[u8]) -> String {
    match name.to_str() {
        Ok(name) if !name.contains(['"', '\\', '\t']) && Shown::line(name).as_str() == name => {
            format!("{prefix}{name}")
        }
        _ => {
            let spell = |&byte: &u8| match byte {
                b'"' | b'\\' => format!("\\{}", byte as char),
                b' '..=b'~' => (byte as char).into(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{prefix}{}\"", name.iter().map(spell).collect::<String>())
        }
    }
}

#[cfg(test)]
mod tests {
    use languages::testing::TempProject;
    use proptest::prelude::*;

    use super::*;

    fn edit(old: &str, new: &str) -> Edit {
        let mut edit = Edit::default();
        hunks(&mut edit, old.as_bytes(), new.as_bytes());
        edit
    }

    #[test]
    fn ranges_are_of_the_new_text() {
        let old = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nm\n";
        let new = "new\nnew\na\nc\nd\ne\nf\ng\nh\ni\nj\nk\nL\nm\n";
        assert_eq!(edit(old, new).lines, [1..3, 4..4, 13..14]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 150, ..languages::testing::seeded() })]

        /// Few kinds of line make many ways to align two texts.
        #[test]
        fn git_applies_every_patch(parts in prop::collection::vec(["(a\n|b\r\n|\n){0,12}", "[ab\n]{0,5}", "[ab\n]{0,5}"], 1..5)) {
            let [old, new] = [1, 2].map(|side| parts.iter().map(|part| format!("{}{}", part[0], part[side])).collect::<String>());
            prop_assume!(old != new);
            let patch = format!("--- a/f\n+++ b/f\n{}", edit(&old, &new).patch);
            let fixture = TempProject::new(&[("f", &old), ("patch", &patch)]);
            fixture.git("apply --whitespace=nowarn patch");
            prop_assert_eq!(std::fs::read_to_string(fixture.dir.join("f")).unwrap(), new);
        }
    }
}
