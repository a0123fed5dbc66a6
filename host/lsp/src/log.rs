//! What is known about a provider's failure: its log's last words and first error and, for the author of a
//! policy, what it tried to read beyond its grants.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use protocol::Shown;

use crate::lock;

const MAX_LINE_BYTES: usize = 300;
const MAX_PATHS: usize = 6;
const MAX_LOOKS: usize = 64;
/// Runtimes try these as they start, and do without them.
const NEVER_NEEDED: [&str; 6] =
    ["/dev", "/proc", "/sys", "/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/localtime"];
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
        let granted = Vec::from_iter(granted.chain(NEVER_NEEDED.map(PathBuf::from)));
        let mut advice = Advice { granted, ..Advice::default() };
        let paths = arguments.iter().filter_map(|argument| argument.rsplit('=').next()).map(Path::new);
        advice.named = paths.filter(|path| advice.lacks(path)).map(Path::to_path_buf).collect();
        lock(&self.0).advice = Some(advice);
    }

    /// A path that the broker has seen the provider open, or else look for.
    pub fn hear_of_look(&self, path: &Path, is_open: bool) {
        if let Some(advice) = lock(&self.0).advice.as_mut().filter(|advice| advice.lacks(path)) {
            advice.looks.retain(|(known, _)| known != path);
            advice.looks.truncate(MAX_LOOKS);
            advice.looks.push_front((path.into(), is_open));
        }
    }

    /// The last files that a user's own server tried to open beyond its grants.
    pub fn refused(&self) -> Vec<String> {
        lock(&self.0).advice.iter().flat_map(|advice| advice.last_opens()).map(|path| shown(path)).collect()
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

fn shown(path: &Path) -> String {
    Shown::line(path.display()).clipped(MAX_PATH_BYTES).to_string()
}

/// Paths are judged by their spelling alone, so a server learns nothing of which ones exist.
#[derive(Default)]
struct Advice {
    granted: Vec<PathBuf>,
    /// The latest first, each with whether it was opened.
    looks: VecDeque<(PathBuf, bool)>,
    /// The ungranted paths among its arguments, and the looks that it has complained of.
    named: BTreeSet<PathBuf>,
    tried_to_spawn: bool,
}

impl Advice {
    /// A path around a grant can be entered, and the loader is granted the libraries that it needs.
    fn lacks(&self, path: &Path) -> bool {
        let is_library = path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so"));
        path.is_absolute()
            && !is_library
            && !self.granted.iter().any(|it| path.starts_with(it) || it.starts_with(path))
    }

    fn hear(&mut self, line: &str) {
        let lowered = line.to_lowercase();
        self.tried_to_spawn |=
            [&SPAWNING[..], &REFUSALS].iter().all(|signs| signs.iter().any(|sign| lowered.contains(sign)));
        let mentioned =
            self.looks.iter().map(|(path, _)| path).filter(|path| line.contains(&*path.to_string_lossy()));
        let longest = mentioned.max_by_key(|path| path.as_os_str().len());
        self.named.extend(longest.filter(|_| self.named.len() < MAX_PATHS).cloned());
    }

    fn last_opens(&self) -> impl Iterator<Item = &PathBuf> {
        self.looks.iter().filter(|(_, is_open)| *is_open).map(|(path, _)| path).take(MAX_PATHS)
    }

    fn text(&self) -> String {
        let lacked = if self.named.is_empty() {
            Vec::from_iter(self.last_opens())
        } else {
            Vec::from_iter(&self.named)
        };
        let paths = lacked.into_iter().map(|path| shown(path));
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
