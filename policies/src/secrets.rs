//! The one list of secret file names, and its one matcher.

use std::path::Path;

use protocol::inspector::SecretNames;
use protocol::{Code, Result, config};
use serde::Deserialize;

use crate::names::Endings;
use crate::{Reason, backups};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    secret: Vec<Rule>,
    exempt: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    names: Vec<String>,
    #[serde(rename = "reason")]
    _reason: Reason,
}

/// A name such as `a.1.bak.old` is traced back through no more copies than this.
const MAX_COPIES: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct SecretList {
    secret: Endings,
    /// Source files are among these.
    exempt: Endings,
}

impl SecretList {
    /// The shipped list with the user's changes.
    pub fn new(changes: &config::Secrets) -> Result<Self> {
        let shipped: File = toml::from_str(include_str!("../secrets.toml")).expect("the shipped list parses");
        let names = |rules: Vec<Rule>, own: &[String]| {
            Vec::from_iter(rules.into_iter().flat_map(|rule| rule.names).chain(own.iter().cloned()))
        };
        let mut exempt = names(shipped.exempt, &changes.exempt);
        let extensions = crate::languages().flat_map(|(_, language)| language.extensions.keys());
        exempt.extend(extensions.map(|extension| format!("*.{extension}")));
        Self::from_data(SecretNames { secret: names(shipped.secret, &changes.extra), exempt })
    }

    pub fn from_data(SecretNames { secret, exempt }: SecretNames) -> Result<Self> {
        Ok(Self { secret: compile(secret)?, exempt: compile(exempt)? })
    }

    /// The list for the inspector, which meets names in git data, where no jail can withhold them.
    pub fn as_data(&self) -> SecretNames {
        SecretNames { secret: self.secret.patterns().into(), exempt: self.exempt.patterns().into() }
    }

    /// Whether a regular file at this path is a secret, or a backup of one.
    pub fn matches(&self, file: &Path) -> bool {
        let name = file.file_name().map(|name| name.to_string_lossy().to_lowercase());
        file.parent().zip(name).is_some_and(|(dir, name)| self.matches_in(dir, &name, MAX_COPIES))
    }

    fn matches_in(&self, dir: &Path, name: &str, copies: usize) -> bool {
        let is_backup = || {
            copies > 0 && backups::originals(name).iter().any(|name| self.matches_in(dir, name, copies - 1))
        };
        (self.secret.matches_in(dir, name) || is_backup()) && !self.exempt.matches_in(dir, name)
    }
}

/// The ignored files that the user has opened to the tools. What they exempt is among them.
#[derive(Debug, Clone, Default)]
pub struct ShownIgnored {
    shown: Endings,
    exempt: Endings,
}

impl ShownIgnored {
    pub fn new(changes: &config::Secrets) -> Result<Self> {
        // A directory's name already stands for all beneath it, so `.gitignore`'s ways to say that mean the same.
        let plain = |pattern: &String| {
            pattern.trim_start_matches("**/").trim_end_matches("/**").trim_end_matches('/').to_owned()
        };
        let shown = compile(changes.show_ignored.iter().map(plain).collect())?;
        Ok(Self { shown, exempt: compile(changes.exempt.clone())? })
    }

    /// The path is relative to its root, so that no directory around the root can match.
    pub fn matches(&self, file: &Path) -> bool {
        self.exempt.matches(file) || file.ancestors().any(|path| self.shown.matches(path))
    }
}

fn compile(patterns: Vec<String>) -> Result<Endings> {
    Endings::try_from(patterns)
        .map_err(|cause| Code::InvalidConfiguration.because(format!("[secrets] in config.toml: {cause}")))
}
