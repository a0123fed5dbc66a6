//! The recipes that `make` runs for a target. Conditions are not evaluated, so every branch counts.

use std::collections::HashMap;

use super::Follower;
use super::calls::Call;
use crate::subject::resolve;

const MAX_EXPANSION_DEPTH: usize = 8;
const MAX_INCLUDES: usize = 64;
const MAX_EXPANDED_BYTES: usize = 256 * 1024;

#[derive(Default)]
struct Makefile {
    variables: HashMap<String, String>,
    rules: Vec<MakeRule>,
    /// Commands that run whatever the target.
    at_start: Vec<String>,
    includes: Vec<String>,
}

struct MakeRule {
    targets: String,
    prerequisites: String,
    recipe: String,
}

impl Follower<'_> {
    pub(super) fn make(&mut self, call: &Call) {
        let named = call.values(&["-f", "--file", "--makefile"]);
        let names = if named.is_empty() { vec!["GNUmakefile", "makefile", "Makefile"] } else { named };
        let mut goals = call.operands(&["-f", "--file", "--makefile"]);
        goals.retain(|goal| goal.parse::<u32>().is_err());
        let found =
            call.directories.iter().filter(|directory| self.make_in(directory, &names, &goals)).count();
        if found == 0 {
            self.followed.gap("no makefile was found".into());
        }
    }

    fn make_in(&mut self, directory: &str, names: &[&str], goals: &[&str]) -> bool {
        if !self.is_new(format!("\0make\0{directory}\0{names:?}\0{goals:?}")) {
            return true;
        }
        let (mut makefile, mut read) = (Makefile::default(), Vec::new());
        let mut bytes_left = MAX_EXPANDED_BYTES;
        let mut unread: Vec<_> = names.iter().rev().map(|name| (*name).to_owned()).collect();
        while let Some(name) = unread.pop() {
            if read.len() > MAX_INCLUDES {
                self.followed.unreadable = Some(format!("it includes more than {MAX_INCLUDES} makefiles"));
                break;
            }
            let path = resolve(directory, &name).map(|path| self.as_spelled(path));
            let Some(path) = path.filter(|path| !read.contains(path)) else { continue };
            let Some(text) = self.read(&path) else {
                if name.contains(['$', '*']) {
                    self.followed.gap(format!("the makefile {name}"));
                }
                continue;
            };
            if self.followed.seen.insert(path.clone()) {
                self.record(&path, &path, &text);
            }
            makefile.add(&text);
            for line in std::mem::take(&mut makefile.includes) {
                unread
                    .extend(makefile.expand(&line, 0, &mut bytes_left).split_whitespace().map(str::to_owned));
            }
            read.push(path);
        }
        let Some(path) = read.first() else { return false };
        let mut expand = |text: &str| makefile.expand(text, 0, &mut bytes_left);
        for command in &makefile.at_start {
            if self.is_new(format!("\0make\0{path}\0{command}")) {
                self.recipe(path.clone(), directory, expand(command));
            }
        }
        let targets: Vec<_> = makefile.rules.iter().map(|rule| expand(&rule.targets)).collect();
        let mut by_target: HashMap<_, Vec<_>> = HashMap::new();
        for (index, targets) in targets.iter().enumerate() {
            targets.split_whitespace().for_each(|target| by_target.entry(target).or_default().push(index));
        }
        let patterns: Vec<_> = targets
            .iter()
            .flat_map(|it| it.split_whitespace())
            .filter(|it| it.contains('%'))
            .take(64)
            .collect();
        let first = targets
            .iter()
            .flat_map(|it| it.split_whitespace())
            .find(|it| !it.starts_with('.') && !it.contains('%'));
        let default = makefile.variables.get(".DEFAULT_GOAL").map(String::as_str).or(first);
        let mut wanted: Vec<_> =
            goals.iter().copied().chain(default.filter(|_| goals.is_empty())).map(str::to_owned).collect();
        for goal in wanted.iter().filter(|goal| goal.contains('$')) {
            self.followed.gap(format!("the make target {goal}"));
        }
        while let Some(goal) = wanted.pop() {
            let fits = |pattern: &&str| {
                pattern
                    .split_once('%')
                    .is_some_and(|(head, tail)| goal.starts_with(head) && goal.ends_with(tail))
            };
            let keys = patterns.iter().copied().filter(fits).chain([goal.as_str()]);
            for index in keys.filter_map(|key| by_target.remove(key)).flatten() {
                if !self.is_new(format!("\0make\0{path}\0{index}")) {
                    continue;
                }
                let rule = &makefile.rules[index];
                wanted.extend(expand(&rule.prerequisites).split_whitespace().map(str::to_owned));
                if !rule.recipe.is_empty() {
                    self.recipe(format!("the target {goal} of {path}"), directory, expand(&rule.recipe));
                }
            }
        }
        if bytes_left == 0 {
            self.followed.unreadable = Some(format!("the variables of {path} expand too far"));
        }
        true
    }
}

