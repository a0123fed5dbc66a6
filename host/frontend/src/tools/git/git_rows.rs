//! How the git tools show commits, changed files and patches.

use analysis::git::FileStatus;
use messages::git::{Commit, FileDiff, Head, Omission, Status, Upstream};

use crate::tools::plumbing::diff_text;
use crate::tools::plumbing::page::Page;
use crate::tools::prelude::*;

const MAX_NAME_BYTES: usize = 80;
const MAX_SUBJECT_BYTES: usize = 300;
const MAX_PATH_BYTES: usize = 1000;

/// One thing on a page, with the field of the result that lists it.
#[derive(Hash)]
pub enum Item<'a> {
    Commit {
        field: &'static str,
        heading: &'a Shown,
        commit: &'a Commit,
    },
    Status(&'a FileStatus),
    File(&'a FileDiff),
    /// A file's first line carries the patch's headers. The further rows of a wrapped line carry nothing.
    Line {
        /// Which of the changes it belongs to.
        change: usize,
        heading: Shown,
        patch: &'a str,
        text: Shown,
    },
}

pub struct Cut<'a> {
    pub items: &'a [Item<'a>],
    pub text: Shown,
    /// The cursor, and each list that was asked for. The lines of `diff` are joined.
    pub fields: Value,
}

pub fn page<'a>(cx: &Context, paging: &Paging, items: &'a [Item<'a>], lists: &[&str]) -> Result<Cut<'a>> {
    let window = paging.window(cx, items)?;
    let shown = window.items;
    let Page { text, values, cursor, .. } = window.fill(cx, shown.iter().map(Item::row));
    let mut fields = json!({"cursor": cursor});
    for &list in lists {
        let own = shown.iter().zip(&values).filter(|(item, _)| item.field() == list).map(|(_, value)| value);
        fields[list] = match list {
            "diff" => own.filter_map(Value::as_str).collect::<String>().into(),
            _ => own.cloned().collect(),
        };
    }
    Ok(Cut { items: &shown[..values.len()], text, fields })
}

impl Item<'_> {
    fn field(&self) -> &'static str {
        match self {
            Self::Commit { field, .. } => field,
            Self::Status(_) => "entries",
            Self::File(_) => "files",
            Self::Line { .. } => "diff",
        }
    }

    fn row(&self) -> Row {
        match self {
            Self::Commit { heading, commit: own, .. } => Row { heading: (*heading).clone(), ..commit(own) },
            Self::Status(own) => entry(own),
            Self::File(change) => {
                Row { heading: "Files".into(), text: shown!("  {}", describe(change)), value: file(change) }
            }
            Self::Line { heading, patch, text, .. } => {
                Row { heading: heading.clone(), text: text.clone(), value: json!(patch) }
            }
        }
    }
}

/// The lines of the changes' patches. Those of all pages, joined, are the whole patch.
pub fn lines(changes: &[FileDiff]) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let (heading, patch) = (describe(change), change.edit.as_ref().map_or("", |edit| &edit.patch));
        let body = patch.find("\n@@ ").map_or(patch.len(), |end| end + 1);
        let item = |patch, text| Item::Line { change: index, heading: heading.clone(), patch, text };
        let mut lines = diff_text::lines(&patch[body..]);
        match lines.first_mut() {
            Some(first) => first.patch = &patch[..body + first.patch.len()],
            None if change.omitted.is_some() => items.push(item(patch, "(not shown)".into())),
            None => items.push(item(patch, "(no lines differ)".into())),
        }
        for mut line in lines {
            items.extend(line.rows.into_iter().map(|text| item(std::mem::take(&mut line.patch), text)));
        }
    }
    items
}

pub fn name(text: &str) -> Shown {
    Shown::line(text).clipped(MAX_NAME_BYTES)
}

pub fn short(id: &str) -> Shown {
    Shown::line(id.get(..10).unwrap_or(id))
}

pub fn path(text: &str) -> Shown {
    Shown::line(text).clipped(MAX_PATH_BYTES)
}

fn moved(from: Option<&str>, file: &str) -> Shown {
    from.map_or(path(file), |from| shown!("{} -> {}", path(from), path(file)))
}

