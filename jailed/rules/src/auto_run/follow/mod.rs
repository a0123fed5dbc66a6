//! Follows a command into the repository's scripts, since editing one changes what the command does.

mod built;
mod calls;
mod imports;
pub(super) mod installers;
mod just;
mod letter_case;
mod make;
mod named;
mod runners;

use std::collections::{HashMap, HashSet};

use self::built::Code;
use self::letter_case::Listing;
use super::host::Host;
use crate::document::{self, Node, Parsed};
use crate::rule::shown;
use crate::shell::{Analysis, Language, Risk};
use crate::subject::{directory_of, name_of, resolve};
use crate::{File, Level};

/// For all the commands of one file. Each look-up counts too.
const MAX_FOLLOWED_BYTES: usize = 16 << 20;
const LOOK_UP_BYTES: usize = 256;
/// A script that imports more is the product itself, whose every edit would alter the finding.
const MAX_MODULES: usize = 30;
const MAX_GAPS: usize = 5;

#[derive(Default)]
pub(super) struct Followed {
    /// The path and text of every script that was reached.
    pub scripts: String,
    /// The files that hold those scripts.
    pub files: Vec<String>,
    /// The worst thing that one of them does, if that is worse than running at all.
    pub danger: Option<(Level, String)>,
    /// The first that could not be checked.
    pub unreadable: Option<String>,
    /// What is run and was not reached.
    pub gaps: Vec<String>,
    /// The paths and tasks that have been looked for.
    seen: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Shell,
    /// A script of `package.json` or the like, which always starts in its own directory.
    Task,
    /// The same, but turned into shell syntax here, so a fault in it may not be its author's.
    Recipe,
    Foreign,
}

struct Source {
    /// Empty for the setting itself.
    name: String,
    /// Where its relative paths may start, besides the project.
    directory: String,
    text: String,
    kind: Kind,
}

pub(super) struct Follower<'a> {
    file: &'a File<'a>,
    /// Where the host starts its commands.
    project: &'a str,
    pub follows_imports: bool,
    bytes_left: usize,
    /// The manifests that have been asked for, by path.
    documents: HashMap<String, Option<Parsed>>,
    /// The directories that have been listed, by path.
    listings: HashMap<String, Listing>,
    /// What has been found of the present setting.
    followed: Followed,
    pending: Vec<Source>,
    /// Files that are named, and may or may not run. They are followed once the others have been.
    possible: Vec<String>,
    /// Likewise the names of package scripts, after their directory.
    possible_tasks: Vec<(String, Vec<String>)>,
    /// Python and JavaScript that is still to be searched for the paths that it builds.
    unsearched: Vec<Code>,
    /// Only such files are left, so nothing that is found blocks.
    is_in_doubt: bool,
}

impl<'a> Follower<'a> {
    pub fn new(file: &'a File<'a>, host: &Host) -> Self {
        Self {
            file,
            project: host.project(file.path),
            follows_imports: true,
            documents: HashMap::new(),
            listings: HashMap::new(),
            unsearched: Vec::new(),
            bytes_left: MAX_FOLLOWED_BYTES,
            followed: Followed::default(),
            pending: Vec::new(),
            possible: Vec::new(),
            possible_tasks: Vec::new(),
            is_in_doubt: false,
        }
    }

