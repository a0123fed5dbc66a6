//! The policy file: its format, and where it may come from.

use std::path::Path;

use languages::disk;
use languages::positions::Checkpoints;
use messages::scan::{Category, Mode, POLICY_FILE, PolicySource, Sensitivity, is_fingerprint};
use protocol::config::Version;
use protocol::{Code, Position, RealPath, Result};
use rules::Level;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::content::Opened;
use super::files::Files;
use super::found::{Found, Rule};
use super::scope;

const CHANGED: Rule = Rule::new(
    "policy-changed",
    Category::Policy,
    Level::New,
    "Once merged, a changed policy decides what the gate lets pass.",
    "Review the new exclusions and accepted findings. They have no effect on this change.",
);
const NOT_APPLIED: Rule = Rule::new(
    "policy-not-applied",
    Category::Policy,
    Level::Info,
    "A repository cannot choose what the gate ignores in it.",
    "If you trust the file, name it with --policy, or compare with a revision that has it.",
);
const MALFORMED: Rule = Rule::new(
    "policy-entry-malformed",
    Category::Policy,
    Level::Warn,
    "A malformed entry accepts or excludes nothing.",
    "Correct the entry. `glovebox gate --print-baseline` prints valid ones.",
);
pub const UNUSED: Rule = Rule::new(
    "policy-entry-unused",
    Category::Policy,
    Level::Info,
    "An entry that matches nothing would let the finding return unseen.",
    "Remove the entry.",
);

/// Entries are checked one by one, so that a bad one costs only itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Version,
    mode: Option<Mode>,
    sensitivity: Option<Sensitivity>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    #[serde(default)]
    accept: Vec<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    pub rule: String,
    pub file: String,
    pub fingerprint: String,
    #[serde(rename = "reason")]
    _reason: Option<String>,
    #[serde(skip)]
    pub position: Position,
}

#[derive(Default)]
pub struct Policy {
    /// `None` where there is no policy.
    pub name: Option<String>,
    pub mode: Option<Mode>,
    pub sensitivity: Option<Sensitivity>,
    pub exclude: Vec<String>,
    pub accepted: Vec<Accepted>,
    /// Findings about the policy itself.
    pub remarks: Vec<Found>,
}

/// The sides of a scan that a policy is read from and compared on.
pub struct Sides<'a> {
    pub top: &'a Path,
    pub head: &'a Files,
    /// The named base, and the merge base.
    pub base: Option<(&'a Files, &'a Files)>,
    /// What a merge in progress brings in.
    pub merged: &'a [Files],
    pub max_bytes: u64,
}

impl Policy {
    pub fn load(source: &PolicySource, sides: &Sides) -> Result<Self> {
        let in_tree = match source {
            PolicySource::Inside(file) => file.strip_prefix(sides.top).ok().map(protocol::slashed),
            _ => None,
        };
        let in_tree = in_tree.as_deref();
        let mut policy = match (source, in_tree, sides.base) {
            (PolicySource::Outside { name, text }, ..) => Self::parse(name, text)?,
            (PolicySource::Inside(_), Some(name), Some((tip, _))) => match text_of(tip, name) {
                None if text_of(sides.head, name).is_none() => {
                    return Err(invalid(name, "there is no such file at the base"));
                }
                text => Self::from_text(name, text)?,
            },
            (PolicySource::Inside(file), ..) => {
                let name = protocol::slashed(file.strip_prefix(sides.top).unwrap_or(file));
                let file = file.real_path().map_err(|error| disk::reason(&error));
                Self::from_text(
                    &name,
                    Some(file.and_then(|file| Opened::file(&file, sides.max_bytes)?.text())),
                )?
            }
            (PolicySource::Base, _, Some((tip, _))) => {
                Self::from_text(POLICY_FILE, text_of(tip, POLICY_FILE))?
            }
            (PolicySource::Base, _, None) => Self::default(),
        };
        if let Some((_, fork)) = sides.base {
            let other = in_tree.filter(|name| *name != POLICY_FILE);
            let came_by_merge = |name: &str| {
                sides.merged.iter().any(|other| text_of(other, name) == text_of(sides.head, name))
            };
            let names = other.into_iter().chain([POLICY_FILE]).filter(|name| !came_by_merge(name));
            policy.remarks.extend(names.filter_map(|name| change_of(name, fork, sides.head)));
        } else if policy.name.is_none() && sides.head.entries.contains_key(POLICY_FILE.as_bytes()) {
            policy.remarks.push(NOT_APPLIED.found(
                POLICY_FILE,
                "this policy was not applied; if you trust it, name it with --policy".into(),
                "",
            ));
        }
        Ok(policy)
    }

