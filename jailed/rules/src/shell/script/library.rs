//! What the calls that `data/flow.toml` lists do.

use super::Machine;
use super::network::Connection;
use super::value::{Arguments, ObjectKind, Shape, Value};
use crate::shell::vocabulary::{Role, role};
use crate::shell::{Action, Data, Language, Origin, Privacy, Risk, Supply, UNKNOWN};

impl Machine<'_> {
    pub(super) fn has_role(&self, module: &Value, name: &str) -> bool {
        matches!(&module.shape, Shape::Library(top, last) if role(if top.is_empty() { last } else { top }, name).is_some())
    }

    pub(super) fn call_library(
        &mut self,
        module: &str,
        name: &str,
        callee: &Value,
        arguments: &Arguments,
    ) -> Value {
        match role(module, name) {
            Some(role) => self.act(role, name, arguments),
            None => self.call_unknown(callee, arguments),
        }
    }

    pub(super) fn call_method(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        let first = arguments.get(0, "key");
        match (&receiver.shape, name) {
            (Shape::Connection(index), _) => return self.call_connection(*index, receiver, name, arguments),
            (Shape::Writer(path), _) => {
                arguments.all().take(1).for_each(|data| self.write(path, &self.flat(data)));
                return Value::default();
            }
            (Shape::Environment, "get" | "pop" | "setdefault") => {
                return self.environment_variable(first.text()).or(arguments.get(1, "default"));
            }
            (Shape::Environment, "keys" | "update") => return Value::default(),
            (Shape::Function(_), "call" | "apply" | "bind") => {
                return self
                    .call(receiver, &Arguments::of(arguments.listed.iter().skip(1).cloned().collect()));
            }
            (Shape::Object(_), _) => {
                let member = self.member(receiver, name);
                if !matches!(member.shape, Shape::Plain) {
                    return self.call(&member, arguments);
                }
            }
            (Shape::Library(..), _)
                if self.has_role(receiver, name)
                    || role("*", name).is_none()
                    || role("", name).is_some() && self.is_global(receiver) =>
            {
                let member = self.member(receiver, name);
                return self.call(&member, arguments);
            }
            _ => {}
        }
        let is_map =
            !matches!(receiver.shape, Shape::Object(object) if self.objects[object].kind != ObjectKind::Map);
        match (name, &receiver.shape, &first.shape) {
            ("get", ..) if is_map && !arguments.listed.is_empty() => {
                self.member(receiver, first.text()).or(arguments.get(1, "default"))
            }
            ("join", Shape::List(items), _) => self.joined(items, first.text()),
            ("join", _, Shape::List(items)) => self.joined(items, receiver.text()),
            ("pipe", _, Shape::Connection(index)) => {
                self.call_connection(*index, &first, "write", &Arguments::of(vec![receiver.clone()]))
            }
            _ => match role("*", name) {
                Some(role) => {
                    let mut arguments = arguments.clone();
                    // A library's own function, such as `gzip.open(path)`, has its path first already.
                    if !matches!(receiver.shape, Shape::Library(..)) || role != Role::Open {
                        arguments.listed.insert(0, receiver.clone());
                    }
                    self.act(role, name, &arguments)
                }
                None => self.call_unknown(receiver, arguments),
            },
        }
    }

    fn is_global(&self, value: &Value) -> bool {
        matches!(&value.shape, Shape::Library(_, name) if matches!(&**name, "builtins" | "__builtins__"))
    }

    fn joined(&mut self, items: &[Value], separator: &str) -> Value {
        let origin = self.origin_of(items);
        let bytes: usize = items.iter().map(|item| item.text().len() + separator.len()).sum();
        if items.is_empty() || !self.afford(items.len() + bytes / 128) {
            return Value::unknown(origin);
        }
        Data { text: items.iter().map(Value::text).collect::<Vec<_>>().join(separator), origin }.into()
    }

    fn act(&mut self, role: Role, name: &str, arguments: &Arguments) -> Value {
        let (first, second) = (arguments.get(0, "file"), arguments.get(1, "mode"));
        let mut origin = self.origin_of(arguments.all());
        match role {
            Role::Request => return self.request(Connection::default(), arguments),
            Role::Connect => return self.connect(arguments),
            Role::Download => {
                let response = self.request(Connection::default(), &Arguments::of(vec![first]));
                let path = arguments.get(1, "filename");
                self.write(path.text(), &response.data);
                return path;
            }
            Role::Attach if origin.is_download() => self.analysis.report(Risk::RemoteControl),
            Role::Open if second.text().len() > 3 || !second.text().contains(['w', 'a', 'x']) => {
                return self.read(&first);
            }
            Role::Open | Role::OpenToWrite => return Value::of(Shape::Writer(first.text().into())),
            Role::Temporary => {
                let path = "/tmp/temporary-file";
                self.analysis.files.remove(path);
                return Value { data: Data::literal(path), shape: Shape::Writer(path.into()) };
            }
            Role::Read => {
                let content = self.read(&first);
                self.call_back(arguments, &content);
                return content;
            }
            Role::Write => self.write(first.text(), &self.flat(&second)),
            Role::Copy => {
                let content = self.read(&first);
                self.write(second.text(), &content.data);
                return second;
            }
            Role::Delete => self.delete(&first),
            Role::List => {
                return Data {
                    text: format!("{}/{UNKNOWN}", first.text().trim_end_matches(['/', '*'])),
                    origin,
                }
                .into();
            }
            Role::Start => return self.start(arguments),
            Role::Evaluate => self.run_code(&self.flat(if name == "Function" {
                arguments.listed.last().unwrap_or(&first)
            } else {
                &first
            })),
            Role::Unpickle if origin.is_download() => self.analysis.run_unknown(&Data::unknown(origin)),
            Role::Decode => origin.add(self.analysis.supplied(Supply::Decoded, name)),
            Role::Buffer if matches!(second.text(), "base64" | "base64url" | "hex") => {
                origin.add(self.analysis.supplied(Supply::Decoded, second.text()));
            }
            Role::Buffer | Role::Keep => {
                return Value { data: Data { text: first.data.text, origin }, shape: first.shape };
            }
            Role::Variable => return self.environment_variable(first.text()).or(arguments.get(1, "default")),
            Role::DescribeMachine => origin.add(self.analysis.private(Privacy::Local, name)),
            Role::Input => origin.add(self.analysis.supplied(Supply::Input, name)),
            Role::Print => {
                self.stdout.add(origin);
                if let Some(Shape::Writer(path)) = arguments.by_name("file").map(|file| &file.shape) {
                    self.write(path, &first.data);
                }
            }
            Role::Home => return Data::literal("~").into(),
            Role::JoinPath => return self.joined(&arguments.listed, "/"),
            Role::Import => {
                // What was saved under that name a moment ago is code too.
                let saved =
                    self.analysis.files.get(&self.analysis.locate(first.text())).map(|file| file.origin);
                if let Some(origin) = saved.filter(|origin| origin.is_unseen()) {
                    self.analysis.run_unknown(&Data::unknown(origin));
                }
                return self.import(first.text());
            }
            Role::Member => return self.member(&first, second.text()),
            Role::Measure => return Value::default(),
            Role::Attach | Role::Unpickle => {}
        }
        Value::unknown(origin)
    }

    fn read(&mut self, path: &Value) -> Value {
        if path.data.origin.supply == Supply::Input && is_one_name(path.text()) {
            self.analysis.inputs_read.insert(path.text().to_owned());
        }
        if path.text() == UNKNOWN {
            return Value::unknown(self.analysis.private(Privacy::Local, "a file"));
        }
        self.analysis.read_file(path.text()).into()
    }

    pub(super) fn write(&mut self, path: &str, data: &Data) {
        if path == "/dev/stdout" {
            self.stdout.add(data.origin);
        // Two paths of which too little is known are not taken for the same file.
        } else if !path.ends_with(UNKNOWN) || crate::shell::paths::is_notable(path) {
            self.analysis.bytes_left += data.text.len();
            self.analysis.write_file(path, data);
        }
    }

    fn delete(&mut self, path: &Value) {
        if path.data.origin.supply == Supply::Input && self.analysis.inputs_read.contains(path.text()) {
            self.analysis.record(Action::DeletesInput, path.text(), path.data.origin);
        }
        // Each entry of a directory is as much as the directory.
        let whole = path.text().strip_suffix("/${_}").filter(|directory| directory.starts_with("~/"));
        let is_listed = whole.is_some_and(|directory| !directory.contains("Downloads"));
        // `os.walk` gives a directory and a name, and each stands for any entry of where it starts.
        let walked =
            path.text().split_once("/${_}/").filter(|(top, name)| name.strip_suffix("/${_}") == Some(top));
        let whole = walked.map(|(top, _)| top).or(whole.filter(|_| is_listed));
        // `..` is mostly a step from the script's own directory, which is not known here.
        if path.text().starts_with(['/', '~']) {
            self.analysis.delete(whole.unwrap_or(path.text()));
        }
    }

    fn run_code(&mut self, code: &Data) {
        match code.origin.supply {
            Supply::Decoded | Supply::Downloaded => self.analysis.run_unknown(code),
            Supply::Input => self.analysis.record(Action::Runs, "", code.origin),
            Supply::Written if self.analysis.nested_sources < 4 && self.analysis.afford(code.text.len()) => {
                let language =
                    if self.language == Language::Python { self.language } else { Language::JavaScript };
                self.analysis.read_script(language, &code.text, Origin::default(), None);
            }
            Supply::Written => self.analysis.is_cut_short = true,
        }
    }

    fn start(&mut self, arguments: &Arguments) -> Value {
        let (command, more) = (arguments.get(0, "args"), arguments.get(1, ""));
        let words = |value: &Value| match &value.shape {
            Shape::List(items) => items.iter().map(|item| self.flat(item)).collect(),
            _ => vec![self.flat(value)],
        };
        let is_list = |value: &Value| matches!(value.shape, Shape::List(_));
        let mut all = words(&command);
        if is_list(&more) {
            all.extend(words(&more));
        }
        let input = arguments
            .by_name("input")
            .or(arguments.by_name("stdin"))
            .map(|it| self.flat(it))
            .unwrap_or_default();
        let line = Data::joined(&all);
        // The steps pay for it, and the shell's budget is left to what the command expands to.
        if !self.afford(line.text.len() / 4 + all.len()) {
            return Value::default();
        }
        self.analysis.bytes_left += line.text.len() * 4;
        let output = if is_list(&command) || is_list(&more) {
            // A program's path may well come from an answer, as a version does, without being a download.
            all.iter_mut().take(1).for_each(|program| program.origin = program.origin.only_privacy());
            self.analysis.tentatively(|analysis| analysis.run(&all, &input))
        } else if line.text.trim() == UNKNOWN && line.origin.is_unseen() {
            self.analysis.run_unknown(&line);
            Data::default()
        } else {
            self.start_line(line, &input)
        };
        let result = Value {
            data: Data::unknown(output.origin),
            shape: Shape::Library("child_process".into(), "".into()),
        };
        self.call_back(arguments, &result);
        result
    }

    /// The parts that are not known become a variable, which has the origin of the whole line.
    fn start_line(&mut self, line: Data, input: &Data) -> Data {
        let outer = self.analysis.variables.insert("_".into(), Data::unknown(line.origin.only_privacy()));
        let output = self.analysis.read_possible_code(&line.text, input);
        self.analysis.variables.remove("_");
        self.analysis.variables.extend(outer.map(|value| ("_".to_owned(), value)));
        output
    }
}

/// Whether the text stands for one argument of a function, and nothing else.
fn is_one_name(text: &str) -> bool {
    text != UNKNOWN
        && text.strip_prefix("${").is_some_and(|rest| rest.find('}') == Some(rest.len().saturating_sub(1)))
}
