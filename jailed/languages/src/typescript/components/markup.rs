//! Tags and their attributes.

use std::ops::Range;

use messages::inspect::Role;

use super::Kind;
use super::code::End;
use super::reader::Reader;
use crate::typescript::SPELLING;

const VOID: &str = "area base br col embed hr img input link meta param source track wbr";
/// An end tag closes the nearest element of its name. It is sought no further out than this.
const MAX_UNCLOSED: usize = 64;

struct Tag<'a> {
    name: &'a str,
    is_end: bool,
    is_empty: bool,
    /// From the name to the `>`.
    attributes: &'a str,
}

/// Whether an element's attributes may be props that the project declares.
pub fn takes_props(element: &str) -> bool {
    is_component(element) || element.contains('-') || ["svelte:component", "svelte:self"].contains(&element)
}

fn is_component(element: &str) -> bool {
    element.starts_with(|c: char| !c.is_ascii_lowercase() && SPELLING.continues(c)) || element.contains('.')
}

impl<'a> Reader<'a> {
    pub fn component(&mut self) {
        if self.kind == Kind::Astro {
            self.frontmatter();
        }
        while self.take_while(|c| c != '<' && c != '{').end < self.text.len() {
            self.or_unparsed("<script", Self::tag_or_expression);
        }
    }

    fn frontmatter(&mut self) {
        let start = self.at;
        while self.take_while(char::is_whitespace).end < self.text.len() && self.skip("<!--") {
            self.take_until("-->");
        }
        if !self.skip("---") {
            self.at = start;
            return;
        }
        let code = self.at..self.at + frontmatter_length(self.rest());
        self.copy(code.clone());
        self.put(code.end, ";");
        self.at = code.end;
    }

    pub fn is_at_element(&self) -> bool {
        let starts_name = |name: &str| name.starts_with(|c| c == '>' || unicode_ident::is_xid_start(c));
        self.rest().strip_prefix('<').is_some_and(|name| starts_name(name) || name.starts_with("!--"))
    }

    /// Reads what starts at a `<` or a `{`.
    pub fn tag_or_expression(&mut self) -> Option<()> {
        if self.skip("<!--") {
            self.take_until("-->");
        } else if self.is_at_element() || self.rest().starts_with("</") {
            let tag = self.tag()?;
            self.enter(&tag);
        } else if self.next_char()? == '{' {
            return if self.kind == Kind::Svelte { self.block_or_expression() } else { self.expression() };
        }
        Some(())
    }

    /// Reads what follows a `{`, and passes the `}`.
    pub fn expression(&mut self) -> Option<()> {
        let brace = self.at;
        self.take_while(char::is_whitespace);
        let start = if self.skip("...") || self.skip("@attach") { self.at } else { brace };
        self.at = start;
        self.copy_code(End::Brace)?;
        self.delimit(start..self.at);
        self.next_char().map(drop)
    }

    /// Elements where code expects a value. Astro allows several in a row.
    pub fn markup_in_code(&mut self) -> Option<()> {
        let (start, outer) = (self.at, std::mem::take(&mut self.open));
        loop {
            self.tag_or_expression()?;
            let end = self.at;
            if !self.open.is_empty() {
                self.take_while(|c| c != '<' && c != '{');
                continue;
            }
            self.take_while(char::is_whitespace);
            if self.kind != Kind::Astro || !self.is_at_element() {
                (self.at, self.open) = (end, outer);
                self.put(start, "[");
                return self.text[..end].ends_with('>').then(|| self.put(end - 1, "]"));
            }
        }
    }

