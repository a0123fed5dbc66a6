//! The settings at the top of a Markdown file.

use super::{Node, yaml};

/// Their values are structures, which only a YAML parser can read.
const STRUCTURED_KEYS: &[&str] = &["hooks", "mcpservers", "mcp-servers", "permission"];

/// The YAML between two `---` lines at the top, with the first of them.
pub(crate) fn of(text: &str) -> &str {
    let start = text.len() - text.trim_start().len();
    match text[start..].strip_prefix("---").and_then(|rest| rest.find("\n---")) {
        Some(length) => &text[..start + "---".len() + length + 1],
        None => "",
    }
}

/// Hosts take a line that is no YAML, such as `argument-hint: [a] [b]`, for plain text, and so does this.
pub(crate) fn parse(text: &str) -> Result<Vec<(String, Node)>, String> {
    let entries = |top: Node| Vec::from_iter(top.items().iter().flat_map(Node::entries).cloned());
    yaml::parse(text).map(entries).or_else(|cause| {
        let (mut rest, mut plain) = (String::new(), Vec::new());
        for line in text.split_inclusive('\n') {
            let is_plain_key = |key: &str| {
                key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
                    && !STRUCTURED_KEYS.contains(&key.to_ascii_lowercase().as_str())
            };
            match line.split_once(": ").filter(|(key, _)| is_plain_key(key) && yaml::parse(line).is_err()) {
                Some((key, value)) => {
                    let range = rest.len()..rest.len() + line.trim_end().len();
                    plain.push((key.to_owned(), Node::scalar(range, value.trim())));
                    // Blanks keep the places of what follows.
                    rest.extend(std::iter::repeat_n(' ', line.len() - 1).chain(['\n']));
                }
                None => rest.push_str(line),
            }
        }
        Ok([entries(yaml::parse(&rest).map_err(|_| cause)?), plain].concat())
    })
}
