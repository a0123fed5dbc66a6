//! What each entry of an allow list lets an agent do without asking.

use super::Cause;
use crate::Level;
use crate::document::{Node, Value};
use crate::shell::{Analysis, Risk};
use crate::subject::{name_of, resolve};

/// Each runs whatever code or program its arguments give. Any version number is left off.
#[rustfmt::skip]
const RUNS_ARGUMENTS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd", "eval", "exec", "source", "python",
    "py", "node", "tsx", "ts-node", "perl", "ruby", "php", "lua", "rscript", "osascript", "iex", "npx", "bunx",
    "pnpx", "uvx", "env", "sudo", "doas", "xargs", "time", "timeout", "nohup", "nice", "watch", "command",
];
/// With these subcommands, a tool runs or installs whatever follows.
#[rustfmt::skip]
const RUNNING_SUBCOMMANDS: &[(&str, &[&str])] = &[
    ("npm", &["exec", "x", "install", "i", "add"]), ("pnpm", &["exec", "dlx", "install", "i", "add"]),
    ("yarn", &["exec", "dlx", "add", "node"]), ("bun", &["run", "x", "add", "install"]),
    ("deno", &["run", "eval"]), ("uv", &["run", "tool", "add", "pip"]), ("pip", &["install"]),
    ("pipx", &["run", "install"]), ("poetry", &["run", "add"]), ("pipenv", &["run"]), ("pdm", &["run"]),
    ("pixi", &["run", "exec"]), ("conda", &["run"]), ("bundle", &["exec"]), ("gem", &["install"]),
    ("cargo", &["install"]), ("go", &["run", "install"]), ("mise", &["exec", "x"]), ("direnv", &["exec"]),
    ("nix", &["run", "shell", "develop"]), ("docker", &["run", "exec"]), ("podman", &["run", "exec"]),
];
const SENDS: &[&str] =
    &["curl", "wget", "nc", "ncat", "socat", "ssh", "scp", "rsync", "iwr", "invoke-webrequest"];
/// Everyday tools, which some option or script turns into a way to run a program or change things elsewhere.
#[rustfmt::skip]
const VERSATILE: &[&str] = &[
    "git", "git config", "git push", "gh", "gh api", "find", "sed", "awk", "make", "just", "task", "rm", "npm run",
    "pnpm run", "yarn run", "mise run", "kubectl", "aws", "gcloud", "az", "terraform",
];
/// The word after one of these is its value, and so names no job.
#[rustfmt::skip]
const OPTIONS_WITH_VALUE: &[&str] = &[
    "--with", "--from", "--package", "--python", "--project", "--directory", "--group", "--extra", "--env-file",
    "--prefix", "--filter", "--require", "--import", "--user", "-W", "-X", "-o",
];
/// An edit to one of these makes a host or git run any command.
const COMMAND_FILES: &[&str] =
    &[".claude/settings.json", ".mcp.json", ".git/config", ".git/hooks/pre-commit"];
/// Only so many runners in a row are looked through.
const MAX_WORDS: usize = 32;

const ANY_COMMAND: (Level, &str) = (Level::New, "runs any command");

type Grant = Option<(Level, &'static str)>;

/// Entries such as `Bash(git status:*)`, in a list or in one line. Leave to edit or fetch anything has
/// the level `unscoped`.
pub(crate) fn of_tools(list: &Node, unscoped: Level) -> Vec<Cause> {
    let entries = list.items().iter().filter_map(Node::text).flat_map(split_entries);
    entries.filter_map(|entry| Some(Cause::new(entry, tool(entry, unscoped)?))).collect()
}

/// The starts of commands: a list of them, or a table that says of each whether it is allowed.
pub(super) fn of_commands(list: &Node) -> Vec<Cause> {
    let allows = |node: &Node| {
        matches!(node.text(), Some("true" | "allow")) || node.texts("approve").any(|value| value == "true")
    };
    let entries: Vec<&str> = match &list.value {
        Value::Map(table) => table.iter().filter(|(_, it)| allows(it)).map(|(entry, _)| &**entry).collect(),
        Value::Text(_) => Vec::from_iter(allows(list).then_some("*")),
        Value::List(items) => items.iter().filter_map(Node::text).collect(),
    };
    let judge = |entry: &str| match entry.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
        Some((expression, flags)) if flags.chars().all(|flag| "dgimsuy".contains(flag)) => {
            literal_starts(expression).iter().filter_map(|start| command(start)).max()
        }
        _ if entry.ends_with('*') => command(&entry.replace(".*", "*")),
        _ => command(&format!("{entry} *")),
    };
    entries.into_iter().filter_map(|entry| Some(Cause::new(entry, judge(entry)?))).collect()
}

