//! The edits in a language server's answer.

use lsp_types::{DocumentChanges, OneOf, WorkspaceEdit};
use protocol::{Code, Result};

use crate::server::span;
use crate::spot::Span;

pub fn flatten(edit: WorkspaceEdit) -> Result<Vec<(Span, String)>> {
    let mut files: Vec<_> = edit.changes.into_iter().flatten().collect();
    match edit.document_changes {
        Some(DocumentChanges::Edits(documents)) => files.extend(documents.into_iter().map(|document| {
            let plain = |edit: OneOf<_, lsp_types::AnnotatedTextEdit>| match edit {
                OneOf::Left(edit) => edit,
                OneOf::Right(annotated) => annotated.text_edit,
            };
            (document.text_document.uri, document.edits.into_iter().map(plain).collect())
        })),
        Some(DocumentChanges::Operations(_)) => {
            return Err(
                Code::RefactoringRefused.because("the language server would make, move or delete files for this, and glovebox takes only its edits of text")
            );
        }
        None => {}
    }
    let edits = files.iter().flat_map(|(uri, edits)| edits.iter().map(move |edit| (uri, edit)));
    let placed = edits.filter_map(|(uri, edit)| Some((span(uri, edit.range)?, edit.new_text.clone())));
    Ok(placed.filter(|(span, _)| span.start.position <= span.end).collect())
}
