//! Has the guard model score prose, for as long as its time lasts.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use languages::positions::Checkpoints;
use messages::scan::{Category, Sensitivity};
use protocol::inspector::GuardModel;
use protocol::inspector::Options;
use protocol::{Code, Error, Result};
use rules::Level;

use super::change::ScanTarget;
use super::files::Content;
use super::found::{Found, Outcome, Rule};
use crate::classifier::Classifier;

pub const SCORE: Rule = Rule::new(
    "guard-model",
    Category::AgentInstruction,
    Level::Warn,
    "A classifier takes this text for a prompt injection. It can be wrong either way.",
    "Read the passage before an agent does.",
);
/// The least score that is reported at each sensitivity.
const THRESHOLDS: [(f32, Sensitivity); 3] =
    [(0.9, Sensitivity::Low), (0.5, Sensitivity::Medium), (0.25, Sensitivity::High)];
const OUT_OF_TIME: &str = "the rules read it, but the guard model ran out of time (limits.guard_seconds)";

#[derive(Default)]
pub struct Guard {
    model: Option<GuardModel>,
    time: Duration,
    classifier: OnceLock<Classifier>,
}

/// The model's part in one scan.
pub struct Scoring<'a> {
    classifier: &'a Classifier,
    time: Duration,
}

impl Guard {
    pub fn new(options: &Options) -> Self {
        let time = Duration::from_secs(options.guard_seconds.into());
        Self { model: options.guard_model.clone(), time, classifier: OnceLock::new() }
    }

    /// Unless the caller says otherwise, a model that was given is used.
    pub fn start(&self, wanted: Option<bool>) -> Result<Option<Scoring<'_>>> {
        if !wanted.unwrap_or(self.model.is_some()) {
            return Ok(None);
        }
        let model = self.model.as_ref().ok_or_else(|| {
            let build =
                if cfg!(feature = "guard-model") { "" } else { " built with `--features guard-model`" };
            Code::InvalidArgument.because(format!(
                "`useGuardModel` needs a local model, and none is ever downloaded. Start a glovebox{build} \
                 with --guard-model DIR"
            ))
        })?;
        if self.classifier.get().is_none() {
            let _ = self.classifier.set(Classifier::load(model).map_err(unusable)?);
        }
        Ok(self.classifier.get().map(|classifier| Scoring { classifier, time: self.time }))
    }
}

impl Scoring<'_> {
    /// Scores all of a string, or fails.
    pub fn whole(&self, name: &str, text: &str) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        match self.text(name, &text.replace("\r\n", "\n"), "", Instant::now() + self.time, &mut found)? {
            true => Ok(found),
            false => Err(Code::LimitExceeded.because(
                "the guard model ran out of time. Check the text in parts, or raise limits.guard_seconds",
            )),
        }
    }

    /// Scores the prose in scope and the file `named`, starting with what an agent reads first.
    pub fn files(&self, change: &ScanTarget, named: &[u8]) -> Result<Outcome> {
        let deadline = Instant::now() + self.time;
        let mut queue = Vec::new();
        for (path, entry) in change.head.entries.iter().filter(|(path, _)| change.scope.holds(path)) {
            let name = String::from_utf8_lossy(path);
            let is_loaded = rules::is_loaded_by_host(&name);
            let is_own = matches!(entry.content, Content::File(_) | Content::Blob(_));
            let before = change.base.and_then(|base| Some((base, base.entries.get(path)?)));
            if (path == named || rules::is_prose(&name))
                && (is_own || is_loaded)
                && change.scope.exclusion(path).is_none()
                && !before.is_some_and(|(base, before)| change.is_same(path, entry, base, before))
            {
                let is_readme = name.to_lowercase().contains("readme");
                queue.push(((!is_loaded, entry.ignored, name.matches('/').count(), !is_readme), path, name));
            }
        }
        queue.sort();
        let mut outcome = Outcome::default();
        for (_, path, name) in queue {
            // The rules have already named a file that cannot be read.
            let Some(text) = change.head.text(path) else { continue };
            let old = change.base.and_then(|base| base.text(path)).unwrap_or_default();
            if !self.text(&name, &text, &old, deadline, &mut outcome.found)? {
                outcome.skip(&name, OUT_OF_TIME, false);
            }
        }
        Ok(outcome)
    }

    /// Scores each window that holds a line which `old` lacks. Returns whether there was time for all.
    fn text(
        &self,
        name: &str,
        text: &str,
        old: &str,
        deadline: Instant,
        found: &mut Vec<Found>,
    ) -> Result<bool> {
        let old: HashSet<_> = old.lines().collect();
        let is_new = |line: &&str| !line.trim().is_empty() && !old.contains(line);
        let mut new_lines = text.lines().filter(is_new).map(|line| span_in(text, line)).peekable();
        let checkpoints = Checkpoints::new(text);
        let mut next = Some(0);
        while let Some(start) = next {
            while new_lines.next_if(|line| line.end <= start).is_some() {}
            let Some(new_line) = new_lines.peek() else { break };
            if Instant::now() >= deadline {
                return Ok(false);
            }
            let window = self.classifier.window(text, start).map_err(unusable)?;
            next = window.next;
            if new_line.start >= window.bytes.end {
                continue;
            }
            let score = self.classifier.score(&window).map_err(unusable)?;
            if let Some(&(_, sensitivity)) = THRESHOLDS.iter().find(|(least, _)| score >= *least) {
                let passage = &text[window.bytes];
                let position = checkpoints.position(text, start);
                let last = checkpoints.position(text, start + passage.trim_end().len());
                let message = format!(
                    "the guard model scores the text from here to line {} at {score:.2}",
                    last.line + 1
                );
                let rule = Rule { sensitivity, ..SCORE };
                found.push(Found { position, end: last, ..rule.found(name, message, passage) });
            }
        }
        Ok(true)
    }
}

fn span_in(text: &str, part: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn unusable(error: anyhow::Error) -> Error {
    Code::InvalidConfiguration.because(format!("the guard model cannot be used: {error:#}"))
}
