//! Untrusted text, made safe to show.

use std::fmt;

use serde::Serialize;

/// Text whose control, bidirectional and tag characters are spelled as `\u{…}`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Shown(String);

impl Shown {
    /// Text that must stay on one line.
    pub fn line(text: impl fmt::Display) -> Self {
        Self::keeping(&text.to_string(), &['\t'])
    }

    /// Text that may span lines.
    pub fn block(text: &str) -> Self {
        Self::keeping(&text.replace("\r\n", "\n"), &['\t', '\n'])
    }

    fn keeping(text: &str, kept: &[char]) -> Self {
        let mut shown = String::with_capacity(text.len());
        for c in text.chars() {
            if deceives(c) && !kept.contains(&c) {
                shown.extend(c.escape_unicode());
            } else {
                shown.push(c);
            }
        }
        Self(shown)
    }

    /// Undoes the spelling out.
    pub fn revealed(shown: &str) -> String {
        let mut parts = shown.split("\\u{");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let escape = part
                .split_once('}')
                .and_then(|(hex, rest)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, rest)));
            match escape.filter(|(c, _)| deceives(*c)) {
                Some((c, rest)) => text.extend([c].into_iter().chain(rest.chars())),
                None => text.extend(["\\u{", part]),
            }
        }
        text
    }

    /// Cuts the text to about `bytes`, marking the cut.
    pub fn clipped(mut self, bytes: usize) -> Self {
        if self.0.len() > bytes {
            self.0.truncate(self.0.floor_char_boundary(bytes));
            self.0.push('…');
        }
        self
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect::<Vec<_>>().join(separator))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A literal is the program's own text.
impl From<&'static str> for Shown {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl<T: Into<Self>> std::ops::AddAssign<T> for Shown {
    fn add_assign(&mut self, more: T) {
        self.0 += &more.into().0;
    }
}

fn deceives(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{e0000}'..='\u{e007f}')
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
