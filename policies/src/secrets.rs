//! The one list of secret file names.

use std::ffi::OsStr;
use std::path::Path;

use protocol::inspect::SecretNames;
use protocol::{Code, Result, config};
use serde::Deserialize;

use crate::{Names, Reason};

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

#[derive(Debug, Clone)]
pub struct SecretList {
    secret: Names,
    exempt: Names,
}

impl SecretList {
    /// The shipped list with the user's changes.
    pub fn new(changes: &config::Secrets) -> Result<Self> {
        let shipped: File = toml::from_str(include_str!("../secrets.toml")).expect("the shipped list parses");
        let names = |rules: Vec<Rule>, own: &[String]| {
            let invalid =
                |cause| Code::InvalidConfiguration.because(format!("[secrets] in config.toml: {cause}"));
            if let Some(path) = own.iter().find(|pattern| pattern.contains('/')) {
                return Err(invalid(format!(
                    "'{path}' holds a slash, but patterns match a file's name alone"
                )));
            }
            let patterns: Vec<_> =
                rules.into_iter().flat_map(|rule| rule.names).chain(own.iter().cloned()).collect();
            Names::try_from(patterns).map_err(|error| invalid(error.to_string()))
        };
        Ok(Self {
            secret: names(shipped.secret, &changes.extra)?,
            exempt: names(shipped.exempt, &changes.exempt)?,
        })
    }

    /// The list for the inspector, which meets names in git data, where no jail can withhold them.
    pub fn as_data(&self) -> SecretNames {
        let mut names =
            SecretNames { secret: self.secret.patterns().into(), exempt: self.exempt.patterns().into() };
        let extensions = crate::languages().flat_map(|(_, language)| language.extensions.keys());
        names.exempt.extend(extensions.map(|extension| format!("?*.{extension}")));
        names
    }

    /// Whether a regular file of this name is a secret.
    pub fn matches(&self, file: &Path) -> bool {
        self.secret.matches(file) && !self.exempt.matches(file) && crate::for_source(file).is_none()
    }
}

pub fn is_git_dir(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(extra: &str, exempt: &str) -> Result<SecretList> {
        SecretList::new(&config::Secrets { extra: vec![extra.into()], exempt: vec![exempt.into()] })
    }

    #[test]
    fn names_decide_what_is_secret() {
        let list = list("*.Token", "test.pem").unwrap();
        for name in [".env", "a/.ENV.local", "prod.env", "id_rsa", "tls.key", ".npmrc", "api.token"] {
            assert!(list.matches(Path::new(name)), "{name}");
        }
        for name in [".env.example", ".env.ts", "credentials.py", "id_rsa.pub", "test.pem", ".env/a.txt"] {
            assert!(!list.matches(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        assert!(list("config/prod.json", "x").unwrap_err().message.contains("slash"));
        assert_eq!(list("[a", "x").unwrap_err().code, Code::InvalidConfiguration);
    }
}
