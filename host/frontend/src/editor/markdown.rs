//! A server's text, made safe for an editor to show.
//!
//! Markdown is parsed and written anew from a few harmless forms, with all else as escaped text. So it holds no
//! link, image or HTML, even for an editor whose parser reads the original otherwise.

use std::fmt::Display;

use protocol::Shown;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd, TextMergeStream};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_LINE_BYTES: usize = 2000;
const MAX_MESSAGE_BYTES: usize = 4000;
const MAX_DOCUMENTATION_BYTES: usize = 100_000;

/// A name, a title or a signature. Editors put these between fences of their own.
pub fn line(text: &str) -> String {
    let joined = Vec::from_iter(text.lines().map(str::trim)).join(" ");
    let text = if text.contains('\n') { &joined } else { text };
    Shown::line(text.replace("```", "'''")).clipped(MAX_LINE_BYTES).to_string()
}

/// [`line`] in place. A list of completions has thousands of texts, and nearly all are left as they are.
pub fn tidy(text: &mut String) {
    if text.len() > MAX_LINE_BYTES || !text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'`') {
        *text = line(text);
    }
}

/// Plain text that may span lines.
fn block(text: &str) -> String {
    Shown::block(text).clipped(MAX_DOCUMENTATION_BYTES).to_string()
}

/// LSP calls a diagnostic's message plain text, but some editors show it as Markdown. Most messages quote
/// types, such as `Map<K, V>` and `[key: string]: T`, so those brackets are parted only where they would link.
pub fn diagnostic(text: &str) -> String {
    let text = block(text).replace("](", "] (");
    let links = Parser::new(&text).any(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => html.contains('='),
        event => matches!(event, Event::Start(Tag::Link { .. } | Tag::Image { .. })),
    });
    if links { text.replace("]:", "] :").replace('<', "< ") } else { text }
}

/// A message for the user. Some editors make a link of `[text](address)` there.
pub fn message(text: impl Display) -> String {
    Shown::line(text.to_string().replace('\n', " ").replace("](", "] ("))
        .clipped(MAX_MESSAGE_BYTES)
        .to_string()
}

/// It is read from any of LSP's forms, and written as `MarkupContent`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Documentation {
    kind: Kind,
    value: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Markdown,
    Plaintext,
}

impl From<Value> for Documentation {
    fn from(content: Value) -> Self {
        let part = |part: &Value| match (part.as_str().or(part["value"].as_str()), part["language"].as_str())
        {
            (Some(code), Some(language)) => fenced(language, code),
            (text, _) => text.unwrap_or_default().into(),
        };
        let kind = if content["kind"] == "plaintext" { Kind::Plaintext } else { Kind::Markdown };
        let parts = content.as_array().map_or(std::slice::from_ref(&content), Vec::as_slice);
        Self { kind, value: Vec::from_iter(parts.iter().map(part)).join("\n\n") }
    }
}

impl Documentation {
    /// Editors show plain text as Markdown too, so each kind comes out as Markdown that is harmless.
    pub fn defuse(&mut self, shows_markdown: bool) {
        let text = block(&self.value);
        self.value = match self.kind {
            Kind::Markdown => rewritten(&text),
            Kind::Plaintext if text.trim().is_empty() => String::new(),
            Kind::Plaintext => fenced("text", &text),
        };
        self.kind = if shows_markdown { Kind::Markdown } else { Kind::Plaintext };
    }

    pub fn is_empty(&self) -> bool {
        self.value.is_empty()
    }
}

/// Some editors end a block at any line that starts like a fence, however long its own fence is.
fn fenced(language: &str, code: &str) -> String {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "+#_".contains(c);
    let language = language.split(|c| !is_name(c)).next().unwrap_or_default();
    // An editor may draw these, or fetch what they name.
    let is_drawn = ["markdown", "md", "mermaid", "math"].iter().any(|it| language.eq_ignore_ascii_case(it));
    let code = code.trim_end_matches('\n').replace("```", "'''").replace("~~~", "---");
    format!("```{}\n{code}\n```", if is_drawn { "text" } else { language })
}