impl Makefile {
    fn add(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some((command, rule)) = line.strip_prefix('\t').zip(self.rules.last_mut()) {
                rule.recipe.extend([command.trim_start_matches(['@', '-', '+', ' ', '\t']), "\n"]);
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let line = line.trim_start_matches("export ").trim_start_matches("override ");
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            if line.contains("$(shell ") {
                self.at_start.extend(shell_calls(line).map(str::to_owned));
            }
            if word == "define" {
                let body = lines.by_ref().take_while(|line| line.trim() != "endef");
                let body =
                    body.map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t'])).collect::<Vec<_>>();
                self.variables.insert(rest.trim_end_matches([' ', '=', ':']).to_owned(), body.join("\n"));
            } else if matches!(word, "include" | "-include" | "sinclude") {
                self.includes.push(rest.to_owned());
            } else if let Some((name, value)) =
                line.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').contains(':'))
            {
                self.at_start.extend(name.ends_with('!').then(|| value.to_owned()));
                let known = self
                    .variables
                    .entry(name.trim_end_matches([':', '?', '+', '!', ' ', '\t']).to_owned())
                    .or_default();
                match name.chars().next_back() {
                    Some('+') => known.extend([" ", value.trim()]),
                    Some('?') if !known.is_empty() => {}
                    Some('!') => *known = "$(_)".into(),
                    _ => *known = value.trim().to_owned(),
                }
            } else if let Some((targets, rest)) = line.split_once(':') {
                let (prerequisites, recipe) = rest.split_once(';').unwrap_or((rest, ""));
                let recipe = recipe.trim_start_matches(['@', '-', '+', ' ']);
                self.rules.push(MakeRule {
                    targets: targets.to_owned(),
                    prerequisites: prerequisites.trim_start_matches(':').to_owned(),
                    recipe: if recipe.is_empty() { String::new() } else { format!("{recipe}\n") },
                });
            }
        }
    }

    /// The text as the shell gets it. What is not known becomes a variable of the shell.
    fn expand(&self, text: &str, depth: usize, bytes_left: &mut usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        if depth > 0 {
            *bytes_left = bytes_left.saturating_sub(text.len() + 1);
        }
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (reference, after) = reference(after);
            rest = after;
            let called = reference.strip_prefix("call ").and_then(|call| call.split(',').next());
            let may_descend = depth < MAX_EXPANSION_DEPTH && *bytes_left > 0;
            match (reference, self.variables.get(called.unwrap_or(reference).trim())) {
                ("$", _) => expanded.push('$'),
                ("MAKE", _) => expanded += "make",
                ("CURDIR", _) => expanded.push('.'),
                (_, Some(value)) if may_descend => expanded += &self.expand(value, depth + 1, bytes_left),
                _ => match reference.strip_prefix("shell ").filter(|_| may_descend) {
                    Some(command) => {
                        expanded += &format!("$({})", self.expand(command, depth + 1, bytes_left))
                    }
                    None if reference.len() > 1
                        && reference.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
                    {
                        expanded += &format!("${{{reference}}}");
                    }
                    None => expanded += "${_}",
                },
            }
        }
        expanded + rest
    }
}

/// Splits the text after a `$` into what that refers to, and the rest.
fn reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.ceil_char_boundary(1));
    }
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}

fn shell_calls(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let call;
        (call, line) = reference(&line[line.find("$(shell ")? + 1..]);
        call.strip_prefix("shell ")
    })
}
