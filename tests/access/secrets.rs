//! The names that are withheld.

use std::path::Path;

use policies::{SecretList, ShownIgnored};
use protocol::{Code, Result, config};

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
