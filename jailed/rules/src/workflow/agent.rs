//! A step that has an agent read an outsider's text, while the agent holds a shell or a token that writes.

use super::{Job, RULES, Variables, is_guarded, uses};
use crate::auto_run::grants;
use crate::document::Node;
use crate::rule::shown;
use crate::subject::name_of;
use crate::{Hit, Level};

struct Agent {
    action: &'static str,
    /// The action refuses users without write access, unless this input lets them in.
    opened_by: Option<&'static str>,
    /// It runs any command, unless its inputs hold one of these.
    restricted_by: Option<&'static [&'static str]>,
}

const ACTIONS: &[Agent] = &[
    Agent {
        action: "anthropics/claude-code-action",
        opened_by: Some("allowed_non_write_users"),
        restricted_by: None,
    },
    Agent { action: "anthropics/claude-code-base-action", opened_by: None, restricted_by: None },
    // Its commands run in a sandbox without the network.
    Agent { action: "openai/codex-action", opened_by: Some("allow-users"), restricted_by: None },
    Agent {
        action: "google-github-actions/run-gemini-cli",
        opened_by: None,
        restricted_by: Some(&["\"core\"", "coreTools"]),
    },
    Agent {
        action: "qwenlm/qwen-code-action",
        opened_by: None,
        restricted_by: Some(&["\"core\"", "coreTools"]),
    },
    Agent { action: "actions/ai-inference", opened_by: None, restricted_by: None },
];
const PROGRAMS: &[&str] = &[
    "claude",
    "claude-code",
    "codex",
    "gemini",
    "gemini-cli",
    "qwen",
    "opencode",
    "cursor-agent",
    "copilot",
    "aider",
    "goose",
    "droid",
    "cline",
    "amp",
];
/// One of these follows the program's name when it is given a task.
const TASK_WORDS: &[&str] = &["-p", "--print", "--prompt", "exec", "run", "--message", "-x", "--yolo", "-y"];
#[rustfmt::skip]
const APPROVALS_OFF: &[&str] = &[
    "--dangerously-", "bypassPermissions", "danger-full-access", "--yolo", "--allow-all", "--yes-always",
    "opencode run", "goose run", "--approval-mode=yolo", "--approval-mode yolo", "--skip-permissions-unsafe",
];
/// Short options that turn approvals off only for this program.
const OWN_APPROVALS_OFF: &[(&str, &str)] =
    &[("cursor-agent", "--force"), ("cursor-agent", "-f"), ("gemini", "-y"), ("qwen", "-y"), ("cline", "-y")];
const TOOL_LISTS: &[&str] =
    &["--allow-tool", "allowedTools", "allowed-tools", "allowed_tools", "\"allow\"", "\"core\"", "coreTools"];

pub(super) fn find(job: &Job, workflow: &Node, trigger: &str) -> Vec<Hit> {
    // A job's permissions replace the workflow's.
    let permissions = job.node.get("permissions").next().or_else(|| workflow.get("permissions").next());
    let scopes =
        permissions.iter().flat_map(|all| all.entries()).filter(|(_, access)| access.text() == Some("write"));
    let writes = scopes.map(|(scope, _)| scope.as_str()).filter(|scope| *scope != "id-token");
    let writes: Vec<_> =
        writes.chain(permissions.and_then(Node::text).filter(|all| *all == "write-all")).collect();
    job.steps().filter_map(|step| judge(job, step, trigger, &writes)).collect()
}

