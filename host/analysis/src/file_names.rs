//! File names that look the same and differ in their bytes. macOS writes an accent as a character of its own,
//! and a keyboard writes it as part of its letter.

use std::path::{Path, PathBuf};

use protocol::ipc::{Locate, Located};
use protocol::{Code, Result};
use unicode_normalization::UnicodeNormalization;

use crate::Context;

impl Context {
    /// The name as it is spelled comes first, since a directory can hold both forms.
    pub(crate) async fn in_either_form(&self, path: PathBuf) -> Result<Located> {
        match self.ask(Locate { path: path.clone(), may_be_new: false }).await {
            Err(error) if error.code == Code::FileNotFound => match self.as_stored(path.clone()).await {
                stored if stored == path => Err(error),
                stored => self.ask(Locate { path: stored, may_be_new: false }).await,
            },
            other => other,
        }
    }

    /// Gives each part of a path the form in which it exists, if it does in any.
    pub(crate) async fn as_stored(&self, path: PathBuf) -> PathBuf {
        let mut stored = PathBuf::new();
        for part in &path {
            let others = part.to_str().map(other_forms).unwrap_or_default();
            stored.push(part);
            if others.is_empty() || !self.is_absent(&stored).await {
                continue;
            }
            for other in others.into_iter().map(|other| stored.with_file_name(other)).collect::<Vec<_>>() {
                if !self.is_absent(&other).await {
                    stored = other;
                    break;
                }
            }
        }
        stored
    }

    async fn is_absent(&self, path: &Path) -> bool {
        let located = self.ask(Locate { path: path.into(), may_be_new: false }).await;
        located.is_err_and(|error| error.code == Code::FileNotFound)
    }
}

/// The composed and the decomposed form of a name, apart from the one that it has.
pub(crate) fn other_forms(name: &str) -> Vec<String> {
    let mut forms = vec![name.nfc().collect::<String>(), name.nfd().collect()];
    forms.dedup();
    forms.retain(|form| form != name);
    forms
}

/// The same for all names that a reader would type alike.
pub(crate) fn as_read(name: &str) -> String {
    let plain = |c| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        _ => Some(c),
    };
    name.nfkc().filter_map(plain).collect()
}

/// A glob for at least the names that are read like this one, and have their letters and digits where it has.
pub(crate) fn glob_for_lookalikes(name: &str) -> String {
    let name = as_read(name);
    let plain_runs = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty());
    format!("*{}", String::from_iter(plain_runs.flat_map(|run| [run, "*"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookalikes_are_read_alike() {
        for (stored, typed, glob) in [
            ("log 9.15\u{202f}PM.txt", "log 9.15 PM.txt", "*log*9*15*PM*txt*"),
            ("cafe\u{301}.md", "caf\u{e9}.md", "*caf*md*"),
            ("Ann\u{2019}s \u{2013} [id]", "Ann's - [id]", "*Ann*s*id*"),
            ("\u{200b}表", "表", "*"),
        ] {
            assert_eq!((as_read(stored), glob_for_lookalikes(typed).as_str()), (as_read(typed), glob));
        }
        assert_ne!(as_read("café"), as_read("cafe"));
    }
}
