//! Turns a plan into whole files.

use std::io::ErrorKind;

use languages::disk;
use languages::notebook::Notebook;
use messages::edit::{Edit, FileEdits, Render, Rendered};
use protocol::position::without_bom;
use protocol::write::Rewrite;
use protocol::{Code, Result};

use super::faulty;

const NOT_WRITABLE: &str = "it is not valid UTF-8, and no other encoding is written. Save it as UTF-8";
const BEYOND_A_CELL: &str = "the change does not stay within its Python cells. Edit it by hand";

pub fn render(Render { plan }: Render, max_file_bytes: u64) -> Result<Rendered> {
    let rewrites = plan.files.into_iter().map(|file| rewrite(file, max_file_bytes));
    Ok(Rendered { rewrites: rewrites.collect::<Result<_>>()? })
}

fn rewrite(FileEdits { file, base, edits, to }: FileEdits, max_file_bytes: u64) -> Result<Rewrite> {
    if let Some(to) = to.clone().filter(|_| base.is_none()) {
        // Git moves a file without its content, which may not be text. The writer takes no such move.
        return Ok(Rewrite { file: to, before: Some(String::new()), after: String::new(), from: Some(file) });
    }
    let unreadable = |cause: &str| Code::FileUnreadable.because(format!("{}: {cause}", file.display()));
    let before = match disk::read(&file, max_file_bytes) {
        // Every byte outside the edits is written back as it was, so nothing is decoded.
        Ok((bytes, _)) => Some(String::from_utf8(bytes).map_err(|_| unreadable(NOT_WRITABLE))?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(unreadable(&disk::reason_within(&file, max_file_bytes, &error))),
    };
    let stored = before.as_deref().map(without_bom);
    let notebook = stored.filter(|_| protocol::is_notebook(&file)).and_then(Notebook::read);
    if notebook.as_ref().map(Notebook::text).as_deref().or(stored) != base.as_deref() {
        return Err(super::changed(&file));
    }
    let (whole, stored) = (before.as_deref().unwrap_or_default(), stored.unwrap_or_default());
    let edited = match notebook {
        Some(notebook) => notebook.edited(edits).ok_or_else(|| {
            Code::RefactoringRefused.because(format!("{}: {BEYOND_A_CELL}", file.display()))
        })?,
        None => apply(stored, edits).ok_or_else(|| faulty(&file))?,
    };
    let after = format!("{}{edited}", &whole[..whole.len() - stored.len()]);
    Ok(match to {
        Some(to) => Rewrite { file: to, before, after, from: Some(file) },
        None => Rewrite { file, before, after, from: None },
    })
}

/// `None` if edits overlap, or lie outside the text.
pub(super) fn apply(base: &str, mut edits: Vec<Edit>) -> Option<String> {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let ending = sole_ending(base);
    let (mut text, mut done) = (String::with_capacity(base.len()), 0);
    for edit in edits {
        base.get(edit.range.clone())?;
        text += base.get(done..edit.range.start)?;
        match ending {
            Some(ending) => text += &protocol::position::lines(&edit.text).collect::<Vec<_>>().join(ending),
            None => text += &edit.text,
        }
        done = edit.range.end;
    }
    Some(text + &base[done..])
}

/// The line break of a text that has one kind.
fn sole_ending(text: &str) -> Option<&'static str> {
    let [pairs, returns, feeds] = ["\r\n", "\r", "\n"].map(|ending| text.matches(ending).count());
    match (pairs, returns - pairs, feeds - pairs) {
        (1.., 0, 0) => Some("\r\n"),
        (0, 1.., 0) => Some("\r"),
        (0, 0, 1..) => Some("\n"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use messages::edit::Plan;
    use proptest::prelude::*;
    use protocol::write::Compare;

    use super::*;
    use crate::edit::compare::compare;
    use crate::testing::Fixture;

    fn edit(range: std::ops::Range<usize>, text: &str) -> Edit {
        Edit { range, text: text.into() }
    }

    #[test]
    fn new_lines_end_as_the_file_s_do() {
        let insert = |base| apply(base, vec![edit(0..0, "x\ny\r\n")]).unwrap();
        assert_eq!(insert("a\r\n"), "x\r\ny\r\na\r\n");
        assert_eq!(insert("a\n"), "x\ny\na\n");
        assert_eq!(insert("a\r\nb\n"), "x\ny\r\na\r\nb\n");
    }

    #[test]
    fn edits_that_overlap_or_split_a_character_are_refused() {
        assert_eq!(apply("abc", vec![edit(1..3, "x"), edit(1..1, "y")]).as_deref(), Some("ayx"));
        assert_eq!(apply("abc", vec![edit(0..2, ""), edit(1..3, "")]), None);
        assert_eq!(apply("é", vec![edit(0..1, "")]), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, ..languages::testing::seeded() })]

        #[test]
        fn git_applies_every_diff_from_a_subdirectory(
            name in "[a é\"\\\\\t\n]{0,4}", bom in "\u{feff}?", base in "(a|\n|\r\n){0,20}", text in "b(b|\n){0,4}", at in 0..20usize
        ) {
            let (old, new) = (format!("sub/o{name}"), format!("sub/dir/n{name}"));
            let fixture = Fixture::new(&[(&old, &format!("{bom}{base}"))]);
            let at = at.min(base.len());
            let changed = FileEdits { file: fixture.dir.join(old), base: Some(base), edits: vec![edit(at..at, &text)], to: None };
            let plan = Plan { files: vec![FileEdits::new_file(fixture.dir.join(new), text), changed] };
            let rendered = render(Render { plan }, 100).unwrap();
            let request = Compare { rewrites: rendered.rewrites.clone(), dir: fixture.dir.join("sub") };
            fs::write(fixture.dir.join("patch"), compare(&request).unwrap().diff).unwrap();
            fixture.git("init -q");
            fixture.git("-C sub apply --whitespace=nowarn ../patch");
            prop_assert!(rendered.rewrites[1].after.starts_with(&bom));
            for rewrite in rendered.rewrites {
                prop_assert_eq!(fs::read_to_string(rewrite.file).unwrap(), rewrite.after);
            }
        }
    }
}
