//! The arguments of the programs that say where, or through what, other code runs.

use std::collections::{BTreeSet, HashMap};

use super::imports::is_script_name;
use super::{Follower, Kind, Source};
use crate::shell::Analysis;
use crate::subject::{name_of, resolve};

pub(super) const MAX_WORDS: usize = 64;
const MAX_CALL_BYTES: usize = 2048;
const MAX_DIRECTORIES: usize = 16;

/// Each starts the program that follows its own words.
const LAUNCHERS: &[&str] =
    &["uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "direnv", "dotenv", "corepack"];
/// Each may download the package that it runs.
const PACKAGE_RUNNERS: &[&str] = &["npx", "bunx", "pnpx", "uvx", "pipx"];
const FOLLOWED: &[&str] = &[
    "cd",
    "pushd",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "python",
    "make",
    "gmake",
    "just",
    "mise",
    "node",
    "concurrently",
    "run-parts",
];
/// Each runs a file that is among its arguments.
const FILE_RUNNERS: &[&str] = &["bundle", "nix", "nix-shell", "devbox", "conda", "java", "awk", "gawk"];
/// These run tasks or code of the repository in ways that are not known here.
#[rustfmt::skip]
const UNFOLLOWED: &[&str] = &[
    "task", "rake", "gradle", "gradlew", "mvn", "mvnw", "nx", "turbo", "lerna", "moon", "tox", "nox", "invoke", "poe",
    "composer", "mix", "bazel", "cargo", "go", "dotnet", "deno", "docker", "pre-commit", "prek", "lefthook", "lint-staged",
];
const DIRECTORY_OPTIONS: &[&str] = &[
    "-C",
    "--prefix",
    "--dir",
    "--cwd",
    "--cd",
    "--chdir",
    "--directory",
    "--project",
    "--working-directory",
    "--workspace",
];

/// A program's arguments, and the directories where it may run.
pub(super) struct Call<'a> {
    pub words: &'a [String],
    pub directories: Vec<String>,
}

impl Call<'_> {
    /// The values of these options, given as `--name value`, `--name=value` or `-Nvalue`.
    pub fn values(&self, options: &[&str]) -> Vec<&str> {
        let value = |at: usize, option: &str| match self.words[at].strip_prefix(option)? {
            "" => self.words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('=').or((option.len() == 2).then_some(rest)),
        };
        (0..self.words.len()).filter_map(|at| options.iter().find_map(|option| value(at, option))).collect()
    }

    /// The words that are no option, assignment or value of these options or of one for a directory.
    pub fn operands(&self, options: &[&str]) -> Vec<&str> {
        let takes_value = |word: &str| options.contains(&word) || DIRECTORY_OPTIONS.contains(&word);
        let is_value = |at: usize| at > 0 && takes_value(&self.words[at - 1]);
        let words = self.words.iter().enumerate().filter(|(at, _)| !is_value(*at));
        words
            .map(|(_, word)| word.as_str())
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .collect()
    }
}

