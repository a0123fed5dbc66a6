//! Requests about a git repository. The `git` policy reads its data and the `inspect` policy its
//! working tree, so an answer about both passes from one to the other.
//!
//! `repository` is the directory that holds `.git`, and file names are relative to it. `under` is a
//! file or a directory, or empty for all. Object ids are in hexadecimal.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::inspect::{Declaration, Skipped};

pub const SUBMODULE_MODE: u32 = 0o160000;
/// The most commits in one list.
pub const MAX_COMMITS: usize = 10_000;

pub fn is_under(file: &[u8], under: &str) -> bool {
    under.is_empty()
        || file
            .strip_prefix(under.as_bytes())
            .is_some_and(|rest| rest.first().is_none_or(|&byte| byte == b'/'))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadHead {
    pub repository: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Head {
    /// `None` if detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// A merge, rebase or the like that is under way.
    pub operation: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListBranches {
    pub repository: PathBuf,
    pub only_current: bool,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub current: bool,
    pub remote: bool,
    pub tip: Commit,
    pub upstream: Option<Upstream>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Upstream {
    pub name: String,
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// Empty where a shallow clone ends.
    pub parents: Vec<String>,
    /// A shallow clone lacks its parents.
    pub cut_off: bool,
    pub author: String,
    pub email: String,
    /// The author's date, in ISO 8601.
    pub date: String,
    pub subject: String,
    pub body: String,
    /// Its text is not in the encoding that it names, or that encoding is unknown.
    pub is_garbled: bool,
}

/// The commit that a revision names, as a user wrote it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindCommit {
    pub repository: PathBuf,
    pub revision: String,
}

/// The commits that lead to `tip`, in the order of `git log`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListCommits {
    pub repository: PathBuf,
    pub tip: String,
    pub under: String,
    pub filter: Filter,
    pub page: Range<usize>,
}

#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Filter {
    /// Go on under a file's earlier name.
    pub follow: bool,
    pub author: Option<String>,
    /// Words that the message must all hold, in any letter case.
    pub query: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    pub commits: Vec<Commit>,
    /// Commits remain to be examined.
    pub goes_on: bool,
    /// The walk met the end of a shallow clone.
    pub cut_off: bool,
    /// The commits at which a partial clone lacks what would tell a file's earlier history.
    pub lacking: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindMergeBase {
    pub repository: PathBuf,
    pub tips: [String; 2],
}

/// For each tip, the commits that the other lacks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diverge {
    pub repository: PathBuf,
    pub tips: [String; 2],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OwnCommits {
    pub total: usize,
    pub newest: Vec<Commit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadBaseline {
    pub repository: PathBuf,
    pub user: UserSettings,
}

/// What the user's own git configuration says about a repository. The repository's settings outrank it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct UserSettings {
    /// `core.autocrlf` is `true` or `input`.
    pub auto_crlf: Option<bool>,
    pub file_mode: Option<bool>,
    pub symlinks: Option<bool>,
    pub ignore_case: Option<bool>,
    pub precomposes: Option<bool>,
    /// The text of the user's ignore file.
    pub ignore: String,
    /// The text of the user's attributes file.
    pub attributes: String,
    /// What could not be read of it, in sentences.
    pub doubts: Vec<String>,
}

impl UserSettings {
    /// The rules that hold beneath every `.gitignore`, given the text of `info/exclude`. Later ones win.
    pub fn with_exclude(&self, exclude: &str) -> String {
        format!("{}\n{}", self.ignore, exclude.trim_start_matches('\u{feff}'))
    }
}

/// All that it takes from git's data to judge a working tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    /// In git's order, one for each name.
    pub entries: Vec<Tracked>,
    pub is_sha256: bool,
    pub auto_crlf: bool,
    pub file_mode: bool,
    pub symlinks: bool,
    pub ignore_case: bool,
    /// Git composes the accents in the names that it lists, as it does on macOS.
    pub precomposes: bool,
    /// The user's ignore rules, and then those of `info/exclude`.
    pub exclude: String,
    /// The text of the user's attributes file.
    pub user_attributes: String,
    /// The text of `info/attributes`.
    pub attributes: String,
    /// Settings that git would follow and that were not followed, in sentences.
    pub doubts: Vec<String>,
}

/// An entry of the index. The short keys keep a large one within a frame.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tracked {
    #[serde(rename = "f")]
    pub file: String,
    pub id: String,
    #[serde(rename = "m")]
    pub mode: u32,
    /// The low bits of the file's size, or 0 if git does not know it.
    #[serde(rename = "n")]
    pub size: u32,
    /// A digest of the file's times and inode. `None` if a write may have left them as they were.
    #[serde(rename = "s")]
    pub stat: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    /// `assume-unchanged`, or outside a sparse checkout.
    Unwatched,
    IntentToAdd,
    /// With the two letters of `git status --short`.
    Conflict(String),
    /// The name is not UTF-8, so `file` only resembles it.
    Misnamed,
}

