//! How the supervisor learns which files git ignores, without parsing a rule or an index itself.
//! No frontend can send these requests.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::inspector::Method;
use crate::{Code, Error, config};

/// Why a file that no list names is not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Withheld {
    Ignored,
    MayBeIgnored,
}

impl Withheld {
    /// Completes the sentence "FILE was not searched: …".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Ignored => {
                "git ignores it, so it may hold a secret. Only the user can open it, with secrets.show_ignored \
                 in config.toml"
            }
            Self::MayBeIgnored => {
                "git may ignore it, and the ignore rules or the index that would tell cannot be read. Repair \
                 them, or have the user open it with secrets.show_ignored in config.toml"
            }
        }
    }

    pub fn refusal(self, file: &Path) -> Error {
        Code::PathIsSecret.because(format!("{} is withheld: {}", file.display(), self.reason()))
    }
}

/// Of some directories with their stamps, those whose [`SetRules`] the inspector lacks.
#[derive(Debug, Serialize, Deserialize)]
pub struct FindStale(pub Vec<(PathBuf, u64)>);

/// What bears on the files in a root, a read grant or a checkout, apart from the `.gitignore` files in it.
#[derive(Debug, Serialize, Deserialize)]
pub struct SetRules {
    pub dir: PathBuf,
    /// Differs whenever the rest does.
    pub stamp: u64,
    /// The top of the repository that holds `dir`, or else `dir`.
    pub repository: PathBuf,
    /// Each file's text after the directory that it is relative to, weakest first. `None` if one is unreadable.
    pub rules: Option<Vec<(PathBuf, String)>>,
    /// `None` if the index is unreadable.
    pub tracked: Option<Tracked>,
    pub settings: config::Secrets,
}

/// Asked under the `git` policy.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadTracked {
    pub repository: PathBuf,
    /// The index in hexadecimal, where the policy cannot read the repository.
    pub index: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tracked {
    /// Relative to the repository.
    pub files: Vec<String>,
    pub ignore_case: bool,
}

/// A verdict for each file, in order.
#[derive(Debug, Serialize, Deserialize)]
pub struct JudgeFiles(pub Vec<PathBuf>);

/// Of each path, whether searches leave it out with all beneath it.
#[derive(Debug, Serialize, Deserialize)]
pub struct FindLeftOut(pub Vec<PathBuf>);

impl Method for FindLeftOut {
    const NAME: &'static str = "ignored/leftOut";
    type Answer = Vec<bool>;
}

impl Method for FindStale {
    const NAME: &'static str = "ignored/stale";
    type Answer = Vec<PathBuf>;
}

impl Method for SetRules {
    const NAME: &'static str = "ignored/rules";
    type Answer = ();
}

impl Method for ReadTracked {
    const NAME: &'static str = "ignored/tracked";
    type Answer = Option<Tracked>;
}

impl Method for JudgeFiles {
    const NAME: &'static str = "ignored/judge";
    type Answer = Vec<Option<Withheld>>;
}
