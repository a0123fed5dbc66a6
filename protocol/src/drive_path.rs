//! Windows paths, judged as text before any call sees them: merely opening a share's name sends the
//! user's credentials to its host. Nothing here depends on the system that runs it.

use std::fmt;

use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::uri;

/// As in Windows.
const MAX_LINKS: usize = 63;
const MAX_UTF16_UNITS: usize = 32_000;
const VERBATIM: &str = r"\\?\";
const SEPARATORS: [char; 2] = ['\\', '/'];

/// An absolute path on a drive, in its plain form, which Win32 takes to mean just what it says.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DrivePath {
    drive: char,
    names: Vec<String>,
}

/// Displayed, it completes "PATH …".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    Network,
    Device,
    NotAbsolute,
    Stream,
    Trimmed,
    Character,
    TooLong,
    Loop,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Network => "leads to a network share. Work on a copy on a local drive",
            Self::Device => "leads to a device, or to a volume by another name than its letter. Give a file's path on a drive",
            Self::NotAbsolute => r"does not start with a drive and a backslash, as in C:\. Give the full path",
            Self::Stream => "names an alternate data stream. Leave out the colon and what follows it",
            Self::Trimmed => "has a name that ends in a dot or a space, which Windows would drop. Leave it out",
            Self::Character => "holds a character that Windows allows in no name. Correct the path",
            Self::TooLong => "is longer than Windows allows. Correct the path",
            Self::Loop => "leads through links that loop. Correct them",
        })
    }
}

impl std::error::Error for Refusal {}

/// What the last name of a path is. To find out, nothing may follow that name.
pub enum Found {
    Nothing,
    /// With its name as stored: the long form, in its own letter case.
    Entry(String),
    /// A symlink, a junction or a substituted drive, with its target.
    Link(String),
    /// A drive that is mapped to a share.
    Remote,
}

impl DrivePath {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let plain = text.strip_prefix(VERBATIM).filter(|rest| drive_of(rest).is_some()).unwrap_or(text);
        let Some(drive) = drive_of(plain) else { return Err(why_no_drive(text)) };
        let rest = plain[2..].strip_prefix(SEPARATORS).ok_or(Refusal::NotAbsolute)?;
        Self { drive, names: Vec::new() }.descend(rest)
    }

    /// Where a path, absolute or not, leads from this directory.
    pub fn join(&self, text: &str) -> Result<Self, Refusal> {
        match Self::parse(text) {
            Err(Refusal::NotAbsolute) if drive_of(text).is_none() && !text.starts_with(VERBATIM) => {
                if text.starts_with(SEPARATORS) { self.root() } else { self.clone() }.descend(text)
            }
            absolute => absolute,
        }
    }

    /// Like Win32, this takes `..` by the text alone, before any link is followed.
    fn descend(mut self, relative: &str) -> Result<Self, Refusal> {
        if relative.encode_utf16().count() > MAX_UTF16_UNITS {
            return Err(Refusal::TooLong);
        }
        for name in relative.split(SEPARATORS) {
            match name {
                "" | "." => {}
                ".." => drop(self.names.pop()),
                _ => self.names.push(check_name(name)?.to_owned()),
            }
        }
        Ok(self)
    }

    /// An entry of this directory, by a name that a listing gave. It may be one that [`check_name`]
    /// refuses, so it is fit only for the [`Self::verbatim`] form.
    pub fn child(&self, name: &str) -> Self {
        let mut child = self.clone();
        child.names.push(name.to_owned());
        child
    }

    pub fn root(&self) -> Self {
        Self { drive: self.drive, names: Vec::new() }
    }

    pub fn parent(&self) -> Option<Self> {
        Some(Self { drive: self.drive, names: self.names.split_last()?.1.to_vec() })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Compares exactly, since a directory can be case-sensitive. Both must have been resolved.
    pub fn starts_with(&self, dir: &Self) -> bool {
        self.drive == dir.drive && self.names.starts_with(&dir.names)
    }

    /// The form that has no limit of 260 characters.
    pub fn verbatim(&self) -> String {
        format!("{VERBATIM}{self}")
    }

    /// Follows links and spells each name as it is stored. It goes one name at a time, and judges a
    /// link's target before it looks there. What does not exist stays as it was spelled.
    pub fn resolve(&self, mut look: impl FnMut(&Self) -> Found) -> Result<Self, Refusal> {
        let mut path = self.clone();
        'path: for _ in 0..=MAX_LINKS {
            let mut done = path.root();
            let mut rest = path.names.iter().cloned();
            loop {
                match look(&done) {
                    Found::Remote => return Err(Refusal::Network),
                    Found::Link(target) => {
                        done.names.pop();
                        let mut next = done.join(&target)?;
                        next.names.extend(rest);
                        path = next;
                        continue 'path;
                    }
                    Found::Entry(stored) => {
                        if let Some(name) = done.names.last_mut() {
                            // A short name can stand for one that could not have been spelled.
                            *name = check_name(&stored)?.to_owned();
                        }
                    }
                    Found::Nothing => done.names.extend(&mut rest),
                }
                match rest.next() {
                    Some(name) => done.names.push(name),
                    None => return Ok(done),
                }
            }
        }
        Err(Refusal::Loop)
    }

    pub fn to_uri(&self) -> String {
        format!("file:///{}:/{}", self.drive, utf8_percent_encode(&self.names.join("/"), uri::ESCAPED))
    }

    /// The local path that a `file:` URI names. Servers write the drive as `C:`, `c:` or `c%3A`.
    pub fn from_uri(uri: &str) -> Option<Self> {
        // The parser drops a host that precedes a drive, so that is judged from the text.
        let (host, _) = uri.split_once(':')?.1.strip_prefix("//").unwrap_or("/").split_once('/')?;
        let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
        let url = uri::parse(uri, uri::MISREAD).filter(|url| is_local && !url.has_host())?;
        Self::parse(&percent_decode_str(url.path().strip_prefix('/')?).decode_utf8().ok()?).ok()
    }
}

fn drive_of(text: &str) -> Option<char> {
    match text.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_uppercase().into()),
        _ => None,
    }
}

fn why_no_drive(text: &str) -> Refusal {
    let start = text.chars().take(8).collect::<String>().replace('/', r"\").to_ascii_uppercase();
    match [VERBATIM, r"\\.\", r"\??\"].iter().find_map(|prefix| start.strip_prefix(prefix)) {
        Some(r"UNC\") => Refusal::Network,
        Some(_) => Refusal::Device,
        None if start.starts_with(r"\\") => Refusal::Network,
        None => Refusal::NotAbsolute,
    }
}

/// Passes a name only if Win32 takes it for the entry of that name, and for nothing else.
pub fn check_name(name: &str) -> Result<&str, Refusal> {
    if name.contains(':') {
        Err(Refusal::Stream)
    } else if name.is_empty() || name.contains(|c| c < ' ' || r#"<>"|?*\/"#.contains(c)) {
        Err(Refusal::Character)
    } else if name.ends_with(['.', ' ']) {
        Err(Refusal::Trimmed)
    } else if is_device(name) {
        Err(Refusal::Device)
    } else {
        Ok(name)
    }
}

/// An extension makes no difference: `nul.txt` is the device too.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number))
}

impl fmt::Display for DrivePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r"{}:\{}", self.drive, self.names.join(r"\"))
    }
}

impl TryFrom<String> for DrivePath {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        Self::parse(&text)
    }
}

impl From<DrivePath> for String {
    fn from(path: DrivePath) -> Self {
        path.to_string()
    }
}

#[cfg(test)]
mod tests;