/// How the working tree differs from the index. Submodules that are present are left to the caller.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CompareWorktree {
    pub repository: PathBuf,
    pub baseline: Baseline,
    pub under: String,
    pub untracked: bool,
    pub content: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Worktree {
    pub files: Vec<WorkFile>,
    /// Files of which it cannot be known whether they changed.
    pub unknown: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkFile {
    pub file: String,
    pub status: Status,
    pub mode: u32,
    pub content: Option<Content>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Content {
    Bytes {
        base64: String,
        endings: Endings,
    },
    /// The commit that a submodule is at.
    Commit(String),
    /// With the reason.
    Unread(String),
}

/// What git does to CRLF on the way into the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Endings {
    Kept,
    Normalized,
    /// Normalized, unless the file is binary or the index has it with CRLF.
    Auto,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed,
    TypeChanged,
    Conflicted,
    Untracked,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diff {
    pub repository: PathBuf,
    pub old: Side,
    pub new: Side,
    pub under: String,
    pub detail: Detail,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Side {
    Empty,
    Commit(String),
    Index,
    /// The index, but for these files.
    Worktree(Vec<WorkFile>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    Names,
    Lines,
    /// The lines, and what they do to source code.
    Declarations,
    Patch,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct FileDiff {
    pub file: String,
    /// The name before a rename.
    pub from: Option<String>,
    pub status: Status,
    pub edit: Option<Edit>,
    pub omitted: Option<Omission>,
    /// A partial clone lacks the content that would tell whether it is half of a rename.
    pub may_be_renamed: bool,
}

#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub added: usize,
    pub removed: usize,
    /// In the new text, from 1. A range is empty where lines were only removed, just before its start.
    pub lines: Vec<Range<u32>>,
    pub revision: Option<crate::impact::Revision>,
    /// For `git apply`, with its headers.
    pub patch: String,
    /// The text is not UTF-8, so `patch` only resembles it.
    pub is_lossy: bool,
}

/// Why a change has no edit.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Omission {
    Secret,
    Binary,
    Other(String),
}

/// The commit that last changed each of some lines.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BlameLines {
    pub repository: PathBuf,
    /// `None` before the first commit.
    pub tip: Option<String>,
    pub file: String,
    /// How the file differs from the index, if the lines are the working tree's and not the tip's.
    pub worktree: Option<Vec<WorkFile>>,
    /// Line numbers from 0.
    pub ranges: Vec<Range<u32>>,
    pub time_limit: Duration,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Blame {
    /// In the text's order.
    pub runs: Vec<Run>,
    /// Without their bodies.
    pub commits: Vec<Commit>,
    pub file_lines: u32,
    /// Why these may not be the lines that were meant, in sentences.
    pub doubts: Vec<String>,
}

/// Neighbouring lines of one commit.
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Run {
    /// From 0.
    pub lines: Range<u32>,
    /// An index into [`Blame::commits`]. Lines that are not committed have none.
    pub commit: Option<usize>,
    /// The file's name in that commit, if it was another.
    pub earlier_name: Option<String>,
    pub cutoff: Option<Cutoff>,
}

impl Run {
    /// `3` or `3-7`, counted from 1.
    pub fn numbers(&self) -> String {
        match self.lines.len() {
            0 | 1 => self.lines.end.to_string(),
            _ => format!("{}-{}", self.lines.start + 1, self.lines.end),
        }
    }
}

/// Why the search for a line's commit ended at one that may only have inherited it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cutoff {
    Shallow,
    /// A partial clone lacks an earlier version.
    Lacking,
    /// The file had a secret's name.
    Secret,
    TooLarge,
    OutOfTime,
}

/// A file as a commit has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadStored {
    pub repository: PathBuf,
    pub commit: String,
    pub file: String,
    pub time_limit: Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stored {
    pub text: String,
    /// Of a notebook, the text of its cells, which is where its declarations lie.
    pub cells: Option<String>,
    /// Bytes that encode no character were replaced.
    pub is_lossy: bool,
    pub declarations: Vec<Declaration>,
}
