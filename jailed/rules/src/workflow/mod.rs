//! GitHub workflows and composite actions that let an outsider run code with the repository's rights.

mod agent;
mod checkout;
mod expression;

use std::collections::{HashMap, HashSet};

use crate::data::RuleSet;
use crate::document::{Node, yaml};
use crate::rule::shown;
use crate::subject::{directory_of, name_of};
use crate::{File, Hit, Level};

static RULES: RuleSet = RuleSet::new(include_str!("../../data/workflow.toml"));

/// An outsider can cause these, and they run with secrets.
const PRIVILEGED_TRIGGERS: &[&str] =
    &["pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"];

/// Actions with an input that is code.
const SCRIPT_INPUTS: &[(&str, &str)] = &[
    ("actions/github-script@", "script"),
    ("azure/cli@", "inlineScript"),
    ("azure/powershell@", "inlineScript"),
    ("appleboy/ssh-action@", "script"),
    ("nick-fields/retry@", "command"),
    ("addnab/docker-run-action@", "run"),
];

/// `path` is in lower case.
pub(crate) fn applies_to(path: &str) -> bool {
    (path.ends_with(".yml") || path.ends_with(".yaml"))
        && (directory_of(path).ends_with(".github/workflows")
            || matches!(name_of(path), "action.yml" | "action.yaml"))
}

pub(crate) fn scan(file: &File) -> Vec<Hit> {
    let path = file.path.to_ascii_lowercase();
    if !applies_to(&path) {
        return Vec::new();
    }
    let documents = match yaml::parse(file.text) {
        Ok(documents) => documents,
        Err(cause) => {
            let message = format!("does not parse: {}", shown(&cause));
            let hit = RULES.get("workflow-unreadable").hit(0..0, message, file.text.to_owned());
            return vec![if may_hide_finding(file.text) { hit } else { Hit { level: Level::Warn, ..hit } }];
        }
    };
    // GitHub runs only the workflows at the top; others are templates or another project's.
    let is_live = path.starts_with(".github/workflows/");
    let mut hits = Vec::new();
    for workflow in documents.items() {
        let events = workflow.get("on").flat_map(Node::entries).map(|(name, _)| name.as_str());
        let trigger = workflow.texts("on").chain(events).find(|name| PRIVILEGED_TRIGGERS.contains(name));
        let shared = Variables::of(workflow, None);
        let jobs = workflow.get("jobs").flat_map(Node::entries).map(|(name, job)| (name.as_str(), job));
        for (name, job) in jobs.chain(workflow.get("runs").map(|action| ("", action))) {
            let variables = Variables::of(job, Some(&shared));
            let is_open =
                is_live && trigger.is_some() && !is_guarded(job) && job.get("needs").next().is_none();
            let job = Job { text: file.text, name, node: job, variables, is_open };
            job.find_injections(&mut hits);
            hits.extend(trigger.and_then(|trigger| checkout::find(&job, trigger)));
            hits.extend(trigger.into_iter().flat_map(|trigger| agent::find(&job, workflow, trigger)));
        }
    }
    hits
}

/// However a workflow is read, it is open to outsiders only if it spells a privileged trigger, and takes
/// in their text or code, or has an escape that could spell those.
fn may_hide_finding(text: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let holds = Variables::default().in_text(text);
    let takes_in = holds.outsider_text || holds.pull_request_ref || has(&["pr checkout", "pull/", "prompt"]);
    has(&["\\x", "\\u", "\\U"]) || has(PRIVILEGED_TRIGGERS) && takes_in
}

/// Whether a job or step waits for approval, or asks who or what started it. The test itself is not judged.
fn is_guarded(node: &Node) -> bool {
    let words = [
        "label",
        "author_association",
        "actor",
        ".login",
        "head.repo",
        "head_repository",
        "merged",
        "event_name",
        "workflow_run.event",
        "head_branch ==",
        "outputs.",
    ];
    node.get("environment").next().is_some()
        || node.texts("if").any(|test| words.iter().any(|word| test.contains(word)))
}

