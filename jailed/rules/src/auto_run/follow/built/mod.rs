//! The scripts that Python or JavaScript code runs or loads by a path that it builds.

mod functions;
mod reader;
mod uses;
mod values;

use std::collections::BTreeSet;

use self::uses::Uses;
use self::values::{OWN_FILE, UNKNOWN};
use super::calls::MAX_WORDS;
use super::imports::{self, is_script_name};
use super::named::{fixed_directory, is_pattern};
use super::{Follower, MAX_MODULES};
use crate::shell::{Analysis, Language};
use crate::subject::{directory_of, fold, name_of, resolve};

/// Of each kind, for one script.
const MAX_PATTERNS: usize = MAX_MODULES;
const MAX_DIRECTORIES: usize = 8;
/// Reading handles this many bytes of values for one byte of the budget for following.
const VALUE_BYTES_PER_BYTE: usize = 32;

pub(super) struct Code {
    /// Code that stands inside a command has a made-up name in the command's directory.
    pub path: String,
    pub text: String,
    pub language: Language,
}

#[derive(Default)]
pub(super) struct Started {
    /// Each as its words.
    commands: BTreeSet<Vec<String>>,
    /// Any of them may run in any of these.
    directories: Vec<String>,
}

/// The name, without its ending, of code that stands inside a command.
const INLINE_NAME: &str = "-";

impl Follower<'_> {
    /// Notes the code that a shell gives to an interpreter, after an option or on its input.
    pub(super) fn note_inline_code(&mut self, analysis: &Analysis, directories: &[String]) {
        for (language, text) in &analysis.inline_code {
            let name = format!("{INLINE_NAME}.{}", if *language == Language::Python { "py" } else { "js" });
            for path in directories.iter().filter_map(|directory| resolve(directory, &name)) {
                if self.follows_imports && self.afford(text.len()) {
                    self.unsearched.push(Code { path, text: text.clone(), language: *language });
                }
            }
        }
    }

    /// Follows the commands that the code starts into package scripts, recipes and the like.
    pub(super) fn follow_started(&mut self, Started { commands, directories }: &Started) {
        for (program, words) in commands.iter().filter_map(|words| words.split_first()) {
            let mut directories = directories.clone();
            if self.afford(0) {
                self.call(program, &words[..words.len().min(MAX_WORDS)], &mut directories);
            }
        }
    }

    /// Notes the files that the code may run, and gives the commands that it starts.
    pub(super) fn note_built_paths(&mut self, code: &Code) -> Started {
        if !self.afford(code.text.len()) {
            return Started::default();
        }
        let (uses, spent) = reader::read(code.language, &code.text);
        self.afford(spent / VALUE_BYTES_PER_BYTE);
        let Uses { run, modules, module_roots, working_directories, built, commands, is_partial, .. } = uses;
        let mut directories = vec![self.project.to_owned(), directory_of(&code.path).to_owned()];
        directories.dedup();
        let entered = self.built_directories(code, &working_directories, &directories);
        let roots = self.built_directories(code, &module_roots, &directories);
        directories.extend(entered);
        let started = Started { commands, directories: directories.clone() };

        if name_of(&code.path).split('.').next() == Some(INLINE_NAME) {
            self.note_held(imports::of(&code.path, &code.text, self.project));
        }
        for root in &roots {
            self.note_held(imports::python(root, &code.text, self.project));
        }
        directories.extend(roots);
        let modules = modules.iter().map(|name| name.trim_start_matches('.').replace('.', "/"));
        let modules = modules
            .flat_map(|stem| [".py", "/__init__.py", "/__main__.py"].map(|end| format!("{stem}{end}")));
        let run = BTreeSet::from_iter(run.into_iter().chain(modules));
        let took_all = self.note_built(code, &run, &directories, true)
            & self.note_built(code, &built, &directories, false);
        if is_partial || !took_all {
            self.followed.gap(format!("some of the paths that {} builds", code.path));
        }
        // The examined file is part of the finding already.
        self.possible.retain(|path| path != self.file.path);
        started
    }

    fn note_held(&mut self, paths: Vec<String>) {
        for path in paths {
            if self.afford(0) && (self.file.repository.holds(&path) || !self.namesakes(&path).is_empty()) {
                self.possible.push(path);
            }
        }
    }

    fn built_directories(
        &mut self,
        code: &Code,
        values: &BTreeSet<String>,
        starts: &[String],
    ) -> Vec<String> {
        let mut directories = Vec::new();
        for value in values.iter().filter(|value| !value.ends_with(UNKNOWN)) {
            let (path, starts) = located(code, value, starts);
            directories.extend(self.places(&path, &starts));
        }
        if directories.len() > MAX_DIRECTORIES {
            self.followed.gap(format!("more than {MAX_DIRECTORIES} directories of {}", code.path));
            directories.truncate(MAX_DIRECTORIES);
        }
        directories
    }

    /// Says whether there were few enough patterns to take them all.
    fn note_built(
        &mut self,
        code: &Code,
        values: &BTreeSet<String>,
        starts: &[String],
        is_run: bool,
    ) -> bool {
        let mut patterns = 0;
        for value in values {
            let (path, starts) = located(code, value, starts);
            if path.is_empty() || path.ends_with(&format!("{UNKNOWN}/")) {
                continue;
            } else if is_pattern(&path) {
                // With neither a directory nor a kind of script, it would stand for the whole product.
                if !fixed_directory(&path).is_empty() || is_run && is_script_name(&path) {
                    patterns += 1;
                    if patterns <= MAX_PATTERNS {
                        self.note_set(&path, &starts);
                    }
                }
            } else if !is_run {
                self.note_scripts_in(&format!("'{path}'"), &starts, |_| true);
            } else if !path.ends_with(".json") {
                let places = self.places(&path, &starts);
                self.possible.extend(places);
            }
        }
        patterns <= MAX_PATTERNS
    }
}

/// A value as a shell would spell it, and the directories where it may start. What is not known of it
/// becomes a variable at its start, and a wildcard elsewhere.
fn located(code: &Code, value: &str, starts: &[String]) -> (String, Vec<String>) {
    let value = value.replace('\\', "/");
    let with_wildcards = |path: &str| path.replace(UNKNOWN, "*");
    if let Some(rest) = value.strip_prefix(OWN_FILE) {
        let rest = with_wildcards(rest);
        return (resolve(&code.path, &format!(".{rest}")).unwrap_or_default(), vec![String::new()]);
    }
    let (start, rest) = match value.strip_prefix(UNKNOWN).filter(|rest| rest.starts_with('/')) {
        Some(rest) => (UNKNOWN, rest),
        None => ("", &*value),
    };
    let rest = with_wildcards(rest);
    // The parent of a directory that is not known is not known either.
    let rest = if start.is_empty() { rest } else { format!("/{}", fold(rest.split('/')).0.join("/")) };
    (format!("{start}{rest}"), starts.to_vec())
}
