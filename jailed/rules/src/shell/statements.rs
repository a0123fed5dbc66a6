//! Walks a script's statements, each of which gives its output.

use tree_sitter::Node;

use super::escapes::{decode_escapes, unescape};
use super::parse::{self, parse};
use super::{Analysis, Data, MAX_DEPTH, Privacy, Risk, paths};

/// A finding points at its whole pipeline, up to this many bytes.
const MAX_SHOWN_WHOLE: usize = 400;

impl Analysis {
    pub(super) fn read_shell(&mut self, source: &str, input: &Data) -> Data {
        let fits = parse::fits(source) && self.afford(source.len());
        let Some(tree) = fits.then(|| parse(source, &tree_sitter_bash::LANGUAGE.into(), true)).flatten()
        else {
            self.give_up();
            return Data::default();
        };
        if tree.root_node().has_error() || source.contains('\0') {
            self.report(Risk::Unparsed);
        }
        self.nested_sources += 1;
        let mut walk =
            Walk { analysis: self, source, function: "", is_placed: false, trailing: (0, Vec::new()) };
        let output = walk.visit(tree.root_node(), input);
        self.nested_sources -= 1;
        output
    }

    pub(super) fn assign(&mut self, name: &str, mut value: Data) {
        if matches!(name, "LD_PRELOAD" | "LD_AUDIT" | "DYLD_INSERT_LIBRARIES" | "BASH_ENV") {
            self.report(Risk::LoaderVariable);
        }
        value.origin = self.through(value.origin, name);
        self.variables.insert(name.to_owned(), value);
    }

    /// A function's body is read where it is defined, and again where it is given something that matters.
    pub(super) fn call_function(&mut self, name: &str, arguments: &[Data], input: &Data) -> Option<Data> {
        let matters = |data: &Data| {
            data.origin.is_unseen()
                || data.origin.privacy > Privacy::Token
                || data.text.contains("://")
                || paths::is_notable(&data.text)
        };
        if !self.function_bodies.contains_key(name) || !arguments.iter().chain([input]).any(matters) {
            return None;
        }
        // Taken, so that a function which calls itself ends.
        let body = self.function_bodies.remove(name)?;
        let Some(left) = self.call_bytes_left.checked_sub(body.len() * 4) else {
            self.give_up();
            return None;
        };
        (self.call_bytes_left, self.bytes_left) = (left, self.bytes_left + body.len() * 4);
        let numbered = arguments.iter().enumerate().map(|(at, it)| ((at + 1).to_string(), it.clone()));
        let all = ["@", "*"].map(|name| (name.to_owned(), Data::joined(arguments)));
        let outer: Vec<_> = numbered
            .chain(all)
            .map(|(name, value)| (self.variables.insert(name.clone(), value), name))
            .collect();
        let output = self.read_possible_code(&body, input);
        for (value, name) in outer {
            match value {
                Some(value) => self.variables.insert(name, value),
                None => self.variables.remove(&name),
            };
        }
        self.function_bodies.insert(name.to_owned(), body);
        Some(Data::unknown(output.origin))
    }
}

