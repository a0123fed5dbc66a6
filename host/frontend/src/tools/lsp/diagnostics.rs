use analysis::{Diagnostic, Severity};

use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Diagnostics {
    /// A file or a directory. Default: the whole workspace.
    file: Option<PathBuf>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Diagnostics {
    const NAME: &'static str = "lsp_diagnostics";
    const DESCRIPTION: &'static str = "Compiler errors and warnings in the files as they are now, errors first. An edit can break \
        other files, so check the directory of its users too.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (found, checked, notes) = analysis::diagnostics(cx, self.file.as_deref()).await?;
        let window = self.paging.window(cx, &found)?;
        let rows = window.items.iter().map(|diagnostic| row(cx, diagnostic));
        let page = window.fill(cx, rows);
        let of = |severity| found.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        let (errors, warnings) = (of(Severity::Error), of(Severity::Warning));
        let summary = shown!(
            "{} and {} in {}",
            count(errors, "error"),
            count(warnings, "warning"),
            count(checked, "checked file")
        );
        let fields = json!({
            "diagnostics": page.values,
            "total": found.len(),
            "errors": errors,
            "warnings": warnings,
            "files": checked,
            "notes": notes,
            "cursor": page.cursor,
        });
        let status = Status::covering(Covered::many("Checked", checked, "file"), "No file was checked.");
        let notes = Shown::join(notes.iter().map(|note| shown!("Note: {}\n", note)), "");
        Ok(Answer::new(status, summary, shown!("{}{}", notes, page.text), fields))
    }
}

pub fn row(cx: &Context, Diagnostic { severity, spot, code, message }: &Diagnostic) -> Row {
    let code = code.as_ref().map(|code| Shown::line(code).clipped(80));
    let fields = json!({"severity": severity, "code": code, "message": message});
    let label = code.map(|code| shown!(" {}", code)).unwrap_or_default();
    let message = Shown::join(message.as_str().split('\n').map(Shown::line), "\n    | ");
    let text = shown!("{}{}: {}", word(severity), label, message);
    Row::at(cx, spot, text, fields)
}