    /// `directories` are where the setting says that they start.
    pub fn commands<'b>(
        &mut self,
        commands: &[String],
        directories: impl Iterator<Item = &'b str>,
    ) -> Followed {
        let own = directory_of(self.file.path);
        let named = directories.take(4).flat_map(|directory| self.candidates(directory, own));
        let mut starts: Vec<_> = named.filter(|directory| self.file.repository.holds(directory)).collect();
        starts.push(own.to_owned());
        starts.dedup();
        for directory in starts {
            self.pending
                .extend(commands.iter().rev().map(|command| own_source(command, &directory, Kind::Shell)));
        }
        self.follow()
    }

    pub fn program(&mut self, is_shell: bool) -> Followed {
        let File { path, text, .. } = self.file;
        let is_shell = shebang_is_shell(text).unwrap_or(is_shell && !path.ends_with(".ps1"));
        self.pending.push(own_source(
            text,
            directory_of(path),
            if is_shell { Kind::Shell } else { Kind::Foreign },
        ));
        self.follow()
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

    fn follow_pending(&mut self) {
        let mut importers = Vec::new();
        while !self.pending.is_empty() {
            while let Some(source) = self.pending.pop() {
                self.examine(&source);
                if self.bytes_left == 0 {
                    self.pending.clear();
                } else if source.kind == Kind::Foreign && self.follows_imports {
                    importers.push(source);
                }
            }
            for importer in std::mem::take(&mut importers) {
                self.follow_imports(&importer);
                let Source { name, text, .. } = importer;
                let path = if name.is_empty() { self.file.path.to_owned() } else { name };
                let language = imports::language_of(&path, &text).filter(|it| *it != Language::Other);
                self.unsearched.extend(language.map(|language| Code { path, text, language }));
            }
        }
    }

    fn follow(&mut self) -> Followed {
        self.follow_pending();
        let (mut gaps, unreadable) = (self.followed.gaps.clone(), self.followed.unreadable.clone());
        self.is_in_doubt = true;
        self.follow_possible();
        // This comes last, since the order of the other files is part of the fingerprints that users store.
        while let Some(code) = self.unsearched.pop() {
            self.followed.gaps = gaps;
            let started = self.note_built_paths(&code);
            gaps = self.followed.gaps.clone();
            self.follow_started(&started);
            self.follow_possible();
        }
        self.is_in_doubt = false;
        (self.followed.gaps, self.followed.unreadable) = (gaps, unreadable);
        if self.bytes_left == 0 {
            self.followed.unreadable = Some("it runs more scripts than can be checked".into());
        }
        let mut followed = std::mem::take(&mut self.followed);
        followed.files.sort();
        followed.files.dedup();
        followed
    }

    fn follow_possible(&mut self) {
        self.follow_pending();
        while !(self.possible.is_empty() && self.possible_tasks.is_empty()) {
            for path in std::mem::take(&mut self.possible) {
                self.script(path, false);
            }
            for (directory, names) in std::mem::take(&mut self.possible_tasks) {
                self.package_scripts(&directory, &names);
            }
            self.follow_pending();
        }
    }

    fn examine(&mut self, source: &Source) {
        let analysis = match source.kind {
            Kind::Foreign => Analysis::of_foreign(&source.text),
            _ => Analysis::of_shell(&source.text),
        };
        self.followed.remark_on(source, &analysis, self.is_in_doubt);
        // A setting may be a path alone, which no shell reads.
        let is_bare =
            source.name.is_empty() && source.text.contains(['.', '/']) && !source.text.contains('\n');
        let bare = is_bare.then(|| (source.text.clone(), false));
        for (script, is_shell) in analysis.scripts.iter().chain(&bare) {
            for path in self.candidates(script, &source.directory) {
                self.script(path, *is_shell);
            }
        }
        let start = if source.kind == Kind::Shell || source.kind == Kind::Foreign {
            self.project
        } else {
            &source.directory
        };
        self.package_scripts(start, &analysis.package_scripts);
        // A script that a setting hands to one of the repository's is mostly there to be run.
        if source.name.is_empty() && analysis.scripts.iter().any(|(script, _)| is_project_script(script)) {
            self.scripts_named_in(&source.text, &source.directory);
        }
        // So is one whose text becomes a program, as in `sh < a.sh`.
        let computed = analysis.findings.iter().filter(|(risk, _)| *risk == Risk::ComputedProgram);
        for (_, range) in computed.filter(|_| source.kind != Kind::Foreign) {
            let statement = &source.text[range.clone()];
            if (statement.contains("cat ") || statement.contains('<')) && self.afford(statement.len()) {
                self.scripts_named_in(statement, &source.directory);
            }
        }
        let is_computed = |(script, _): &(String, bool)| name_of(script).starts_with('$');
        if analysis.scripts.iter().any(is_computed) && !source.text.contains("$@") {
            self.followed.gap("a script that is only known at run time".into());
        }
        let directories = self.follow_calls(source, &analysis);
        self.note_named_files(source, &analysis, &directories);
        self.note_inline_code(&analysis, &directories);
        let mut matched = HashSet::new();
        for (script, is_shell) in analysis.scripts.iter().filter(|(script, _)| named::is_pattern(script)) {
            for path in self.matching(script, &directories) {
                self.script(path, *is_shell);
                matched.insert(script);
            }
        }
        let is_plain = |script: &String| is_project_script(script) && !matched.contains(script);
        for (script, is_shell) in analysis.scripts.iter().filter(|(script, _)| is_plain(script)) {
            let mut paths = self.candidates(script, &source.directory);
            paths.extend(directories.iter().filter_map(|directory| resolve(directory, script)));
            let found = paths.into_iter().filter(|path| self.script(path.clone(), *is_shell)).count();
            if found == 0 {
                self.followed.gap(format!("{script} is not in the repository"));
            }
        }
    }

    fn scripts_named_in(&mut self, text: &str, directory: &str) {
        for word in text.split_whitespace().map(|word| word.replace(['"', '\''], "")) {
            let word = word.trim_matches(['<', ')', '`', ';']);
            if imports::is_script_name(word) {
                self.candidates(word, directory).into_iter().for_each(|path| _ = self.script(path, false));
            }
        }
    }

    /// Whether this is the first time that the present setting asks, and there is time to answer.
    fn is_new(&mut self, what: String) -> bool {
        self.followed.seen.insert(what) && self.afford(0)
    }

    fn read(&mut self, path: &str) -> Option<String> {
        let file = self.file;
        let text = self
            .afford(0)
            .then(|| if path == file.path { Some(file.text.into()) } else { file.repository.read(path) })??;
        self.afford(text.len()).then_some(text)
    }

    /// A JSON or TOML file, which is parsed once however many commands name it.
    fn document(&mut self, path: &str) -> Option<Parsed> {
        if !self.documents.contains_key(path) {
            let parse = if path.ends_with(".json") { document::json } else { document::toml };
            let parsed = self.read(path).map(|text| parse(&text));
            self.documents.insert(path.to_owned(), parsed);
        }
        self.afford(0).then(|| self.documents[path].clone())?
    }

    /// Makes a text part of the finding.
    fn record(&mut self, path: &str, name: &str, text: &str) {
        self.followed.scripts.extend(["\0", name, "\0", text]);
        self.followed.files.extend((path != self.file.path).then(|| path.to_owned()));
    }

    /// Says whether the repository has it.
    fn script(&mut self, path: String, is_shell: bool) -> bool {
        let repository = self.file.repository;
        let spellings = ["", ".js", "/index.js", "/__main__.py"].map(|ending| format!("{path}{ending}"));
        let namesakes = Vec::from_iter(spellings.iter().flat_map(|path| self.namesakes(path)));
        if !self.is_new(path.clone()) {
            return !namesakes.is_empty() || spellings.iter().any(|path| repository.holds(path));
        }
        for name in &namesakes {
            if self.is_new(name.clone())
                && let Some(text) = repository.read(name)
            {
                self.take(name.clone(), text, is_shell);
            }
        }
        let Some((name, text)) =
            spellings.into_iter().find_map(|path| repository.read(&path).map(|text| (path, text)))
        else {
            let is_held = repository.holds(&path);
            let is_file = is_held && repository.files_beneath(&path).next().is_none();
            if name_of(&path).rfind('.').is_some_and(|dot| dot > 0) && is_file {
                self.followed.unreadable = Some(format!("{path} could not be read"));
            }
            return is_held || !namesakes.is_empty();
        };
        self.take(name, text, is_shell);
        true
    }

    fn take(&mut self, name: String, text: String, is_shell: bool) {
        if self.afford(text.len()) {
            self.record(&name, &name, &text);
            if name.ends_with(".json") {
                self.followed.gap(format!("the commands in {name}"));
            }
            let source = file_source(name, text, is_shell);
            self.pending.push(source);
        }
    }

    /// Takes all that a script imports from the repository, directly or not, or else none of it.
    fn follow_imports(&mut self, importer: &Source) {
        let own = if importer.name.is_empty() { self.file.path } else { &importer.name };
        if !self.is_new(format!("\0imports\0{own}")) {
            return;
        }
        let mut wanted = imports::of(own, &importer.text, self.project);
        let (mut modules, mut tried) = (Vec::<Source>::new(), HashSet::from([own.to_owned()]));
        while let Some(path) = wanted.pop() {
            let is_new = !self.followed.seen.contains(&path) && tried.insert(path.clone());
            wanted.extend(if is_new { self.namesakes(&path) } else { Vec::new() });
            let Some(text) = is_new.then(|| self.read(&path)).flatten() else { continue };
            if modules.len() == MAX_MODULES {
                return self.followed.gap(format!("{own} imports more than {MAX_MODULES} modules"));
            }
            wanted.extend(imports::of(&path, &text, self.project));
            modules.push(file_source(path, text, false));
        }
        for module in modules {
            self.followed.seen.extend([module.name.clone(), format!("\0imports\0{}", module.name)]);
            self.record(&module.name, &module.name, &module.text);
            self.pending.push(module);
        }
    }
}

