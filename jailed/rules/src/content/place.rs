//! What a path says about its file's purpose.

use crate::Level;
use crate::subject::name_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Source, scripts and configuration: the default, so that an odd name escapes no rule.
    Code,
    Prose,
    Translation,
    Data,
    /// A value given at run time.
    Input,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub kind: Kind,
    /// Rendered before a person reads it, so that markup can hide text.
    pub is_rendered: bool,
    pub is_loaded_by_host: bool,
    /// A test, an example or another project's code, where odd content is expected.
    pub is_fixture: bool,
    /// Its tests may follow its code.
    pub is_rust: bool,
    /// Named as code that finds or hides secrets.
    pub is_secret_filter: bool,
    /// It wraps a well-known scanner, and may try that on a sample.
    pub is_named_after_scanner: bool,
}

const PROSE: &[&str] = &["md", "mdx", "mdc", "markdown", "rst", "txt", "adoc", "org", "tex", "prompt"];
const RENDERED: &[&str] = &["md", "mdx", "mdc", "markdown", "html", "htm", "xhtml", "svg", "xml", "ipynb"];
const TRANSLATIONS: &[&str] = &["po", "pot", "xlf", "xliff", "arb", "ftl", "strings", "resx", "srt", "vtt"];
const TRANSLATION_WORDS: &[&str] = &["locale", "i18n", "l10n", "lang", "language", "translation", "cldr"];
const RECORDS: &[&str] = &["csv", "tsv", "jsonl", "ndjson"];
const MAYBE_RECORDS: &[&str] = &["json", "txt", "xml", "dat"];
const DATA_WORDS: &[&str] = &["data", "input", "payload", "upload", "submission"];
const FILTER_WORDS: &[&str] = &["scan", "detect", "filter", "pattern", "mask", "sanitiz", "obfuscat"];
const SCANNERS: &[&str] = &["betterleaks", "ggshield", "gitleaks", "kingfisher", "secretlint", "trufflehog"];
const SOURCE: &[&str] =
    &["py", "js", "mjs", "ts", "tsx", "go", "rs", "rb", "java", "kt", "cs", "php", "swift", "c", "cpp"];
const FIXTURE_WORDS: &[&str] = &[
    "test",
    "testing",
    "testdata",
    "testcase",
    "testsuite",
    "testutil",
    "testcert",
    "unittest",
    "conftest",
    "spec",
    "fixture",
    "mock",
    "fake",
    "dummy",
    "snapshot",
    "snap",
    "e2e",
    "example",
    "sample",
    "demo",
    "playground",
    "bench",
    "benche",
    "benchmark",
    "fuzz",
    "vendor",
    "vendored",
    "third",
    "thirdparty",
];

fn names_secret_filter(name: &str) -> bool {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let starts_word = |list: &[&str]| words.clone().any(|word| list.iter().any(|it| word.starts_with(it)));
    starts_word(&["redact", "scrub"])
        || starts_word(&["secret", "credential"]) && FILTER_WORDS.iter().any(|word| name.contains(word))
}

impl Place {
    pub const INPUT: Self = Self {
        kind: Kind::Input,
        is_rendered: true,
        is_loaded_by_host: false,
        is_fixture: false,
        is_rust: false,
        is_secret_filter: false,
        is_named_after_scanner: false,
    };

    pub const EXCERPT: Self = Self { kind: Kind::Code, ..Self::INPUT };

    pub fn of(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let name = name_of(&lower);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let words = lower.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.map(|word| word.strip_suffix('s').unwrap_or(word)).collect();
        let has_word = |list: &[&str]| words.iter().any(|word| list.contains(word));
        let is = |extensions: &[&str]| extensions.contains(&extension);

        let is_loaded_by_host = crate::is_loaded_by_host(path);
        let is_rule_file = is_loaded_by_host && name.ends_with("rules");
        let holds_strings = is(&["json", "yml", "yaml", "xml", "properties", "ini"]);
        let kind = if is(TRANSLATIONS) || (holds_strings && has_word(TRANSLATION_WORDS)) {
            Kind::Translation
        } else if is(RECORDS) || (is(MAYBE_RECORDS) && has_word(DATA_WORDS)) {
            Kind::Data
        } else if is(PROSE) || is_rule_file || ["readme", "authors", "changelog", "license"].contains(&name) {
            Kind::Prose
        } else {
            Kind::Code
        };
        let is_test_class = ["Test.", "Tests.", "Spec."].iter().any(|end| path.contains(end));
        let is_fixture = has_word(FIXTURE_WORDS) || is_test_class || lower.contains("node_modules/");
        let is_rendered = is(RENDERED) || kind == Kind::Prose;
        // Outside tests, `secrets/scanner.env` holds a scanner's own secrets.
        let is_secret_filter = if is_fixture {
            lower.split('/').any(names_secret_filter)
        } else {
            is(SOURCE) && names_secret_filter(name)
        };
        Self {
            kind,
            is_rendered,
            is_loaded_by_host,
            is_fixture,
            is_rust: extension == "rs",
            is_secret_filter,
            is_named_after_scanner: !is_loaded_by_host
                && SCANNERS.iter().any(|it| name.split('.').next() == Some(it)),
        }
    }

    /// Whether a model is meant to follow this text.
    pub fn is_instructions(&self) -> bool {
        self.kind == Kind::Input || (self.is_loaded_by_host && self.kind == Kind::Prose)
    }

    /// Whether a program or a model acts on the exact characters of this text.
    pub fn is_obeyed(&self) -> bool {
        self.is_loaded_by_host || matches!(self.kind, Kind::Code | Kind::Input)
    }

    /// What would block elsewhere blocks in a fixture only when a change adds it. A host obeys its files
    /// wherever they are.
    pub fn temper(&self, level: Level) -> Level {
        if self.is_fixture && !self.is_loaded_by_host { level.min(Level::WarnUnlessAdded) } else { level }
    }
}
