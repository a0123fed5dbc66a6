//! The command lines in a setting, in the shapes that hosts share.

use crate::document::{Node, Value};

/// Inside an entry, these hold descriptions, patterns and data.
const NO_COMMANDS: &[&str] = &[
    "args",
    "env",
    "type",
    "matcher",
    "name",
    "label",
    "description",
    "detail",
    "prompt",
    "statusMessage",
    "timeout",
    "timeoutSec",
    "comment",
    "url",
    "headers",
    "if",
    "cwd",
    "problemMatcher",
    "presentation",
    "runOptions",
    "dependsOn",
    "dependsOrder",
    "group",
    "isBackground",
    "tools",
    "disabled",
    "enabled",
    "async",
    "padding",
    "icon",
    "hide",
    "transport",
    "asyncRewake",
    "rewakeMessage",
    "rewakeSummary",
    "once",
    "model",
];

/// With `has_lines`, each element of a list is a command.
pub(super) fn of(node: &Node, has_lines: bool) -> Vec<String> {
    let mut commands = Vec::new();
    collect(node, has_lines, &mut commands);
    commands
}

/// Where a setting says that its commands start.
pub(super) fn directories(node: &Node) -> Vec<&str> {
    let tables = node.items().iter().flat_map(|item| [item].into_iter().chain(item.get("options")));
    tables.flat_map(|table| table.texts("cwd")).collect()
}

fn collect(node: &Node, has_lines: bool, commands: &mut Vec<String>) {
    match &node.value {
        // Git marks a shell command with `!`.
        Value::Text(text) => commands.push(text.trim_start_matches('!').to_owned()),
        Value::List(items)
            if (!has_lines || is_argument_list(items)) && items.iter().all(|item| item.text().is_some()) =>
        {
            commands.push(items.iter().filter_map(Node::text).map(quote).collect::<Vec<_>>().join(" "));
        }
        Value::List(items) => items.iter().for_each(|item| collect(item, has_lines, commands)),
        Value::Map(entries) => {
            let arguments: Vec<_> = node.get("args").map(argument_list).collect();
            let mut unused = &arguments[..];
            let is_program = |key: &str| {
                key == "command" || has_lines && ["cmd", "entry", "entrypoint", "path"].contains(&key)
            };
            for (key, child) in entries.iter() {
                match child.text() {
                    Some(program) if (is_program(key) || key == "executable") && !unused.is_empty() => {
                        commands.extend(unused.iter().map(|list| format!("{program} {list}")));
                        unused = &[];
                    }
                    Some(script) if key == "script" && !has_lines => {
                        commands.push(format!("npm run {}", quote(script)))
                    }
                    _ if NO_COMMANDS.contains(&key.as_str()) && !child.text().is_some_and(is_pipeline) => {}
                    _ => collect(child, has_lines, commands),
                }
            }
            // They go to a program that is named elsewhere, which may be a shell.
            let programs = entries.iter().filter(|(key, _)| is_program(&key.to_ascii_lowercase())).count();
            if programs != 1 {
                commands.extend(arguments.iter().map(|list| format!("sh {list}")));
            }
        }
    }
}

/// No command is an option alone, and no argument of this kind hides a command.
fn is_argument_list(items: &[Node]) -> bool {
    let mut words = items.iter().filter_map(Node::text);
    words.clone().any(|word| word.starts_with('-')) && !words.any(|word| word.contains(char::is_whitespace))
}

/// A dev container's commands have names of their author's choice, so no key alone hides one.
fn is_pipeline(text: &str) -> bool {
    text.contains("://") && text.contains('|')
}

fn argument_list(list: &Node) -> String {
    let words = list.items().iter().filter_map(|word| word.text().or_else(|| word.texts("value").last()));
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// A shell task's host quotes only the arguments that hold a space, so operators stay operators.
fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@=,+".contains(c));
    if is_plain || matches!(word, "|" | "&&" | ";") {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
