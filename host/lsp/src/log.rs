//! What a provider's log says about a failure: its last words, its first error and, for the author of a
//! policy, the grant that it seems to lack.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use protocol::Shown;

use crate::lock;

const MAX_LINE_BYTES: usize = 300;
const MAX_PATHS: usize = 6;
const MAX_PATH_BYTES: usize = 200;
/// How runtimes say that the jail refused to start a process.
const SPAWNING: [&str; 5] = ["spawn", "fork", "exec", "subprocess", "popen"];
const REFUSALS: [&str; 4] = ["not implemented", "enosys", "eacces", "permission denied"];

#[derive(Default)]
pub struct Log(Mutex<Heard>);

#[derive(Default)]
struct Heard {
    /// The last line that is not part of a stack trace.
    last_words: String,
    first_error: Option<String>,
    advice: Option<Advice>,
}

impl Log {
    /// For a policy of the user's own. `arguments` are its program's.
    pub fn advise(&self, granted: impl Iterator<Item = PathBuf>, arguments: &[String]) {
        let granted = granted.chain(["/dev", "/proc", "/sys"].map(PathBuf::from)).collect();
        let mut advice = Advice { granted, ungranted: BTreeSet::new(), tried_to_spawn: false };
        arguments.iter().for_each(|argument| advice.hear(argument));
        lock(&self.0).advice = Some(advice);
    }

    pub fn hear(&self, line: &str) {
        let heard = &mut *lock(&self.0);
        heard.advice.iter_mut().for_each(|advice| advice.hear(line));
        if let Some((_, error)) = line.split_once(" ERROR ") {
            heard.first_error.get_or_insert_with(|| brief(error));
        }
        // Go prints a trace of every thread after the cause.
        let has_cause = ["panic", "fatal"].iter().any(|word| heard.last_words.starts_with(word));
        if !line.starts_with(char::is_whitespace) && !line.starts_with("stack ") && !has_cause {
            heard.last_words = line.trim_end().into();
        }
    }

    pub fn last_words(&self) -> String {
        lock(&self.0).last_words.clone()
    }

    pub(crate) fn first_error(&self) -> Option<String> {
        lock(&self.0).first_error.clone()
    }

    /// Sentences to follow the message of a failure at which the provider said these words.
    pub fn explain(&self, words: &str) -> String {
        let advice = &mut lock(&self.0).advice;
        advice.iter_mut().for_each(|advice| advice.hear(words));
        let said = Shown::line(words).clipped(MAX_LINE_BYTES).to_string();
        let said = if said.is_empty() { said } else { format!(". It said: {said}") };
        said + &advice.as_ref().map(Advice::text).unwrap_or_default()
    }
}

/// The first line of a provider's text, made safe to show.
pub(crate) fn brief(text: &str) -> String {
    Shown::line(text.lines().next().unwrap_or_default()).clipped(MAX_LINE_BYTES).to_string()
}

/// Paths are judged by their spelling alone, so a server learns nothing of which ones exist.
struct Advice {
    granted: Vec<PathBuf>,
    ungranted: BTreeSet<PathBuf>,
    tried_to_spawn: bool,
}

impl Advice {
    fn hear(&mut self, line: &str) {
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

    fn text(&self) -> String {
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
