//! What a shell command would do. It is parsed, and data is followed through pipes, variables and files.

mod escapes;
mod foreign;
mod parse;
mod paths;
mod programs;
mod statements;
mod words;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::Hit;
use crate::data::RuleSet;
use crate::rule::shown;

static RULES: RuleSet = RuleSet::new(include_str!("../../data/shell.toml"));

const MAX_DEPTH: usize = 150;
/// What variables and nested commands may expand to, beyond a multiple of the source.
const SPARE_BYTES: usize = 64 * 1024;
/// Stands for text that is only known when the command runs.
const UNKNOWN: &str = "${_}";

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

/// Where data came from.
#[derive(Clone, Copy, Default)]
struct Origin {
    network: bool,
    decoder: bool,
    /// A credential file, or the whole environment.
    credentials: bool,
    /// One variable that is named like a token.
    token: bool,
}

impl Origin {
    fn add(&mut self, other: Self) {
        self.network |= other.network;
        self.decoder |= other.decoder;
        self.credentials |= other.credentials;
        self.token |= other.token;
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
    variables: HashMap<String, Data>,
    files: HashMap<String, Data>,
    function_outputs: HashMap<String, Origin>,
    directory: String,
    /// The statement of the outermost source that is being read.
    place: Range<usize>,
    nested_sources: usize,
    depth: usize,
    bytes_left: usize,
}

impl Analysis {
    pub fn of_shell(source: &str) -> Self {
        let mut analysis = Self::new(source);
        analysis.read_shell(source, &Data::default());
        analysis
    }

    /// For Python, JavaScript, PowerShell and the like, which are matched and not parsed.
    pub fn of_foreign(source: &str) -> Self {
        let mut analysis = Self::new(source);
        analysis.read_foreign(source);
        analysis
    }

    fn new(source: &str) -> Self {
        Self { place: 0..source.len(), bytes_left: source.len() * 16 + SPARE_BYTES, ..Self::default() }
    }

    fn report(&mut self, risk: Risk) {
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
            self.report(Risk::Unparsed);
        }
        affordable
    }

    fn copy(&mut self, data: &Data) -> Data {
        if self.afford(data.text.len()) { data.clone() } else { Data::unknown(data.origin) }
    }
}
