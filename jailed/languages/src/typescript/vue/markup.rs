//! Splits a component into the pieces that can hold a name, by Vue's rules rather than HTML's: `{{ a < b }}`
//! opens no tag, and a block other than the template is raw text.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Script {
        has_jsx: bool,
    },
    /// Each of these three has a byte on either side that is no part of any piece.
    Expression,
    /// An event's handler.
    Statements,
    /// The `item in list` of `v-for`.
    Loop,
    /// Code that is not parsed, such as a template in Pug.
    Foreign,
    Tag,
    /// The whole `v-name`.
    Directive,
    /// A prop or a slot.
    Attribute,
    Event,
    /// The `a` of `:a` with no value, or of `ref="a"`.
    Variable,
}

/// In the text's order.
pub fn pieces(text: &str) -> Vec<(Range<usize>, Piece)> {
    let mut reader = Reader { text, at: 0, found: Vec::new() };
    while let Some(tag) = reader.next_tag(false) {
        reader.block(&tag);
    }
    reader.found
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    found: Vec<(Range<usize>, Piece)>,
}

struct Tag {
    name: Range<usize>,
    is_end: bool,
    is_empty: bool,
    attributes: Vec<(Range<usize>, Option<Range<usize>>)>,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(wanted).len();
        start..self.at
    }

    /// What comes before `end`, which is passed too.
    fn take_until(&mut self, end: &str) -> Range<usize> {
        let taken = self.at..self.rest().find(end).map_or(self.text.len(), |length| self.at + length);
        self.at = (taken.end + end.len()).min(self.text.len());
        taken
    }

    fn skip(&mut self, expected: &str) -> bool {
        let is_there = self.rest().starts_with(expected);
        self.at += if is_there { expected.len() } else { 0 };
        is_there
    }

    fn next_tag(&mut self, in_template: bool) -> Option<Tag> {
        loop {
            self.take_while(|c| c != '<' && c != '{');
            if self.skip("<!--") {
                self.take_until("-->");
            } else if in_template && self.skip("{{") {
                let code = self.take_until("}}");
                let is_closed = code.end < self.text.len();
                self.found.push((code, if is_closed { Piece::Expression } else { Piece::Foreign }));
            } else if self.skip("<") {
                let is_end = self.skip("/");
                if self.rest().starts_with(|c: char| c.is_ascii_alphabetic()) {
                    return Some(self.tag(is_end));
                }
            } else if !self.skip("{") {
                return None;
            }
        }
    }

    fn tag(&mut self, is_end: bool) -> Tag {
        let ends_name = |c: char| c.is_ascii_whitespace() || c == '/' || c == '>';
        let name = self.take_while(|c| !ends_name(c));
        let mut attributes = Vec::new();
        loop {
            let gap = self.take_while(|c| c != '>' && ends_name(c));
            if self.skip(">") || self.rest().is_empty() {
                return Tag { name, is_end, is_empty: self.text[gap].ends_with('/'), attributes };
            }
            let key = self.take_while(|c| !ends_name(c) && c != '=');
            self.take_while(|c| c.is_ascii_whitespace());
            let value = self.skip("=").then(|| {
                self.take_while(|c| c.is_ascii_whitespace());
                match ["\"", "'"].into_iter().find(|quote| self.skip(quote)) {
                    Some(quote) => self.take_until(quote),
                    None => self.take_while(|c| !c.is_ascii_whitespace() && c != '>'),
                }
            });
            attributes.push((key, value));
        }
    }

    fn value_of(&self, tag: &Tag, wanted: &str) -> Option<Range<usize>> {
        tag.attributes.iter().find(|(key, _)| &self.text[key.clone()] == wanted)?.1.clone()
    }

    fn block(&mut self, tag: &Tag) {
        if tag.is_end || tag.is_empty {
            return;
        }
        let name = &self.text[tag.name.clone()];
        let lang = self.value_of(tag, "lang").map_or("", |lang| &self.text[lang]);
        if name == "template" && ["", "html"].contains(&lang) {
            return self.template();
        }
        let content = self.take_until(&format!("</{name}"));
        match name {
            "script" => {
                self.found.extend(self.value_of(tag, "generic").map(|types| (types, Piece::Foreign)));
                self.found.push((content, Piece::Script { has_jsx: lang != "ts" }));
            }
            "template" => self.found.push((content, Piece::Foreign)),
            "style" => self.style(content),
            _ => {}
        }
    }

    /// Reads to the end of the text if need be: what follows a block that closed early is then doubted, not lost.
    fn template(&mut self) {
        let mut depth = 1;
        while depth > 0
            && let Some(tag) = self.next_tag(true)
        {
            if &self.text[tag.name.clone()] == "template" {
                depth += if tag.is_end { -1 } else { i64::from(!tag.is_empty) };
            } else {
                // `<Form.Input>` names two things.
                let mut start = tag.name.start;
                for part in self.text[tag.name.clone()].split('.') {
                    self.found.push((start..start + part.len(), Piece::Tag));
                    start += part.len() + 1;
                }
            }
            tag.attributes.into_iter().for_each(|(key, value)| self.attribute(key, value));
        }
    }

    fn attribute(&mut self, key: Range<usize>, value: Option<Range<usize>>) {
        let spelled = &self.text[key.clone()];
        let (directive, prefix) = match spelled.as_bytes() {
            [b':' | b'.', ..] => ("v-bind", 1),
            [b'@', ..] => ("v-on", 1),
            [b'#', ..] => ("v-slot", 1),
            [b'v', b'-', ..] => {
                let name = spelled.split([':', '.']).next().unwrap_or(spelled);
                self.found.push((key.start..key.start + name.len(), Piece::Directive));
                (name, if spelled[name.len()..].starts_with(':') { name.len() + 1 } else { spelled.len() })
            }
            _ => {
                self.found.push((key, Piece::Attribute));
                return self
                    .found
                    .extend(value.filter(|_| spelled == "ref").map(|name| (name, Piece::Variable)));
            }
        };
        let (start, argument) = (key.start + prefix, &spelled[prefix..]);
        if argument.starts_with('[') {
            self.found.push((start..key.end, Piece::Foreign));
        } else {
            let piece = match directive {
                "v-on" => Piece::Event,
                "v-bind" if value.is_none() => Piece::Variable,
                _ => Piece::Attribute,
            };
            self.found.push((start..start + argument.find('.').unwrap_or(argument.len()), piece));
        }
        self.found.extend(value.map(|code| {
            // An entity, as in `&quot;a&quot;`, is decoded before the code is parsed.
            let is_plain = code.end < self.text.len() && !self.text[code.clone()].contains("&quot;");
            let piece = match directive {
                _ if !is_plain => Piece::Foreign,
                "v-on" => Piece::Statements,
                "v-for" => Piece::Loop,
                _ => Piece::Expression,
            };
            (code, piece)
        }));
    }

    /// A style reaches the script through `v-bind(…)`.
    fn style(&mut self, content: Range<usize>) {
        let mut inner = Reader { text: &self.text[..content.end], at: content.start, found: Vec::new() };
        while inner.take_until("v-bind(").end < content.end {
            self.found.push((inner.take_while(|c| !matches!(c, ';' | '}' | '\n')), Piece::Foreign));
        }
    }
}