impl Follower<'_> {
    /// Gives the directories that the source moves to. Which branch runs is not known, so a command is
    /// followed in every directory that was entered before it.
    pub(super) fn follow_calls(&mut self, source: &Source, analysis: &Analysis) -> Vec<String> {
        let mut directories = vec![source.directory.clone()];
        if source.kind == Kind::Shell && self.project != source.directory {
            directories.insert(0, self.project.to_owned());
        }
        let mut searched = HashMap::new();
        let is_followed = |program: &str| is_known(program) || name_of(program) == "env";
        for (program, range) in analysis.programs.iter().filter(|(program, _)| is_followed(program)) {
            let from = searched.entry(range.start).or_insert(range.start);
            let name = name_of(program);
            let after_name =
                |start: usize| Some(start + end_of_word(source.text.get(start..range.end)?, name)?);
            // In `make A=$(npm bin)`, the program that runs first stands last.
            let found = after_name(*from).or_else(|| {
                (*from > range.start && self.afford(range.len())).then(|| after_name(range.start))?
            });
            let Some(end) = found.filter(|_| self.afford(0)) else {
                *from = range.end;
                self.followed.gap(format!("the arguments of {name}"));
                continue;
            };
            *from = end.max(*from);
            self.call(program, &words(&source.text[end..range.end]), &mut directories);
        }
        directories
    }

    pub(super) fn call(&mut self, program: &str, words: &[String], visited: &mut Vec<String>) {
        let name = tool_name(program);
        let mut call = Call { words, directories: visited.clone() };
        let mut named = match name {
            "cd" | "pushd" => call.operands(&[]),
            "env" => Vec::from_iter(options_of_env(words).0),
            _ => call.values(DIRECTORY_OPTIONS),
        };
        named.extend(if name == "npm" { call.values(&["-w"]) } else { Vec::new() });
        let entered = named.iter().flat_map(|path| visited.iter().map(move |start| (path, start)));
        let entered = entered
            .flat_map(|(path, start)| self.candidates(path, start).into_iter().chain(resolve(start, path)));
        let (mut entered, absent): (Vec<_>, Vec<_>) =
            entered.partition(|path| path.is_empty() || self.file.repository.holds(path));
        if entered.is_empty() {
            let absent = BTreeSet::from_iter(absent);
            entered.extend(absent.iter().flat_map(|path| self.directories_in_any_case(path)));
        }
        // A variable that stands alone mostly holds the project.
        entered.extend(named.iter().any(|path| path.contains('$')).then(|| self.project.to_owned()));
        entered.sort();
        entered.dedup();
        self.afford(named.len() * visited.len() * 64);
        for directory in &entered {
            if visited.len() == MAX_DIRECTORIES {
                self.followed.gap(format!("more than {MAX_DIRECTORIES} directories"));
            } else if !visited.contains(directory) {
                visited.push(directory.clone());
            }
        }
        if !entered.is_empty() {
            entered.truncate(MAX_DIRECTORIES);
            call.directories = entered;
        }
        let first = call.operands(&[]).first().copied().unwrap_or_default();
        match name {
            "cd" | "pushd" | "env" => {}
            "make" | "gmake" => self.make(&call),
            "just" => self.just(&call),
            "mise" if !matches!(first, "exec" | "x") => self.mise(&call),
            "npm" | "pnpm" | "yarn" | "bun" if !matches!(first, "exec" | "dlx" | "x") => {
                self.package_manager(name, &call)
            }
            "python" => {
                self.python_module(&call);
                self.inline_code(&call, &["-c"], "py");
            }
            "node" => {
                self.inline_code(&call, &["-e", "--eval", "-p"], "js");
                self.files(&call, &call.values(&["--import", "--require", "--loader"]));
            }
            "concurrently" => {
                let names =
                    Vec::from_iter(words.iter().filter_map(|it| Some(it.split_once("npm:")?.1.to_owned())));
                call.directories.iter().for_each(|directory| _ = self.package_scripts(directory, &names));
            }
            "run-parts" => {
                for directory in call.operands(&[]) {
                    for path in self.matching(&format!("{directory}/*"), &call.directories) {
                        self.script(path, false);
                    }
                }
            }
            "awk" | "gawk" => self.files(&call, &call.values(&["-f"])),
            _ if FILE_RUNNERS.contains(&name) => match words.iter().position(|word| is_known(word)) {
                Some(at) => self.call(&words[at], &words[at + 1..], visited),
                None => {
                    let is_code = |word: &&str| is_script_name(word) || word.ends_with(".java");
                    let script = call.operands(&[]).into_iter().find(is_code);
                    // Given to a linter, a script is only read.
                    let reads = words.iter().any(|word| word.contains("lint") || word == "rubocop");
                    self.files(&call, script.filter(|_| !reads).as_slice());
                }
            },
            "cargo" | "go" | "dotnet" | "deno" if !matches!(first, "run" | "task" | "xtask" | "generate") => {
            }
            _ if UNFOLLOWED.contains(&name) => {
                self.task_files(name, &call);
                self.followed.gap(format!("{name} {first}").trim().to_owned());
            }
            _ => match words.iter().position(|word| is_known(word)) {
                Some(at) => self.call(&words[at], &words[at + 1..], visited),
                None if PACKAGE_RUNNERS.contains(&name) || first == "dlx" => {
                    let package = call.operands(&[]).into_iter().find(|word| !matches!(*word, "dlx" | "run"));
                    self.followed.gap(format!("the package {}", package.unwrap_or_default()));
                }
                None => {
                    self.python_module(&call);
                    self.python_entry_point(&call);
                }
            },
        }
    }
}

