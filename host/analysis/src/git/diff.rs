//! The changes between two states of a repository.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use messages::git::{Detail, Diff, FileDiff, Omission, Side};
use messages::impact::{Revision, Texts};
use messages::inspect::Skipped;
use protocol::{Code, Result, Shown};

use super::Repository;
use crate::Context;

const MAY_BE_RENAMED: &str = "it may be half of a rename, and this partial clone lacks its content";

/// Which two states to compare, as the arguments of `git diff` choose them.
#[derive(Default)]
pub struct Span<'a> {
    /// A revision, or a range with two or three dots.
    pub base: Option<&'a str>,
    /// Without a base, this commit is compared with its first parent.
    pub head: Option<&'a str>,
    pub staged: bool,
}

#[derive(Debug, Clone)]
pub struct ChangedFile {
    pub file: PathBuf,
    /// There is none for a secret, or for what is no source code.
    pub revision: Option<Revision>,
    pub renamed_to: Option<PathBuf>,
    /// The new text is what the working tree holds now.
    pub is_current: bool,
}

/// What changed between the merge base of `base` and `head`, and `head`. Without one, that is the
/// working tree with its untracked files. A rename is a deleted file and a changed one.
pub async fn changed_files(
    cx: &Context,
    repository: Option<&Path>,
    base: &str,
    head: Option<&str>,
) -> Result<Vec<ChangedFile>> {
    let repository = Repository::find(cx, repository, None).await?;
    let (base, head) = match split_range(base).filter(|_| head.is_none()) {
        Some(([base, head], _)) => (base, Some(head)),
        None => (base, head),
    };
    let (old, tip) = repository.since_fork(base, head.unwrap_or("HEAD")).await?;
    let worktree = Side::Worktree(repository.local(head.is_none(), true).await?.files);
    let (new, since) = match head {
        None => (worktree, Vec::new()),
        Some(_) => (tip.clone(), repository.changes(tip, worktree, Detail::Names).await?),
    };
    let stale: HashSet<_> =
        since.iter().flat_map(|change| change.from.iter().chain([&change.file])).collect();
    let mut changed = Vec::new();
    for FileDiff { file, from, edit, .. } in repository.changes(old, new, Detail::Declarations).await? {
        let mut revision = edit.and_then(|edit| edit.revision);
        let left = from.map(|from| (from, revision.as_mut().map(old_half), Some(repository.dir.join(&file))));
        for (file, revision, renamed_to) in left.into_iter().chain([(file, revision, None)]) {
            let is_current = !stale.contains(&file);
            changed.push(ChangedFile { file: repository.dir.join(file), revision, renamed_to, is_current });
        }
    }
    Ok(changed)
}

/// Takes out of a rename what happens to the old name.
fn old_half(renamed: &mut Revision) -> Revision {
    Revision {
        texts: renamed.texts.as_mut().map(|texts| Texts { old: texts.old.take(), new: None }),
        lost: std::mem::take(&mut renamed.lost),
        loses_unnamed: std::mem::take(&mut renamed.loses_unnamed),
        ..Revision::default()
    }
}

/// The ends of `a..b` or `a...b`, and whether it has three dots.
fn split_range(range: &str) -> Option<([&str; 2], bool)> {
    let (old, new) = range.split_once("..")?;
    let forked = new.strip_prefix('.');
    Some((
        [old, forked.unwrap_or(new)].map(|end| if end.is_empty() { "HEAD" } else { end }),
        forked.is_some(),
    ))
}

impl Repository<'_> {
    pub async fn sides(&self, span: Span<'_>) -> Result<(Side, Side)> {
        let commit = async |revision: &str| Result::Ok(Side::Commit(self.commit(revision).await?.id));
        let range = span.base.and_then(split_range);
        if [span.staged, span.head.is_some(), range.is_some()].iter().filter(|given| **given).count() > 1 {
            return Err(Code::InvalidArgument.because(
                "`staged`, `head` and a range in `base` each choose the new side. Give one of them",
            ));
        }
        match range {
            Some(([old, new], true)) => return self.since_fork(old, new).await,
            Some(([old, new], false)) => return Ok((commit(old).await?, commit(new).await?)),
            None => {}
        }
        let old = match (span.base, span.head) {
            (Some(base), _) => commit(base).await?,
            (None, Some(head)) => self.parent_of(head).await?,
            (None, None) if span.staged => self.head().await?.commit.map_or(Side::Empty, Side::Commit),
            (None, None) => Side::Index,
        };
        let new = match span.head {
            Some(head) => commit(head).await?,
            None if span.staged => Side::Index,
            None => Side::Worktree(self.local(false, true).await?.files),
        };
        Ok((old, new))
    }

    async fn parent_of(&self, revision: &str) -> Result<Side> {
        let commit = self.commit(revision).await?;
        if commit.cut_off {
            self.cx
                .note()
                .add("This shallow clone lacks the commit's parent, so every file shows as added.".into());
        }
        Ok(commit.parents.into_iter().next().map_or(Side::Empty, Side::Commit))
    }

    async fn since_fork(&self, base: &str, head: &str) -> Result<(Side, Side)> {
        let tips = [self.commit(base).await?.id, self.commit(head).await?.id];
        let fork = self.merge_base(tips.clone()).await?.ok_or_else(|| {
            Code::InvalidArgument.because(format!(
                "`{}` and `{}` have no commit in common. If this is a shallow clone, deepen it",
                Shown::line(base),
                Shown::line(head)
            ))
        })?;
        let [_, tip] = tips;
        Ok((Side::Commit(fork), Side::Commit(tip)))
    }

    pub async fn changes(&self, old: Side, new: Side, detail: Detail) -> Result<Vec<FileDiff>> {
        let request = Diff { repository: self.dir.clone(), old, new, under: self.under.clone(), detail };
        let mut changes = self.ask(request).await?;
        let undecided = changes.iter().filter(|change| change.may_be_renamed);
        self.cx.note().skip(
            undecided
                .map(|change| Skipped { file: self.dir.join(&change.file), reason: MAY_BE_RENAMED.into() }),
        );
        for change in &mut changes {
            // Without a patch, nobody expects the lines of a secret or a binary file.
            if detail == Detail::Patch
                || (detail != Detail::Names && matches!(change.omitted, Some(Omission::Other(_))))
            {
                self.make_showable(change);
            }
        }
        Ok(changes)
    }

    /// Escapes a patch, and notes each way in which it then falls short of the change.
    fn make_showable(&self, change: &mut FileDiff) {
        let mut reason = change.omitted.as_ref().map(|omitted| match omitted {
            Omission::Secret => "a secret's content is withheld",
            Omission::Binary => "binary content is left out",
            Omission::Other(reason) => reason,
        });
        if let Some(edit) = &mut change.edit {
            let escape = |line: &str| {
                let text = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
                format!("{}{}", Shown::line(text), &line[text.len()..])
            };
            let escaped: String = edit.patch.split_inclusive('\n').map(escape).collect();
            if edit.is_lossy {
                reason = Some("it is not UTF-8, so its patch will not apply as shown");
            } else if escaped != edit.patch {
                reason = Some("control characters are escaped, so its patch will not apply as shown");
            }
            edit.patch = escaped;
        }
        self.cx
            .note()
            .skip(reason.map(|reason| Skipped { file: self.dir.join(&change.file), reason: reason.into() }));
    }
}
