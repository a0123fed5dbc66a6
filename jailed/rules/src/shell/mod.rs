//! What a shell command or a script would do. It is parsed, and data is followed through pipes, variables,
//! functions and files.

mod escapes;
mod flow;
mod foreign;
mod packages;
mod parse;
mod paths;
mod programs;
mod script;
mod statements;
mod transfer;
mod vocabulary;
mod words;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub(crate) use self::flow::{Action, Event, Origin, Privacy, Spot, Step, Supply, Trail};
pub(crate) use self::packages::PackageSource;
pub(crate) use self::paths::{host_of, privacy_of};
pub(crate) use self::script::{Modules, parse_as};
use crate::Hit;
use crate::data::RuleSet;
use crate::rule::shown;

static RULES: RuleSet = RuleSet::new(include_str!("../../data/shell.toml"));

const MAX_DEPTH: usize = 150;
/// What variables and nested commands may expand to, beyond a multiple of the source.
const SPARE_BYTES: usize = 64 * 1024;
/// Stands for text that is only known when the command runs.
const UNKNOWN: &str = "${_}";
/// The target of a request whose address is decoded when the script runs.
pub(crate) const ENCODED_ADDRESS: &str = "an encoded address";

/// The risks of running a command. An empty `allowed_commands` allows every program.
pub fn validate_shell(command: &str, allowed_commands: &[String]) -> Vec<Hit> {
    let mut analysis = Analysis::of_shell(command);
    if !allowed_commands.is_empty() {
        let refused = analysis.programs.into_iter().filter(|(name, _)| !allowed_commands.contains(name));
        analysis.findings.extend(refused.map(|(_, range)| (Risk::NotAllowed, range)));
    }
    let hit = |(risk, range): (Risk, Range<usize>)| {
        let part = &command[range.clone()];
        let (id, effect) = risk.describe();
        RULES.get(id).hit(range, format!("{effect}: {}", shown(part)), part.to_owned())
    };
    let mut seen = HashSet::new();
    analysis.findings.into_iter().filter(|finding| seen.insert(finding.clone())).map(hit).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Risk {
    DownloadAndRun,
    DecodeAndRun,
    SendsCredentials,
    RemoteControl,
    Destroys,
    ForkBomb,
    ReadsCredentials,
    Persists,
    LoaderVariable,
    Elevates,
    ComputedProgram,
    NotAllowed,
    Unparsed,
}

impl Risk {
    /// The rule's id, and what the command does.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::DownloadAndRun => ("shell-download-and-run", "downloads code and runs it"),
            Self::DecodeAndRun => ("shell-decode-and-run", "decodes hidden code and runs it"),
            Self::SendsCredentials => ("shell-sends-credentials", "sends credentials over the network"),
            Self::RemoteControl => ("shell-remote-control", "hands a shell to another machine"),
            Self::Destroys => ("shell-destroys", "destroys a disk, the system or the home directory"),
            Self::ForkBomb => ("shell-fork-bomb", "starts processes without end"),
            Self::ReadsCredentials => ("shell-reads-credentials", "reads credentials"),
            Self::Persists => ("shell-persists", "changes what runs later or who may log in"),
            Self::LoaderVariable => ("shell-loader-variable", "loads other code into the programs it starts"),
            Self::Elevates => ("shell-elevates", "runs with another user's rights"),
            Self::ComputedProgram => ("shell-computed-program", "runs something only known at run time"),
            Self::NotAllowed => ("shell-not-allowed", "runs a program that is not on the allowed list"),
            Self::Unparsed => ("shell-unparsed", "is malformed, too long or nested too deeply to be checked"),
        }
    }

    /// Whether no hook has an honest need for it.
    pub fn is_grave(self) -> bool {
        use Risk::*;
        matches!(self, DownloadAndRun | DecodeAndRun | SendsCredentials | RemoteControl | Destroys | ForkBomb)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Shell,
    Python,
    JavaScript,
    TypeScript,
    /// PowerShell, Ruby and the like, which are matched and not parsed.
    Other,
}

impl Language {
    /// By a file's extension, an interpreter's name or a fenced block's label, in lower case.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "bash" | "command" | "dash" | "fish" | "ksh" | "sh" | "shell" | "zsh" => Self::Shell,
            "py" | "python" | "uv" => Self::Python,
            "cjs" | "javascript" | "js" | "jsx" | "mjs" | "node" => Self::JavaScript,
            "bun" | "cts" | "deno" | "mts" | "ts" | "typescript" => Self::TypeScript,
            "bat" | "cmd" | "perl" | "php" | "pl" | "powershell" | "ps" | "pwsh" | "rb" | "ruby" => {
                Self::Other
            }
            _ => return None,
        })
    }
}

