//! A scan's report as a tool's answer.

use analysis::{Finding, Report, Skip};
use messages::scan::{BINARY, IGNORED_BINARY, LFS_POINTER, Mode, Sensitivity};

use crate::tools::prelude::*;

/// Reasons for skipping that thousands of files may share.
const SUMMED_UP: [&str; 3] = [BINARY, IGNORED_BINARY, LFS_POINTER];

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
    let is_summed_up = |skip: &&Skip| !skip.untrusted && SUMMED_UP.contains(&skip.reason.as_str());
    let sum = |reason: &&str| {
        let mut like =
            report.skipped.iter().filter(is_summed_up).filter(|skip| skip.reason.as_str() == *reason);
        like.next().map(|first| Item::Skip(first, like.count()))
    };
    let items: Vec<_> = (report.grouped().into_iter().flatten().map(Item::Finding))
        .chain(report.skipped.iter().filter(|skip| !is_summed_up(skip)).map(|skip| Item::Skip(skip, 0)))
        .chain(SUMMED_UP.iter().filter_map(sum))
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
        "judged": report.judged,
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
    let summary = match &report.judged {
        Some(judged) => shown!("{}. {}", summary, Shown::line(judged.as_str().trim_end_matches('.'))),
        None => summary,
    };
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
        Some(it) if (&it.severity, &it.rule, &it.message) == (severity, rule, message) => {
            match it.file == *file {
                true => shown!("    again on line {}", line),
                false => shown!("    again at {}:{}", file, line),
            }
        }
        _ => shown!("  {} {}:{} [{}] {}", severity, file, line, rule, message),
    }
}
