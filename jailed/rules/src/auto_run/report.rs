//! Turns selected settings into hits.

use std::collections::HashSet;

use super::follow::Follower;
use super::format::{Format, may_spell};
use super::host::{Host, Read};
use super::select::{Judge, Selector};
use super::standing::Standing;
use super::{Cause, RULES, commands, grants, variables};
use crate::document::Node;
use crate::rule::shown;
use crate::subject::{directory_of, resolve};
use crate::{File, Hit, Level, Rule};

pub(super) struct Report<'a> {
    file: &'a File<'a>,
    host: &'static Host,
    follower: Follower<'a>,
    hits: Vec<Hit>,
}

impl<'a> Report<'a> {
    pub fn new(file: &'a File<'a>, host: &'static Host) -> Self {
        Self { file, host, follower: Follower::new(file, host), hits: Vec::new() }
    }

    pub fn unparsed(&mut self, cause: &str) {
        let text = self.file.text;
        let hit = RULES.get("auto-run-unreadable").hit(
            0..0,
            format!("does not parse: {}", shown(cause)),
            text.to_owned(),
        );
        let looks_live = || {
            let text = text.to_ascii_lowercase().replace(['_', '-'], "");
            self.host.read != Read::AsData
                && ["mcpservers", "hooks\"", "hooks:", "[hooks"].iter().any(|key| text.contains(key))
        };
        let is_alarming = if self.host.lenient { looks_live() } else { may_spell(text, &self.host.alarms) };
        let level = if is_alarming { hit.level } else { Level::Note };
        self.hits.push(Hit { level, ..hit });
    }