    fn tag(&mut self) -> Option<Tag<'a>> {
        let is_end = self.skip("<") && self.skip("/");
        let name = self.take_while(|c| !ends_name(c));
        let element = &self.text[name.clone()];
        if is_component(element) {
            self.name_in_code(name.clone());
        }
        loop {
            let gap = self.take_while(|c| c.is_whitespace() || c == '/');
            if self.skip(">") {
                let (is_empty, attributes) =
                    (self.text[gap].ends_with('/'), &self.text[name.end..self.at - 1]);
                return Some(Tag { name: element, is_end, is_empty, attributes });
            }
            if self.skip("{") {
                let start = self.at;
                self.expression()?;
                self.flag_shorthand(element, start..self.at - 1);
            } else {
                self.attribute(element)?;
            }
        }
    }

    /// Puts a `~` before a name that is a variable and a prop at once, by which the tree tells it from others.
    fn flag_shorthand(&mut self, element: &str, name: Range<usize>) {
        let is_name = !name.is_empty() && self.text[name.clone()].chars().all(|c| SPELLING.continues(c));
        if is_name && takes_props(element) {
            let is_parted = self.depth == 0 || self.code[name.start - 2] == b',';
            self.put(name.start - 1, "~");
            self.put(name.start - 2, if is_parted { "" } else { "," });
        }
    }

    /// Copies a name that markup looks up in scope, if it is one.
    fn name_in_code(&mut self, name: Range<usize>) {
        let is_path = self.text[name.clone()].split('.').all(|part| {
            part.starts_with(|c: char| !c.is_ascii_digit()) && part.chars().all(|c| SPELLING.continues(c))
        });
        if is_path && self.text[name.end..].starts_with(|c: char| c.is_ascii() && c != '{') {
            self.copy(name.clone());
            self.delimit(name);
        } else {
            self.marks.push((name, Role::Unknown));
        }
    }

    fn attribute(&mut self, element: &str) -> Option<()> {
        let start = self.at;
        self.next_char()?;
        let key = start..self.take_while(|c| c != '=' && !ends_name(c)).end;
        self.take_while(char::is_whitespace);
        let has_value = self.skip("=");
        let spelled = &self.text[key.clone()];
        let (directive, name) =
            spelled.split_once(':').filter(|_| self.kind == Kind::Svelte).unwrap_or(("", spelled));
        let start = key.end - name.len();
        let name = start..start + name.find('|').unwrap_or(name.len());
        match directive {
            "use" | "transition" | "in" | "out" | "animate" => self.name_in_code(name),
            "bind" if !has_value => {
                self.name_in_code(name.clone());
                self.flag_shorthand(element, name);
            }
            "class" | "style" if !has_value => self.name_in_code(name),
            // It is a slot's prop and a variable at once, and only the server knows where that is in scope.
            "let" => self.marks.push((name, Role::Unknown)),
            "" | "bind" | "on" if takes_props(element) || element == "slot" => {
                self.marks.push((name, Role::Attribute));
            }
            _ => {}
        }
        if !has_value {
            return Some(());
        }
        self.take_while(char::is_whitespace);
        let (start, copied) = (self.at, self.copied.len());
        self.value()?;
        let is_handler = self.kind == Kind::Astro && spelled.starts_with("on") && self.copied.len() == copied;
        if is_handler || directive == "let" || (element, spelled) == ("script", "generics") {
            self.code[start..self.at].fill(b' ');
            self.copied.truncate(copied);
            self.marks.push((start..self.at, Role::Unknown));
        }
        Some(())
    }

    fn value(&mut self) -> Option<()> {
        let start = self.at;
        if self.kind == Kind::Astro && self.skip("`") {
            self.copy_template()?;
            if self.text[..start].ends_with('=') && self.rest().starts_with([' ', '\n', '\r', '\t', '/', '>'])
            {
                self.delimit(start..self.at);
            }
            return Some(());
        }
        if self.kind != Kind::Svelte && self.skip("{") {
            return self.expression();
        }
        let quote = ['"', '\''].into_iter().find(|quote| self.rest().starts_with(*quote));
        self.at += usize::from(quote.is_some());
        let has_holes = self.kind == Kind::Svelte;
        loop {
            let ends = |c: char| quote.map_or(c.is_whitespace() || c == '>', |quote| c == quote);
            self.take_while(|c| !(ends(c) || (has_holes && c == '{') || (quote.is_none() && c == '/')));
            if self.skip("{") {
                self.expression()?;
            } else if quote.is_some() {
                return self.next_char().map(drop);
            } else if self.rest().starts_with("/>") || !self.skip("/") {
                return Some(());
            }
        }
    }

    /// Follows the nesting, and reads the content of an element that holds no markup.
    fn enter(&mut self, tag: &Tag<'a>) {
        if tag.is_end {
            return self.close(tag.name);
        }
        let is_html = self.kind != Kind::Mdx;
        if tag.is_empty || (is_html && VOID.split(' ').any(|void| void == tag.name)) {
            return;
        }
        let is_foreign = tag.name == "template" && tag.attributes.contains("lang=");
        let is_raw =
            is_foreign || ["script", "style"].contains(&tag.name) || tag.attributes.contains("is:raw");
        let is_at_top = self.open.is_empty();
        self.open.push(tag.name);
        if !(is_html && is_raw) {
            return;
        }
        let length = self.rest().find(&format!("</{}", tag.name)).unwrap_or(self.rest().len());
        let content = self.at..self.at + length;
        self.at = content.end;
        let is_script = tag.name == "script" && holds_code(tag.attributes);
        if is_script && self.depth == 0 && (is_at_top || self.kind == Kind::Astro) {
            self.put(content.start - 1, ";");
            self.copy(content.clone());
            self.put(content.end, "\n;");
        } else if is_script && self.depth > 0 && tag.attributes.is_empty() {
            // Astro compiles this one too, and here it must be an expression.
            self.put(content.start - 5, ",_=>{");
            self.copy(content.clone());
            self.put(content.end, "\n},");
        } else if is_script || is_foreign {
            self.marks.push((content, Role::Unknown));
        }
    }

    pub fn close(&mut self, name: &str) {
        if let Some(inner) = self.open.iter().rev().take(MAX_UNCLOSED).position(|open| *open == name) {
            self.open.truncate(self.open.len() - inner - 1);
        }
    }
}

fn ends_name(c: char) -> bool {
    c.is_whitespace() || matches!(c, '/' | '>' | '{')
}

fn holds_code(attributes: &str) -> bool {
    let kind = attributes.split_whitespace().find_map(|attribute| attribute.strip_prefix("type="));
    kind.is_none_or(|kind| ["module", "script", "partytown"].iter().any(|word| kind.contains(word)))
}

/// A fence inside a template literal ends nothing. If all seem to be inside one, a stray backtick has misled.
fn frontmatter_length(text: &str) -> usize {
    let (mut length, mut is_in_template, mut first_fence) = (0, false, None);
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("---") {
            if !is_in_template {
                return length;
            }
            first_fence.get_or_insert(length);
        }
        is_in_template ^= (line.matches('`').count() - line.matches("\\`").count()) % 2 == 1;
        length += line.len();
    }
    first_fence.unwrap_or(length)
}
