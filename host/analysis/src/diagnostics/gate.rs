//! The compiler's errors, as the gate takes them.

use std::path::Path;

use messages::scan::{Compiled, CompilerError};
use protocol::Result;

use super::{Diagnostic, Question, Severity, diagnose};
use crate::Context;

/// With a base, only the errors that are new since then. Also says what no server was set up to check.
pub(crate) async fn compile(cx: &Context, dir: &Path, base: Option<&str>) -> Result<(Compiled, Vec<String>)> {
    // A grammar may reject what the compiler takes, so its errors must not block.
    let question = Question { paths: &[dir.into()], base, least: Severity::Error, by_grammar: false };
    let diagnosed = diagnose(cx, &question).await?;
    let error = |Diagnostic { spot, code, message, .. }| CompilerError {
        file: spot.file.to_path_buf(),
        position: spot.position,
        message: format!(
            "{}{}",
            code.map(|code| code + ": ").unwrap_or_default(),
            message.as_str().lines().next().unwrap_or_default()
        ),
    };
    let errors = diagnosed.found.into_iter().map(error).collect();
    let gaps = cx.gaps().iter().map(|gap| gap.reason.to_string()).collect();
    Ok((Compiled { errors, gaps }, diagnosed.out_of_reach))
}