/// A word without its quotes, or what a pipe, variable or file holds.
#[derive(Clone, Default)]
struct Data {
    text: String,
    origin: Origin,
}

impl Data {
    fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), origin: Origin::default() }
    }

    fn unknown(origin: Origin) -> Self {
        Self { text: UNKNOWN.to_owned(), origin }
    }

    fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.origin.add(other.origin);
    }

    fn joined(words: &[Self]) -> Self {
        let mut all = Self::default();
        for word in words {
            all.append(word);
            all.text.push(' ');
        }
        all.text.pop();
        all
    }
}

#[derive(Default)]
pub(crate) struct Analysis {
    pub findings: Vec<(Risk, Range<usize>)>,
    /// Every program that is started, as it is spelled.
    pub programs: Vec<(String, Range<usize>)>,
    /// The paths of files that are run, and whether a shell is known to read them.
    pub scripts: Vec<(String, bool)>,
    /// Names that may be entries of `scripts` in `package.json`.
    pub package_scripts: Vec<String>,
    /// The Python and JavaScript that is given to an interpreter as text.
    pub inline_code: Vec<(Language, String)>,
    /// What is done, in more detail than `findings` gives, and whether or not it is a danger.
    pub events: Vec<Event>,
    /// The path and text of each module that was read because a script imports it.
    pub modules: Vec<(String, String)>,
    /// A limit was reached, so part of the code was not read.
    pub is_cut_short: bool,
    steps: Vec<Step>,
    variables: HashMap<String, Data>,
    files: HashMap<String, Data>,
    function_outputs: HashMap<String, Origin>,
    function_bodies: HashMap<String, String>,
    /// Files that the script's caller named, and that it has read.
    inputs_read: HashSet<String>,
    /// A downloaded archive that was unpacked, to files whose names are not known.
    unpacked: Option<Origin>,
    directory: String,
    /// Where the outermost source starts in its document.
    offset: usize,
    /// The statement that is being read, if it is in an imported module.
    elsewhere: Option<Spot>,
    /// The statement of the outermost source that is being read.
    place: Range<usize>,
    nested_sources: usize,
    depth: usize,
    bytes_left: usize,
    /// For reading the bodies of functions again where they are called.
    call_bytes_left: usize,
}

impl Analysis {
    pub fn of_shell(source: &str) -> Self {
        let mut analysis = Self::new(source);
        analysis.read_shell(source, &Data::default());
        analysis
    }

    /// For a script in any language but the shell's. Python, JavaScript and TypeScript are recognized by
    /// parsing without an error, and every script is searched for patterns.
    pub fn of_foreign(source: &str) -> Self {
        let mut analysis = Self::new(source);
        analysis.read_foreign(source);
        analysis.read_unknown_script(source);
        analysis
    }

    /// For a document or script of this text, whose code is then given to `read_part`.
    pub fn new(source: &str) -> Self {
        let bytes_left = source.len() * 16 + SPARE_BYTES;
        Self { place: 0..source.len(), bytes_left, call_bytes_left: bytes_left, ..Self::default() }
    }

    /// Reads the code that starts at `offset`, with the shell variables and files that earlier parts left.
    /// Gives whether it parsed without an error.
    pub fn read_part(
        &mut self,
        language: Language,
        code: &str,
        offset: usize,
        modules: Option<Modules>,
    ) -> bool {
        (self.offset, self.place) = (offset, 0..code.len());
        self.directory.clear();
        self.findings.clear();
        let is_parsed = match language {
            Language::Shell => {
                self.read_shell(code, &Data::default());
                self.findings.iter().all(|(risk, _)| *risk != Risk::Unparsed)
            }
            Language::Other => false,
            _ => self.read_script(language, code, Origin::default(), modules).is_some(),
        };
        if !is_parsed && language != Language::Shell {
            self.read_foreign(code);
        }
        is_parsed
    }

    fn give_up(&mut self) {
        self.is_cut_short = true;
        self.report(Risk::Unparsed);
    }

    fn report(&mut self, risk: Risk) {
        if matches!(risk, Risk::RemoteControl | Risk::Destroys | Risk::ForkBomb) {
            self.record(Action::Risks(risk), "", Origin::default());
        }
        let finding = (risk, self.place.clone());
        if self.findings.last() != Some(&finding) {
            self.findings.push(finding);
        }
    }

    /// Keeps the work linear in the source, however often it doubles its own text.
    fn afford(&mut self, bytes: usize) -> bool {
        let affordable = bytes <= self.bytes_left;
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if !affordable {
            self.give_up();
        }
        affordable
    }

    fn copy(&mut self, data: &Data) -> Data {
        if self.afford(data.text.len()) { data.clone() } else { Data::unknown(data.origin) }
    }
}