pub(super) struct Walk<'a> {
    pub analysis: &'a mut Analysis,
    pub source: &'a str,
    /// The name of the function being defined.
    function: &'a str,
    /// Whether an enclosing statement is the place of this one's findings.
    is_placed: bool,
    /// The grammar files arguments after a redirection under it. They belong to the command ending here.
    trailing: (usize, Vec<Data>),
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Walk<'a> {
    pub(super) fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field_text(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    pub(super) fn visit(&mut self, node: Node, input: &Data) -> Data {
        if self.analysis.depth >= MAX_DEPTH || self.analysis.bytes_left == 0 {
            self.analysis.give_up();
            return Data::default();
        }
        let outer = self.analysis.place.clone();
        let was_placed = self.is_placed;
        let is_statement = matches!(node.kind(), "pipeline" | "command" | "redirected_statement");
        if is_statement && self.analysis.nested_sources == 1 && !was_placed {
            self.analysis.place = self.source.get(node.byte_range()).map_or(0..0, |_| node.byte_range());
            self.is_placed = node.byte_range().len() <= MAX_SHOWN_WHOLE;
        }
        self.analysis.depth += 1;
        let data = self.evaluate(node, input);
        self.analysis.depth -= 1;
        (self.analysis.place, self.is_placed) = (outer, was_placed);
        data
    }

    fn evaluate(&mut self, node: Node, input: &Data) -> Data {
        let text = self.text(node);
        match node.kind() {
            "command" | "redirected_statement" => self.redirected(node, input),
            "pipeline" => self.pipeline(node, input),
            "function_definition" => self.define(node),
            "variable_assignment" => {
                let value = self.all(field(node, "value"), input);
                self.analysis.assign(self.field_text(node, "name"), value);
                Data::default()
            }
            "for_statement" => {
                let values = self.words(field(node, "value"), input);
                // The body is read once, with the worst of the values.
                let worst =
                    |is_bad: fn(&str) -> bool| values.iter().find(|value| is_bad(&value.text)).cloned();
                let value = worst(paths::is_vital)
                    .or_else(|| worst(paths::is_notable))
                    .unwrap_or_else(|| Data::unknown(Data::joined(&values).origin));
                self.analysis.assign(self.field_text(node, "variable"), value);
                self.all(field(node, "body"), input)
            }
            "comment" => Data::default(),
            "word" | "string_content" => Data::literal(&unescape(text, node.kind() == "word")),
            "raw_string" => Data::literal(text.trim_matches('\'')),
            "ansi_c_string" => {
                Data::literal(&decode_escapes(text.trim_start_matches('$').trim_matches('\'')))
            }
            "string" | "heredoc_body" => self.interpolate(node, input),
            "simple_expansion" | "expansion" => self.expand(node, input),
            "command_substitution" | "subshell" => {
                let directory = self.analysis.directory.clone();
                let mut output = self.all(children(node), input);
                self.analysis.directory = directory;
                output.text.truncate(output.text.trim_end().len());
                output
            }
            "process_substitution" => {
                let path = format!("/dev/fd/{}", node.start_byte());
                let output = self.all(children(node), input);
                self.analysis.files.insert(path.clone(), output);
                Data::literal(&path)
            }
            // Only inside `$(<file)`, or after a function.
            "file_redirect" => {
                let path = self.all(field(node, "destination"), input);
                self.analysis.read_file(&path.text)
            }
            _ if node.named_child_count() == 0 => Data::literal(text),
            _ => self.all(children(node), input),
        }
    }

    pub(super) fn all(&mut self, nodes: Vec<Node>, input: &Data) -> Data {
        let mut all = Data::default();
        for node in nodes {
            all.append(&self.visit(node, input));
        }
        all
    }

    fn pipeline(&mut self, node: Node, input: &Data) -> Data {
        let mut stages = children(node);
        stages.retain(|stage| stage.kind() != "comment");
        let calls_itself = |stage: &&Node| self.field_text(**stage, "name") == self.function;
        if !self.function.is_empty() && stages.iter().filter(calls_itself).count() > 1 {
            self.analysis.report(Risk::ForkBomb);
        }
        let input = self.analysis.copy(input);
        stages.into_iter().fold(input, |piped, stage| self.visit(stage, &piped))
    }

    fn define(&mut self, node: Node) -> Data {
        let name = self.field_text(node, "name");
        let outer = std::mem::replace(&mut self.function, name);
        let directory = self.analysis.directory.clone();
        let output = self.all(children(node), &Data::default());
        self.analysis.function_outputs.insert(name.to_owned(), output.origin);
        self.analysis.function_bodies.insert(name.to_owned(), self.field_text(node, "body").to_owned());
        (self.function, self.analysis.directory) = (outer, directory);
        Data::default()
    }

    fn redirected(&mut self, node: Node, input: &Data) -> Data {
        let mut input = self.analysis.copy(input);
        let (mut written, mut trailing, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let mut redirects = children(node);
        redirects.retain(|child| child.kind().ends_with("_redirect"));
        while let Some(redirect) = redirects.pop() {
            match redirect.kind() {
                "herestring_redirect" => input = self.all(children(redirect), &input),
                "heredoc_redirect" => {
                    let parts = children(redirect);
                    let body = parts.iter().filter(|part| part.kind() == "heredoc_body");
                    input = self.all(body.copied().collect(), &input);
                    trailing.extend(self.words(field(redirect, "argument"), &input));
                    redirects.extend(field(redirect, "redirect"));
                    let right = field(redirect, "right");
                    after.extend(
                        parts.iter().filter(|part| part.kind() == "pipeline" || right.contains(part)),
                    );
                }
                _ => {
                    let destinations = field(redirect, "destination");
                    let operator = self.text(redirect).trim_start_matches(|c: char| c.is_ascii_digit());
                    if destinations.first().is_some_and(|first| self.text(*first).starts_with(">(")) {
                        after.extend(destinations);
                        continue;
                    }
                    let mut words = self.words(destinations, &input).into_iter();
                    let path = words.next().unwrap_or_default().text;
                    trailing.extend(words);
                    if operator.starts_with('<') || paths::is_socket(&path) && operator.starts_with(">&") {
                        input = self.analysis.read_file(&path);
                    } else if self.field_text(redirect, "descriptor") != "2" {
                        written.push(path);
                    }
                }
            }
        }
        let output = match node.child_by_field_name("body") {
            Some(body) => {
                if !trailing.is_empty() {
                    self.trailing = (body.end_byte(), trailing);
                }
                self.visit(body, &input)
            }
            None => self.command(node, trailing, &input),
        };
        for path in &written {
            self.analysis.write_file(path, &output);
        }
        let is_diverted = written.iter().any(|path| path.len() > 1 && !path.starts_with("/dev/stdout"));
        let output = if is_diverted { Data::default() } else { output };
        after.into_iter().fold(output, |piped, next| self.visit(next, &piped))
    }

    fn command(&mut self, node: Node, trailing: Vec<Data>, input: &Data) -> Data {
        let mut prefixes = children(node);
        prefixes.retain(|child| matches!(child.kind(), "variable_assignment" | "subshell" | "ERROR"));
        self.all(prefixes, input);
        let name = field(node, "name").into_iter().flat_map(children);
        let mut words = self.words(name.chain(field(node, "argument")).collect(), input);
        words.extend(trailing);
        if self.trailing.0 == node.end_byte() {
            words.append(&mut self.trailing.1);
        }
        self.analysis.run(&words, input)
    }
}
