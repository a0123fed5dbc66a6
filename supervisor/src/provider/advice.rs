//! Tells the author of a policy which grant a failing server seems to lack.
//!
//! Paths are judged by their spelling alone, so a server learns nothing of which ones exist.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jail_helper::{Plan, Run};
use protocol::Shown;

const MAX_PATHS: usize = 6;
const MAX_PATH_BYTES: usize = 200;
/// How runtimes say that the jail refused to start a process.
const SPAWNING: [&str; 5] = ["spawn", "fork", "exec", "subprocess", "popen"];
const REFUSALS: [&str; 4] = ["not implemented", "enosys", "eacces", "permission denied"];

pub struct Advice {
    granted: Vec<PathBuf>,
    ungranted: BTreeSet<PathBuf>,
    tried_to_spawn: bool,
}

impl Advice {
    pub fn new(plan: &Plan) -> Self {
        let extras = &plan.extras;
        let trees = plan.trees.iter().map(|tree| &tree.root);
        let granted =
            trees.chain(&extras.data).chain(&extras.code).chain(&extras.programs).chain([&plan.scratch]);
        let granted = granted.cloned().chain(["/dev", "/proc", "/sys"].map(PathBuf::from)).collect();
        let mut advice = Self { granted, ungranted: BTreeSet::new(), tried_to_spawn: false };
        if let Run::Program { path, args } = &plan.run {
            advice.granted.push(path.clone());
            args.iter().for_each(|arg| advice.hear(arg));
        }
        advice
    }

    pub fn hear(&mut self, line: &str) {
        let lowered = line.to_lowercase();
        self.tried_to_spawn |=
            [&SPAWNING[..], &REFUSALS].iter().all(|signs| signs.iter().any(|sign| lowered.contains(sign)));
        let words = line.split(|c: char| c.is_whitespace() || "'\"`:;,=()[]<>".contains(c));
        for path in words.map(|word| Path::new(word.trim_end_matches('.'))).filter(|path| path.is_absolute())
        {
            let is_new =
                path.parent().is_some() && !self.granted.iter().any(|granted| path.starts_with(granted));
            if is_new && self.ungranted.len() < MAX_PATHS {
                self.ungranted.insert(path.into());
            }
        }
    }

    /// Sentences to follow a failure's message.
    pub fn text(&self) -> String {
        let paths =
            self.ungranted.iter().map(|path| Shown::line(path.display()).clipped(MAX_PATH_BYTES).to_string());
        let mut text = match Vec::from_iter(paths).join(", ") {
            paths if paths.is_empty() => String::new(),
            paths => format!(
                ". Its policy does not grant {paths}: if it needs to read that, add it under [[reads]]"
            ),
        };
        if self.tried_to_spawn {
            text += ". It could not start a program: if it needs to, name that under [[runs]]";
        }
        text
    }
}