fn rewritten(markdown: &str) -> String {
    let mut writer = Writer::default();
    let mut events = TextMergeStream::new(Parser::new(markdown));
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let code = String::from_iter(events.by_ref().map_while(|event| match event {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                }));
                let language = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                writer.apart(&fenced(language, &code));
            }
            Event::Rule => writer.apart("---"),
            Event::Start(tag) => writer.start(tag),
            Event::End(tag) => writer.end(tag),
            Event::Code(code) => writer.code(&code),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => writer.prose(&text),
            Event::SoftBreak => writer.break_lines(1),
            Event::HardBreak => {
                writer.text += "  ";
                writer.break_lines(1);
            }
            _ => {}
        }
    }
    // An entity such as `&#27;` has become its character. Nothing is cut here, as that could open a span of code.
    Shown::block(writer.text.trim()).to_string()
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The next number of each list around the present item, or `None` for bullets.
    lists: Vec<Option<u64>>,
    /// The address of each link around the present text, and where its text starts.
    links: Vec<(String, usize)>,
    /// Where the last item's marker ends.
    item_start: usize,
}

impl Writer {
    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock if self.text.len() != self.item_start => self.break_lines(2),
            Tag::Heading { .. } => {
                self.break_lines(2);
                self.text += "### ";
            }
            Tag::List(first) => {
                self.break_lines(if self.lists.is_empty() { 2 } else { 1 });
                self.lists.push(first);
            }
            // Every list is written flat, so that no indentation can turn into a block of another kind.
            Tag::Item => {
                self.break_lines(1);
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let number = number.map(|number| std::mem::replace(number, *number + 1));
                self.text += &number.map_or("- ".into(), |number| format!("{number}. "));
                self.item_start = self.text.len();
            }
            Tag::Emphasis => self.text += "*",
            Tag::Strong => self.text += "**",
            Tag::Link { dest_url, .. } => self.links.push((dest_url.into_string(), self.text.len())),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Heading(_) => self.break_lines(2),
            TagEnd::Emphasis => self.text += "*",
            TagEnd::Strong => self.text += "**",
            // A web address is shown in full, so that nobody follows it unseen.
            TagEnd::Link => {
                let is_hidden = |(address, start): &(String, usize)| {
                    ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme))
                        && self.text[*start..].trim_matches('`') != address
                };
                if let Some((address, _)) = self.links.pop().filter(is_hidden) {
                    self.text += " ";
                    self.code(&address);
                }
            }
            _ => {}
        }
    }

    fn apart(&mut self, block: &str) {
        self.break_lines(2);
        self.text += block;
        self.break_lines(2);
    }

    fn break_lines(&mut self, count: usize) {
        let present = self.text.bytes().rev().take(count).take_while(|byte| *byte == b'\n').count();
        self.text += &"\n".repeat(count - present);
    }

    /// A span with a backtick in it, or right after another, is where parsers disagree.
    fn code(&mut self, code: &str) {
        if code.contains(['`', '\n']) || code.trim().is_empty() || self.text.ends_with('`') {
            return self.escaped(code);
        }
        self.text += &format!("`{code}`");
    }

    /// GitHub's dialect makes a link of a bare address, which would swallow a backslash or a backtick after it.
    fn prose(&mut self, text: &str) {
        for piece in text.split_inclusive(char::is_whitespace) {
            let (word, space) = piece.split_at(piece.trim_end().len());
            if word.contains("://") {
                self.code(word);
                self.escaped(space);
            } else {
                self.escaped(piece);
            }
        }
    }

    fn escaped(&mut self, text: &str) {
        let mut characters = text.chars().peekable();
        while let Some(c) = characters.next() {
            let starts_line = self.text.is_empty() || self.text.ends_with('\n');
            let is_in_word = self.text.ends_with(char::is_alphanumeric)
                && characters.peek().is_some_and(|next| next.is_alphanumeric());
            match c {
                ' ' | '\t' if starts_line => continue,
                '_' if is_in_word => {}
                // What is left of an address that could not be written as code.
                '/' if self.text.ends_with(':') => self.text.push('\\'),
                '.' if self
                    .text
                    .as_bytes()
                    .last_chunk::<3>()
                    .is_some_and(|it| it.eq_ignore_ascii_case(b"www")) =>
                {
                    self.text.push('\\')
                }
                '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '&' | '|' | '~' | '$' => self.text.push('\\'),
                '#' | '>' | '-' | '+' | '=' | ':' if starts_line => self.text.push('\\'),
                _ => {}
            }
            self.text.push(c);
        }
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::Options;

    use super::*;

    #[test]
    fn ordinary_documentation_keeps_its_form() {
        for text in [
            "```ts\nfunction f<T>(a: T[]): void\n```\n\n---\n\nAdds *one* to `Array<T>`, as **snake_case** does.",
            "Steps:\n\n1. one\n2. two\n\n### More\n\n- a\n- b",
        ] {
            assert_eq!(rewritten(text), text);
        }
    }

    #[test]
    fn links_images_and_html_become_text() {
        for (text, expected) in [
            ("[run](command:do?1)", "run"),
            ("[run][1]\n\n[1]: command:do", "run"),
            ("<command:do>", "command:do"),
            ("![seen](https://example.com/a.png)", "seen"),
            ("[docs](https://example.com/a)", "docs `https://example.com/a`"),
            (
                "<https://example.com> http://a.b\\<i> www.a.b",
                "`https://example.com` `http://a.b<i>` www\\.a.b",
            ),
            ("http://a.b\\`", "http:\\//a.b\\`"),
            ("<img src=x>", "\\<img src=x>"),
            ("&#91;a&#93;(command:do) &#27;", "\\[a\\](command:do) \\u{1b}"),
            ("````\n```\n[a](command:do)\n````", "```\n'''\n[a](command:do)\n```"),
        ] {
            assert_eq!(rewritten(text), expected);
        }
    }

    #[test]
    fn a_diagnostic_changes_only_where_it_would_link() {
        for (text, expected) in [
            ("Type '{ [key: string]: Map<K, V> }' is no `List<T>`.", None),
            ("[run](command:do)", Some("[run] (command:do)")),
            ("[run]\n\n[run]: command:do", Some("[run]\n\n[run] : command:do")),
            ("<command:do>", Some("< command:do>")),
            ("see <img src=x>", Some("see < img src=x>")),
        ] {
            assert_eq!(diagnostic(text), expected.unwrap_or(text));
        }
    }

    #[test]
    fn text_that_grows_past_the_limit_keeps_its_code_closed() {
        let text = format!("{} `<b>{}`", "$".repeat(MAX_DOCUMENTATION_BYTES / 2 - 10), "a".repeat(100));
        assert!(rewritten(&text).ends_with("a`"));
    }

    /// Seeded strings of the pieces that matter, read back with and without the parser's extensions.
    #[test]
    fn nothing_that_is_written_reads_as_a_link_or_as_html() {
        const PIECES: [&str; 30] = [
            "[",
            "]",
            "(command:a)",
            "[a](command:b)",
            "![a](http://c)",
            "[a]: d",
            "<b>",
            "<ab:c>",
            "<",
            ">",
            "`",
            "``",
            "```",
            "~~~",
            "\\",
            "\n",
            "\n\n",
            "    ",
            " ",
            "- ",
            "1. ",
            "|",
            "-|-",
            "*",
            "_",
            "a",
            "&#10;",
            "&#96;",
            "[a](http://`<b>)",
            "$",
        ];
        let mut seed = 1u64;
        for _ in 0..20_000 {
            let text = String::from_iter((0..12).map(|_| {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                PIECES[(seed >> 33) as usize % PIECES.len()]
            }));
            let written = rewritten(&text);
            let extended = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
            let mut events =
                [Options::empty(), extended].into_iter().flat_map(|it| Parser::new_ext(&written, it));
            let is_live = |event: Event| {
                matches!(
                    event,
                    Event::Html(_)
                        | Event::InlineHtml(_)
                        | Event::Start(Tag::Link { .. } | Tag::Image { .. })
                )
            };
            assert!(!events.any(is_live), "{text:?} became {written:?}");
        }
    }
}
