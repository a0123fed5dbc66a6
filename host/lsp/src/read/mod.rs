//! Parts of files that the supervisor has judged and opened.

mod excerpts;
mod lines;

use std::io;
use std::path::{Path, PathBuf};

pub use excerpts::{Excerpt, cut};
pub use lines::{FileLines, Line, Lines};
use protocol::ipc::{Ask, Read, Request};
use protocol::{Code, Error, Position, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// A file that the supervisor has found to be inside the boundary.
pub trait CheckedFile: Sync {
    fn path(&self) -> &Path;
    /// All of it, unless it is over the limit on a file's size.
    fn saved_text(&self) -> Result<String>;
    /// An editor's text for it.
    fn unsaved(&self) -> Option<&str>;
    fn text(&self) -> Result<String> {
        self.unsaved().map_or_else(|| self.saved_text(), |text| Ok(text.into()))
    }
    /// Its bytes, whatever its size, and a number that differs whenever they may.
    fn stream(&self) -> Result<(Box<dyn io::Read + Send>, u64)>;
    fn failure(&self, error: io::Error) -> Error;
}

/// Lines of files. The answer has the same shape, with `None` for a line past the end.
pub struct Excerpts {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// Whole files as the disk holds them, to compare with an editor's buffers.
pub struct SavedTexts(pub Vec<PathBuf>);

#[derive(Serialize, Deserialize)]
enum Question {
    SavedTexts,
    Excerpts(Vec<Vec<Position>>),
    Lines(Lines),
}

impl Ask for Excerpts {
    type Answer = Vec<Result<Vec<Option<Excerpt>>>>;
}

impl Ask for SavedTexts {
    type Answer = Vec<Result<String>>;
}

impl From<SavedTexts> for Request {
    fn from(SavedTexts(files): SavedTexts) -> Self {
        Read { files, question: serde_json::json!(Question::SavedTexts) }.into()
    }
}

impl Ask for Lines {
    type Answer = FileLines;
}

impl From<Excerpts> for Request {
    fn from(request: Excerpts) -> Self {
        let (files, positions) = request.files.into_iter().unzip();
        Read { files, question: serde_json::json!(Question::Excerpts(positions)) }.into()
    }
}

impl From<Lines> for Request {
    fn from(request: Lines) -> Self {
        Read { files: vec![request.file.clone()], question: serde_json::json!(Question::Lines(request)) }
            .into()
    }
}

pub async fn answer(question: Value, mut files: Vec<Result<impl CheckedFile>>) -> Result<Box<RawValue>> {
    let invalid = |error: serde_json::Error| Code::InvalidArgument.because(error);
    match serde_json::from_value(question).map_err(invalid)? {
        Question::SavedTexts => {
            let texts = Vec::from_iter(files.into_iter().map(|file| file?.saved_text()));
            to_raw_value(&texts).map_err(invalid)
        }
        Question::Lines(request) => {
            let file = files.pop().ok_or_else(|| Code::InvalidArgument.because("no file was named"))??;
            to_raw_value(&lines::read(&file, &request).await?).map_err(invalid)
        }
        Question::Excerpts(positions) => {
            let mut answers = Vec::new();
            for (file, positions) in files.into_iter().zip(positions) {
                answers.push(file.and_then(|file| file.text()).map(|text| excerpts::cut(&text, &positions)));
                tokio::task::consume_budget().await;
            }
            to_raw_value(&answers).map_err(invalid)
        }
    }
}
