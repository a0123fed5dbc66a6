use analysis::{Finding, Scan};
use messages::scan::{InputKind, Severity, ValidateInput as Request, Verdict};

use super::findings::Strictness;
use crate::tools::prelude::*;

/// The gravest of them say all that a caller needs, and fit one answer.
const MAX_LISTED: usize = 8;
const MAX_MESSAGE_BYTES: usize = 600;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValidateInput {
    input: String,
    /// Where it is bound. Default: all.
    #[schemars(with = "Option<String>", extend("enum" = ["sql", "markup", "template", "path", "prompt"]))]
    kind: Option<InputKind>,
    use_guard_model: Option<bool>,
    #[serde(flatten)]
    strictness: Strictness,
}

impl Tool for ValidateInput {
    const NAME: &'static str = "validate_input";
    const DESCRIPTION: &'static str = "Checks an untrusted string for injection payloads.";

    fn needs_root(_: &Arguments) -> bool {
        false
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        let Self { input: text, kind, use_guard_model, strictness } = self;
        validate(cx, Request { text, kind, use_guard_model, ..Request::default() }, strictness).await
    }
}

pub async fn validate(
    cx: &Context,
    request: Request,
    Strictness { mode, sensitivity }: Strictness,
) -> Result<Answer> {
    let report = analysis::scan(cx, Scan::Input(Request { mode, sensitivity, ..request })).await?;
    let gravest = report.findings.first().map(|finding| finding.severity);
    let (safe, blocked) =
        (gravest.is_none_or(|severity| severity == Severity::Note), report.verdict != Verdict::Pass);
    let listed = &report.findings[..report.findings.len().min(MAX_LISTED)];
    let line = |Finding { severity, rule, message, remedy, .. }: &Finding| {
        shown!("{} [{}] {}\n  {}\n", severity, rule, message.clone().clipped(MAX_MESSAGE_BYTES), remedy)
    };
    let fields = json!({
        "safe": safe,
        "blocked": blocked,
        "findings": listed,
        "total": report.findings.len(),
        "risk_level": match gravest {
            None | Some(Severity::Note) => "low",
            Some(Severity::Warning) => "medium",
            Some(Severity::Review | Severity::Block) => "high",
        },
    });
    let verdict = match (safe, blocked) {
        (_, true) => "Blocked",
        (true, _) => "Safe",
        _ => "Not blocked, but risky",
    };
    let mut summary = shown!("{}: {}", verdict, count(report.findings.len(), "finding"));
    if listed.len() < report.findings.len() {
        summary += shown!(", of which the gravest {} follow", listed.len());
    }
    let status = Status::complete(Covered::one("Checked the whole input"));
    Ok(Answer::new(status, summary, Shown::join(listed.iter().map(line), ""), fields))
}