/// What matters about the text that a context holds.
#[derive(Clone, Copy, Default)]
struct Holds {
    outsider_text: bool,
    pull_request_ref: bool,
}

/// The `env` of a workflow, job or step.
#[derive(Default)]
struct Variables<'a> {
    own: HashMap<String, Holds>,
    /// Whether one of its own does.
    holds_outsider_text: bool,
    outer: Option<&'a Variables<'a>>,
}

impl<'a> Variables<'a> {
    fn of(node: &Node, outer: Option<&'a Self>) -> Self {
        let mut variables = Self { outer, ..Self::default() };
        for (name, value) in node.get("env").flat_map(Node::entries) {
            let holds = variables.in_text(value.text().unwrap_or_default());
            variables.holds_outsider_text |= holds.outsider_text;
            variables.own.insert(name.to_ascii_lowercase(), holds);
        }
        variables
    }

    fn get(&self, name: &str) -> Holds {
        self.own.get(name).copied().or_else(|| self.outer.map(|outer| outer.get(name))).unwrap_or_default()
    }

    fn hold_outsider_text(&self) -> bool {
        self.holds_outsider_text || self.outer.is_some_and(Self::hold_outsider_text)
    }

    fn in_text(&self, text: &str) -> Holds {
        let mut holds = Holds::default();
        for context in expression::all(text).flat_map(expression::sources) {
            let variable = context.strip_prefix("env.").map(|name| self.get(name)).unwrap_or_default();
            holds.outsider_text |= variable.outsider_text || expression::is_untrusted(&context);
            holds.pull_request_ref |= variable.pull_request_ref || checkout::names_pull_request(&context);
        }
        holds
    }
}

struct Job<'a> {
    text: &'a str,
    name: &'a str,
    node: &'a Node,
    variables: Variables<'a>,
    /// Whether any outsider can start it with the repository's rights.
    is_open: bool,
}

impl Job<'_> {
    fn steps(&self) -> impl Iterator<Item = &Node> {
        self.node.get("steps").flat_map(Node::items)
    }

    fn find_injections(&self, hits: &mut Vec<Hit>) {
        for step in self.steps() {
            let variables = Variables::of(step, Some(&self.variables));
            let is_open = self.is_open && !is_guarded(step);
            let inputs = SCRIPT_INPUTS.iter().filter(|(action, _)| uses(step, action));
            let inputs = inputs.flat_map(|(_, input)| step.get("with").flat_map(|with| with.get(input)));
            for script in step.get("run").chain(inputs) {
                let code = script.text().unwrap_or_default();
                let mut seen = HashSet::new();
                let (mut searched, end) = (script.range.start, script.range.end);
                for expression in expression::all(code).filter(|expression| seen.insert(*expression)) {
                    let is_input = |context: &String| {
                        context.starts_with("inputs.") || context.starts_with("github.event.inputs.")
                    };
                    let id = if variables.in_text(expression).outsider_text {
                        "workflow-injection"
                    } else if expression::sources(expression).iter().any(is_input) {
                        "workflow-input-in-script"
                    } else {
                        continue;
                    };
                    // Folding or escapes may have changed its spelling in the file.
                    let found = self.text[searched..end].find(expression).map(|at| searched + at);
                    searched = found.unwrap_or(end);
                    let range = found.map_or(script.range.clone(), |at| at..at + expression.len());
                    let message = format!("{} becomes part of a script", shown(expression));
                    let mut hit =
                        RULES.get(id).hit(range, message, format!("{}\0{is_open}\0{expression}", self.name));
                    if hit.level == Level::Block && !is_open {
                        hit.level = Level::WarnUnlessAdded;
                    }
                    hits.push(hit);
                }
            }
        }
    }
}

fn uses(step: &Node, prefix: &str) -> bool {
    step.texts("uses").any(|action| action.to_ascii_lowercase().starts_with(prefix))
}
