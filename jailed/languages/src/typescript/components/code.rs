//! Finds where the code in a pair of braces ends, and the markup that is nested in it.

use super::Kind;
use super::reader::Reader;
use crate::typescript::SPELLING;

/// Deeper nesting is left unparsed, which bounds the stack.
const MAX_DEPTH: usize = 64;
/// After these, as after an operator, `/` starts a pattern and `<` a tag.
const PREFIXES: [&str; 9] = ["return", "typeof", "case", "in", "of", "void", "await", "yield", "default"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The brace that closes the one before the cursor.
    Brace,
    /// One outside all brackets, or the end of the text.
    BlankLine,
}

impl Reader<'_> {
    /// Copies code, and stops before its end.
    pub fn copy_code(&mut self, end: End) -> Option<()> {
        self.nested(|reader| reader.code_until(end))
    }

    /// Copies the template literal whose backtick was just passed.
    pub fn copy_template(&mut self) -> Option<()> {
        let mut start = self.at - 1;
        loop {
            match self.next_char()? {
                '\\' => drop(self.next_char()),
                '`' => break,
                '$' if self.skip("{") => {
                    self.copy(start..self.at);
                    self.copy_code(End::Brace)?;
                    start = self.at;
                }
                _ => {}
            }
        }
        self.copy(start..self.at);
        Some(())
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        read(self)?;
        self.depth -= 1;
        Some(())
    }

    fn code_until(&mut self, end: End) -> Option<()> {
        let (mut start, mut brackets, mut expects_value) = (self.at, 0usize, true);
        loop {
            let (at, rest) = (self.at, self.rest());
            let is_at_end = match end {
                End::Brace => rest.starts_with('}'),
                End::BlankLine => rest.is_empty() || rest.strip_prefix('\n').is_some_and(ends_paragraph),
            };
            if is_at_end && brackets == 0 {
                self.copy(start..at);
                return Some(());
            }
            if expects_value && self.kind != Kind::Svelte && self.is_at_element() {
                self.copy(start..at);
                self.markup_in_code()?;
                (start, expects_value) = (self.at, false);
                continue;
            }
            match self.next_char()? {
                c if c.is_whitespace() => {}
                '/' if self.skip("/") => drop(self.take_while(|c| c != '\n')),
                '/' if self.skip("*") => drop(self.take_until("*/")),
                '`' => {
                    self.copy(start..at);
                    self.copy_template()?;
                    (start, expects_value) = (self.at, false);
                }
                quote @ ('"' | '\'' | '/') if quote != '/' || expects_value => {
                    self.skip_literal(quote)?;
                    expects_value = false;
                }
                '(' | '[' | '{' => (brackets, expects_value) = (brackets + 1, true),
                ')' | ']' | '}' => (brackets, expects_value) = (brackets.checked_sub(1)?, false),
                c if SPELLING.continues(c) => {
                    let word = at..self.take_while(|c| SPELLING.continues(c)).end;
                    expects_value = PREFIXES.contains(&&self.text[word]);
                }
                // These may follow a value too, as in `a! / 2` and `a++ < b`.
                '!' => {}
                '+' if self.skip("+") => {}
                '-' if self.skip("-") => {}
                _ => expects_value = true,
            }
        }
    }

    /// Passes a string or a pattern, neither of which has a second line.
    fn skip_literal(&mut self, quote: char) -> Option<()> {
        let mut is_in_class = false;
        loop {
            match self.next_char()? {
                '\\' => drop(self.skip("\r\n") || self.next_char().is_some()),
                '\n' => return None,
                c @ ('[' | ']') if quote == '/' => is_in_class = c == '[',
                c if c == quote && !is_in_class => return Some(()),
                _ => {}
            }
        }
    }
}

fn ends_paragraph(next_line: &str) -> bool {
    let next_line = next_line.trim_start_matches([' ', '\t', '\r']);
    next_line.is_empty() || next_line.starts_with('\n') || next_line.starts_with("```")
}
