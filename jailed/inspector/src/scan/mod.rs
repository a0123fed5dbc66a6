//! The scanner's engine: it finds the files, applies the rules, compares revisions and gives the verdict.

mod change;
mod checkout;
mod content;
mod enclosing;
mod examine;
mod files;
mod found;
mod guard;
mod history;
mod instructions;
mod judge;
mod line_hash;
mod locate;
mod policy;
mod range;
mod scope;
mod stored;
mod strings;
mod tree;
mod working_tree;

use git::Secrets;
use languages::disk;
use messages::scan::{Head, InputKind, Report, ScanOptions, ScanPath, ScanText, ValidateInput};
use protocol::inspector::Options;
use protocol::position::without_bom;
use protocol::{Code, Result};
use rayon::ThreadPoolBuilder;
use rules::InputOptions;

use self::files::{Files, ListedFiles};
use self::found::{Found, Outcome};
use self::guard::Guard;
use self::judge::Judge;
use self::policy::Policy;
use crate::cancel;

/// Well within the jail's limit.
const MAX_THREADS: usize = 64;
const MAX_INPUT_BYTES: usize = 1 << 20;
const STACK_BYTES: usize = 8 << 20;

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
            let found = examine::text(&Files::new(ListedFiles::new(), 0), path, without_bom(text));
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
