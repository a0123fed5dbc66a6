//! GitHub's workflow commands, which show as annotations.

use analysis::Finding;
use messages::scan::{Mode, Severity};
use protocol::{Result, Shown};

use super::{Judged, blocked, text};

pub fn render(outcome: &Result<Judged>) -> String {
    let judged = match outcome {
        Ok(judged) => judged,
        Err(error) => return command("error", &[("title", "glovebox")], &blocked(error)),
    };
    let report = &judged.report;
    let mut lines = Vec::from_iter(
        judged.weak_jail().map(|notice| command("warning", &[("title", "glovebox")], &notice)),
    );
    let grave = if report.mode == Mode::Strict { "error" } else { "warning" };
    for group in report.grouped() {
        let Finding { severity, raw_file, line, column, rule, message, remedy, fingerprint, .. } = group[0];
        let level = match severity {
            Severity::Block | Severity::Review => grave,
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let (file, line, column, title) = (
            Shown::line(raw_file),
            line.to_string(),
            column.to_string(),
            format!("glovebox: {rule} ({severity})"),
        );
        let properties = [("file", file.as_str()), ("line", &line), ("col", &column), ("title", &title)];
        let others = text::other_places(&group).map(|places| format!("\n{places}")).unwrap_or_default();
        // The log shows the message alone, so it names the place too.
        let message = format!("{file}:{line}: {message}{others}\n{remedy}\nFingerprint: {fingerprint}");
        lines.push(command(level, &properties, &message));
    }
    for skip in report.skipped.iter().filter(|skip| skip.untrusted) {
        let file = Shown::line(&skip.raw_file);
        let properties = [("file", file.as_str()), ("title", "glovebox: not examined")];
        lines.push(command("error", &properties, &text::unexamined(skip)));
    }
    lines.extend(text::advice(report));
    lines.extend(text::conclusion(report));
    lines.join("\n")
}

fn command(name: &str, properties: &[(&str, &str)], message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |(key, value): &(&str, &str)| {
        format!("{key}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    format!("::{name} {}::{}", properties.iter().map(property).collect::<Vec<_>>().join(","), data(message))
}