impl Followed {
    fn gap(&mut self, gap: String) {
        if self.gaps.len() < MAX_GAPS && !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    fn remark_on(&mut self, source: &Source, analysis: &Analysis, is_in_doubt: bool) {
        for (risk, range) in &analysis.findings {
            let part = &source.text[range.clone()];
            let remark = || {
                let subject = if source.name.is_empty() { "it".to_owned() } else { shown(&source.name) };
                format!("{subject} {}: {}", risk.describe().1, shown(part))
            };
            match risk {
                Risk::Unparsed if source.kind == Kind::Recipe => {
                    self.gap(format!("{} does not parse", source.name))
                }
                Risk::Unparsed => _ = self.unreadable.get_or_insert_with(remark),
                Risk::ComputedProgram if source.name.is_empty() && self.gaps.is_empty() => {
                    self.gap("a program that is only known at run time".into());
                }
                _ if risk.is_grave() => {
                    let is_installer = *risk == Risk::DownloadAndRun && installers::are_all_known(part);
                    let level = if is_installer || is_in_doubt { Level::New } else { Level::Block };
                    if self.danger.as_ref().is_none_or(|(worst, _)| level > *worst) {
                        self.danger = Some((level, remark()));
                    }
                }
                _ => {}
            }
        }
    }
}

fn own_source(text: &str, directory: &str, kind: Kind) -> Source {
    Source {
        name: String::new(),
        directory: directory.to_owned(),
        text: without_editor_variables(text),
        kind,
    }
}

fn file_source(path: String, text: String, is_shell: bool) -> Source {
    let is_shell = is_shell || shebang_is_shell(&text).unwrap_or(path.ends_with(".sh"));
    let kind = if is_shell { Kind::Shell } else { Kind::Foreign };
    Source { directory: directory_of(&path).to_owned(), name: path, text, kind }
}

/// Whether a word that is run is meant for a file of the project, and not one of the system.
fn is_project_script(word: &str) -> bool {
    !word.starts_with(['/', '~', '-']) && name_of(word).contains('.') && !word.contains(char::is_whitespace)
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
