//! The Markdown around an MDX document's code. Its text and its examples are prose.

use super::code::End;
use super::reader::Reader;

/// Docusaurus takes the content of such a fence for part of the document.
const UNWRAPPED: &str = "mdx-code-block";
/// In lengths of the document. After that a backtick hides no code, so that stray ones take linear time.
const MAX_SEARCHES_IN_VAIN: usize = 16;

impl Reader<'_> {
    pub fn document(&mut self) {
        if self.skip("---\n") || self.skip("---\r\n") {
            self.at -= 1;
            self.take_until("\n---");
            self.take_until("\n");
        }
        let (mut is_in_paragraph, mut is_unwrapped) = (false, false);
        while !self.rest().is_empty() {
            let (start, line) = (self.at, self.rest().lines().next().unwrap_or_default());
            let is_statement =
                |keyword| line.strip_prefix(keyword).is_some_and(|it| it.starts_with([' ', '{', '*']));
            if let Some((fence, language)) = fence_of(line) {
                self.take_until("\n");
                match is_unwrapped || language.starts_with(UNWRAPPED) {
                    true => is_unwrapped = !is_unwrapped,
                    false => self.skip_example(fence),
                }
                is_in_paragraph = false;
            } else if !is_in_paragraph && (is_statement("import") || is_statement("export")) {
                self.or_unparsed("\n\n", |reader| reader.copy_code(End::BlankLine));
                // The line's end stays, since a comment may come before it.
                self.put(self.at, "\n");
                self.skip("\n");
                if self.rest().starts_with(['\n', '\r', ' ', '\t', '`']) {
                    self.put(self.at, ";");
                }
            } else {
                self.line();
                let read = self.text[start..self.at].trim();
                is_in_paragraph = !read.is_empty() && !read.starts_with('#') && !read.ends_with(['>', '}']);
            }
        }
    }

    fn skip_example(&mut self, fence: &str) {
        while !self.rest().is_empty() {
            let line = self.text[self.take_until("\n")].trim_start_matches([' ', '\t', '>']).trim_end();
            if line.starts_with(fence) && line.trim_start_matches(&fence[..1]).is_empty() {
                break;
            }
        }
    }

    /// A tag or an expression may take it past several lines.
    fn line(&mut self) {
        loop {
            self.take_while(|c| !matches!(c, '\n' | '\\' | '`' | '{' | '<'));
            match self.rest().chars().next() {
                None => return,
                Some('\n') => return self.at += 1,
                Some('`') => self.skip_inline_code(),
                Some('\\') => {
                    self.at += if self.rest()[1..].starts_with(['{', '<', '`', '\\']) { 2 } else { 1 }
                }
                Some(_) => self.or_unparsed("\n\n", Self::tag_or_expression),
            }
        }
    }

    /// It ends with as many backticks as it starts with. Without those in its paragraph, it is only text.
    fn skip_inline_code(&mut self) {
        let opening = self.take_while(|c| c == '`');
        while self.searched_in_vain < MAX_SEARCHES_IN_VAIN * self.text.len() {
            self.take_while(|c| c != '`' && c != '\n');
            if self.skip("\n") && !self.rest().trim_start_matches([' ', '\t', '\r']).starts_with('\n') {
                continue;
            }
            match self.take_while(|c| c == '`').len() {
                0 => {
                    self.searched_in_vain += self.at - opening.end;
                    return self.at = opening.end;
                }
                length if length == opening.len() => return,
                _ => {}
            }
        }
    }
}

/// The marks that open an example, and what follows them.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-*+.)".contains(c));
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !(mark == '`' && language.contains('`'))).then_some((fence, language))
}
