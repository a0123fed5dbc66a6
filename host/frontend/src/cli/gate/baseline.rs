//! Policy entries that accept a report's findings.

use std::collections::BTreeSet;

use analysis::Report;
use messages::scan::{Category, NOT_EXAMINED, Severity};

use super::defuse::defused_in_strings;

/// A whole policy where none is in force, and otherwise entries to append to it.
pub fn render(report: &Report) -> String {
    let findings =
        report.findings.iter().filter(|it| it.severity != Severity::Note && it.category != Category::Policy);
    let mut entries: BTreeSet<_> =
        findings.map(|it| (&it.policy_file, it.rule.as_str(), it.fingerprint.as_str())).collect();
    let skips = report.skipped.iter();
    entries.extend(
        skips.filter_map(|it| Some((&it.policy_file, NOT_EXAMINED, it.fingerprint.as_ref()?.as_str()))),
    );
    let mut lines = Vec::from_iter(report.policy.is_none().then(|| "version = 1".to_owned()));
    for (file, rule, fingerprint) in entries {
        let [file, rule, fingerprint] = [file, rule, fingerprint].map(quoted);
        lines.push(format!("\n[[accept]]\nrule = {rule}\nfile = {file}\nfingerprint = {fingerprint}"));
    }
    defused_in_strings(&lines.join("\n"))
}

/// A TOML string that shows a reviewer every character.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
