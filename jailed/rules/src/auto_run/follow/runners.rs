//! Finds the code behind a name that is given to npm and its like, Python or mise.

use std::collections::HashSet;

use super::calls::Call;
use super::{Follower, Kind, Source, imports, shebang_is_shell};
use crate::document::Node;
use crate::subject::{directory_of, resolve};

const MISE_FILES: &[&str] = &[
    "mise.toml",
    ".mise.toml",
    "mise.local.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
const MISE_TASK_DIRECTORIES: &[&str] =
    &["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
const MISE_SUBCOMMANDS: &[&str] = &[
    "install", "i", "trust", "activate", "env", "hook-env", "use", "which", "where", "ls", "reshim",
    "settings", "version",
];

/// Where the runners whose tasks are not understood keep them.
#[rustfmt::skip]
const TASK_FILES: &[(&[&str], &[&str])] = &[
    (&["task"], &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml"]),
    (&["rake"], &["Rakefile", "rakefile", "rakelib/*.rake", "lib/tasks/**.rake"]),
    (&["nox"], &["noxfile.py"]),
    (&["tox"], &["tox.ini", "tox.toml"]),
    (&["invoke"], &["tasks.py", "tasks/**.py"]),
    (&["poe"], &["poe_tasks.*"]),
    (&["gradle", "gradlew"], &[
        "**.gradle", "**.kts", "gradle.properties", "gradle/**", "buildSrc/**", "build-logic/**",
    ]),
    (&["mvn", "mvnw"], &["pom.xml", "**/pom.xml", ".mvn/**"]),
    (&["pre-commit", "prek"], &[".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"]),
    (&["lefthook"], &["lefthook*", ".lefthook*", ".lefthook/**", ".config/lefthook*"]),
    (&["lint-staged"], &[".lintstagedrc*", "lint-staged.config.*"]),
    (&["nx"], &["nx.json", "project.json", "**/project.json"]),
    (&["turbo"], &["turbo.json", "turbo.jsonc"]),
    (&["lerna"], &["lerna.json"]),
    (&["moon"], &[".moon/**", "moon.yml", "**/moon.yml"]),
    (&["composer"], &["composer.json"]),
    (&["mix"], &["mix.exs", "lib/mix/tasks/**"]),
    (&["bazel"], &[".bazelrc", "MODULE.bazel", "WORKSPACE*", "**.bzl"]),
];
/// The runners that keep tasks in a part of a manifest: the file, and the keys that lead to that part.
const TASK_SECTIONS: &[(&str, &str, &[&str])] = &[
    ("lint-staged", "package.json", &["lint-staged"]),
    ("poe", "pyproject.toml", &["tool", "poe"]),
    ("tox", "pyproject.toml", &["tool", "tox"]),
];

impl Follower<'_> {
    pub(super) fn files(&mut self, call: &Call, names: &[&str]) {
        for (directory, name) in
            call.directories.iter().flat_map(|it| names.iter().map(move |name| (it, name)))
        {
            self.candidates(name, directory).into_iter().for_each(|path| _ = self.script(path, false));
        }
    }

    /// What the code after one of these options imports, as in `python -c "import a"`.
    pub(super) fn inline_code(&mut self, call: &Call, options: &[&str], extension: &str) {
        for code in call.values(options) {
            for directory in &call.directories {
                let name = format!("{directory}/-.{extension}");
                for path in imports::of(name.trim_start_matches('/'), code, self.project) {
                    if self.afford(0) && self.file.repository.holds(&path) {
                        self.script(path, false);
                    }
                }
            }
        }
    }

    /// They are not judged, since it is not known which part runs, but any edit to them alters the finding.
    pub(super) fn task_files(&mut self, runner: &str, call: &Call) {
        let names: Vec<String> = match (runner, &call.operands(&[])[..]) {
            ("deno", ["task", ..]) => vec!["deno.json".into(), "deno.jsonc".into()],
            ("go", ["run", package, ..]) => vec![format!("{package}/*.go")],
            ("cargo", ["xtask", ..]) => vec!["xtask/**".into()],
            ("nx" | "turbo" | "lerna", operands) => {
                let names = operands.iter().flat_map(|word| word.split([':', ',', '#']));
                self.scripts_of_all_packages(call, &Vec::from_iter(names.map(str::to_owned)));
                Vec::new()
            }
            _ => Vec::new(),
        };
        let known = TASK_FILES.iter().filter(|(runners, _)| runners.contains(&runner));
        for name in known.flat_map(|(_, files)| *files).copied().chain(names.iter().map(String::as_str)) {
            let paths = match super::named::is_pattern(name) {
                true => self.matching(name, &call.directories),
                false => {
                    let paths = call.directories.iter().filter_map(|it| resolve(it, name));
                    paths.map(|path| self.as_spelled(path)).collect()
                }
            };
            for path in paths {
                if self.is_new(format!("\0tasks\0{path}"))
                    && let Some(text) = self.read(&path)
                {
                    self.tasks_in(&path, &text, call);
                }
            }
        }
        for (_, file, keys) in TASK_SECTIONS.iter().filter(|(name, ..)| *name == runner) {
            for path in call.directories.iter().filter_map(|directory| resolve(directory, file)) {
                let Some(Ok(top)) = self.document(&path) else { continue };
                if let Some(section) = keys.iter().try_fold(&top, |node, key| node.get(key).next())
                    && self.is_new(format!("\0{runner}\0{path}"))
                {
                    self.tasks_in(&path, &section.to_string(), call);
                }
            }
        }
    }

    fn tasks_in(&mut self, path: &str, text: &str, call: &Call) {
        self.record(path, path, text);
        let directories = [&call.directories[..], &[directory_of(path).to_owned()]].concat();
        self.note_scripts_in(text, &directories, |_| true);
    }

    /// Which packages a filter selects is not known, so it may be any.
    fn scripts_of_all_packages(&mut self, call: &Call, names: &[String]) {
        for manifest in self.matching("**/package.json", &call.directories) {
            self.possible_tasks.push((directory_of(&manifest).to_owned(), names.to_vec()));
        }
    }

    pub(super) fn package_manager(&mut self, manager: &str, call: &Call) {
        let selects_packages =
            ["--filter", "-F", "--recursive", "-r", "--workspaces", "workspace", "workspaces"];
        let operands = call.operands(&["--filter", "-F", "-w"]);
        let is_install = operands.first().map_or(manager == "yarn" && call.words.is_empty(), |first| {
            matches!(*first, "install" | "i" | "ci")
        });
        let names = if is_install { vec!["install", "prepare"] } else { operands.clone() };
        let names: Vec<_> = names.into_iter().filter(|name| *name != "run").map(str::to_owned).collect();
        let found =
            call.directories.iter().filter(|directory| self.package_scripts(directory, &names)).count();
        if call
            .words
            .iter()
            .any(|word| selects_packages.contains(&word.split('=').next().unwrap_or_default()))
        {
            self.scripts_of_all_packages(call, &names);
            self.followed.gap(format!("the packages that {manager} selects"));
        } else if let (0, ["run", name, ..]) = (found, &operands[..])
            && !name.contains(['.', '/'])
        {
            self.followed.gap(format!("no package script {name} was found"));
        }
    }

    /// Says whether the manifest in that directory has one of them.
    pub(super) fn package_scripts(&mut self, directory: &str, names: &[String]) -> bool {
        let Some(path) = resolve(directory, "package.json").filter(|_| !names.is_empty()) else {
            return false;
        };
        let path = self.as_spelled(path);
        let Some(manifest) = self.document(&path) else { return false };
        let Ok(manifest) = manifest else { return self.script(path, false) };
        self.afford(manifest.get("scripts").map(|scripts| scripts.entries().len() * 16).sum());
        let wanted: HashSet<_> = names.iter().collect();
        let mut new = HashSet::new();
        new.extend(names.iter().map(String::as_str).filter(|name| self.is_new(format!("\0{path}\0{name}"))));
        let place = if directory == self.project { String::new() } else { format!(" of {path}") };
        let mut is_found = false;
        for (name, command) in manifest.get("scripts").flat_map(Node::entries) {
            is_found |= wanted.contains(name);
            let stems = [Some(name.as_str()), name.strip_prefix("pre"), name.strip_prefix("post")];
            if stems.iter().flatten().any(|stem| new.contains(stem)) {
                self.task(
                    &path,
                    format!("the package script {name}{place}"),
                    directory,
                    command.to_string(),
                    Kind::Task,
                );
            }
        }
        is_found
    }

    fn task(&mut self, path: &str, name: String, directory: &str, text: String, kind: Kind) {
        self.record(path, &name, &text);
        self.pending.push(Source { name, directory: directory.to_owned(), text, kind });
    }

    /// Judges a recipe whose text is part of the finding already.
    pub(super) fn recipe(&mut self, name: String, directory: &str, text: String) {
        let kind = if shebang_is_shell(&text) == Some(false) { Kind::Foreign } else { Kind::Recipe };
        if self.afford(text.len()) {
            self.pending.push(Source { name, directory: directory.to_owned(), text, kind });
        }
    }

    pub(super) fn python_module(&mut self, call: &Call) {
        let Some(module) = call.values(&["-m", "--module"]).first().copied() else { return };
        if !self.module(module, &call.directories) {
            self.followed.gap(format!("the module {module} is not in the repository"));
        }
    }

    /// A command that `pyproject.toml` declares, as in `uv run NAME`.
    pub(super) fn python_entry_point(&mut self, call: &Call) {
        let ["run", name, ..] = call.operands(&[])[..] else { return };
        for path in call.directories.iter().filter_map(|directory| resolve(directory, "pyproject.toml")) {
            let Some(Ok(top)) = self.document(&path) else { continue };
            let scripts = top.get("project").flat_map(|project| project.get("scripts"));
            for target in scripts.flat_map(|scripts| scripts.texts(name)) {
                self.record(&path, name, target);
                self.module(target.split(':').next().unwrap_or_default(), &call.directories);
            }
        }
    }

    fn module(&mut self, module: &str, directories: &[String]) -> bool {
        let roots = directories.iter().flat_map(|directory| [directory.clone(), format!("{directory}/src")]);
        let paths = roots.flat_map(|root| imports::python_files(&root, &format!("{module}.__main__")));
        let held: Vec<_> = paths.filter(|path| self.file.repository.holds(path)).collect();
        held.into_iter().filter(|path| self.script(path.clone(), false)).count() > 0
    }

    pub(super) fn mise(&mut self, call: &Call) {
        let operands = call.operands(&["-j", "-E", "--env"]);
        let names = match operands[..] {
            ["run" | "r"] => &["default"],
            ["run" | "r", ..] => &operands[1..],
            ["tasks", "run", ..] => &operands[2..],
            [first, ..] if !MISE_SUBCOMMANDS.contains(&first) => &operands[..],
            _ => return,
        };
        // Further words are arguments, unless `:::` divides them.
        for name in names.split(|word| *word == ":::").filter_map(|words| words.first()) {
            if call.directories.iter().filter(|directory| self.mise_task(directory, name)).count() == 0 {
                self.followed.gap(format!("no mise task {name} was found"));
            }
        }
    }

    fn mise_task(&mut self, directory: &str, name: &str) -> bool {
        if !self.is_new(format!("\0mise\0{directory}\0{name}")) {
            return true;
        }
        let mut is_found = false;
        for folder in MISE_TASK_DIRECTORIES {
            for ending in ["", ".sh", ".py", "/_default"] {
                let path = resolve(directory, &format!("{folder}/{}{ending}", name.replace(':', "/")));
                is_found |= path
                    .filter(|path| self.file.repository.holds(path))
                    .is_some_and(|path| self.script(path, false));
            }
        }
        let is_named = |label: &str| {
            label == name || name.strip_suffix('*').is_some_and(|start| label.starts_with(start))
        };
        for path in MISE_FILES.iter().filter_map(|file| resolve(directory, file)) {
            let path = self.as_spelled(path);
            let Some(Ok(top)) = self.document(&path) else { continue };
            self.afford(top.get("tasks").map(|tasks| tasks.entries().len() * 16).sum());
            let tasks = top.get("tasks").flat_map(Node::entries);
            for (label, task) in
                tasks.filter(|(label, task)| is_named(label) || task.texts("alias").any(is_named))
            {
                is_found = true;
                let name = format!("the mise task {label}");
                self.record(&path, &name, &task.to_string());
                let start =
                    task.texts("dir").next().and_then(|it| resolve(directory, &without_templates(it, ".")));
                let own = task.items().iter().filter_map(Node::text);
                for command in
                    own.chain(["run", "run_windows", "file"].iter().flat_map(|key| task.texts(key)))
                {
                    self.recipe(
                        name.clone(),
                        start.as_deref().unwrap_or(directory),
                        without_templates(command, "${_}"),
                    );
                }
                let steps = task
                    .get("run")
                    .flat_map(Node::items)
                    .flat_map(|step| step.texts("task").chain(step.texts("tasks")));
                for other in task.texts("depends").chain(task.texts("depends_post")).chain(steps) {
                    self.recipe(name.clone(), directory, format!("mise run {other}"));
                }
            }
        }
        is_found
    }
}

fn without_templates(text: &str, replacement: &str) -> String {
    super::just::interpolate(text, |_| replacement)
}
