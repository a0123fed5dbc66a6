//! Jupyter notebooks.
//!
//! To every tool, a notebook's text is its cells one after another, each under a line that begins with
//! [`CELL_MARK`]. Positions count in that text. Only the inspector sees the JSON around it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// No cell's text holds it.
pub const CELL_MARK: char = '\u{1e}';

/// It fails for a notebook that is withheld, too large or malformed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadNotebook {
    pub file: PathBuf,
}

/// The same for a text that is not on disk, which may be JSON or the text of cells.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImagineNotebook {
    pub text: String,
    /// Then the answer is the Python that a language server is shown.
    pub for_server: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NotebookText {
    pub text: String,
    /// Its code cells are in another language than Python.
    pub is_foreign: bool,
    /// A magic such as `%run` gives it names that no server can see.
    pub has_hidden_names: bool,
}
