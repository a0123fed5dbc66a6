//! Walks the syntax tree: statements give their output, and words their value.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Analysis, Data, MAX_SOURCE_BYTES, Origin, Risk, paths};

pub(super) const MAX_DEPTH: usize = 150;
/// The grammar takes quadratic time over an unfinished pipeline.
const MAX_BARS: usize = 1000;
/// A finding points at its whole pipeline, up to this many bytes.
const MAX_SHOWN_WHOLE: usize = 400;

impl Analysis {
    pub(super) fn read_shell(&mut self, source: &str, input: &Data) -> Data {
        let fits = source.len() <= MAX_SOURCE_BYTES
            && source.matches('|').count() <= MAX_BARS
            && self.afford(source.len());
        let Some(tree) = fits.then(|| parse(source)).flatten() else {
            self.report(Risk::Unparsed);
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

    pub(super) fn assign(&mut self, name: &str, value: Data) {
        if matches!(name, "LD_PRELOAD" | "LD_AUDIT" | "DYLD_INSERT_LIBRARIES" | "BASH_ENV") {
            self.report(Risk::LoaderVariable);
        }
        self.variables.insert(name.to_owned(), value);
    }

    fn variable(&mut self, name: &str) -> Data {
        let known = self.variables.get(name).cloned();
        match (name, known) {
            ("IFS", _) => Data::literal(" "),
            (_, Some(value)) => self.copy(&value),
            ("HOME", None) => Data::literal("~"),
            ("SHELL", None) => Data::literal("sh"),
            _ => Data {
                text: format!("${{{name}}}"),
                origin: Origin { token: paths::is_token_name(name), ..Origin::default() },
            },
        }
    }
}

/// Gives up where recovery from errors takes more steps than any honest script of that size.
fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut checks_left = source.len() / 8 + 100;
    let mut progress = |_: &ParseState| {
        checks_left = checks_left.saturating_sub(1);
        if checks_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // The lexer may read to the end for each token, so the bytes that it is given are counted too.
    let mut chunks_left = source.len() * 4 + 1000;
    let mut chunk = |offset: usize, _| {
        chunks_left = chunks_left.saturating_sub(1);
        let rest = source.as_bytes().get(offset..).filter(|_| chunks_left > 0).unwrap_or_default();
        &rest[..rest.len().min(64)]
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut chunk, None, Some(options)).filter(|_| chunks_left > 0)
}

struct Walk<'a> {
    analysis: &'a mut Analysis,
    source: &'a str,
    /// The name of the function being defined.
    function: &'a str,
    /// Whether an enclosing statement is the place of this one's findings.
    is_placed: bool,
    /// The grammar files arguments after a redirection under it. They belong to the command ending here.
    trailing: (usize, Vec<Data>),
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Walk<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn field_text(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    fn visit(&mut self, node: Node, input: &Data) -> Data {
        if self.analysis.depth >= MAX_DEPTH || self.analysis.bytes_left == 0 {
            self.analysis.report(Risk::Unparsed);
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
                let vital = values.iter().find(|value| paths::is_vital(&value.text)).cloned();
                let value = vital.unwrap_or_else(|| Data::unknown(Data::joined(&values).origin));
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

    fn all(&mut self, nodes: Vec<Node>, input: &Data) -> Data {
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

    fn words(&mut self, nodes: Vec<Node>, input: &Data) -> Vec<Data> {
        let mut words: Vec<Data> = Vec::new();
        let mut previous_end = None;
        for node in nodes {
            let word = self.visit(node, input);
            // The grammar ends a word at a continued line; the shell does not.
            let gap =
                previous_end.replace(node.end_byte()).and_then(|end| self.source.get(end..node.start_byte()));
            if let (Some("\\\n" | ""), Some(last)) = (gap, words.last_mut()) {
                last.append(&word);
                continue;
            }
            let spelling = self.text(node);
            let is_quoted = spelling.contains(['"', '\'']) && !node.kind().ends_with("substitution");
            let origin = word.origin;
            let part = |text: String| Data { text, origin };
            if spelling == "\"$@\"" || !is_quoted && spelling.contains(['$', '`']) {
                words.extend(word.text.split_whitespace().map(str::to_owned).map(part));
            } else if let Some((head, choices, tail)) = braces(&word.text).filter(|_| !is_quoted) {
                if self.analysis.afford(word.text.len() * choices.split(',').count()) {
                    words.extend(choices.split(',').map(|choice| part(format!("{head}{choice}{tail}"))));
                }
            } else {
                words.push(word);
            }
        }
        words
    }

    /// Text between the expansions is kept, since the grammar gives some of it no node.
    fn interpolate(&mut self, node: Node, input: &Data) -> Data {
        let quote = usize::from(node.kind() == "string");
        let mut data = Data::default();
        let mut at = node.start_byte() + quote;
        for child in children(node).into_iter().filter(|child| !child.kind().ends_with("_content")) {
            let spelling = self.text(child);
            let start = child.end_byte() - spelling.trim_start().len();
            data.text += &unescape(self.source.get(at..start).unwrap_or_default(), false);
            data.append(&self.visit(child, input));
            at = child.end_byte();
        }
        data.text += &unescape(self.source.get(at..node.end_byte() - quote).unwrap_or_default(), false);
        data
    }

    fn expand(&mut self, node: Node, input: &Data) -> Data {
        let mut parts = children(node);
        let name = parts.iter().position(|part| part.kind().ends_with("variable_name"));
        let name = name.map_or("_", |index| self.text(parts.remove(index)));
        let mut value = self.analysis.variable(name);
        value.origin.add(self.all(parts, input).origin);
        match self.field_text(node, "operator") {
            "" => value,
            ":?" | "?" | ":-" | "-" | ":=" if !value.text.is_empty() => value,
            _ => Data::unknown(value.origin),
        }
    }
}

fn braces(word: &str) -> Option<(&str, &str, &str)> {
    let (head, rest) = word.split_once('{')?;
    let (choices, tail) = rest.split_once('}')?;
    choices.contains(',').then_some((head, choices, tail))
}

/// Inside double quotes, a backslash escapes only a few characters.
fn unescape(text: &str, is_bare: bool) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '\\' && (is_bare || "$`\"\\\n".contains(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    plain
}

/// The escapes of `$'…'` and `printf`.
pub(super) fn decode_escapes(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain += before;
        let (digits, radix, most) = match escape.chars().next() {
            Some('x') => (&escape[1..], 16, 2),
            Some('u') => (&escape[1..], 16, 4),
            Some('U') => (&escape[1..], 16, 8),
            _ => (escape, 8, 3),
        };
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            plain.extend(char::from_u32(code));
            rest = &digits[count..];
        } else {
            let mut characters = escape.chars();
            plain.extend(characters.next().map(|character| match character {
                'n' => '\n',
                't' => '\t',
                other => other,
            }));
            rest = characters.as_str();
        }
    }
    plain + rest
}