fn end_of_word(text: &str, word: &str) -> Option<usize> {
    let is_edge = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
    let stands_alone = |at: &usize| {
        text[..*at].chars().next_back().is_none_or(is_edge)
            && text[at + word.len()..].chars().next().is_none_or(is_edge)
    };
    text.match_indices(word).map(|(at, _)| at).find(stands_alone).map(|at| at + word.len())
}

/// Where `env` starts its program, and the words from that program's name on, which are not its own.
pub(super) fn options_of_env(mut words: &[String]) -> (Option<&str>, &[String]) {
    let mut directory = None;
    while let Some(word) = words.first().filter(|word| word.starts_with('-') || word.contains('=')) {
        // These short options take no value, so another may follow them in the same word.
        let letters = word.strip_prefix('-').unwrap_or_default().trim_start_matches(['i', 'v', '0']);
        let named = letters.strip_prefix('C').or(letters.strip_prefix("-chdir"));
        directory = match named {
            Some("") => words.get(1).map(String::as_str),
            Some(attached) => Some(attached.trim_start_matches('=')),
            None => directory,
        };
        let takes_next = named == Some("") || matches!(letters, "u" | "-unset");
        words = words.get(1 + usize::from(takes_next)..).unwrap_or_default();
    }
    (directory, words)
}

pub(super) fn tool_name(program: &str) -> &str {
    [".exe", ".bat", ".cmd"]
        .iter()
        .fold(name_of(program), |name, ending| name.trim_end_matches(ending))
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

pub(super) fn is_known(program: &str) -> bool {
    [FOLLOWED, LAUNCHERS, PACKAGE_RUNNERS, UNFOLLOWED, FILE_RUNNERS]
        .iter()
        .any(|list| list.contains(&tool_name(program)))
}

/// The words up to the end of a command, without their quotes. A substitution becomes a variable.
fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut characters = text[..text.floor_char_boundary(MAX_CALL_BYTES)].chars().peekable();
    let is_quoted_alone = text.starts_with(['"', '\'']);
    if is_quoted_alone {
        characters.next();
    }
    let mut quote = None;
    while let Some(c) = characters.next().filter(|_| words.len() <= MAX_WORDS) {
        let last = words.len() - 1;
        match c {
            '\\' => words[last].extend(characters.next().filter(|escaped| *escaped != '\n')),
            '$' if characters.peek() == Some(&'(') => {
                let mut depth = 0;
                characters.find(|c| {
                    depth += i32::from(*c == '(') - i32::from(*c == ')');
                    depth == 0
                });
                words[last].push_str("${_}");
            }
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            ';' | '&' | '|' | ')' | '<' | '>' | '`' | '\n' if quote.is_none() => {
                // Before a redirection, a digit is the number of a stream.
                words.pop_if(|word| c == '>' && matches!(word.as_str(), "1" | "2"));
                break;
            }
            _ if c.is_whitespace() && quote.is_none() => {
                words.extend((!words[last].is_empty()).then(String::new))
            }
            _ => words[last].push(c),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