fn describe(change: &FileDiff) -> Shown {
    let mut notes = Vec::new();
    if let Some(edit) = &change.edit {
        notes.push(shown!("+{} -{}", edit.added, edit.removed));
        let mode = edit.patch.lines().take(3).find_map(|line| line.strip_prefix("new mode "));
        notes.extend(mode.map(|mode| shown!("now mode {}", name(mode))));
    }
    notes.extend(omission(change));
    let notes = if notes.is_empty() { "".into() } else { shown!(" ({})", Shown::join(notes, ", ")) };
    shown!("{} {}{}", word(change.status), moved(change.from.as_deref(), &change.file), notes)
}

fn omission(change: &FileDiff) -> Option<Shown> {
    change.omitted.as_ref().map(|omitted| match omitted {
        Omission::Secret => Shown::line("secret, withheld"),
        Omission::Binary => Shown::line("binary"),
        Omission::Other(reason) => Shown::line(reason).clipped(MAX_SUBJECT_BYTES),
    })
}

pub fn file(change: &FileDiff) -> Value {
    let mut value = json!({"file": Shown::line(&change.file), "status": change.status});
    let more = [
        ("from", change.from.as_ref().map(|from| json!(Shown::line(from)))),
        ("added", change.edit.as_ref().map(|edit| edit.added.into())),
        ("removed", change.edit.as_ref().map(|edit| edit.removed.into())),
        ("omitted", omission(change).map(|reason| json!(reason))),
    ];
    for (key, field) in more.into_iter().filter_map(|(key, field)| Some((key, field?))) {
        value[key] = field;
    }
    value
}

pub fn commit(commit: &Commit) -> Row {
    let (author, subject) = (name(&commit.author), Shown::line(&commit.subject).clipped(MAX_SUBJECT_BYTES));
    let day = name(commit.date.split('T').next().unwrap_or_default());
    let mut value = json!({
        "id": name(&commit.id),
        "author": author,
        "email": name(&commit.email),
        "date": name(&commit.date),
        "subject": subject,
        "parents": commit.parents.iter().map(|id| name(id)).collect::<Vec<_>>(),
    });
    if !commit.body.is_empty() {
        value["body"] = json!(Shown::block(&commit.body));
    }
    Row::bare(shown!("  {} {} {}: {}", short(&commit.id), day, author, subject), value)
}

fn entry(entry: &FileStatus) -> Row {
    let letter =
        |status: Option<Status>| status.map_or(' ', |status| word(status).as_str().to_uppercase().remove(0));
    let (status, code) = match (&entry.conflict, entry.staged, entry.unstaged) {
        (Some(code), ..) => (Status::Conflicted, name(code)),
        (_, _, Some(Status::Untracked)) => (Status::Untracked, "??".into()),
        (_, staged, unstaged) => {
            let status = unstaged.filter(|status| *status == Status::Deleted).or(staged).or(unstaged);
            (
                status.unwrap_or(Status::Modified),
                Shown::line(String::from_iter([staged, unstaged].map(letter))),
            )
        }
    };
    let value = json!({
        "file": Shown::line(&entry.file),
        "status": status,
        "code": code,
        "staged": entry.staged,
        "unstaged": entry.unstaged,
        "from": entry.from.as_ref().map(Shown::line),
    });
    Row::bare(shown!("{} {}", code, moved(entry.from.as_deref(), &entry.file)), value)
}

/// "On main", "Detached at 1a2b".
pub fn place(head: &Head) -> Shown {
    match (&head.branch, &head.commit) {
        (Some(branch), Some(_)) => shown!("On {}", name(branch)),
        (Some(branch), None) => shown!("On {}, with no commit yet", name(branch)),
        (None, commit) => shown!("Detached at {}", short(commit.as_deref().unwrap_or_default())),
    }
}

/// Adds `upstream`, `ahead` and `behind` to an object, and returns them as text.
pub fn tracking(upstream: Option<&Upstream>, fields: &mut Value) -> Shown {
    fields["upstream"] = json!(upstream.map(|upstream| Shown::line(&upstream.name)));
    let Some(Upstream { name: theirs, ahead, behind }) = upstream else { return Shown::default() };
    (fields["ahead"], fields["behind"]) = (json!(ahead), json!(behind));
    shown!(" ({} ahead of {}, {} behind)", ahead, name(theirs), behind)
}
