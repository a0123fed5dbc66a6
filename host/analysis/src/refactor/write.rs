//! Requests that change files.

use std::path::{Path, PathBuf};

use protocol::write::{Recover, Write, Written};
use protocol::{Code, Result};

use super::Preview;
use crate::Context;

pub async fn apply(cx: &Context, Preview { rewrites, .. }: Preview) -> Result<()> {
    let outdated = Code::FileChanged.because("files kept changing, so nothing was written. Call again");
    let basis = cx.basis().clone();
    match cx.write(Write::Sources { rewrites, basis }).await? {
        Written::Done => Ok(()),
        Written::Outdated => Err(outdated),
    }
}

/// Returns the directory that it made a repository of.
pub async fn init_repository(cx: &Context, path: Option<&Path>, branch: String) -> Result<PathBuf> {
    let dir = cx.locate_dir(path.unwrap_or(Path::new("."))).await?;
    cx.write(Write::Repository { dir: dir.clone(), branch }).await.map(|_| dir)
}

/// What became of the writes that were cut short, if there are any. Files may change, so `cx` is spent.
pub async fn recover(cx: &Context) -> Option<Vec<String>> {
    if !cx.layout.has_unfinished_write {
        return None;
    }
    let failed = |error: protocol::Error| vec![format!("A write is unfinished: {}.", error.message)];
    Some(cx.ask(Recover).await.unwrap_or_else(failed))
}
