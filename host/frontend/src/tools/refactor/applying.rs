//! What all refactorings share: the preview of a plan, and the arguments that apply it.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Doubt, Preview, Severity, Spot, first_of};

use crate::tools::lsp::diagnostics;
use crate::tools::plumbing::diff_text;
use crate::tools::prelude::*;

const MAX_LISTED_FILES: usize = 20;
const MAX_PATH_BYTES: usize = 200;

/// Flattened into each refactoring's arguments.
#[derive(Deserialize, JsonSchema)]
pub struct Applying {
    apply: Option<bool>,
    digest: Option<String>,
    force: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

/// The open matches that a change leaves, and then those in prose.
pub async fn left_rows(cx: &Context, open: BTreeMap<Spot, Doubt>, prose: BTreeSet<Spot>) -> Result<Vec<Row>> {
    let (spots, doubts): (Vec<_>, Vec<_>) = open.into_iter().unzip();
    let open = Row::quoting(cx, &spots).await?.into_iter().zip(doubts);
    let mut left: Vec<_> = open.map(|(row, doubt)| row.doubted(doubt).under("Left unresolved in")).collect();
    for mut row in Row::quoting(cx, &Vec::from_iter(prose)).await? {
        row.value["reason"] = "comment or string".into();
        left.push(row.under("Left in a comment or string in"));
    }
    Ok(left)
}

impl Applying {
    pub fn is_forced(&self) -> bool {
        self.force == Some(true)
    }

    /// Shows a preview, or applies it if asked to. `what` starts the summary, as in "Inline `a`".
    /// `left` lists the matches that it leaves.
    pub async fn conclude(
        self,
        cx: &Context,
        what: Shown,
        preview: Preview,
        left: Vec<Row>,
    ) -> Result<Answer> {
        let Preview { comparison, dir, diagnostics, .. } = &preview;
        if self.digest.as_ref().is_some_and(|given| given.trim() != comparison.digest) {
            return Err(Code::FileChanged.because(
                "`digest` is not that of this change: a file has changed since the preview, or the arguments \
                 differ. Nothing was written. Preview again",
            ));
        }
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
        if errors > 0 {
            cx.add_gap(format!("The change adds {}.", count(errors, "error")));
        }
        let added = diagnostics.iter().map(|diagnostic| diagnostics::row(cx, diagnostic));
        let mut rows: Vec<_> = added.map(|row| row.under("New in")).collect();
        let values = |rows: &[Row]| rows.iter().map(|row| row.value.clone()).collect::<Value>();
        let files: Vec<_> = preview.files().map(|file| cx.label(file)).collect();
        // Half a diff would apply as well as a whole one, so only the text has pages.
        let mut fields = json!({
            "diff": comparison.diff,
            "directory": Shown::line(dir.display()),
            "digest": comparison.digest,
            "applied": self.apply == Some(true),
            "files": files,
            "diagnostics": values(&rows),
            "autoRun": comparison.auto_run.iter().map(|file| cx.label(file)).collect::<Vec<_>>(),
            "notSource": preview.not_source.iter().map(|file| cx.label(file)).collect::<Vec<_>>(),
            "left": values(&left),
            "cursor": null,
        });
        let size = shown!(
            "{}, +{} -{}, {}",
            count(files.len(), "file"),
            comparison.added,
            comparison.removed,
            count(diagnostics.len(), "new diagnostic")
        );
        let status = Status::covering(
            Covered::many("Checked the changes to", files.len(), "file"),
            "No file changes.",
        );
        if self.apply == Some(true) {
            self.check(cx, &status, &preview)?;
            analysis::apply(cx, preview).await?;
            let text = first_of(MAX_LISTED_FILES, files.into_iter().map(|file| file.clipped(MAX_PATH_BYTES)));
            return Ok(Answer::new(status, shown!("Applied. {}: {}", what, size), Shown::line(text), fields));
        }
        rows.extend(comparison.auto_run.iter().map(|file| Row {
            heading: "`apply` will refuse, since these run without being asked. Review the diff and use `git apply`:".into(),
            text: shown!("  {}", cx.label(file)),
            value: Value::Null,
        }));
        rows.extend(preview.not_source.iter().map(|file| Row {
            heading: "`apply` will refuse, since it writes only source files. Use `git apply`:".into(),
            text: shown!("  {}", cx.label(file)),
            value: Value::Null,
        }));
        let lines = diff_text::lines(&comparison.diff).into_iter().flat_map(|line| line.rows);
        rows.extend(lines.map(|text| Row { heading: "Diff".into(), text, value: Value::Null }));
        rows.extend(left);
        let texts: Vec<_> = rows.iter().map(|row| row.text.clone()).collect();
        let window = self.paging.window(cx, &texts)?;
        let shown = rows.into_iter().skip(window.start).take(window.items.len());
        let page = window.fill(cx, shown);
        fields["cursor"] = page.cursor.into();
        let summary = shown!("Preview, digest {}. {}: {}", Shown::line(&comparison.digest), what, size);
        Ok(Answer::new(status, summary, page.text, fields))
    }

    fn check(&self, cx: &Context, status: &Status, preview: &Preview) -> Result<()> {
        if self.paging.slice()?.skip > 0 {
            return Err(
                Code::InvalidArgument.because("`cursor` pages through a preview. Leave it out with `apply`")
            );
        }
        if let Some(file) = preview.not_source.first() {
            return Err(Code::RefactoringRefused.because(format!(
                "{} is not a source file, and glovebox writes no other. Nothing was written. Call again without \
                 `apply`, and give the object's `diff` to `git apply` in its `directory`, which makes the whole move",
                cx.label(file)
            )));
        }
        let errors = preview.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let errors =
            errors.map(|error| format!("New error at {}: {}", cx.describe(&error.spot), error.message));
        let status = status.clone().with_gaps(cx.gaps());
        let doubts: Vec<_> = status.gaps().iter().map(|gap| gap.reason.to_string()).chain(errors).collect();
        if doubts.is_empty() || self.is_forced() {
            return Ok(());
        }
        Err(Code::RefactoringRefused.because(format!(
            "the change is incomplete or adds errors, so nothing was written. Read its preview, and pass `force` \
             to apply it all the same.\n{}",
            doubts.join("\n")
        )))
    }
}
