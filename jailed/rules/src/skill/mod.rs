//! What a skill or an instruction file has an agent do. Its commands and scripts are parsed, and what they
//! do is judged against what the instructions say they are for.

mod chain;
mod files;
mod judge;
mod markdown;
mod purpose;
mod stance;

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use self::files::Subject;
pub use self::files::{instructs_agent, is_judged_as_instructions};
use self::judge::{Context, Judge, Setting};
use self::markdown::Snippet;
use self::purpose::Purpose;
use self::stance::Stance;
use crate::data::RuleSet;
use crate::shell::{Analysis, Language, Modules};
use crate::subject::{directory_of, resolve};
use crate::{File, Hit, Level};

const DATA: &str = include_str!("../../data/skill.toml");
static RULES: RuleSet = RuleSet::new(DATA);
static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    // The rules and their examples are only parsed when there is a finding.
    let lists = DATA.split_once("\n[[rule]]").map_or(DATA, |(lists, _)| lists);
    toml::from_str(lists).expect("the tests parse every rule file")
});

/// How many scripts outside a skill's folder one file may lead to.
const MAX_NAMED_SCRIPTS: usize = 200;

#[derive(Deserialize)]
struct Lists {
    steering_variables: Vec<String>,
    hosts: purpose::Hosts,
    tokens: BTreeMap<String, Vec<String>>,
    wording: stance::Wording,
}

pub(crate) fn scan(file: &File) -> Vec<Hit> {
    let Some(Subject { script, skill }) = Subject::of(file) else { return Vec::new() };
    let purpose = Purpose::new(file, skill);
    let mut judge = Judge::new(file, &purpose, skill);
    let top = skill.map_or("", |skill| skill.folder);
    let named = match script {
        Some(language) => {
            let names = read_script(&mut judge, file, language, top, Setting::Script, None);
            names.into_iter().map(|name| (name, 0..0, Stance::Orders)).collect()
        }
        None => read_document(&mut judge, file),
    };

    // A script of a skill is judged where the scan reaches it. Any other is judged here.
    let mut seen = HashSet::from([file.path.to_owned()]);
    let mut pending: Vec<_> = named.into_iter().rev().map(|it| (it, file.path.to_owned())).collect();
    let mut followed = 0;
    while let Some(((name, place, stance), from)) = pending.pop() {
        // A leading variable stands for one of the directories that are tried.
        let relative = name.rsplit_once("}/").map_or(&*name, |(_, rest)| rest);
        let starts = [directory_of(&from), top, files::project_of(file.path), ""];
        for path in starts.iter().filter_map(|start| resolve(start, relative)) {
            let may_be_script =
                seen.insert(path.clone()) && files::may_be_script(&path) && file.repository.holds(&path);
            if !may_be_script || is_judged_as_instructions(&path, file.repository) {
                continue;
            }
            let Some(text) = file.repository.read(&path) else { continue };
            let Some(language) = files::language_of(&path, &text) else { continue };
            followed += 1;
            if followed > MAX_NAMED_SCRIPTS {
                judge.unreadable(Level::New, "it leads to more scripts than can be checked", file.text);
                return judge.into_hits();
            }
            let script = File { path: &path, text: &text, repository: file.repository };
            let named_at = Some((place.clone(), stance));
            let names = read_script(&mut judge, &script, language, "", Setting::NamedScript, named_at);
            pending.extend(names.into_iter().map(|name| ((name, place.clone(), stance), path.clone())));
        }
    }
    judge.into_hits()
}

/// Gives the scripts that it runs. `named_at` is where the examined file names it, if that is another file.
fn read_script(
    judge: &mut Judge,
    script: &File,
    language: Language,
    top: &str,
    setting: Setting,
    named_at: Option<(std::ops::Range<usize>, Stance)>,
) -> Vec<String> {
    let text = markdown::with_continued_lines(script.text);
    let mut analysis = Analysis::new(&text);
    // The imports of a project's own script lead into the whole project.
    let modules = (setting == Setting::Script).then_some(Modules {
        repository: script.repository,
        path: script.path,
        top,
    });
    let is_parsed = read_code(&mut analysis, language, &text, 0, modules);
    let (named_at, stance) = named_at.map_or((None, Stance::Orders), |(place, stance)| (Some(place), stance));
    let context = Context::new(script, setting, named_at);
    for event in &analysis.events {
        judge.event(&analysis, event, &context, language, stance);
    }
    if analysis.is_cut_short {
        judge.unreadable(
            Level::New,
            &format!("{} is too large or too intricate to be checked in full", script.path),
            script.text,
        );
    } else if !is_parsed && language != Language::Other && setting == Setting::Script {
        judge.unreadable(Level::Note, "it has a syntax error, so only its parts were checked", script.text);
    }
    analysis.scripts.into_iter().map(|(path, _)| path).collect()
}

/// Gives the scripts that it names.
fn read_document(judge: &mut Judge, file: &File) -> Vec<(String, std::ops::Range<usize>, Stance)> {
    let mut analysis = Analysis::new(file.text);
    let mut named = Vec::new();
    let context = Context::new(file, Setting::Document, None);
    for snippet in markdown::snippets(file.text) {
        let Snippet { language, code, offset, .. } = &snippet;
        read_code(&mut analysis, *language, code, *offset, None);
        for event in std::mem::take(&mut analysis.events) {
            let stance = snippet.stance(file.text, event.place.start);
            judge.event(&analysis, &event, &context, *language, stance);
        }
        let place = *offset..offset + code.len();
        for (script, _) in analysis.scripts.drain(..) {
            named.push((script, place.clone(), snippet.stance(file.text, *offset)));
        }
    }
    if analysis.is_cut_short {
        judge.unreadable(
            Level::New,
            "its code is too large or too intricate to be checked in full",
            file.text,
        );
    }
    named
}

/// A stray quote can hide all that follows it from the shell's grammar, though an agent would pass over it.
/// So after an error, each line is also read by itself.
fn read_code(
    analysis: &mut Analysis,
    language: Language,
    code: &str,
    offset: usize,
    modules: Option<Modules>,
) -> bool {
    let is_parsed = analysis.read_part(language, code, offset, modules);
    if !is_parsed && language == Language::Shell && code.trim().contains('\n') {
        let (mut start, mut end) = (0, 0);
        for line in code.split_inclusive('\n') {
            end += line.len();
            if !line.trim_end().ends_with(['\\', '|']) || end == code.len() {
                analysis.read_part(language, &code[start..end], offset + start, None);
                start = end;
            }
        }
    }
    is_parsed
}
