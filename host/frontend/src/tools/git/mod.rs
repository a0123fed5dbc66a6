//! Git's status, history and diffs.

mod blame;
mod commit_history;
mod compare_branches;
mod diff;
pub mod git_rows;
mod init;
pub mod status;

use super::{Registration, Toolset, entry};

pub const TOOLS: &[fn(Toolset) -> Registration] = &[
    entry::<status::GitStatus>,
    entry::<commit_history::GitCommitHistory>,
    entry::<blame::GitBlame>,
    entry::<compare_branches::GitCompareBranches>,
    entry::<diff::GitDiff>,
    entry::<init::GitInit>,
];
