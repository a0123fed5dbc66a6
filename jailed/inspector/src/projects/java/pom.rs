//! One POM as it is written, before it inherits anything.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{read, versions};

/// No setting that matters lies deeper.
const MAX_DEPTH: usize = 12;
/// Sections for people, which can be most of a POM.
const PROSE: [&str; 5] = ["description", "developers", "contributors", "licenses", "reporting"];

/// An XML element. The whole POM is its `project`.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn read(file: &Path) -> Option<Self> {
        let text = read(file)?;
        let text = without_entities(text.trim_start());
        let document = roxmltree::Document::parse(&text).ok()?;
        Some(Self::new(document.root_element(), 0)).filter(|pom| pom.name == "project")
    }

    fn new(node: roxmltree::Node, depth: usize) -> Self {
        let is_wanted = |child: &roxmltree::Node| {
            child.is_element() && depth < MAX_DEPTH && !PROSE.contains(&child.tag_name().name())
        };
        let text = String::from_iter(node.children().filter(|it| it.is_text()).filter_map(|it| it.text()));
        Self {
            name: node.tag_name().name().into(),
            text: text.trim().into(),
            children: node.children().filter(is_wanted).map(|child| Self::new(child, depth + 1)).collect(),
        }
    }

    /// `path` is names joined by slashes.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|it| it.name == name))
    }

    pub fn text_of(&self, path: &str) -> Option<&str> {
        self.get(path).map(|element| element.text.as_str())
    }

    pub fn list(&self, path: &str) -> &[Self] {
        self.get(path).map_or(&[], |element| &element.children)
    }

    /// The group or the version, which a POM may leave to its parent.
    pub fn inherited(&self, name: &str) -> &str {
        self.text_of(name).or_else(|| self.get("parent")?.text_of(name)).unwrap_or_default()
    }

    /// The profiles that a build with no arguments would use, and then the project itself. The first outranks the rest.
    pub fn sections(&self, jdk: u32) -> Vec<&Self> {
        let profiles = self.list("profiles").iter().rev();
        let mut active = Vec::from_iter(profiles.clone().filter(|profile| profile.is_activated(jdk)));
        if active.is_empty() {
            active.extend(profiles.filter(|it| it.text_of("activation/activeByDefault") == Some("true")));
        }
        active.push(self);
        active
    }

    fn is_activated(&self, jdk: u32) -> bool {
        let holds = |condition: &Self| match condition.name.as_str() {
            "jdk" if condition.text.starts_with(['[', '(']) => {
                versions::fits(&condition.text, &jdk.to_string())
            }
            "jdk" => {
                let named = versions::java_level(condition.text.trim_start_matches('!'));
                (named == Some(jdk)) != condition.text.starts_with('!')
            }
            "property" => condition.text_of("name").is_some_and(|name| name.starts_with('!')),
            _ => false,
        };
        let mut conditions =
            self.list("activation").iter().filter(|it| it.name != "activeByDefault").peekable();
        conditions.peek().is_some() && conditions.all(holds)
    }
}

/// Maven accepts HTML's entities and a bare document type, and an XML parser neither. No entity is ever expanded.
fn without_entities(text: &str) -> Cow<'_, str> {
    static FOREIGN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"&([A-Za-z][A-Za-z0-9]*);|<!DOCTYPE[^>\[]*>").expect("it is a pattern"));
    FOREIGN.replace_all(text, |found: &Captures| {
        let is_xml =
            found.get(1).is_some_and(|name| ["amp", "lt", "gt", "quot", "apos"].contains(&name.as_str()));
        if is_xml { found[0].to_owned() } else { String::new() }
    })
}