/// Directories that the agent may work in besides the project.
pub(super) fn of_directories(list: &Node) -> Vec<Cause> {
    let judge = |path: &str| {
        let is_neighbour =
            path.strip_prefix("../").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
        let level = if is_neighbour && resolve("a", path).is_some_and(|it| !it.is_empty()) {
            Level::Note
        } else {
            Level::New
        };
        is_outside(path).then(|| Cause::new(path, (level, "lies outside the project")))
    };
    list.items().iter().filter_map(Node::text).filter_map(judge).collect()
}

fn is_outside(path: &str) -> bool {
    let path = path.replace('\\', "/");
    let is_scratch = path.trim_start_matches('/').split('/').next() == Some("tmp") && !path.contains("..");
    !is_scratch && (path.starts_with(['$', '%']) || resolve("", &path).is_none())
}

/// Commas and blanks divide entries, except inside their brackets.
fn split_entries(line: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let entries = line.split(move |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && (c == ',' || c.is_whitespace())
    });
    entries.map(|entry| entry.trim_matches(['"', '\'', '[', ']'])).filter(|entry| !entry.is_empty())
}

fn tool(entry: &str, unscoped: Level) -> Grant {
    let (name, scope) = entry.split_once('(').unwrap_or((entry, ""));
    let scope = scope.strip_suffix(')').unwrap_or(scope).trim();
    let is_unscoped = scope.trim_start_matches("domain:").trim_matches([':', '*']).is_empty();
    // In these rules one slash starts at the project, and two at the system's root.
    let path = scope.strip_prefix('/').unwrap_or(scope);
    match name.to_ascii_lowercase().as_str() {
        "*" => Some((Level::New, "allows every tool")),
        "bash" | "powershell" => command(if is_unscoped { "*" } else { scope }),
        // These hosts take the scope for the start of a command.
        "shell" | "run_shell_command" | "shelltool" | "execute_bash" => command(&format!("{scope} *")),
        "write" | "edit" | "multiedit" | "write_file" | "replace" | "fs_write" => match () {
            () if is_unscoped => Some((unscoped, "changes any file")),
            () if is_outside(path) => Some((Level::New, "changes files outside the project")),
            () if covers_command_file(path) => Some((unscoped, "changes settings that run commands")),
            () => None,
        },
        "read" if is_outside(path) => Some(match path.trim_matches(['/', '*', '~']) {
            rest if matches!(rest, "" | "home" | "Users" | "root") || rest.starts_with('.') => {
                (Level::New, "reads the user's own files")
            }
            _ => (Level::Note, "reads files outside the project"),
        }),
        "webfetch" | "web_fetch" if is_unscoped => Some((unscoped, "contacts any address")),
        name => {
            let tool = name.strip_prefix("mcp__")?.split_once("__").map_or("*", |(_, tool)| tool);
            (tool == "*").then_some((Level::Note, "allows all of a server's tools"))
        }
    }
}

fn covers_command_file(pattern: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    let start = pattern.trim_end_matches(['*', '/']);
    COMMAND_FILES.iter().any(|file| *file == pattern || pattern.ends_with('*') && file.starts_with(start))
}

/// A command in which `*` stands for any text.
fn command(pattern: &str) -> Grant {
    let pattern = pattern.replace(":*", " *");
    // Parsing is slow, and these programs or signs are in every grave command.
    if pattern.contains(['|', '<', '>', '$', '`', ';', '&', '@', '~']) || pattern.contains(" /") {
        let analysis = Analysis::of_shell(pattern.trim_end_matches(" *"));
        let is_wide =
            |risk: &Risk| risk.is_grave() || *risk == Risk::ReadsCredentials && pattern.contains('~');
        if let Some((risk, _)) = analysis.findings.iter().find(|(risk, _)| is_wide(risk)) {
            return Some((Level::New, risk.describe().1));
        }
    }
    let parts = pattern.split(['&', ';', '|']).filter(|part| part.contains('*'));
    parts.filter_map(|part| open_command(&Vec::from_iter(part.split_whitespace().take(MAX_WORDS)))).max()
}

