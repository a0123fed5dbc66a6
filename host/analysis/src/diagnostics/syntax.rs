//! Syntax errors, which are all that a language with a grammar and no server has.

use std::path::PathBuf;

use messages::coverage::FindSyntaxErrors;
use protocol::{Result, Shown};

use super::{Diagnostic, MAX_MESSAGE_BYTES, Severity};
use crate::{Context, Spot};

const CODE: &str = "syntax";

/// Takes files, each with the text to parse in its place, if any. Also returns how many were parsed.
pub(super) async fn errors(
    cx: &Context,
    files: impl Iterator<Item = (PathBuf, Option<String>)>,
) -> Result<(Vec<Diagnostic>, usize)> {
    let request = FindSyntaxErrors { files: files.collect() };
    let (mut found, mut parsed) = (Vec::new(), 0);
    if request.files.is_empty() {
        return Ok((found, parsed));
    }
    for ((file, _), answer) in request.files.iter().zip(cx.inspect(&request).await?) {
        match answer {
            Ok(errors) => {
                parsed += 1;
                found.extend(errors.into_iter().map(|(position, message)| Diagnostic {
                    severity: Severity::Error,
                    spot: Spot::new(file.as_path(), position),
                    code: Some(CODE.into()),
                    message: Shown::line(message).clipped(MAX_MESSAGE_BYTES),
                }));
            }
            Err(skipped) => cx.note().skip([skipped]),
        }
    }
    Ok((found, parsed))
}
