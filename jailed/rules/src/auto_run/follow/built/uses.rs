//! What a script does with the paths that it builds.

use std::collections::BTreeSet;

use super::super::calls::{is_known, options_of_env, tool_name};
use super::super::imports::is_script_name;
use super::values::{NEXT_ITEM, OWN_FILE, UNKNOWN};
use crate::shell::Language;
use crate::subject::name_of;

/// After each of these, the program or script is still to come.
const LEADING_WORDS: &[&str] =
    &["env", "exec", "run", "npx", "bunx", "tsx", "ts-node", "poetry", "pipenv", "source", "sudo", "nohup"];
const OPTIONS_WITH_VALUE: &[&str] = &["--with", "--python", "--project", "--directory", "-X", "-W"];

#[derive(Default)]
pub(super) struct Uses {
    /// The paths that are started or loaded.
    pub run: BTreeSet<String>,
    /// The dotted names that are imported at run time.
    pub modules: BTreeSet<String>,
    /// What is added to `sys.path`.
    pub module_roots: BTreeSet<String>,
    pub working_directories: BTreeSet<String>,
    /// The words of each command whose program runs tasks of the repository.
    pub commands: BTreeSet<Vec<String>>,
    /// Every text that the script spells or builds. In the end, it is kept only if `runs_unknown`.
    pub built: BTreeSet<String>,
    /// It runs something whose name was lost on the way, as through a function's parameter.
    pub runs_unknown: bool,
    /// A limit was reached.
    pub is_partial: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Program,
    Module,
    OptionValue,
    /// A script that is handed to another is mostly there to be run.
    ArgumentOfScript,
    /// A script that is handed to a linter or to git is only read.
    ArgumentOfTool,
}

impl Uses {
    pub fn load(&mut self, path: &str) {
        self.runs_unknown |= name_of(path).contains(UNKNOWN);
        self.run.insert(path.to_owned());
    }

    /// `command` is a line for a shell, or a list of words.
    pub fn start(&mut self, command: &str) {
        let mut words = Vec::new();
        for item in command.split(NEXT_ITEM) {
            // In a list, a path may hold a space.
            let is_one_path = is_script_name(item) && item.starts_with(OWN_FILE);
            let parts = item.split(|c: char| c.is_whitespace() && !is_one_path);
            words.extend(parts.filter(|word| !word.is_empty()).map(|word| word.replace(['"', '\''], "")));
        }
        let ends_command = |word: &String| word.ends_with([';', '&', '|']);
        for words in words.split_inclusive(ends_command) {
            let words = words.iter().map(|word| word.trim_end_matches([';', '&', '|']).to_owned());
            self.start_one(words.filter(|word| !word.is_empty()).collect());
        }
    }

    fn start_one(&mut self, mut words: Vec<String>) {
        while let Some((_, options)) = words.split_first().filter(|(program, _)| tool_name(program) == "env")
        {
            let (directory, command) = options_of_env(options);
            self.working_directories.extend(directory.map(String::from));
            words.drain(..words.len() - command.len());
        }
        let mut expected = Expected::Program;
        for word in &words {
            let name = tool_name(word);
            expected = match expected {
                Expected::Program if word == "-m" => Expected::Module,
                Expected::Program if OPTIONS_WITH_VALUE.contains(&word.as_str()) => Expected::OptionValue,
                Expected::Program if word.starts_with('-') || word.contains('=') => expected,
                Expected::Program if LEADING_WORDS.contains(&name) || Language::named(name).is_some() => {
                    expected
                }
                Expected::Program if word.contains(['/', '.', '$']) => {
                    self.load(word);
                    if is_script_name(word) { Expected::ArgumentOfScript } else { Expected::ArgumentOfTool }
                }
                Expected::Program => Expected::ArgumentOfTool,
                Expected::OptionValue => Expected::Program,
                Expected::Module => {
                    self.modules.insert(word.clone());
                    Expected::ArgumentOfTool
                }
                Expected::ArgumentOfScript | Expected::ArgumentOfTool => {
                    let is_handed_on = expected == Expected::ArgumentOfScript && is_script_name(word);
                    self.run.extend(is_handed_on.then(|| word.clone()));
                    expected
                }
            };
        }
        match &words[..] {
            [cd, directory] if cd == "cd" => _ = self.working_directories.insert(directory.clone()),
            [program, ..] if is_known(program) => _ = self.commands.insert(words),
            _ => {}
        }
    }

    /// If it is not known what runs, it may be any path or command that the script builds.
    pub fn finish(mut self) -> Self {
        let built = std::mem::take(&mut self.built);
        if self.runs_unknown {
            for text in built {
                if text.contains([' ', '\0']) {
                    self.start(&text);
                }
                if !text.contains(['\n', '\0']) && text.contains(['/', '\\', '.']) {
                    self.built.insert(text);
                }
            }
        }
        self
    }
}
