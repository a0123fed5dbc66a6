//! The files that a script may run, where its commands do not tell for certain: those that it names at all,
//! and those in the directories and patterns that it goes through.

use super::imports::is_script_name;
use super::{Follower, Kind, MAX_MODULES, Source, is_project_script};
use crate::shell::Analysis;
use crate::subject::{directory_of, fold, name_of, resolve};

const MAX_WORD_BYTES: usize = 256;
/// Against the budget for following, so that many patterns over a large tree come to an end.
pub(super) const LISTED_FILE_BYTES: usize = 2;
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '$'];
/// A file of these kinds is there to be run, whereas a `.py` or `.js` file may as well be linted.
const COMMAND_FILES: [&str; 6] = [".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1"];
/// A line that starts in one of these ways only speaks of a file.
const PROSE: [&str; 9] = ["#", "//", "::", "rem ", "REM ", "echo ", "printf ", "exclude:", "files:"];
/// Each is followed by files or directories to go through.
const LISTERS: [&str; 4] = ["in", "find", "ls", "ls-files"];

impl Follower<'_> {
    pub(super) fn note_named_files(&mut self, source: &Source, analysis: &Analysis, directories: &[String]) {
        let is_windows_script =
            [".bat", ".cmd", ".ps1"].iter().any(|it| source.name.to_lowercase().ends_with(it));
        if source.kind == Kind::Foreign && !is_windows_script {
            return;
        }
        let scripts = || analysis.scripts.iter().map(|(script, _)| script.as_str());
        let is_computed = scripts().any(|script| name_of(script).starts_with(['$', '{']));
        let own = Vec::from_iter(scripts().filter(|script| is_project_script(script)).map(name_of).take(64));
        // What a script of the repository does with its arguments is not known, nor what a variable holds.
        let runs_any_kind = |line: &str| {
            is_windows_script
                || own.iter().any(|script| line.contains(script))
                || is_computed && line.contains('=')
                || line.to_lowercase().split_whitespace().any(|word| matches!(word, "cmd" | "cmd.exe"))
        };
        self.note_scripts_in(&source.text, directories, runs_any_kind);
        for line in commands_in(&source.text) {
            for value in line.split("PATH=").skip(1).filter_map(|rest| rest.split([' ', ';']).next()) {
                for directory in value.replace(['"', '\''], "").split(':').filter(|it| !it.ends_with("PATH"))
                {
                    self.note_set(&format!("{directory}/*"), directories);
                }
            }
            if is_computed || is_windows_script {
                for path in paths_with_spaces(line).iter().filter(|path| is_pattern(path)) {
                    self.note_set(path, directories);
                }
                // The comma in `{a,b}.sh` would cut it into two words.
                let has_choices =
                    |word: &&str| word.len() <= MAX_WORD_BYTES && word.contains('{') && word.contains(',');
                for word in line.split([' ', ';']).filter(has_choices).filter(|word| is_script_name(word)) {
                    self.note_set(&word.replace('"', ""), directories);
                }
                let listed = words_in(line).skip_while(|word| !LISTERS.contains(word)).skip(1);
                let listed = Vec::from_iter(listed.take_while(|word| *word != "do"));
                let is_listing =
                    |word: &&str| word.contains("/*") || is_windows_script && word.contains("\\*");
                for word in listed.iter().copied().chain(words_in(line).filter(is_listing)) {
                    let pattern = if is_pattern(word) { word.to_owned() } else { format!("{word}/**") };
                    self.note_set(&pattern, directories);
                    self.note_scripts_in(word, directories, |_| true);
                }
            }
        }
    }

    /// Takes the command files that a text names, and on some lines the scripts of any language.
    pub(super) fn note_scripts_in(
        &mut self,
        text: &str,
        directories: &[String],
        any_kind: impl Fn(&str) -> bool,
    ) {
        for line in commands_in(text) {
            let any_kind = std::cell::LazyCell::new(|| any_kind(line));
            let spaced = paths_with_spaces(line);
            for word in words_in(line)
                .chain(spaced.iter().map(String::as_str))
                .filter(|word| word.contains(['.', '/', '\\']))
            {
                // In a batch file, this stands for the file's own directory.
                for path in self.places(word.trim_start_matches("%~dp0"), directories) {
                    let is_held = || {
                        self.file.repository.holds(&path)
                            || !self.file.repository.in_any_case(&path).is_empty()
                    };
                    if is_held() && (is_script_name(&path) && *any_kind || self.is_command_file(&path)) {
                        self.possible.push(path);
                    }
                }
            }
        }
    }

    /// A large set is the product itself, whose every edit would alter the finding.
    pub(super) fn note_set(&mut self, pattern: &str, directories: &[String]) {
        if !self.is_new(format!("\0set\0{pattern}\0{}", directories.join("\0"))) {
            return;
        }
        let paths = self.matching(pattern, directories);
        let is_small = paths.len() <= MAX_MODULES;
        if !is_small {
            self.followed.gap(format!("{pattern} matches more than {MAX_MODULES} files"));
        }
        for path in paths {
            let may_run =
                is_script_name(&path) || !name_of(&path).contains('.') && !pattern.starts_with("./*");
            if is_small && may_run || self.is_command_file(&path) {
                self.possible.push(path);
            }
        }
    }

    fn is_command_file(&mut self, path: &str) -> bool {
        let name = name_of(path).to_lowercase();
        COMMAND_FILES.iter().any(|ending| name.ends_with(ending))
            || !name.contains('.') && self.read(path).is_some_and(|text| text.starts_with("#!"))
    }

    /// Where a path may lead from any of these directories.
    pub(super) fn places(&mut self, path: &str, directories: &[String]) -> Vec<String> {
        self.bytes_left = self.bytes_left.saturating_sub(path.len() * directories.len());
        let directories = directories.iter().filter(|_| self.bytes_left > 0);
        let is_top = matches!(path, "" | ".");
        let from = |start: &String| {
            if is_top { Vec::from_iter(resolve(start, ".")) } else { self.candidates(path, start) }
        };
        let mut places = Vec::from_iter(directories.flat_map(from));
        places.sort();
        places.dedup();
        places
    }

    /// The files that a pattern may match, in any letter case. Only its two ends are compared, so it errs towards more.
    pub(super) fn matching(&mut self, pattern: &str, directories: &[String]) -> Vec<String> {
        let pattern = &pattern.replace('\\', "/");
        let Some(first) = first_wildcard(pattern) else { return Vec::new() };
        let (base, start) = pattern[..first].rsplit_once('/').unwrap_or(("", &pattern[..first]));
        if base.is_empty() && pattern.starts_with('/') {
            return Vec::new();
        }
        let rest = &pattern[first..];
        let last = rest.rsplit(['*', '?', ']', '}', '$']).next().unwrap_or_default();
        let follows_variable = rest[..rest.len() - last.len()].ends_with('$');
        let end = if follows_variable {
            last.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
        } else {
            last
        };
        let depth = (!rest.contains("**") && !rest.contains('$')).then(|| rest.matches('/').count());
        let (start, end) = (start.to_lowercase(), end.to_lowercase());
        let fits = |file: &&str| {
            depth.is_none_or(|depth| file.matches('/').count() == depth)
                && file.to_lowercase().strip_prefix(&start).is_some_and(|rest| rest.ends_with(&end))
        };
        let mut found = Vec::new();
        for place in self.places(base, directories) {
            for base in self.directories_in_any_case(&place) {
                let mut listed = 0;
                let files = self.file.repository.files_beneath(&base).inspect(|_| listed += 1);
                // Without the dot, a name that starts with `~` would be taken for a home directory.
                found.extend(files.filter(fits).filter_map(|file| resolve(&base, &format!("./{file}"))));
                if !self.afford(listed * LISTED_FILE_BYTES) {
                    return found;
                }
            }
        }
        found
    }
}

