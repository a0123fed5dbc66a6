//! A scan's report as a tool's answer.

use analysis::{Finding, Report, Skip};
use messages::scan::{BINARY, Mode, Sensitivity};

use crate::tools::prelude::*;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Strictness {
    #[schemars(with = "Option<String>", extend("enum" = ["strict", "advisory"]))]
    pub mode: Option<Mode>,
    #[schemars(with = "Option<String>", extend("enum" = ["low", "medium", "high"]))]
    pub sensitivity: Option<Sensitivity>,
}

#[derive(Hash)]
enum Item<'a> {
    Finding(&'a Finding),
    /// With the number of files like it that are not listed.
    Skip(&'a Skip, usize),
}

pub fn answer(cx: &Context, paging: &Paging, report: &Report) -> Result<Answer> {
    let (binaries, others): (Vec<_>, Vec<_>) =
        report.skipped.iter().partition(|skip| !skip.untrusted && skip.reason.as_str() == BINARY);
    let items: Vec<_> = (report.findings.iter().map(Item::Finding))
        .chain(others.into_iter().map(|skip| Item::Skip(skip, 0)))
        .chain(binaries.first().map(|first| Item::Skip(first, binaries.len() - 1)))
        .collect();
    let unexamined = report.skipped.iter().filter(|skip| skip.untrusted).count();
    if unexamined > 0 {
        cx.add_gap(format!("{} should have been examined and could not be.", count(unexamined, "file")));
    }
    if report.totals.unlisted > 0 {
        cx.add_gap(format!(
            "{} more findings or skipped files are not listed. Scan a smaller directory.",
            report.totals.unlisted
        ));
    }
    let window = paging.window(cx, &items)?;
    let mut previous = None;
    let rows = window.items.iter().map(|item| match *item {
        Item::Finding(finding) => Row {
            heading: "Findings".into(),
            text: describe(finding, previous.replace(finding)),
            value: json!(finding),
        },
        Item::Skip(skip, more) => {
            let (mut value, mut rest) = (json!(skip), Shown::default());
            if more > 0 {
                value["more"] = json!(more);
                rest = shown!(" and {} more", more);
            }
            Row {
                heading: "Not examined".into(),
                text: shown!("  {}{}: {}", skip.file, rest, skip.reason),
                value,
            }
        }
    });
    let mut page = window.fill(cx, rows);
    let skipped = page.take_from(report.findings.len());
    let fields = json!({
        "verdict": report.verdict,
        "mode": report.mode,
        "sensitivity": report.sensitivity,
        "findings": page.values,
        "skipped": skipped,
        "total": report.findings.len(),
        "files": report.totals.files,
        "accepted": report.totals.accepted,
        "cursor": page.cursor,
    });
    let summary = shown!(
        "Verdict: {}{}. {} in {}",
        report.verdict,
        if report.mode == Mode::Advisory { " (advisory)" } else { "" },
        count(report.findings.len(), "finding"),
        count(report.totals.files as usize, "examined file")
    );
    let status = Status::covering(
        Covered::many("Scanned", report.totals.files as usize, "file"),
        "No file was examined.",
    );
    Ok(Answer::new(status, summary, page.text, fields))
}

/// A test file may hold the same finding on dozens of lines.
fn describe(finding: &Finding, previous: Option<&Finding>) -> Shown {
    let Finding { severity, file, line, rule, message, .. } = finding;
    match previous {
        Some(it) if (&it.severity, &it.file, &it.rule, &it.message) == (severity, file, rule, message) => {
            shown!("    again on line {}", line)
        }
        _ => shown!("  {} {}:{} [{}] {}", severity, file, line, rule, message),
    }
}
