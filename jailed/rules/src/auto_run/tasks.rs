//! VS Code's tasks, which start one another by label.

use std::collections::HashMap;

use crate::document::{Node, Value};

const PLATFORMS: [&str; 3] = ["linux", "osx", "windows"];

/// One node, which holds the tasks that run when the folder opens, all that they depend on, and the
/// file's own options, which can choose their shell. A change to any of these changes what runs.
pub(super) fn run_on_open(top: &Node) -> Option<Node> {
    // A workspace file holds the whole of a `tasks.json` under `tasks`.
    let files: Vec<_> = [top].into_iter().chain(top.get("tasks")).collect();
    let platforms = files.iter().flat_map(|file| PLATFORMS.iter().flat_map(|platform| file.get(platform)));
    let scopes: Vec<_> = files.iter().copied().chain(platforms).collect();
    let tasks: Vec<_> = scopes.iter().flat_map(|scope| scope.get("tasks")).flat_map(Node::items).collect();
    let mut by_label: HashMap<_, Vec<_>> = HashMap::new();
    for (index, task) in tasks.iter().enumerate() {
        for label in ["label", "taskName", "identifier", "script"].iter().flat_map(|key| task.texts(key)) {
            by_label.entry(label).or_default().push(index);
        }
    }
    let mut pending: Vec<_> =
        (0..tasks.len()).rev().filter(|index| opens_with_folder(tasks[*index])).collect();
    let range = tasks[*pending.last()?].range.clone();
    let mut is_reached = vec![false; tasks.len()];
    let mut reached = Vec::new();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_reached[index], true) {
            continue;
        }
        reached.push(tasks[index].clone());
        for dependency in tasks[index].get("dependsOn").flat_map(Node::items) {
            for label in
                dependency.text().into_iter().chain(dependency.entries().iter().filter_map(|it| it.1.text()))
            {
                let script = label.strip_prefix("npm: ");
                pending.extend(
                    [Some(label), script].iter().flatten().flat_map(|key| by_label.remove(key)).flatten(),
                );
                let script = script.map(|name| vec![("script".to_owned(), Node::scalar(0..0, name))]);
                reached.extend(script.map(|entries| Node::map(0..0, entries)));
            }
        }
    }
    for scope in scopes {
        let shared =
            scope.entries().iter().filter(|(key, _)| matches!(&**key, "options" | "command" | "args"));
        reached
            .extend(Some(Node::map(0..0, shared.cloned().collect())).filter(|map| !map.entries().is_empty()));
    }
    Some(Node { range, value: Value::List(reached.into()) })
}

fn opens_with_folder(task: &Node) -> bool {
    let variants = [task].into_iter().chain(PLATFORMS.iter().flat_map(|platform| task.get(platform)));
    let mut triggers =
        variants.flat_map(|task| task.get("runOptions")).flat_map(|options| options.texts("runOn"));
    triggers.any(|trigger| trigger.eq_ignore_ascii_case("folderOpen"))
}
