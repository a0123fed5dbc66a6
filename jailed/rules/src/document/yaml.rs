//! YAML, with aliases and merge keys resolved.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};

use super::{MAX_DEPTH, Node, Parsed, TOO_DEEP, Value};

/// A node, with the size and height that it has once its aliases are written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

/// A list or map whose end has not come yet.
#[derive(Default)]
struct Open {
    start: usize,
    anchor: usize,
    children: Vec<Node>,
    size: usize,
    height: usize,
}

/// Several documents give a list.
pub(crate) fn parse(text: &str) -> Parsed {
    // The parser counts characters.
    let offsets: Vec<_> =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at).collect() };
    let byte = |index: usize| {
        if offsets.is_empty() {
            index.min(text.len())
        } else {
            offsets.get(index).map_or(text.len(), |at| *at)
        }
    };
    let mut anchors: HashMap<usize, Measured> = HashMap::new();
    let (mut current, mut parents) = (Open::default(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| error.to_string())?;
        let start = byte(span.start.index());
        let end = byte(span.end.index()).max(start);
        let (anchor, done) = match event {
            Event::Scalar(value, _, anchor, _) => (
                anchor,
                Measured { node: Node::scalar(start..end, &value), size: value.len() + 1, height: 0 },
            ),
            Event::Alias(anchor) => (0, anchors.get(&anchor).ok_or("an alias refers to itself")?.clone()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                parents.push(std::mem::replace(&mut current, Open { start, anchor, ..Open::default() }));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let open = std::mem::replace(&mut current, parents.pop().unwrap_or_default());
                let is_map = event == Event::MappingEnd;
                let value = if is_map { pair(&open.children) } else { Value::List(open.children.into()) };
                let node = Node { range: open.start..end.max(open.start), value };
                (open.anchor, Measured { node, size: open.size + 1, height: open.height + 1 })
            }
            _ => continue,
        };
        current.size += done.size;
        current.height = current.height.max(done.height);
        if parents.len() + done.height > MAX_DEPTH {
            return Err(TOO_DEEP.into());
        }
        if current.size > text.len() * 16 + 4096 {
            return Err("its aliases expand too far".into());
        }
        current.children.push(done.node.clone());
        if anchor != 0 {
            anchors.insert(anchor, done);
        }
    }
    Ok(Node { range: 0..text.len(), value: Value::List(current.children.into()) })
}

fn pair(children: &[Node]) -> Value {
    let mut entries = Vec::new();
    for [key, value] in children.as_chunks().0 {
        match key.text() {
            Some("<<") => entries.extend(value.items().iter().flat_map(Node::entries).cloned()),
            key => entries.push((key.unwrap_or_default().to_owned(), value.clone())),
        }
    }
    Value::Map(entries.into())
}
