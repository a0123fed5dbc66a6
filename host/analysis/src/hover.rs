//! A symbol's type and documentation.

use lsp_types::{Hover, HoverContents, MarkedString};
use protocol::{Result, Shown};

use crate::server::at;
use crate::{Context, Target};

pub async fn hover(cx: &Context, target: &Target) -> Result<Shown> {
    let server = cx.server(&target.language, &target.spot.file);
    let hover: Option<Hover> = server.call("textDocument/hover", at(&target.spot), Vec::new()).await?;
    let contents = server.adapter().plain_hover(contents(hover));
    if contents.trim().is_empty() {
        cx.note().add(format!("The server resolves nothing at {}.", cx.describe(&target.spot)));
        server.note_missing_imports(vec![target.spot.file.to_path_buf()]).await?;
    }
    Ok(Shown::block(contents.trim()))
}

pub(crate) fn contents(hover: Option<Hover>) -> String {
    let text = |part| match part {
        MarkedString::String(text) => text,
        MarkedString::LanguageString(code) => format!("```{}\n{}\n```", code.language, code.value),
    };
    match hover.map(|hover| hover.contents) {
        None => String::new(),
        Some(HoverContents::Markup(markup)) => markup.value,
        Some(HoverContents::Scalar(part)) => text(part),
        Some(HoverContents::Array(parts)) => parts.into_iter().map(text).collect::<Vec<_>>().join("\n\n"),
    }
}
