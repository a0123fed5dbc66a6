//! The scanner's engine: it finds the files, applies the rules, compares revisions and gives the verdict.

mod change;
mod content;
mod examine;
mod files;
mod found;
mod guard;
mod history;
mod judge;
mod policy;
mod range;
mod scope;
mod strings;
mod working_tree;

use std::path::Path;

use git::Secrets;
use languages::disk;
use messages::scan::{
    Category, Compiled, Head, InputKind, Report, ScanOptions, ScanPath, ScanText, ValidateInput,
};
use protocol::inspector::Options;
use protocol::position::without_bom;
use protocol::{Code, Result};
use rayon::ThreadPoolBuilder;
use rules::{InputOptions, Level, Repository};

use self::change::ScanTarget;
use self::files::{Files, ListedFiles};
use self::found::{Found, Outcome, Rule};
use self::guard::Guard;
use self::judge::Judge;
use self::policy::{Policy, Sides};
use self::range::Range;
use self::scope::Scope;
use self::working_tree::Walk;
use crate::cancel;

/// Well within the jail's limit.
const MAX_THREADS: usize = 64;
const MAX_INPUT_BYTES: usize = 1 << 20;
const STACK_BYTES: usize = 8 << 20;

const COMPILER_ERROR: Rule = Rule::new(
    "compiler-error",
    Category::Diagnostic,
    "The language server reports an error here.",
    "Correct the code.",
);

#[derive(Default)]
pub struct Scanner {
    options: Options,
    secrets: Secrets,
    guard: Guard,
}

impl Scanner {
    pub fn new(options: Options) -> Self {
        let (secrets, guard) = (Secrets::new(options.secrets.clone()), Guard::new(&options));
        Self { secrets, guard, options }
    }

    pub fn text(&self, request: &ScanText) -> Result<Report> {
        let ScanText { text, path, mode, sensitivity, use_guard_model } = request;
        let scoring = self.guard.start(*use_guard_model)?;
        let mut outcome = Outcome::default();
        if text.len() as u64 > self.options.max_file_bytes {
            outcome.skip(path, disk::TOO_LARGE, true);
        } else {
            let found = examine::text(&Files::new(ListedFiles::new(), None, 0), path, without_bom(text));
            outcome = Outcome { found, files: 1, bytes: text.len() as u64, ..outcome };
            if let Some(scoring) = scoring {
                outcome.found.extend(scoring.whole(path, without_bom(text))?);
            }
        }
        let options = ScanOptions { mode: *mode, sensitivity: *sensitivity, ..ScanOptions::default() };
        Ok(self.judge(&options, &Policy::default()).report(outcome))
    }

    pub fn input(&self, request: &ValidateInput) -> Result<Report> {
        let ValidateInput { text, kind, allowed, project_root, mode, sensitivity, use_guard_model } = request;
        if text.len() > MAX_INPUT_BYTES {
            return Err(Code::LimitExceeded
                .because(format!("the input is over {MAX_INPUT_BYTES} bytes. Check it in parts")));
        }
        let text = without_bom(text);
        let options = InputOptions { allowed_keywords: allowed, project_root: project_root.as_deref() };
        let hits = match kind {
            Some(InputKind::Shell) => rules::validate_shell(text, allowed),
            kind => rules::validate_input(text, kind.as_slice(), &options),
        };
        let mut outcome = Outcome { found: Found::of_hits("input", text, hits), ..Outcome::default() };
        let is_for_a_model = matches!(kind, None | Some(InputKind::Prompt));
        if let Some(scoring) = self.guard.start(use_guard_model.or((!is_for_a_model).then_some(false)))? {
            outcome.found.extend(scoring.whole("input", text)?);
        }
        let options = ScanOptions { mode: *mode, sensitivity: *sensitivity, ..ScanOptions::default() };
        Ok(self.judge(&options, &Policy::default()).report(outcome))
    }

    pub fn path(&self, request: &ScanPath) -> Result<Report> {
        // Unlike a search, a scan gains from every core.
        let count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let (threads, flag) = (ThreadPoolBuilder::new().num_threads(count), cancel::Flag::of_this_thread());
        let report =
            match threads.stack_size(STACK_BYTES).start_handler(move |_| flag.adopt_on_this_thread()).build()
            {
                Ok(threads) => threads.install(|| self.scan(request)),
                Err(_) => self.scan(request),
            };
        report.map_err(|error| error.code.because(rules::redact(&error.message)))
    }

