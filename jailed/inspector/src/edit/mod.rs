//! Refactorings: their diffs, and the writer that applies them.

pub mod compare;
pub mod plans;
pub mod refile;
pub mod render;
pub mod respell;
pub mod writer;

use std::path::Path;

use protocol::{Code, Error};

fn changed(path: &Path) -> Error {
    Code::FileChanged.because(format!("{} changed while the edits were planned. Call again", path.display()))
}

fn faulty(file: &Path) -> Error {
    Code::ProviderFailed
        .because(format!("the edits planned for {} contradict each other. Edit it by hand", file.display()))
}

fn runs_unasked(file: &Path) -> bool {
    rules::is_loaded_by_host(&protocol::all_slashed(file))
}
