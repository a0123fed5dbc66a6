//! The report for a person. No line starts with the repository's text.

use std::collections::BTreeMap;

use analysis::{Finding, Report, Skip, count, first_of};
use messages::scan::{Category, Mode, POLICY_FILE, Severity};

use super::Judged;

/// Of the files that were left out for one harmless reason.
const MAX_NAMES: usize = 3;
/// Of the other places at which a warning or a note says the same.
const MAX_PLACES: usize = 5;

pub fn render(judged: &Judged) -> String {
    let report = &judged.report;
    let mut lines = Vec::from_iter(judged.weak_jail());
    for group in report.grouped() {
        let Finding { severity, file, line, rule, message, remedy, fingerprint, .. } = group[0];
        lines.push(format!("{:<7} {file}:{line} [{rule}] {message}", severity.to_string()));
        lines.extend(other_places(&group).map(|places| format!("        {places}")));
        if *severity != Severity::Note {
            lines.push(format!("        {remedy} Fingerprint: {fingerprint}"));
        }
    }
    let mut harmless: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for skip in &report.skipped {
        if skip.untrusted {
            lines.push(format!("review  {}", unexamined(skip)));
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
    lines.extend(advice(report));
    lines.extend(conclusion(report));
    lines.join("\n")
}

pub fn other_places(group: &[&Finding]) -> Option<String> {
    let (first, others) = group.split_first().filter(|(_, others)| !others.is_empty())?;
    // A reviewer must be told of every file of instructions that a change touches.
    let lists_edits = first.severity == Severity::Note && first.category == Category::AgentInstruction;
    let places = others.iter().map(|it| format!("{}:{}", it.file, it.line));
    Some(format!("Also at {}.", first_of(if lists_edits { usize::MAX } else { MAX_PLACES }, places)))
}

pub fn unexamined(Skip { file, reason, fingerprint, .. }: &Skip) -> String {
    let fingerprint = fingerprint.as_ref().map(|it| format!(". Fingerprint: {it}")).unwrap_or_default();
    format!("{file} was not examined: {reason}{fingerprint}")
}

/// How to go on.
pub fn advice(report: &Report) -> Vec<String> {
    // A policy counts from where this run read it: a base, `--policy`, or nowhere.
    let policy = report.policy.as_ref().map_or(POLICY_FILE, |name| name.as_str());
    let taking_effect = match (&report.base, &report.policy) {
        (Some(_), _) => ", which counts once the base has it",
        (None, None) => " and name that file with --policy",
        (None, Some(_)) => "",
    };
    let mut lines = Vec::new();
    let is_grave = |it: &Finding| report.mode == Mode::Strict && it.severity <= Severity::Review;
    if report.findings.iter().any(is_grave) || report.skipped.iter().any(|it| it.fingerprint.is_some()) {
        lines.push(format!(
            "To accept what you have reviewed, pass --accept FINGERPRINT, or add the entry from \
             --print-baseline to {policy}{taking_effect}."
        ));
    }
    if report.skipped.iter().any(|skip| skip.untrusted) {
        lines.push(format!(
            "To pass over a file whatever it holds, add it to `exclude` in {policy}{taking_effect}."
        ));
    }
    lines
}

/// What was judged, and then the verdict.
pub fn conclusion(report: &Report) -> Vec<String> {
    let of = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    let unexamined = report.skipped.iter().filter(|skip| skip.untrusted).count();
    let mut lines = Vec::from_iter(report.judged.as_ref().map(ToString::to_string));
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