    fn scan(&self, ScanPath { root, path, options, compiled }: &ScanPath) -> Result<Report> {
        let scoring = self.guard.start(options.use_guard_model)?;
        let mut dirs = path.ancestors().take_while(|dir| dir.starts_with(root));
        let top = dirs.find(|dir| !dir.is_symlink() && disk::exists(&dir.join(".git"))).unwrap_or(root);
        let under = protocol::slashed(path.strip_prefix(top).unwrap_or(path));
        let under = under.as_bytes();
        let broken = |error: anyhow::Error| {
            Code::FileUnreadable.because(format!(
                "the repository {} cannot be read: {error:#}. Clone it again, in full",
                top.display()
            ))
        };
        let max_bytes = self.options.max_file_bytes;
        let range = Range::open(top, options)?;
        let files = |entries| Files::new(entries, range.as_ref().map(|range| &range.objects), max_bytes);
        let head = files(match &range {
            Some(range) => range.head_entries(top, under, &options.head).map_err(broken)?,
            None => Walk { top, under, compared: None }.entries(),
        });
        if !disk::exists(path) && !head.holds(&String::from_utf8_lossy(under)) {
            return Err(Code::FileNotFound.because(format!(
                "{} does not exist. Give a path that is absolute or relative to a root",
                path.display()
            )));
        }
        let base = range.as_ref().and_then(|range| Some((range, range.base?)));
        let at = |range: &Range, commit| range.entries_of(commit).map(files).map_err(broken);
        let fork = base.map(|(range, base)| at(range, base.fork)).transpose()?;
        let tip = base
            .filter(|(_, base)| base.tip != base.fork)
            .map(|(range, base)| at(range, base.tip))
            .transpose()?;
        let sides = fork.as_ref().map(|fork| (tip.as_ref().unwrap_or(fork), fork));
        let policy = Policy::load(&options.policy, &Sides { top, head: &head, base: sides, max_bytes })?;

        let scope = Scope::new(under, &options.exclude, &policy.exclude)?;
        let change = ScanTarget {
            head: &head,
            base: fork.as_ref(),
            scope: &scope,
            policy: &policy,
            secrets: &self.secrets,
        };
        let (mut outcome, old) = change.examine();
        if let Some(range) = &range {
            let removed = history::removed_secrets(range, &change, outcome.found.iter().chain(&old));
            outcome.add(removed.map_err(broken)?);
        }
        // Nothing was examined of a file that was asked for by name.
        outcome.skipped.iter_mut().for_each(|skip| skip.untrusted |= skip.file.as_bytes() == under);
        if let Some(scoring) = &scoring {
            outcome.add(scoring.files(&change, under)?);
        }
        outcome.add(
            compiled.as_ref().map(|compiled| compiler_errors(compiled, top, &scope)).unwrap_or_default(),
        );
        outcome.found.extend(policy.remarks.iter().cloned());

        let judge = self.judge(options, &policy);
        let unused = judge.unused(outcome.found.iter().chain(&old), |entry| {
            let file = entry.file.as_bytes();
            scope.holds(file)
                && scope.exclusion(file).is_none()
                && (compiled.is_some() || entry.rule != COMPILER_ERROR.id)
                && (entry.rule != guard::SCORE.id || (scoring.is_some() && base.is_none()))
        });
        outcome.found.extend(unused);
        let base = base.map(|(_, base)| base.fork.to_string());
        Ok(Report { top: top.into(), base, ..judge.report(outcome) })
    }

    fn judge<'a>(&self, options: &'a ScanOptions, policy: &'a Policy) -> Judge<'a> {
        Judge {
            mode: options.mode.or(policy.mode).unwrap_or(self.options.gate.mode),
            sensitivity: options.sensitivity.or(policy.sensitivity).unwrap_or(self.options.gate.sensitivity),
            is_change: options.base.is_some() || matches!(options.head, Head::Staged { .. }),
            policy,
            accept: &options.accept,
        }
    }
}

/// The base is not compiled, and a change can break a file that it does not touch, so all of them count.
fn compiler_errors(compiled: &Compiled, top: &Path, scope: &Scope) -> Outcome {
    let mut outcome = Outcome::default();
    for error in &compiled.errors {
        let file = protocol::slashed(error.file.strip_prefix(top).unwrap_or(&error.file));
        if scope.exclusion(file.as_bytes()).is_none() {
            let found = COMPILER_ERROR.found(Level::Block, &file, error.message.clone(), &error.message);
            outcome.found.push(Found { position: error.position, ..found });
        }
    }
    for gap in &compiled.gaps {
        outcome.skip("", format!("its diagnostics are incomplete. {}", rules::redact(gap)), true);
    }
    outcome
}
