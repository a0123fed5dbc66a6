//! The report for a person. No line starts with the repository's text.

use std::collections::BTreeMap;

use analysis::{Finding, Report, count, first_of};
use messages::scan::{Mode, POLICY_FILE, Severity};

use super::Judged;

/// Of the files that were left out for one harmless reason.
const MAX_NAMES: usize = 3;

pub fn render(judged: &Judged) -> String {
    let report = &judged.report;
    let mut lines = Vec::from_iter(judged.weak_jail());
    for Finding { severity, file, line, rule, message, remedy, fingerprint, .. } in &report.findings {
        lines.push(format!("{:<7} {file}:{line} [{rule}] {message}", severity.to_string()));
        if *severity != Severity::Note {
            lines.push(format!("        {remedy} Fingerprint: {fingerprint}"));
        }
    }
    let mut harmless: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for skip in &report.skipped {
        if skip.untrusted {
            lines.push(format!("review  {} was not examined: {}", skip.file, skip.reason));
        } else {
            harmless.entry(&skip.reason).or_default().push(skip.file.as_str());
        }
    }
    for (reason, files) in harmless {
        lines.push(format!("skipped {} ({reason})", first_of(MAX_NAMES, files.iter())));
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.extend(conclusion(report));
    lines.join("\n")
}

/// How to go on, and then the verdict.
pub fn conclusion(report: &Report) -> Vec<String> {
    let of = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    let unexamined = report.skipped.iter().filter(|skip| skip.untrusted).count();
    let mut lines = Vec::new();
    if report.mode == Mode::Strict && of(Severity::Block) + of(Severity::Review) > 0 {
        lines.push(format!(
            "To accept a finding that you have reviewed, pass --accept FINGERPRINT, or add the entry from \
             --print-baseline to {POLICY_FILE}."
        ));
    }
    if unexamined > 0 {
        lines.push(format!(
            "To pass over a file that you have reviewed, add it to `exclude` in {POLICY_FILE}."
        ));
    }
    let counts = [
        (of(Severity::Block), "blocking"),
        (of(Severity::Review), "to review"),
        (unexamined, "not examined"),
        (report.totals.accepted as usize, "accepted"),
        (report.totals.unlisted as usize, "more not listed"),
    ];
    let mut parts: Vec<_> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    let minor = [(of(Severity::Warning), "warning"), (of(Severity::Note), "note")];
    parts.extend(minor.iter().filter(|(number, _)| *number > 0).map(|&(number, noun)| count(number, noun)));
    lines.push(format!(
        "{}{}: {}; {} examined{}.",
        report.verdict,
        if report.mode == Mode::Advisory { " (advisory)" } else { "" },
        if parts.is_empty() { "no findings".into() } else { parts.join(", ") },
        count(report.totals.files as usize, "file"),
        report.base.as_ref().map(|base| format!(" against {:.12}", base.as_str())).unwrap_or_default(),
    ));
    lines
}
