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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn list(extra: &str, exempt: &str) -> Result<SecretList> {
        let (extra, exempt) = (vec![extra.into()], vec![exempt.into()]);
        SecretList::new(&config::Secrets { extra, exempt, ..Default::default() })
    }

    #[track_caller]
    fn check(list: &SecretList, secret: &str, open: &str) {
        for (names, is_secret) in [(secret, true), (open, false)] {
            for name in names.split(',').map(str::trim) {
                assert_eq!(list.matches(Path::new(name)), is_secret, "{name}");
            }
        }
    }

    #[test]
    fn names_decide_what_is_secret() {
        check(
            &list("*.Token", "test.pem").unwrap(),
            ".env, a/.ENV.local, prod.env, id_rsa, tls.key, .npmrc, api.token, prod.tfvars.json, serviceAccountKey.json",
            ".env.example, .env.ts, credentials.py, id_rsa.pub, test.pem, .env/a.txt, environment.yml",
        );
    }

    #[test]
    fn a_backup_of_a_secret_is_a_secret() {
        check(
            &list("*.token", "test.pem").unwrap(),
            ".env~, #.env#, .npmrc.swp, .id_rsa.swo, .secrets.yml.un~, id_rsa.OLD, id_rsa_old, tls.key.bak2, \
             tls.key.1, tls.key.~12~, tls.key.2024-01-31, tls.key-20240131, tls.key.bak.3.orig~, a.token.save, \
             terraform.tfstate.1703700000.backup, credentials (1).json, secrets - Copy (2).yaml, secrets copy.yaml, \
             secrets.old.json, secrets.local.yml, secrets_BACKUP_4711.yml, .netrc___jb_old___, .kube/config.bak",
            "notes.txt~, a.bak, .bak, ~, ##, 2024, test.pem.bak, credentials.py.orig, credentials.old.py, \
             secrets-2.yaml, id_rsa.pub.old, credentials-bold, config.bak",
        );
    }

    #[test]
    fn a_pattern_can_name_directories() {
        check(
            &list("Deploy/*/prod.json", "fixtures/*.pem").unwrap(),
            "/home/a/.docker/config.json, .KUBE/Config, .ssh/id_work, a/deploy/eu/prod.json, a.pem, fixtures/a/b.pem",
            "config.json, docker/config.json, .kube/a/config, .ssh/id_work.pub, deploy/prod.json, a/fixtures/b.pem",
        );
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for pattern in ["/etc/a.json", "config/", "a/**/b", "../a", "[a"] {
            assert_eq!(list(pattern, "x").unwrap_err().code, Code::InvalidConfiguration, "{pattern}");
        }
    }

    #[test]
    fn a_shown_directory_opens_all_beneath_it() {
        let show_ignored = ["build/", "docs/gen/**", "*.log"].map(String::from).into();
        let changes = config::Secrets { show_ignored, exempt: vec!["test.*".into()], extra: Vec::new() };
        let shown = ShownIgnored::new(&changes).unwrap();
        for file in ["build/a/b.txt", "a/Build/b", "docs/gen/a.md", "a/b.log", "a/test.pem"] {
            assert!(shown.matches(Path::new(file)), "{file}");
        }
        for file in ["builds/a", "gen/a.md", "test.d/a.txt"] {
            assert!(!shown.matches(Path::new(file)), "{file}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_original_is_shorter_than_its_copy(name in "(é|a|bak|swp|copy|[-._~#() 0-9]){0,10}") {
            prop_assert!(backups::originals(&name).iter().all(|original| original.len() < name.len()));
        }
    }
}
