//! Follows a command into the repository's scripts, since editing one changes what the command does.

use std::collections::{BTreeMap, HashSet};

use crate::File;
use crate::document::{self, Node};
use crate::rule::shown;
use crate::shell::{Analysis, Risk};
use crate::subject::{directory_of, name_of, resolve};

/// For all the commands of one file. Each look-up counts too.
const MAX_FOLLOWED_BYTES: usize = 16 << 20;
const LOOK_UP_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Followed {
    /// The path and text of every script that was reached.
    pub scripts: String,
    /// The names of those scripts.
    pub files: Vec<String>,
    /// By rule id, the first thing found that is worse than running at all.
    pub remarks: BTreeMap<&'static str, String>,
}

struct Source {
    /// Empty for the setting itself.
    name: String,
    /// Where its relative paths may start, besides the project.
    directory: String,
    text: String,
    is_shell: bool,
}

pub(super) struct Follower<'a> {
    file: &'a File<'a>,
    /// Where the host starts its commands: above its dot directory, or else beside the file.
    project: &'a str,
    bytes_left: usize,
}

impl<'a> Follower<'a> {
    pub fn new(file: &'a File<'a>) -> Self {
        let directory = directory_of(file.path);
        let above = directory.rfind("/.").or(directory.starts_with('.').then_some(0));
        let is_manifest = name_of(file.path).eq_ignore_ascii_case("package.json");
        let project = above.filter(|_| !is_manifest).map_or(directory, |end| &directory[..end]);
        Self { file, project, bytes_left: MAX_FOLLOWED_BYTES }
    }

    pub fn commands(&mut self, commands: &[String]) -> Followed {
        self.follow(commands.iter().rev().map(|command| self.own_source(command, true)).collect())
    }

    pub fn program(&mut self, is_shell: bool) -> Followed {
        let is_shell = shebang_is_shell(self.file.text).unwrap_or(is_shell);
        self.follow(vec![self.own_source(self.file.text, is_shell)])
    }

    fn own_source(&self, text: &str, is_shell: bool) -> Source {
        let directory = directory_of(self.file.path).to_owned();
        Source { name: String::new(), directory, text: without_editor_variables(text), is_shell }
    }

    pub fn names_tracked_file(&self, node: &Node) -> bool {
        let repository = self.file.repository;
        let is_tracked = |word: &str| {
            let word = word.trim_matches(['"', '\'']);
            word.contains(|c: char| c.is_alphanumeric())
                && word.contains(['/', '\\', '.'])
                && self
                    .candidates(word, self.project)
                    .iter()
                    .any(|path| *path != self.project && repository.holds(path))
        };
        // Of an argument list, only the program and an interpreter's script are run.
        let words = node.items().iter().filter_map(Node::text);
        let mut words =
            words.flat_map(|text| [text].into_iter().chain(text.split([' ', '=', ';', ':']))).take(8);
        words.any(is_tracked) || node.entries().iter().any(|(_, child)| self.names_tracked_file(child))
    }

    /// A leading variable or substitution is taken for the project, the script's directory or the top.
    fn candidates(&self, path: &str, directory: &str) -> Vec<String> {
        // A dev container mounts the project there.
        let path = path.replace('\\', "/").replacen("/workspaces/", "$", 1);
        let variable =
            path.rfind('$').map(|at| path[at..].split_once(['/', '}']).map_or("", |(_, rest)| rest));
        let relative = variable.map_or(&*path, |rest| rest.trim_start_matches('/'));
        let bases = [self.project, directory].into_iter().chain(variable.map(|_| ""));
        let mut paths: Vec<_> = bases.filter_map(|base| resolve(base, relative)).collect();
        paths.retain(|path| !path.is_empty());
        paths
    }

    fn afford(&mut self, bytes: usize) -> bool {
        self.bytes_left = self.bytes_left.saturating_sub(bytes + LOOK_UP_BYTES);
        self.bytes_left > 0
    }