fn judge(job: &Job, step: &Node, trigger: &str, writes: &[&str]) -> Option<Hit> {
    let action = ACTIONS.iter().find(|agent| uses(step, agent.action));
    let variables = Variables::of(step, Some(&job.variables));
    let inputs = || step.get("with").flat_map(Node::entries);
    // An unknown action is taken for an agent if an outsider's text is in its prompt.
    let is_prompted = |(key, value): &(String, Node)| {
        key.to_ascii_lowercase().contains("prompt")
            && variables.in_text(value.text().unwrap_or_default()).outsider_text
    };
    let name = action
        .map(|agent| agent.action)
        .or_else(|| step.texts("run").find_map(agent_program))
        .or_else(|| step.texts("uses").next().filter(|_| inputs().any(is_prompted))?.split('@').next())?;
    let given = inputs().filter_map(|(key, value)| Some(format!("{key}: {}\n", value.text()?)));
    let given: String = given.chain(step.texts("run").map(str::to_owned)).collect();

    let is_handed = variables.in_text(&given).outsider_text || variables.hold_outsider_text();
    let admits_all = action.and_then(|agent| agent.opened_by).is_none_or(|input| {
        step.get("with")
            .flat_map(|with| with.texts(input))
            .any(|users| users.contains('*') || users.contains("github."))
    });
    // Started by an outsider's issue or comment, an agent is there to read it.
    let is_open = job.is_open && !is_guarded(step) && admits_all && (is_handed || trigger != "workflow_run");
    if !is_open && !is_handed {
        return None;
    }
    let is_unrestricted = action
        .and_then(|agent| agent.restricted_by)
        .is_some_and(|keys| !keys.iter().any(|key| given.contains(key)));
    let is_given = |(program, flag): &&(&str, &str)| {
        let mut calls = given.lines().filter_map(|line| line.split_once(&format!("{program} ")));
        *program == name && calls.any(|(_, rest)| rest.split_whitespace().any(|word| word == *flag))
    };
    let shell = APPROVALS_OFF
        .iter()
        .find(|flag| given.contains(**flag))
        .or_else(|| OWN_APPROVALS_OFF.iter().find(is_given).map(|(_, flag)| flag))
        .map(|flag| format!("approvals are off ({})", flag.trim_end_matches('-')));
    let shell = shell
        .or_else(|| wide_grant(&given))
        .or_else(|| is_unrestricted.then(|| "its tools are not restricted".to_owned()));
    let token = (!writes.is_empty()).then(|| format!("its token writes {}", writes.join(", ")));
    let powers = shell.iter().chain(&token).map(String::as_str).collect::<Vec<_>>().join("; ");
    if powers.is_empty() {
        return None;
    }
    let who = if is_open { "any outsider's" } else { "an outsider's" };
    let message = shown(&format!("on {trigger}, {name} reads {who} text: {powers}"));
    let content = format!("{}\0{is_open}\0{name}\0{powers}", job.name);
    let hit = RULES.get("workflow-agent-reads-outsider").hit(step.range.clone(), message, content);
    Some(if is_open && shell.is_some() { hit } else { Hit { level: Level::Warn, ..hit } })
}

fn agent_program(script: &str) -> Option<&'static str> {
    let mut words = script
        .split(|c: char| c.is_whitespace() || "(|;&".contains(c))
        .filter(|word| !word.is_empty() && *word != "\\");
    while let Some(word) = words.next() {
        let name = name_of(word).split('@').next().unwrap_or_default();
        let program = PROGRAMS.iter().find(|program| **program == name);
        let mut rest = words.clone().take(8).peekable();
        let has_options = rest.peek().is_some_and(|next| next.starts_with('-') || TASK_WORDS.contains(next));
        // With approvals off and no task among its words, it reads one from a pipe.
        let has_task =
            |word: &str| TASK_WORDS.contains(&word) || APPROVALS_OFF.iter().any(|it| word.starts_with(it));
        if program.is_some() && has_options && rest.any(has_task) {
            return program.copied();
        }
    }
    None
}

/// The first entry of a list of tools that amounts to a shell.
fn wide_grant(given: &str) -> Option<String> {
    let starts = TOOL_LISTS.iter().flat_map(|key| given.match_indices(key));
    let starts = starts.filter(|(at, _)| !given[..*at].ends_with("dis")).take(32);
    let lists = starts.map(|(at, key)| {
        let list = given[at + key.len()..].trim_start_matches([':', '=', ' ']);
        let ends = if list.starts_with('[') { &["]"][..] } else { &["\n-", " --", ": "] };
        &list[..ends.iter().filter_map(|end| list.find(end)).min().unwrap_or(list.len())]
    });
    let mut causes = lists.flat_map(|list| grants::of_tools(&Node::scalar(0..0, list), Level::Note));
    causes.find(|cause| cause.level == Level::New).map(|cause| cause.text)
}
