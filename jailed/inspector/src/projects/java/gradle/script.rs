//! A Gradle script, in Groovy or Kotlin, as a list of statements. Nothing is evaluated.

use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

/// Deeper blocks count as part of the one around them.
const MAX_DEPTH: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// A name or a number, with any dots in it.
    Word(String),
    /// A string's content, with its placeholders.
    Text(String),
    /// `=` or `:`, which gives a name its value.
    Is,
}

pub struct Statement {
    /// The statements that opened the blocks around it, outermost first.
    pub blocks: Vec<Rc<[Token]>>,
    pub tokens: Rc<[Token]>,
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn content(&self) -> Option<&str> {
        self.word().or(self.text())
    }
}

impl Statement {
    pub fn head(&self) -> &str {
        head(&self.tokens)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(Token::text)
    }

    pub fn is_in(&self, block: &str) -> bool {
        self.blocks.iter().any(|opening| last_part(head(opening)) == block)
    }

    /// What follows `name =` or `name:`.
    pub fn value_of(&self, name: &str) -> Option<&Token> {
        self.pairs().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &Token)> {
        let pairs = self.tokens.windows(3).filter(|three| three[1] == Token::Is);
        pairs.filter_map(|three| Some((three[0].content()?, &three[2])))
    }
}

pub fn head(tokens: &[Token]) -> &str {
    tokens.first().and_then(Token::content).unwrap_or_default()
}

/// The `c` of `a.b.c`.
pub fn last_part(word: &str) -> &str {
    word.rsplit('.').next().unwrap_or(word)
}

pub fn read(file: &Path) -> Vec<Statement> {
    parse(&crate::projects::java::read(file).unwrap_or_default())
}

pub fn parse(script: &str) -> Vec<Statement> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        // What is never closed still matches, or each opening would be read to the end again.
        let comment = r"/\*.*?(?:\*/|\z)|//[^\r\n]*";
        let long_text = r#"""".*?(?:"""|\z)|'''.*?(?:'''|\z)"#;
        let text = r#""(?:\$\{[^}\n]*\}?|[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"#;
        Regex::new(&format!(
            r"(?s){comment}|{long_text}|{text}|[A-Za-z0-9_][A-Za-z0-9_.]*|[=:,;\r\n(){{}}\[\]]"
        ))
        .expect("it is a pattern")
    });
    let (mut statements, mut tokens) = (Vec::new(), Vec::new());
    // Each open block, with the brackets that were open when it began.
    let mut blocks: Vec<(Rc<[Token]>, usize)> = Vec::new();
    let (mut brackets, mut goes_on) = (0usize, false);
    for token in TOKEN.find_iter(script).map(|found| found.as_str()).chain([";"]) {
        match token {
            "\r" | "\n" if brackets > 0 || goes_on => continue,
            "\r" | "\n" | ";" | "{" | "}" => {
                let ended: Rc<[Token]> = std::mem::take(&mut tokens).into();
                if !ended.is_empty() {
                    let around = blocks.iter().take(MAX_DEPTH).map(|(opening, _)| opening.clone()).collect();
                    statements.push(Statement { blocks: around, tokens: ended.clone() });
                }
                match token {
                    "{" => blocks.push((ended, std::mem::take(&mut brackets))),
                    "}" => brackets = blocks.pop().map_or(0, |(_, brackets)| brackets),
                    _ => {}
                }
            }
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            "=" | ":" => tokens.push(Token::Is),
            "," => {}
            _ if token.starts_with('/') => continue,
            _ if token.starts_with(['"', '\'']) => {
                tokens.push(Token::Text(token.trim_matches(['"', '\'']).into()))
            }
            _ => tokens.push(Token::Word(token.into())),
        }
        goes_on = matches!(token, "," | "=");
    }
    statements
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_never_closed_runs_to_the_end() {
        for opening in ["/* ", "\"\"\" ", "''' ", "\"${ ", "\" ", "' "] {
            assert_eq!(super::parse(&format!("a {opening}b; c")).len(), 1, "{opening}");
        }
    }
}