    fn follow(&mut self, mut pending: Vec<Source>) -> Followed {
        let mut followed = Followed::default();
        let mut seen = HashSet::new();
        while let Some(source) = pending.pop() {
            let analysis = if source.is_shell {
                Analysis::of_shell(&source.text)
            } else {
                Analysis::of_foreign(&source.text)
            };
            followed.remark_on(&source, &analysis);
            let known = pending.len();
            // A setting may be a path alone, which no shell reads.
            let bare = Some((source.text.clone(), false)).filter(|_| {
                source.name.is_empty() && source.text.contains(['.', '/']) && !source.text.contains('\n')
            });
            for (script, is_shell) in analysis.scripts.iter().chain(&bare) {
                for path in self.candidates(script, &source.directory) {
                    if seen.insert(path.clone()) && self.afford(0) {
                        pending.extend(self.script(path, *is_shell, &mut followed));
                    }
                }
            }
            let mut names = analysis.package_scripts;
            names.retain(|name| seen.insert(format!("\0{name}")));
            if !names.is_empty() && self.afford(0) {
                pending.extend(self.package_scripts(&names));
            }
            for found in &pending[known..] {
                followed.scripts.extend(["\0", &found.name, "\0", &found.text]);
                followed.files.push(found.name.clone());
            }
            if self.bytes_left == 0 {
                followed
                    .remarks
                    .insert("auto-run-unreadable", "it runs more scripts than can be checked".into());
                break;
            }
        }
        followed
    }

    fn script(&mut self, path: String, is_shell: bool, followed: &mut Followed) -> Option<Source> {
        let repository = self.file.repository;
        let spellings = ["", ".js", "/index.js"].map(|ending| format!("{path}{ending}"));
        let Some((name, text)) =
            spellings.into_iter().find_map(|path| repository.read(&path).map(|text| (path, text)))
        else {
            if name_of(&path).rfind('.').is_some_and(|dot| dot > 0) && repository.holds(&path) {
                followed.remarks.insert("auto-run-unreadable", format!("{path} could not be read"));
            }
            return None;
        };
        let is_shell = is_shell || shebang_is_shell(&text).unwrap_or(name.ends_with(".sh"));
        self.afford(text.len()).then(|| Source {
            directory: directory_of(&name).to_owned(),
            name,
            text,
            is_shell,
        })
    }

    fn package_scripts(&mut self, names: &[String]) -> Vec<Source> {
        let file = self.file;
        let read = |path: String| {
            if path == file.path { Some(file.text.into()) } else { file.repository.read(&path) }
        };
        let text = resolve(self.project, "package.json").and_then(read);
        let text = text.filter(|text| self.afford(text.len())).unwrap_or_default();
        // A manifest that does not parse is a finding of its own.
        let Ok(manifest) = document::json(&text) else { return Vec::new() };
        let names: HashSet<_> = names.iter().map(String::as_str).collect();
        let is_run = |name: &str| {
            [Some(name), name.strip_prefix("pre"), name.strip_prefix("post")]
                .iter()
                .flatten()
                .any(|it| names.contains(it))
        };
        let scripts = manifest.get("scripts").flat_map(Node::entries).filter(|(name, _)| is_run(name));
        let source = |(name, command): &(String, Node)| Source {
            name: format!("the package script {name}"),
            directory: self.project.to_owned(),
            text: command.to_string(),
            is_shell: true,
        };
        scripts.map(source).collect()
    }
}

impl Followed {
    fn remark_on(&mut self, source: &Source, analysis: &Analysis) {
        for (risk, range) in &analysis.findings {
            let id = match risk {
                Risk::Unparsed => "auto-run-unreadable",
                _ if risk.is_grave() => "auto-run-dangerous-command",
                _ => continue,
            };
            self.remarks.entry(id).or_insert_with(|| {
                let subject = if source.name.is_empty() { "it".to_owned() } else { shown(&source.name) };
                format!("{subject} {}: {}", risk.describe().1, shown(&source.text[range.clone()]))
            });
        }
    }
}

/// `None` without a `#!` line.
fn shebang_is_shell(text: &str) -> Option<bool> {
    let line = text.strip_prefix("#!")?.lines().next()?;
    Some(line.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh")))
}

/// The editor replaces `${env:HOME}` before any shell sees it.
fn without_editor_variables(command: &str) -> String {
    command.replace("${env:", "${").replace("${localEnv:", "${").replace("${userHome}", "${HOME}")
}
