//! The value of a word, once it is expanded and split.

use tree_sitter::Node;

use super::escapes::unescape;
use super::statements::{Walk, children};
use super::{Analysis, Data, Privacy, paths};

impl Walk<'_> {
    pub(super) fn words(&mut self, nodes: Vec<Node>, input: &Data) -> Vec<Data> {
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
    pub(super) fn interpolate(&mut self, node: Node, input: &Data) -> Data {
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

    pub(super) fn expand(&mut self, node: Node, input: &Data) -> Data {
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

impl Analysis {
    fn variable(&mut self, name: &str) -> Data {
        let known = self.variables.get(name).cloned();
        match (name, known) {
            ("IFS", _) => Data::literal(" "),
            (_, Some(value)) => self.copy(&value),
            ("HOME", None) => Data::literal("~"),
            ("SHELL", None) => Data::literal("sh"),
            _ if paths::is_token_name(name) => {
                Data { text: format!("${{{name}}}"), origin: self.private(Privacy::Token, name) }
            }
            _ => Data::literal(&format!("${{{name}}}")),
        }
    }
}

fn braces(word: &str) -> Option<(&str, &str, &str)> {
    let (head, rest) = word.split_once('{')?;
    let (choices, tail) = rest.split_once('}')?;
    choices.contains(',').then_some((head, choices, tail))
}
