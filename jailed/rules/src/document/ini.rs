//! Line formats, each as one flat map.

use super::{Node, Parsed};

/// `.npmrc` and `.env`.
pub(crate) fn assignments(text: &str) -> Node {
    lines(text, &['='])
}

/// Yarn's first format, in which a blank follows the key.
pub(crate) fn options(text: &str) -> Node {
    lines(text, &[' ', '\t'])
}

fn lines(text: &str, separators: &[char]) -> Node {
    let mut entries = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let statement = line.trim().trim_start_matches("export ");
        if let Some((key, value)) =
            statement.split_once(separators).filter(|_| !statement.starts_with(['#', ';']))
        {
            let [key, value] = [key, value].map(|part| part.trim().trim_matches(['"', '\'']));
            let key = key.split(['#', ';']).next().unwrap_or_default().trim().trim_end_matches("[]");
            entries.push((key.to_owned(), Node::scalar(start..start + line.trim_end().len(), value)));
        }
        start += line.len();
    }
    Node::map(0..text.len(), entries)
}

/// Git's configuration, with keys as `git config` spells them: `section.subsection.name`.
pub(crate) fn git(text: &str) -> Parsed {
    const MAX_SECTION_BYTES: usize = 1024;
    let mut entries = Vec::new();
    let mut section = String::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        if rest.starts_with(['#', ';']) {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some(header) = rest.strip_prefix('[') {
            (section, rest) = section_name(header).ok_or("a section's header is not closed")?;
            if section.len() > MAX_SECTION_BYTES {
                return Err("a section's name is too long".into());
            }
        } else {
            let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(rest.len());
            let (name, after) = rest.split_at(length);
            let value;
            (value, rest) = match after.trim_start_matches([' ', '\t', '\r']).strip_prefix('=') {
                _ if name.is_empty() => return Err("a line is neither a section nor a setting".into()),
                Some(after) => git_value(after).ok_or("a quote is not closed")?,
                None => ("true".to_owned(), after),
            };
            entries.push((format!("{section}.{name}"), Node::scalar(start..text.len() - rest.len(), &value)));
        }
        rest = rest.trim_start();
    }
    Ok(Node::map(0..text.len(), entries))
}

fn section_name(header: &str) -> Option<(String, &str)> {
    let (mut name, mut is_quoted) = (String::new(), false);
    let mut characters = header.chars();
    loop {
        match characters.next()? {
            '\n' => return None,
            ']' if !is_quoted => return Some((name, characters.as_str())),
            '"' => {
                is_quoted = !is_quoted;
                name.extend(is_quoted.then_some('.'));
            }
            '\\' => name.push(characters.next()?),
            ' ' | '\t' | '\r' if !is_quoted => {}
            other => name.push(other),
        }
    }
}

fn git_value(text: &str) -> Option<(String, &str)> {
    let (mut value, mut is_quoted, mut kept) = (String::new(), false, 0);
    let mut characters = text.trim_start_matches([' ', '\t']).chars();
    while is_quoted || !characters.as_str().starts_with(['\n', '#', ';']) {
        match characters.next() {
            None | Some('\n') if is_quoted => return None,
            None => break,
            Some('"') => is_quoted = !is_quoted,
            Some('\\') => match characters.next()? {
                '\n' => {}
                '\r' => _ = characters.next(),
                'n' => value.push('\n'),
                't' => value.push('\t'),
                other => value.push(other),
            },
            Some(blank @ (' ' | '\t' | '\r')) if !is_quoted => {
                value.push(blank);
                continue;
            }
            Some(other) => value.push(other),
        }
        kept = value.len();
    }
    value.truncate(kept);
    Some((value, characters.as_str()))
}
