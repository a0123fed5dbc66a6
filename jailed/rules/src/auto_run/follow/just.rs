//! The recipes that `just` runs.

use std::collections::{HashMap, HashSet};

use super::Follower;
use super::calls::Call;
use crate::subject::{directory_of, resolve};

const MAX_VALUE_BYTES: usize = 256;

#[derive(Default)]
struct Justfile {
    /// The lines outside recipes: settings, variables and attributes, which any recipe may depend on.
    shared: String,
    variables: HashMap<String, String>,
    aliases: HashMap<String, String>,
    recipes: Vec<Recipe>,
    imports: Vec<String>,
}

struct Recipe {
    name: String,
    header: String,
    body: String,
    is_default: bool,
    path: String,
}

impl Follower<'_> {
    pub(super) fn just(&mut self, call: &Call) {
        let named = call.values(&["-f", "--justfile"]);
        let names =
            if named.is_empty() { vec!["justfile", "Justfile", ".justfile", "JUSTFILE"] } else { named };
        let goals = call.operands(&["-f", "--justfile", "-d"]);
        let mut is_found = false;
        for directory in &call.directories {
            // It looks in the directories above too.
            let mut upwards = std::iter::successors(Some(directory.as_str()), |it| {
                (!it.is_empty()).then(|| directory_of(it))
            });
            let holds = |path: &String| self.file.repository.holds(path);
            let path = upwards.find_map(|it| names.iter().filter_map(|name| resolve(it, name)).find(holds));
            is_found |= path.is_some_and(|path| self.just_in(&path, &goals));
        }
        if !is_found {
            self.followed.gap(format!("no just recipe {} was found", goals.first().unwrap_or(&"at all")));
        }
    }

    fn just_in(&mut self, path: &str, goals: &[&str]) -> bool {
        let (mut justfile, mut unread, mut read) =
            (Justfile::default(), vec![path.to_owned()], HashSet::new());
        while let Some(path) = unread.pop() {
            let Some(text) = read.insert(path.clone()).then(|| self.read(&path)).flatten() else { continue };
            justfile.add(&path, &text);
            let shared = std::mem::take(&mut justfile.shared);
            if self.is_new(format!("\0just\0{path}")) {
                self.record(&path, &path, &shared);
                for command in shared.split('`').skip(1).step_by(2).filter(|command| !command.is_empty()) {
                    self.recipe(path.clone(), directory_of(&path), command.to_owned());
                }
            }
            unread.extend(justfile.imports.drain(..).filter_map(|name| resolve(directory_of(&path), &name)));
        }
        let recipes = &justfile.recipes;
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        recipes
            .iter()
            .enumerate()
            .for_each(|(index, it)| by_name.entry(it.name.as_str()).or_default().push(index));
        let default =
            recipes.iter().find(|recipe| recipe.is_default).or(recipes.first()).map(|it| it.name.as_str());
        let mut wanted: Vec<_> = goals.iter().copied().chain(default.filter(|_| goals.is_empty())).collect();
        let mut is_found = false;
        while let Some(goal) = wanted.pop() {
            let goal = justfile.aliases.get(goal).map_or(goal, String::as_str);
            for index in by_name.remove(goal).unwrap_or_default() {
                is_found = true;
                let Recipe { header, body, path: own, .. } = &recipes[index];
                wanted.extend(header.split(|c| !is_name(c)).filter(|word| !word.is_empty()));
                if self.is_new(format!("\0just\0{path}\0{index}")) {
                    let name = format!("the recipe {goal} of {own}");
                    self.record(own, &name, &format!("{header}\n{body}"));
                    let value = |name: &str| justfile.variables.get(name).map_or("${_}", String::as_str);
                    self.recipe(name, directory_of(path), interpolate(body, value));
                }
            }
        }
        is_found
    }
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}

impl Justfile {
    fn add(&mut self, path: &str, text: &str) {
        let (mut is_in_recipe, mut is_default) = (false, false);
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            let is_indented = line.starts_with([' ', '\t']);
            if let Some(recipe) = self.recipes.last_mut().filter(|_| is_in_recipe && is_indented) {
                let is_continued = recipe.body.ends_with("\\\n");
                let command = line.trim_start();
                recipe.body.extend([
                    if is_continued { command } else { command.trim_start_matches(['@', '-']) },
                    "\n",
                ]);
                continue;
            }
            let assignment = line.split_once(":=").map(|(name, value)| (name.trim(), value.trim()));
            let name = line.trim_start_matches('@').split(|c| !is_name(c)).next().unwrap_or_default();
            is_in_recipe = assignment.is_none() && !name.is_empty() && line.contains(':');
            if is_in_recipe {
                let (name, header, path) = (name.to_owned(), line.to_owned(), path.to_owned());
                let is_default = std::mem::take(&mut is_default);
                self.recipes.push(Recipe { name, header, body: String::new(), is_default, path });
                continue;
            }
            self.shared.extend([line, "\n"]);
            is_default |= line.starts_with("[default");
            match assignment {
                Some((left, value)) if name == "alias" => {
                    _ = self.aliases.insert(left[name.len()..].trim().into(), value.into())
                }
                Some((left, value)) if value.len() <= MAX_VALUE_BYTES => {
                    if let ["", text, ""] = value.split(['"', '\'']).collect::<Vec<_>>()[..] {
                        self.variables.insert(left.trim_start_matches("export ").into(), text.into());
                    }
                }
                None if name == "import" => {
                    self.imports.extend(line.split(['"', '\'']).nth(1).map(str::to_owned))
                }
                _ => {}
            }
        }
    }
}

/// Replaces each `{{ expression }}`.
pub(super) fn interpolate<'a>(text: &str, value: impl Fn(&str) -> &'a str) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, (expression, after))) =
        rest.split_once("{{").and_then(|(before, after)| Some((before, after.split_once("}}")?)))
    {
        done.extend([before, value(expression.trim())]);
        rest = after;
    }
    done + rest
}
