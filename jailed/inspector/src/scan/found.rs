//! A finding before it is judged.

use languages::positions::Checkpoints;
use messages::scan::{Category, Sensitivity, Skip};
use protocol::Position;
use rules::{Hit, Level};
use sha2::{Digest, Sha256};

const FINGERPRINT_BYTES: usize = 16;
const ASSIGNED_SECRET: &str = "secret-assigned";

#[derive(Clone, Copy)]
pub struct Rule {
    pub id: &'static str,
    pub category: Category,
    /// The usual one. A finding's context may raise or lower it.
    pub level: Level,
    pub sensitivity: Sensitivity,
    pub reason: &'static str,
    pub remedy: &'static str,
}

#[derive(Clone)]
pub struct Found {
    pub rule: Rule,
    pub level: Level,
    /// The file that the rule was applied to, by which a policy and a fingerprint know the finding.
    pub file: String,
    /// The file to show it in, if that is another: the script that changed, or what a symlink leads to.
    pub shown_in: Option<String>,
    pub position: Position,
    pub end: Position,
    pub line_hash: Option<String>,
    /// The clone lacks the base's version of the file, which may have held the same.
    pub may_be_old: bool,
    pub message: String,
    /// A hash of what was found, whatever its line endings.
    pub content: [u8; 32],
    pub commit: Option<String>,
    pub also_quotes: Vec<String>,
}

/// What came of looking at some files.
#[derive(Default)]
pub struct Outcome {
    pub found: Vec<Found>,
    pub skipped: Vec<Skip>,
    pub files: u64,
    pub bytes: u64,
}

impl Outcome {
    pub fn skip(&mut self, file: &str, reason: impl Into<String>, untrusted: bool) {
        self.skipped.push(Skip { file: file.into(), reason: reason.into(), untrusted, fingerprint: None });
    }

    pub fn add(&mut self, other: Self) {
        self.found.extend(other.found);
        self.skipped.extend(other.skipped);
        self.files += other.files;
        self.bytes += other.bytes;
    }
}

impl Rule {
    /// One of the engine's own, which no text of a file triggers.
    pub const fn new(
        id: &'static str,
        category: Category,
        level: Level,
        reason: &'static str,
        remedy: &'static str,
    ) -> Self {
        Self { id, category, level, sensitivity: Sensitivity::Low, reason, remedy }
    }

    pub fn found(self, file: &str, message: String, content: &str) -> Found {
        let content = Sha256::digest(content.replace("\r\n", "\n")).into();
        Found {
            rule: self,
            level: self.level,
            file: file.into(),
            shown_in: None,
            position: Position::default(),
            end: Position::default(),
            line_hash: None,
            may_be_old: false,
            message,
            content,
            commit: None,
            also_quotes: Vec::new(),
        }
    }
}

impl Found {
    pub fn of_hits(file: &str, text: &str, hits: Vec<Hit>) -> Vec<Self> {
        if hits.is_empty() {
            return Vec::new();
        }
        let checkpoints = Checkpoints::new(text);
        let locate = |Hit { rule, level, range, message, content, also_quotes }| {
            let rules::Rule { id, category, level: usual, sensitivity, reason, remedy } = rule;
            let rule =
                Rule { id, category: *category, level: *usual, sensitivity: *sensitivity, reason, remedy };
            let [position, end] =
                [range.start, range.end].map(|at| checkpoints.position(text, text.floor_char_boundary(at)));
            Self { level, position, end, also_quotes, ..rule.found(file, message, &content) }
        };
        hits.into_iter().map(locate).collect()
    }

    pub fn shown_file(&self) -> &str {
        self.shown_in.as_ref().unwrap_or(&self.file)
    }

    /// Baselines store it, so how it is made never changes. It covers the file, or a hook that was
    /// accepted as a fixture could be moved to where it runs.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_under(self.rule.id)
    }

    /// The rules and fingerprints by which it may have been accepted. A secret that was known only by its
    /// variable's name stays accepted once its provider has a rule.
    pub fn identities(&self) -> impl Iterator<Item = (&'static str, String)> {
        let general = (self.rule.category == Category::Secret).then_some(ASSIGNED_SECRET);
        [self.rule.id].into_iter().chain(general).map(|rule| (rule, self.fingerprint_under(rule)))
    }

    fn fingerprint_under(&self, rule: &str) -> String {
        let hash = Sha256::new().chain_update(format!("{rule}\0{}\0", self.file));
        hex::encode(&hash.chain_update(self.content).finalize()[..FINGERPRINT_BYTES])
    }
}
