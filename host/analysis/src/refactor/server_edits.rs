//! The edits in a language server's answer.

use lsp_types::{DocumentChanges, OneOf, TextEdit, WorkspaceEdit};
use protocol::{Code, Result};

use crate::server::span;
use crate::spot::Span;

pub fn flatten(edit: WorkspaceEdit) -> Result<Vec<(Span, String)>> {
    // A server may give its edits in both forms, and then the newer one counts.
    let files = match edit.document_changes {
        Some(DocumentChanges::Edits(documents)) => Vec::from_iter(documents.into_iter().map(|document| {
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
        None => edit.changes.into_iter().flatten().collect(),
    };
    let placed = |uri, edit: &TextEdit| {
        let span = span(uri, edit.range).filter(|span| span.start.position <= span.end);
        span.map(|span| (span, edit.new_text.clone())).ok_or_else(|| {
            Code::RefactoringRefused.because("one of the language server's edits has no place in a file")
        })
    };
    files.iter().flat_map(|(uri, edits): &(_, Vec<_>)| edits.iter().map(|edit| placed(uri, edit))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_edit_is_taken_once_or_none_is() {
        let uri = protocol::uri::from_path(&std::env::temp_dir().join("a.ts"));
        let at = |character| json!({"line": 0, "character": character});
        let edit = |start, end| json!({"range": {"start": at(start), "end": at(end)}, "newText": "b"});
        let documents = json!([{"textDocument": {"uri": uri, "version": 1}, "edits": [edit(0, 1)]}]);
        for (answer, count) in [
            (json!({"changes": {&uri: [edit(0, 1), edit(2, 3)]}}), Some(2)),
            (json!({"changes": {&uri: [edit(0, 1)]}, "documentChanges": documents}), Some(1)),
            (json!({"changes": {&uri: [edit(0, 1), edit(3, 2)]}}), None),
        ] {
            let edits = flatten(serde_json::from_value(answer.clone()).unwrap());
            assert_eq!(edits.ok().map(|edits| edits.len()), count, "{answer}");
        }
    }
}