    /// Makes one finding of these settings, and says whether they deserve it.
    pub fn settings(
        &mut self,
        rule: &'static Rule,
        selector: Option<&Selector>,
        settings: &[(String, Node)],
    ) -> bool {
        let Some((key, node)) = settings.first() else { return false };
        let (is_program, judge) = (self.host.format.is_program(), selector.and_then(|it| it.judge));
        let has_lines = selector.is_some_and(|selector| selector.lines);
        let is_inert = is_program || judge.is_some() || selector.is_some_and(|selector| selector.inert);
        let nodes = || settings.iter().map(|(_, node)| node).filter(|_| !is_inert);
        let commands: Vec<_> = nodes().flat_map(|node| commands::of(node, has_lines)).collect();
        let mut level = selector.and_then(|selector| selector.level).unwrap_or(rule.level);
        // A note that rests on a guess is not worth a warning at each edit of a module.
        self.follower.follows_imports =
            !(self.host.imports_product || self.host.lenient && level < Level::New);
        let followed = if is_program {
            self.follower.program(self.host.format == Format::Shell)
        } else {
            self.follower.commands(&commands, nodes().flat_map(commands::directories))
        };

        let label = if key.is_empty() { node.entries().first().map_or("", |(name, _)| name) } else { key };
        let mut message = match judge.map(|judge| causes(judge, key, node)) {
            Some(causes) => {
                let Some(gravest) = causes.iter().map(|cause| cause.level).max() else { return false };
                level = level.min(gravest);
                let texts = causes.iter().filter(|cause| cause.level == gravest).map(|cause| &*cause.text);
                shown(&format!("{label}: {}", texts.collect::<Vec<_>>().join("; ")))
            }
            None if is_program => format!("is run: {}", shown(first_code(self.file.text))),
            None if commands.is_empty() => {
                shown(&settings.iter().map(|(key, node)| format!("{key} = {node}; ")).collect::<String>())
                    .trim_end_matches(';')
                    .to_owned()
            }
            None => shown(&format!("{label}: {}", commands.join("; "))),
        };
        let if_tracked = selector.and_then(|selector| selector.if_tracked);
        if let Some(raised) = if_tracked.filter(|_| self.follower.names_tracked_file(node)) {
            level = raised;
            message += " (a file of this repository)";
        }

        // Users store fingerprints of this, so its form never changes.
        let content =
            settings.iter().map(|(key, node)| format!("{key}\0{node}")).collect::<Vec<_>>().join("\0");
        let content = (content + &followed.scripts).replace("\r\n", "\n");
        let range = if is_program { 0..0 } else { node.range.clone() };
        let mut add = |rule: &'static Rule, level, message| {
            let hit = rule.hit(range.clone(), message, content.clone());
            self.hits.push(Hit { level, also_quotes: followed.files.clone(), ..hit });
        };
        if let Some((danger, remark)) = &followed.danger {
            let cap = self.host.dangers.filter(|_| level < Level::New).unwrap_or(Level::Block);
            add(RULES.get("auto-run-dangerous-command"), cap.min(*danger), format!("{message} — {remark}"));
        }
        let mut gaps = followed.gaps.clone();
        match &followed.unreadable {
            // A tool's path need not be shell syntax.
            Some(_) if if_tracked.is_some() && level == Level::Note => {}
            Some(remark) if self.host.lenient => gaps.insert(0, remark.clone()),
            Some(remark) => {
                add(RULES.get("auto-run-unreadable"), Level::New, format!("{message} — {remark}"))
            }
            None => {}
        }
        if !gaps.is_empty() {
            message += &format!(" (not followed: {})", shown(&gaps.join("; ")));
        }
        add(rule, level, message);
        true
    }

    /// Adds what VS Code loads from a workspace's folders, where their own place would lower its level.
    pub fn workspace_folders(&mut self, top: &Node) {
        let repository = self.file.repository;
        let mut seen = HashSet::new();
        for folder in top.get("folders").flat_map(Node::items).flat_map(|folder| folder.get("path")) {
            for name in ["tasks", "settings", "mcp"] {
                let relative = format!("{folder}/.vscode/{name}.json").replace('\\', "/");
                let path = resolve(directory_of(self.file.path), &relative);
                let Some(path) = path.filter(|path| seen.insert(path.clone())) else { continue };
                let Some(text) = repository.read(&path) else { continue };
                let file = File { path: &path, text: text.trim_start_matches('\u{feff}'), repository };
                let is_lowered = |host: &&Host| Standing::of(&file, host) != Standing::Live;
                let Some(host) = super::host_of(&file).filter(is_lowered) else { continue };
                for mut hit in super::report(&file, host).hits.into_iter().filter(|it| it.level >= Level::New)
                {
                    hit.range = folder.range.clone();
                    hit.message = format!("opens {}: {}", shown(&path), hit.message);
                    hit.also_quotes.push(path.clone());
                    self.hits.push(hit);
                }
            }
        }
    }

    pub fn into_hits(mut self) -> Vec<Hit> {
        if self.hits.is_empty() {
            return self.hits;
        }
        let standing = Standing::of(self.file, self.host);
        if standing == Standing::TestData && self.host.read == Read::AsData {
            self.hits.retain(|hit| hit.level > Level::Note);
        }
        for hit in self.hits.iter_mut().filter(|hit| standing.temper(hit.level) != hit.level) {
            hit.level = standing.temper(hit.level);
            hit.message += &format!(" ({})", standing.remark());
        }
        self.hits
    }
}

fn causes(judge: Judge, key: &str, node: &Node) -> Vec<Cause> {
    match judge {
        Judge::AllowedTools => grants::of_tools(node, Level::New),
        Judge::SkillTools => grants::of_tools(node, Level::Note),
        Judge::AllowedCommands => grants::of_commands(node),
        Judge::Directories => grants::of_directories(node),
        Judge::Environment => variables::set_by(key, node),
        Judge::SentCredentials => variables::sent_by(node),
    }
}

/// The start of a program, past its leading comments and imports, in whole lines.
fn first_code(text: &str) -> &str {
    // In a `.pth` file, the code follows an import on the same line.
    let is_python_hook =
        |line: &str| line.starts_with("import ") && line.trim_end().trim_end_matches(';').contains(';');
    let marks = ["#", "//", "/*", " *", ";", "--", "import "];
    let is_preamble = |line: &&str| {
        line.trim().is_empty() || marks.iter().any(|mark| line.starts_with(mark)) && !is_python_hook(line)
    };
    let start: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let start = if start == text.len() { 0 } else { start };
    let length: usize = text[start..].split_inclusive('\n').take(3).map(str::len).sum();
    &text[start..start + length]
}
