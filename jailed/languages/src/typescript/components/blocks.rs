//! Svelte's blocks, each turned into a statement that binds and uses the same names.

use std::ops::Range;

use messages::inspect::Role;

use super::code::End;
use super::markup::takes_props;
use super::reader::Reader;
use crate::typescript::SPELLING;

impl Reader<'_> {
    /// Reads what follows a `{` in the markup, and passes the `}`.
    pub fn block_or_expression(&mut self) -> Option<()> {
        let brace = self.at - 1;
        self.take_while(char::is_whitespace);
        let is_comment = self.rest().starts_with("/*") || self.rest().starts_with("//");
        let sigil = self.at;
        self.at += usize::from(!is_comment && self.rest().starts_with(['#', ':', '@', '/']));
        let keyword = &self.text[sigil..self.take_while(|c| SPELLING.continues(c)).end];
        if let Some(block) = keyword.strip_prefix('/') {
            self.close(block);
            self.take_until("}");
            return Some(());
        }
        let is_declaration = matches!(keyword, "const" | "let");
        if !keyword.starts_with(['#', ':', '@']) && !is_declaration {
            self.at = brace + 1;
            return self.expression();
        }
        if keyword == ":else" && self.take_while(char::is_whitespace).end < self.text.len() {
            self.skip("if");
        }
        let is_prop = self.open.last().is_some_and(|parent| takes_props(parent));
        self.open.extend(keyword.strip_prefix('#'));
        let start = self.at;
        self.copy_code(End::Brace)?;
        let code = start..self.at;
        self.next_char();
        let opening = match keyword {
            _ if self.text[code.clone()].trim().is_empty() => return Some(()),
            "#each" | "#await" => "{let _=",
            "#snippet" => "{function",
            ":then" | ":catch" | "@const" | "const" | "let" => "{let",
            _ => {
                self.delimit(code);
                return Some(());
            }
        };
        // `{#each ` has room for its opening only with the space.
        if brace + opening.len()
            > start + usize::from(self.text[start..].starts_with(|c: char| c.is_ascii_whitespace()))
        {
            return None;
        }
        self.put(brace, opening);
        self.put(code.end, "}");
        match keyword {
            "#each" => self.bind(code, &["as"]),
            "#await" => self.bind(code, &["then", "catch"]),
            // Directly inside a component, a snippet sets the prop of its name.
            "#snippet" if is_prop => {
                let name = code.end - self.text[code].trim_start().len();
                self.marks.push((SPELLING.widen(self.text, name..name), Role::Attribute));
            }
            _ => {}
        }
        Some(())
    }

    /// Makes `list as item, index (key)` read `list, item, index; key`.
    fn bind(&mut self, code: Range<usize>, keywords: &[&str]) {
        let (mut depth, mut keyword, mut key) = (0usize, None, None);
        for (index, c) in self.text[code.clone()].char_indices() {
            let at = code.start + index;
            match c {
                '(' | '[' | '{' => {
                    key = key.or((depth == 0 && c == '(' && keyword.is_some()).then_some(at));
                    depth += 1;
                }
                ')' | ']' | '}' => depth = depth.saturating_sub(1),
                _ if depth == 0 && c.is_ascii_whitespace() => {
                    let word = SPELLING.widen(self.text, at + 1..at + 1);
                    if keywords.contains(&&self.text[word.clone()]) {
                        (keyword, key) = (Some(word), None);
                    }
                }
                _ => {}
            }
        }
        let Some(keyword) = keyword else { return };
        self.code[keyword.clone()].fill(b' ');
        if !self.text[keyword.end..code.end].trim().is_empty() {
            self.put(keyword.start, ",");
        }
        if let Some((open, close)) = key.zip(self.text[code.clone()].rfind(')')) {
            self.put(open, ";");
            self.put(code.start + close, " ");
        }
    }
}