    fn from_text(name: &str, text: Option<Result<String, String>>) -> Result<Self> {
        text.map_or(Ok(Self::default()), |text| {
            Self::parse(name, &text.map_err(|cause| invalid(name, &cause))?)
        })
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let text = protocol::position::without_bom(text);
        let checkpoints = Checkpoints::new(text);
        let at =
            |span: std::ops::Range<usize>| checkpoints.position(text, text.floor_char_boundary(span.start));
        // The error's own display would quote the line, and the file may be anything.
        let file: File = toml::from_str(text).map_err(|error: toml::de::Error| {
            invalid(
                name,
                &format!("line {}: {}", at(error.span().unwrap_or_default()).line + 1, error.message()),
            )
        })?;
        let mut policy = Self {
            name: Some(name.into()),
            mode: file.mode,
            sensitivity: file.sensitivity,
            ..Self::default()
        };
        let mut malformed = Vec::new();
        for pattern in file.exclude {
            match scope::compile(std::slice::from_ref(pattern.get_ref())) {
                Ok(_) => policy.exclude.push(pattern.into_inner()),
                Err(cause) => malformed.push((at(pattern.span()), cause)),
            }
        }
        for entry in file.accept {
            let position = at(entry.span());
            match entry.into_inner().try_into::<Accepted>() {
                Ok(entry) if is_fingerprint(&entry.fingerprint) => {
                    policy.accepted.push(Accepted { position, ..entry })
                }
                Ok(_) => malformed.push((position, "its fingerprint is not 32 hexadecimal digits".into())),
                Err(error) => malformed.push((position, error.message().into())),
            }
        }
        for (position, cause) in malformed {
            let found = MALFORMED.found(name, format!("this entry is ignored: {cause}"), &cause);
            policy.remarks.push(Found { position, ..found });
        }
        Ok(policy)
    }
}

fn change_of(name: &str, before: &Files, after: &Files) -> Option<Found> {
    let (old, new) = (text_of(before, name), text_of(after, name));
    let what = match (&old, &new) {
        (_, Some(Err(cause))) => format!("leaves a policy that cannot be read: {cause}"),
        _ if old == new => return None,
        (_, None) => "removes the policy".into(),
        (_, Some(Ok(text))) => match Policy::parse(name, text) {
            Ok(_) => format!("{} the policy", if old.is_some() { "alters" } else { "adds" }),
            Err(error) => format!("breaks the policy: {}", error.message),
        },
    };
    let content = new.and_then(Result::ok).unwrap_or_default();
    Some(CHANGED.found(name, format!("the change {what}"), &content))
}

fn text_of(files: &Files, name: &str) -> Option<Result<String, String>> {
    match files.target(name.as_bytes()) {
        Some((_, entry)) => Some(files.open(&entry.content).and_then(Opened::text)),
        None => files.entries.contains_key(name.as_bytes()).then(|| Err("it is a symlink to no file".into())),
    }
}

fn invalid(name: &str, cause: &str) -> protocol::Error {
    Code::InvalidConfiguration.because(format!("{name}: {cause}. Correct it, or name another with --policy"))
}