fn open_command(words: &[&str]) -> Grant {
    let is_option = |word: &str| {
        word.starts_with('-') || word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_quote = |c| c == '"' || c == '\'';
    let is_value = |at: usize| match words[..at] {
        [.., "sudo" | "doas", "-u"] => true,
        [.., option] => OPTIONS_WITH_VALUE.contains(&option) && !words[at].contains('*'),
        [] => false,
    };
    let mut operands = words.iter().enumerate().filter(|(at, word)| !is_option(word) && !is_value(*at));
    let Some((at, program)) = operands.next() else { return Some(ANY_COMMAND) };
    let program = program.trim_matches(is_quote).to_ascii_lowercase();
    let name = name_of(&program).trim_end_matches(".exe");
    if let Some((start, _)) = name.split_once('*') {
        let mut wide = RUNS_ARGUMENTS.iter().chain(SENDS).chain(RUNNING_SUBCOMMANDS.iter().map(|(it, _)| it));
        return match wide.any(|known| known.starts_with(start)) {
            true if program.contains('/') && !is_outside(&program) => {
                Some((Level::Note, "runs any script there"))
            }
            true => Some(ANY_COMMAND),
            false => open_command(&[start, "*"]),
        };
    }
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let (next_at, next) = operands.next().map_or((at, "*"), |(at, word)| (at, *word));
    let is_open = next.trim_matches(is_quote).starts_with('*');
    let subcommands = RUNNING_SUBCOMMANDS.iter().find(|(tool, _)| *tool == name).map(|(_, list)| *list);
    if RUNS_ARGUMENTS.contains(&name) || program == "." {
        // Code that is left open can go on in any way.
        let is_code =
            words[at..next_at].iter().any(|word| matches!(*word, "-c" | "-lc" | "-ec" | "-e" | "--eval"));
        if is_open || is_code { Some(ANY_COMMAND) } else { open_command(&words[next_at..]) }
    } else if SENDS.contains(&name) {
        Some((if is_open { Level::New } else { Level::Note }, "sends data to any address"))
    } else if subcommands.is_some() && is_open {
        Some(ANY_COMMAND)
    } else if subcommands.is_some_and(|list| list.contains(&next.trim_end_matches('*'))) {
        let rest = &words[next_at + 1..];
        open_command(rest.strip_prefix(&["install"]).or(rest.strip_prefix(&["run"])).unwrap_or(rest))
    } else {
        let is_open_after = operands.next().is_none_or(|(_, word)| *word == "*");
        let start = if is_open { name.to_owned() } else { format!("{name} {next}") };
        (VERSATILE.contains(&&*start) && (is_open || is_open_after))
            .then_some((Level::Note, "takes any arguments"))
    }
}

/// Patterns with `*` that allow at least what a regular expression does.
fn literal_starts(expression: &str) -> Vec<String> {
    let expression =
        expression.replace("\\b", "").replace("\\s+", " ").replace("\\s", " ").replace("(?:", "(");
    let expression = expression.replace("\\.", "_").replace("\\/", "/");
    let Some(expression) = expression.strip_prefix('^') else { return vec!["*".to_owned()] };
    let literal = |text: &str| text.find(|c| "\\.[(){*+?|$".contains(c)).unwrap_or(text.len());
    let (start, rest) = expression.split_at(literal(expression));
    let group = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    match group.filter(|(_, after)| start.len() < 256 && !after.starts_with(['?', '*'])) {
        Some((choices, _)) => {
            choices.split('|').map(|it| format!("{start}{}*", &it[..literal(it)])).collect()
        }
        None if rest.contains('|') && !rest.contains('(') => vec!["*".to_owned()],
        None if rest == "$" => vec![start.to_owned()],
        None => vec![format!("{start}*")],
    }
}
