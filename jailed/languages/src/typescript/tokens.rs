//! Rough tokens on either side of an offset, with no parse.
//!
//! Both readers pass over comments. They give `""` at the end of the text, and `None` where they
//! cannot be sure.

use super::SPELLING;
use crate::language::{lookahead, lookbehind};

#[derive(Clone)]
pub struct Forward<'a> {
    rest: &'a str,
    clipped: bool,
}

impl<'a> Forward<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        let rest = lookahead(&text[offset..]);
        Self { rest, clipped: offset + rest.len() < text.len() }
    }

    /// A word, a quoted string, `=>`, `==` or one character.
    pub fn token(&mut self) -> Option<&'a str> {
        loop {
            self.rest = self.rest.trim_start();
            if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/")?.1;
            } else if self.rest.starts_with("//") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
            } else {
                break;
            }
        }
        let length = match self.rest.chars().next() {
            None => 0,
            Some(quote @ ('"' | '\'')) => {
                let inside = self.rest[1..].find([quote, '\\', '\n'])?;
                self.rest[1 + inside..].starts_with(quote).then_some(inside + 2)?
            }
            Some('=') if self.rest[1..].starts_with(['=', '>']) => 2,
            Some(c) if SPELLING.continues(c) => {
                self.rest.find(|c| !SPELLING.continues(c)).unwrap_or(self.rest.len())
            }
            Some(c) => c.len_utf8(),
        };
        let token;
        (token, self.rest) = self.rest.split_at(length);
        (!self.clipped || !self.rest.is_empty()).then_some(token)
    }
}

#[derive(Clone)]
pub struct Backward<'a> {
    rest: &'a str,
    clipped: bool,
    /// Whether a line break follows the last token given.
    pub crossed_line: bool,
}

impl<'a> Backward<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        let rest = lookbehind(&text[..offset]);
        Self { rest, clipped: rest.len() < offset, crossed_line: false }
    }

    /// Looks as far back as the text goes.
    pub fn over(text: &'a str) -> Self {
        Self { rest: text, clipped: false, crossed_line: false }
    }

    /// Where the last token given starts, for a reader that was made with [`Self::over`].
    pub fn offset(&self) -> usize {
        self.rest.len()
    }

    /// A word, `...` or one character.
    pub fn token(&mut self) -> Option<&'a str> {
        self.crossed_line = false;
        loop {
            let code = self.rest.trim_end();
            let crossed_line = self.rest[code.len()..].contains(['\n', '\r']);
            self.crossed_line |= crossed_line;
            self.rest = code;
            let line = if crossed_line { code.rsplit(['\n', '\r']).next()? } else { "" };
            if line.trim_start().starts_with("//") && !line.contains("*/") {
                self.rest = &code[..code.len() - line.len()];
            } else if line.contains("//") || (crossed_line && self.clipped && line.len() == code.len()) {
                return None;
            } else if let Some(comment) = code.strip_suffix("*/") {
                // A comment may hold `/*`, so only an opener after a space is believed.
                self.rest = &comment[..comment.rfind("/*")?];
                self.rest.ends_with(char::is_whitespace).then_some(())?;
                self.crossed_line |= comment[self.rest.len()..].contains(['\n', '\r']);
            } else {
                break;
            }
        }
        let start = match self.rest.chars().next_back() {
            None => 0,
            Some('.') if self.rest.ends_with("...") => self.rest.len() - 3,
            Some(c) if SPELLING.continues(c) => self.rest.trim_end_matches(|c| SPELLING.continues(c)).len(),
            Some(c) => self.rest.len() - c.len_utf8(),
        };
        let token;
        (self.rest, token) = self.rest.split_at(start);
        (!self.clipped || !self.rest.is_empty()).then_some(token)
    }
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c| SPELLING.continues(c))
}

pub fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\''])
}
