//! What the tests of this crate, and of the crates above it, share.

use std::path::{Path, PathBuf};
use std::process::Command;

use messages::ledger::Mention;
use proptest::test_runner::{Config, RngSeed};
use protocol::RealPath;

use crate::positions::Cursor;
use crate::prose::{Around, is_word};
use crate::words::Word;

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Config::default() }
}

/// A project in a temporary directory.
pub struct TempProject {
    pub dir: PathBuf,
    _guard: tempfile::TempDir,
}

impl TempProject {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let project = Self { dir: guard.path().real_path().unwrap(), _guard: guard };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn fifo(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.dir.join(name)).status().unwrap().success());
    }

    pub fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(arguments.split(' '));
        let output = git.current_dir(&self.dir).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.dir).unwrap().display().to_string()
    }
}

/// The first `x` that stands alone.
pub fn around(text: &str) -> Around<'_> {
    let is_alone = |at: &usize| !text[..*at].ends_with(is_word) && !text[at + 1..].starts_with(is_word);
    let at = text.match_indices('x').map(|(at, _)| at).find(is_alone).unwrap();
    Around::new(text, at..at + 1)
}

pub fn path(qualifier: &str) -> Mention {
    Mention::Path { qualifier: qualifier.into() }
}

/// Checks what each `x` in each source is: `Role`, then `>alias`, `!` if exported, and `+default`.
/// Also checks that the prefilter lets every alias through.
#[track_caller]
pub fn check_roles(file: &str, cases: &[(&str, &str)]) {
    let language = crate::serving(Path::new(file)).unwrap();
    for (text, expected) in cases {
        let outline = (language.outline)(Path::new(file), text).unwrap();
        let (mut cursor, mut roles) = (Cursor::default(), Vec::new());
        for found in Word::new("x", language.spelling).matches(text) {
            let syntax = outline.syntax(text, cursor.advance(text, found.start));
            if syntax.alias.is_some() || syntax.default_export {
                let is_found = language.may_alias_anywhere(text) || (language.may_alias)(text, found);
                assert!(is_found, "the prefilter misses an alias in {text}");
            }
            let alias = syntax.alias.map(|a| format!(">{}{}", a.name, if a.exported { "!" } else { "" }));
            let default = if syntax.default_export { "+default" } else { "" };
            roles.push(format!("{:?}{}{default}", syntax.role, alias.unwrap_or_default()));
        }
        assert_eq!(roles.join(" "), *expected, "in {text}");
    }
}

/// Checks each source's declarations: `kind:Container.name`, with `.kind` for a member. Also checks
/// that the prefilter lets every one through.
#[track_caller]
pub fn check_declarations(file: &str, cases: &[(&str, &str)]) {
    let language = crate::serving(Path::new(file)).unwrap();
    for (text, expected) in cases {
        let outline = (language.outline)(Path::new(file), text).unwrap();
        let mut found = Vec::new();
        for mut declared in outline.declarations(Path::new(file), text, |_| true) {
            let passes = Word::new(&declared.name, language.spelling).matches(text).any(|name| {
                Cursor::default().advance(text, name.start) == declared.position
                    && (language.may_declare)(text, name)
            });
            assert!(passes, "the prefilter misses {} in {text}", declared.name);
            declared.containers.push(declared.name);
            let dot = if declared.member { "." } else { "" };
            found.push(format!("{dot}{}:{}", declared.kind, declared.containers.join(".")));
        }
        assert_eq!(found.join(" "), *expected, "in {text}");
    }
}

/// Checks that no `x` in these sources would cost a parse.
#[track_caller]
pub fn check_plain_uses(language: &str, sources: &[&str]) {
    let language = crate::named(language).unwrap();
    let word = Word::new("x", language.spelling);
    for text in sources {
        let flagged = |name: std::ops::Range<_>| {
            (language.may_alias)(text, name.clone()) || (language.may_declare)(text, name)
        };
        assert_eq!(word.matches(text).map(flagged).max(), Some(false), "in {text}");
    }
}

/// Checks what can reach each declaration that is judged alone: `name:Reach`.
#[track_caller]
pub fn check_reach(file: &str, text: &str, expected: &str) {
    let project = TempProject::new(&[(file, text)]);
    let path = project.dir.join(file);
    let language = crate::serving(&path).unwrap();
    let outline = (language.outline)(&path, text).unwrap();
    let tree = crate::syntax::parse(&(crate::grammar_for(&path).unwrap().language)(), text.into()).unwrap();
    let declared = outline.declarations(&path, text, |_| true);
    let offsets = Vec::from_iter(declared.iter().map(|it| outline.offset(text, it.position).unwrap()));
    let reaches = language.reach.unwrap()(&path, text, &tree, &offsets).unwrap();
    let found =
        declared.iter().zip(reaches).filter_map(|(it, reach)| Some(format!("{}:{:?}", it.name, reach?)));
    assert_eq!(Vec::from_iter(found).join(" "), expected, "in {text}");
}
