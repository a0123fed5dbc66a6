//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::collections::BTreeMap;

use analysis::Finding;
use messages::scan::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::Result;
use serde_json::{Value, json};

use super::{Judged, blocked, text};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(outcome: &Result<Judged>) -> Value {
    let mut run = match outcome {
        Ok(judged) => run(judged),
        // With no `results` at all, a reader cannot take it for a clean run and close its alerts.
        Err(error) => json!({
            "invocations": [{"executionSuccessful": false, "toolExecutionNotifications": [notice("error", &blocked(error))]}],
            "properties": {"verdict": "blocked"},
        }),
    };
    run["tool"]["driver"]["name"] = "glovebox".into();
    run["tool"]["driver"]["semanticVersion"] = env!("CARGO_PKG_VERSION").into();
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
}

fn run(judged: &Judged) -> Value {
    let report = &judged.report;
    let rules: BTreeMap<_, _> = report.findings.iter().map(|finding| (&finding.rule, finding)).collect();
    let unexamined = |skip| notice("error", &text::unexamined(skip));
    let mut notices: Vec<_> = report.skipped.iter().filter(|skip| skip.untrusted).map(unexamined).collect();
    notices.extend(judged.weak_jail().map(|text| notice("warning", &text)));
    if report.totals.unlisted > 0 {
        notices.push(notice(
            "warning",
            &format!("{} more findings or files are not listed", report.totals.unlisted),
        ));
    }
    json!({
        "tool": {"driver": {"rules": rules.into_values().map(rule).collect::<Vec<_>>()}},
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notices}],
        "columnKind": "utf16CodeUnits",
        "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        "properties": {"verdict": report.verdict, "mode": report.mode},
    })
}

/// GitHub scores every alert by its rule, so nothing here may vary from run to run.
fn rule(finding: &Finding) -> Value {
    let (level, score) = level(finding.usual_severity);
    let reason = finding.reason.as_str();
    json!({
        "id": finding.rule,
        "shortDescription": message(reason.split_inclusive(". ").next().unwrap_or_default().trim_end()),
        "fullDescription": message(reason),
        "help": message(finding.remedy.as_str()),
        "defaultConfiguration": {"level": level},
        "properties": {"tags": ["security", finding.category], "security-severity": score},
    })
}

fn result(finding: &Finding) -> Value {
    let uri = utf8_percent_encode(&finding.raw_file, ESCAPED_IN_URI).to_string();
    let mut fingerprints = json!({"glovebox/v1": finding.fingerprint});
    if let Some(hash) = &finding.line_hash {
        fingerprints["primaryLocationLineHash"] = hash.as_str().into();
    }
    let (end_line, end_column) = finding.end;
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity).0,
        "message": message(finding.message.as_str()),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {
                "startLine": finding.line, "startColumn": finding.column,
                "endLine": end_line, "endColumn": end_column,
            },
        }}],
        "partialFingerprints": fingerprints,
        "properties": {"category": finding.category, "severity": finding.severity},
    })
}

/// SARIF's level, and GitHub's score.
fn level(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::Block => ("error", "8.0"),
        Severity::Review => ("error", "7.0"),
        Severity::Warning => ("warning", "4.0"),
        Severity::Note => ("note", "1.0"),
    }
}

fn notice(level: &str, text: &str) -> Value {
    json!({"level": level, "message": message(text)})
}

/// Even in plain text, SARIF reads brackets as links and braces as placeholders.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