/// Whether a path stands for several. A variable at its start stands for one directory.
pub(super) fn is_pattern(path: &str) -> bool {
    first_wildcard(path).is_some() && path != "{}"
}

/// The directories that a pattern spells out before its first wildcard.
pub(super) fn fixed_directory(pattern: &str) -> Vec<&str> {
    let directory = directory_of(&pattern[..first_wildcard(pattern).unwrap_or(0)]);
    fold(directory.split('/').filter(|step| !step.starts_with('$'))).0
}

fn first_wildcard(path: &str) -> Option<usize> {
    let start = if path.starts_with('$') { path.find('/')? } else { 0 };
    Some(start + path[start..].find(WILDCARDS)?)
}

fn commands_in(text: &str) -> impl Iterator<Item = &str> {
    let is_prose = |line: &str| {
        // What follows an `echo` on its line may still run.
        PROSE.iter().any(|start| line.starts_with(start))
            && !(line.starts_with(['e', 'p']) && line.contains(['|', ';', '&']))
    };
    text.lines().map(str::trim_start).filter(move |line| !is_prose(line))
}

/// A word that follows a quoted variable or a substitution, as in `"$DIR"/a.sh`, loses its leading slash.
fn words_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'`=,;|&()<>".contains(c));
    // Lists and tables of YAML need no quotes.
    let words = words.map(|word| word.trim_start_matches(['[', '{']).trim_end_matches([']', '}']));
    let words = words.filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()) && !word.starts_with('-'));
    words.map(|word| word.strip_prefix('/').filter(|rest| !rest.is_empty()).unwrap_or(word))
}

/// The words that [`words_in`] would cut at a quoted space, whole and without their quotes.
fn paths_with_spaces(line: &str) -> Vec<String> {
    let mut quote = None;
    let words = line.split(|c: char| {
        match quote {
            None if matches!(c, '"' | '\'') => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && (c.is_whitespace() || "=,;|&<>".contains(c))
    });
    let paths = words.filter(|word| word.len() <= MAX_WORD_BYTES && word.contains(' '));
    paths.map(|word| word.replace(['"', '\''], "")).collect()
}
