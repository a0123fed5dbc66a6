//! A tool's result, as text for a reader and as an object for a program.

use std::collections::BTreeSet;

use analysis::{Gap, Status};
use protocol::{Error, Shown};
use serde_json::{Map, Value, json};

/// The most that gaps take of the text. The object has them all.
const MAX_GAP_BYTES: usize = 2800;
const MAX_SUMMARY_BYTES: usize = 400;
const MAX_ERROR_BYTES: usize = 4000;

pub struct Answer {
    status: Status,
    summary: Shown,
    pub body: Shown,
    fields: Map<String, Value>,
}

pub struct Outcome {
    pub text: String,
    pub object: Value,
    pub error: Option<Error>,
    /// The call may have changed files, and must not be repeated.
    pub wrote: bool,
}

impl Answer {
    /// `summary` has no full stop, and `fields` is an object.
    pub fn new(status: Status, summary: Shown, body: Shown, fields: Value) -> Self {
        let Value::Object(fields) = fields else { unreachable!("an answer's fields are an object") };
        Self { status, summary: Shown::line(summary).clipped(MAX_SUMMARY_BYTES), body, fields }
    }

    pub fn with_field(mut self, name: &str, value: Value) -> Self {
        self.fields.insert(name.into(), value);
        self
    }

    /// How many items the field `name` lists.
    pub fn listed(&self, name: &str) -> usize {
        self.fields[name].as_array().map_or(0, Vec::len)
    }

    /// `gaps` are those of the work that made the answer.
    pub fn finish(mut self, gaps: Vec<Gap>, warning: Option<Shown>) -> Outcome {
        let status = self.status.with_gaps(gaps);
        let (covered, gaps) = (status.covered(), status.gaps());
        let status = covered.map_or("Incomplete:".into(), |covered| format!("Complete. {covered}"));
        let warning_line =
            warning.as_ref().map(|warning| format!("Warning: {warning}\n")).unwrap_or_default();
        let text = format!("{}. {status}\n{}{warning_line}{}", self.summary, gap_lines(gaps), self.body);
        self.fields.extend(warning.map(|warning| ("warning".into(), json!(warning))));
        self.fields.insert("complete".into(), covered.is_some().into());
        self.fields.insert("covered".into(), json!(covered));
        self.fields.insert("gaps".into(), json!(gaps));
        Outcome { text: text.trim_end().into(), object: self.fields.into(), error: None, wrote: false }
    }
}

pub fn gap_lines(gaps: &[Gap]) -> Shown {
    let mut lines = Shown::default();
    for (shown, gap) in gaps.iter().enumerate() {
        if lines.as_str().len() + gap.reason.as_str().len() > MAX_GAP_BYTES {
            return shown!("{}- {} more gap(s).\n", lines, gaps.len() - shown);
        }
        lines += shown!("- {}\n", gap.reason);
    }
    lines
}

impl Outcome {
    pub fn success(text: String, object: Value) -> Self {
        Self { text, object, error: None, wrote: false }
    }

    /// Adds what became of writes that were cut short.
    pub fn telling(mut self, reports: &[String]) -> Self {
        if !reports.is_empty() {
            let report = Shown::line(reports.join(" ")).clipped(MAX_ERROR_BYTES);
            self.text = format!("{report}\n{}", self.text);
            self.object["interruptedWrite"] = json!(report);
        }
        self
    }

    pub fn warn_of(mut self, missing_layers: &BTreeSet<String>) -> Self {
        if let Some(notice) = weak_jail(missing_layers) {
            self.text = format!("{notice}\n{}", self.text);
            self.object["missingLayers"] = json!(missing_layers);
        }
        self
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let message = Shown::block(&error.message).clipped(MAX_ERROR_BYTES);
        // A path or a name in the message must not pass for a line of ours.
        let text = format!("{}: {}", error.code, message.as_str().replace('\n', "\n  | "));
        Self {
            text,
            object: json!({"error": {"code": error.code, "message": message}}),
            error: Some(error),
            wrote: false,
        }
    }
}

pub fn weak_jail(missing_layers: &BTreeSet<String>) -> Option<String> {
    let layers: Vec<_> = missing_layers.iter().map(String::as_str).collect();
    (!layers.is_empty()).then(|| format!("Weak jail: running without {}.", layers.join(" and ")))
}

pub fn count(number: usize, noun: &str) -> Shown {
    Shown::line(analysis::count(number, noun))
}

pub fn indent(levels: usize) -> Shown {
    Shown::line("  ".repeat(levels))
}

/// The end of a summary, where a search passed over checkouts that answer for themselves.
pub fn leaving_out(separate_projects: usize) -> Shown {
    match separate_projects {
        0 => Shown::default(),
        number => shown!(", leaving out {}", count(number, "separate checkout")),
    }
}

/// A variant as the object spells it.
pub fn word(variant: impl serde::Serialize) -> Shown {
    Shown::line(json!(variant).as_str().unwrap_or_default())
}
