//! Code that is not parsed. Only the direct spellings are found: a call inside a call, or a quoted command.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Action, Analysis, Data, Origin, Privacy, Risk, Supply, UNKNOWN};
use crate::data::ascii_regex;

const EVALUATES: &str =
    r"(^|[^.\w])(eval|exec|Function)\s*\(\s*(await\s|[\w.(]|'\w+'\)|\x22\w+\x22\)){0,80}?";

static PATTERNS: LazyLock<[(Risk, Regex); 4]> = LazyLock::new(|| {
    let download = r"(?i:(iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring))\b";
    let evaluate = r"(?i:(iex|invoke-expression))\b";
    [
        (
            Risk::DownloadAndRun,
            format!(
                r"{EVALUATES}(urlopen|requests\.get|httpx\.get|fetch)\(|\bfetch\([^;\n]*\.then\(eval\)|\b{download}[^;\n]*\|\s*{evaluate}|\b{evaluate}[^;\n]*\b{download}"
            ),
        ),
        (
            Risk::DecodeAndRun,
            format!(
                r"{EVALUATES}((b64decode|atob|fromhex|decompress|base64_decode)\(|Buffer\.from\([^;()]*(base64|hex))|(?i:(powershell|pwsh)\b[^;\n]* -e(c|nc\w*)? +[a-z0-9+/]{{16}})"
            ),
        ),
        (
            Risk::SendsCredentials,
            r"\b(fetch|post|urlopen)\([^;\n]*(stringify\(process\.env\)|[(=]os\.environ[,)]|\.ssh/id_|\.aws/credentials)".into(),
        ),
        (Risk::RemoteControl, r"\.connect\(.*dup2\(.*(pty\.spawn|/bin/(ba)?sh)".into()),
    ]
    .map(|(risk, pattern)| (risk, ascii_regex(&pattern)))
});

static QUOTED_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(concat!(
        r"\b(?:exec|execSync|system|[pP]open|run|call|check_call|check_output|arg)\(\s*f?",
        r#"(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`)"#
    ))
});

/// Every pattern needs one of these, and most scripts have none, so nothing is compiled for them.
const KEYWORDS: &[&str] = &[
    "eval",
    "exec(",
    "exec (",
    "function(",
    "iex",
    "invoke-expression",
    "powershell",
    "pwsh",
    "fetch(",
    "post(",
    "urlopen(",
    "dup2(",
];
const COMMAND_KEYWORDS: &[&str] = &["curl", "wget", "base64", "/dev/tcp", "nc ", "rm -"];

impl Analysis {
    pub(super) fn read_foreign(&mut self, source: &str) {
        let is_outermost = self.nested_sources == 0;
        let lowercase = source.to_ascii_lowercase();
        let mentions = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
        let place = |analysis: &mut Self, start: usize, end: usize| {
            if is_outermost {
                analysis.place = source.floor_char_boundary(start)..source.ceil_char_boundary(end);
            }
        };
        if mentions(&lowercase, KEYWORDS) {
            for (risk, pattern) in PATTERNS.iter() {
                if let Some(found) = pattern.find(source.as_bytes()) {
                    place(self, found.start(), found.end());
                    let line = source[..source.floor_char_boundary(found.start())]
                        .rfind('\n')
                        .map_or(0, |end| end + 1);
                    self.report_pattern(*risk, source[line..].lines().next().unwrap_or_default());
                }
            }
        }
        if !mentions(source, COMMAND_KEYWORDS) {
            return;
        }
        for call in QUOTED_COMMAND.captures_iter(source.as_bytes()) {
            let Some(quoted) = call.iter().skip(1).flatten().next() else { continue };
            let command = source.get(quoted.range()).unwrap_or_default();
            if mentions(command, COMMAND_KEYWORDS) {
                place(self, quoted.start(), quoted.end());
                self.read_possible_command(&command.replace("\\\"", "\""));
            }
        }
    }

    fn report_pattern(&mut self, risk: Risk, line: &str) {
        let words = line.split(|c: char| c.is_whitespace() || "\"'()|".contains(c));
        let addresses = words.filter(|word| word.contains("://")).collect::<Vec<_>>().join(" ");
        let (action, origin) = match risk {
            Risk::DownloadAndRun if addresses.is_empty() => {
                (Action::Runs, self.supplied(Supply::Downloaded, UNKNOWN))
            }
            Risk::DownloadAndRun => (Action::Runs, self.supplied(Supply::Downloaded, &addresses)),
            Risk::DecodeAndRun => (Action::Runs, self.supplied(Supply::Decoded, "decoded text")),
            Risk::SendsCredentials => {
                (Action::Contacts { login: Origin::default() }, self.private(Privacy::Keys, "credentials"))
            }
            _ => return self.report(risk),
        };
        self.record(action, &addresses, origin);
        self.report(risk);
    }

    pub(super) fn read_possible_command(&mut self, text: &str) {
        self.read_possible_code(text, &Data::default());
    }

    pub(super) fn read_possible_code(&mut self, text: &str, input: &Data) -> Data {
        self.tentatively(|analysis| analysis.run_code(&Data::literal(text), input))
    }

    /// What is read may be a fragment, or no command at all, so only grave risks count.
    pub(super) fn tentatively(&mut self, read: impl FnOnce(&mut Self) -> Data) -> Data {
        let (findings, programs) = (self.findings.len(), self.programs.len());
        self.nested_sources += 1;
        let output = read(self);
        self.nested_sources -= 1;
        self.programs.truncate(programs);
        let found = self.findings.split_off(findings);
        self.findings.extend(found.into_iter().filter(|(risk, _)| risk.is_grave()));
        // Running out of budget hides what follows, so it always counts.
        if self.bytes_left == 0 {
            self.give_up();
        }
        output
    }
}
