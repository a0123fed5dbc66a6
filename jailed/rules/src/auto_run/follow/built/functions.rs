//! The functions of Python and Node.js that build a path, list a directory, or run what is at a path.

use tree_sitter::Node;

use super::reader::{Reader, children, field};
use super::values::{NEXT_ITEM, Value};
use crate::shell::Language;

#[rustfmt::skip]
const STARTERS: &[&str] = &[
    "Popen", "popen", "check_call", "check_output", "getoutput", "getstatusoutput", "create_subprocess_exec",
    "create_subprocess_shell", "execv", "execvp", "execl", "execlp", "execSync", "execFile", "execFileSync", "spawn",
    "spawnSync", "fork", "execa", "execaSync", "execaNode", "execaCommand", "$",
];
/// These start a program only if they stand alone, or belong to one of `PROCESS_MODULES`.
const COMMON_NAMES: &[&str] = &["run", "call", "exec", "system"];
const PROCESS_MODULES: &[&str] =
    &["subprocess", "os", "cp", "child_process", "childProcess", "shell", "shelljs"];
#[rustfmt::skip]
const LOADERS: &[&str] = &[
    "require", "import", "run_path", "Worker", "eval", "Function", "runInThisContext", "runInNewContext",
];
/// Each is given a module's name, and then its path.
const NAMING_LOADERS: &[&str] = &["spec_from_file_location", "SourceFileLoader", "load_source"];
/// Each gives the path, list or file that it is given, in another form. A file's text counts as its path.
#[rustfmt::skip]
const CONVERTERS: &[&str] = &[
    "str", "String", "fspath", "abspath", "realpath", "realpathSync", "normpath", "normalize", "quote", "sorted",
    "list", "fileURLToPath", "pathToFileURL", "open", "compile", "readFile", "readFileSync", "absolute",
    "as_posix", "toString", "sort", "filter", "read", "read_text", "read_bytes",
];

impl Reader<'_> {
    pub fn call(&mut self, node: Node) -> Value {
        let Some(function) = field(node, &["function", "constructor"]) else { return Value::unknown() };
        let object = field(function, &["object"]);
        let first_name = |name| self.aliases.get(name).copied().unwrap_or(name);
        let name = first_name(self.name(field(function, &["attribute", "property"]).or(Some(function))));
        let owner = first_name(self.name(object));
        let receiver = self.value(object.unwrap_or(function));
        let nodes = match field(node, &["arguments"]) {
            Some(list) if matches!(list.kind(), "argument_list" | "arguments") => children(list),
            // A tagged template, or a generator.
            other => Vec::from_iter(other),
        };
        let arguments = self.arguments(&nodes);
        let first = arguments.first().cloned().unwrap_or_else(Value::unknown);

        let is_library = match object {
            Some(_) => PROCESS_MODULES.contains(&owner) || owner.contains("child_process"),
            None => !self.own_functions.contains(name),
        };
        // An import of a plain name is followed with the other imports, and within their limit.
        let is_plain_import = matches!(name, "require" | "import")
            && nodes.first().is_some_and(|argument| argument.kind() == "string");
        let is_given_list = first.choices().any(|text| text.contains(NEXT_ITEM));
        match name {
            _ if arguments.is_empty() || is_plain_import => {}
            _ if STARTERS.contains(&name) || COMMON_NAMES.contains(&name) && is_library => {
                Value::joined(&arguments, NEXT_ITEM).choices().for_each(|command| self.uses.start(&command));
            }
            _ if LOADERS.contains(&name) => first.choices().for_each(|path| self.uses.load(&path)),
            _ if NAMING_LOADERS.contains(&name) => {
                arguments.get(1).unwrap_or(&first).choices().for_each(|path| self.uses.load(&path));
            }
            "import_module" | "__import__" | "run_module" => self.uses.modules.extend(first.choices()),
            "insert" | "append" | "addsitedir" if matches!(owner, "sys.path" | "site") => {
                self.uses.module_roots.extend(arguments[arguments.len() - 1].choices());
            }
            "chdir" => self.uses.working_directories.extend(first.choices()),
            "append" | "extend" | "push" => {
                self.assign(owner, &Value::joined(&[receiver.clone(), first.clone()], NEXT_ITEM));
            }
            // A helper from another module may start what it is given.
            _ if object.is_none() && name != "print" && !name.ends_with("Error") || is_given_list => {
                first
                    .choices()
                    .filter(|text| starts_with_interpreter(text))
                    .for_each(|it| self.uses.start(&it));
            }
            _ => {}
        }
        self.result(name, object, receiver, &arguments)
    }

    /// Options are read too, but are not among them.
    fn arguments(&mut self, nodes: &[Node]) -> Vec<Value> {
        let mut arguments = Vec::new();
        for node in nodes {
            match node.kind() {
                "keyword_argument" if matches!(self.name(field(*node, &["name"])), "args" | "location") => {
                    arguments.push(self.value_of(*node, &["value"]));
                }
                "keyword_argument" | "object" => _ = self.value(*node),
                _ => arguments.push(self.value(*node)),
            }
        }
        self.afforded(arguments)
    }

    fn result(&mut self, name: &str, object: Option<Node>, receiver: Value, arguments: &[Value]) -> Value {
        let subject = arguments.first().unwrap_or(&receiver);
        let is_of = |kind: &str| object.is_some_and(|object| object.kind() == kind);
        let from = |start: Value| Value::path(&[&[start], arguments].concat());
        match name {
            "join" if is_of("string") => subject.combine(&receiver, joined_by),
            "join" if is_of("array") => receiver.combine(subject, joined_by),
            "join" | "resolve" | "Path" | "PurePath" if !arguments.is_empty() => Value::path(arguments),
            "resolve" => receiver,
            "joinpath" => from(receiver),
            "with_name" => from(receiver.beneath("..")),
            "dirname" => subject.beneath(".."),
            "URL" if arguments.len() == 2 => Value::path(&[arguments[1].beneath(".."), subject.clone()]),
            "format" => receiver.filled(arguments),
            "glob" | "iglob" | "globSync" if matches!(self.name(object), "" | "glob" | "fs") => {
                subject.clone()
            }
            "glob" => from(receiver),
            "rglob" => from(receiver.beneath("**")),
            "iterdir" => receiver.beneath("*"),
            // These give names and not paths, so it is not known what becomes of them.
            "listdir" | "scandir" | "readdir" | "readdirSync" | "walk" => {
                let files = subject.beneath(if name == "walk" { "**" } else { "*" });
                self.uses.built.extend(files.choices());
                Value::unknown()
            }
            "sort" | "filter" | "toString" | "read_text" if object.is_some() => receiver,
            _ if CONVERTERS.contains(&name) => subject.clone(),
            _ => Value::unknown(),
        }
    }
}

fn starts_with_interpreter(text: &str) -> bool {
    text.split_once([' ', '\0']).is_some_and(|(program, _)| Language::named(program).is_some())
}

/// A long separator between many items would multiply the text, and no path or command has one.
fn joined_by(list: &str, separator: &str) -> String {
    list.replace(NEXT_ITEM, &separator[..separator.floor_char_boundary(8)])
}
