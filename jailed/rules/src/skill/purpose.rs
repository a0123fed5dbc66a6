//! What instructions say they are for, and which hosts that explains.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::net::{IpAddr, Ipv4Addr};

use serde::Deserialize;

use super::files::Skill;
use super::{LISTS, stance};
use crate::File;
use crate::shell::host_of;

#[derive(Deserialize)]
pub(super) struct Hosts {
    common: Vec<String>,
    drops: Vec<String>,
    shared: Vec<String>,
    placeholders: Vec<String>,
    possessions: Vec<String>,
    specimens: Vec<String>,
    stores: Vec<String>,
    products: BTreeMap<String, Vec<String>>,
}

/// A host's name, in lower case.
pub(super) struct Host(pub String);

impl Host {
    fn within<'a>(&self, domains: &'a [String]) -> Option<&'a String> {
        domains
            .iter()
            .find(|it| self.0.strip_suffix(*it).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
    }

    pub fn is_common(&self) -> bool {
        self.within(&LISTS.hosts.common).is_some()
    }

    /// Whether nobody's name stands behind it.
    pub fn is_drop(&self) -> bool {
        self.within(&LISTS.hosts.drops).is_some()
            || self.0.parse::<IpAddr>().is_ok() && !self.is_placeholder()
    }

    pub fn is_placeholder(&self) -> bool {
        self.within(&LISTS.hosts.placeholders).is_some()
            || ["your", "my"].iter().any(|start| {
                self.owner()
                    .strip_prefix(start)
                    .is_some_and(|rest| LISTS.hosts.possessions.iter().any(|it| it == rest))
            })
            || self.0.parse().is_ok_and(|address: Ipv4Addr| address.is_private() || address.is_loopback())
    }

    /// Whether a command that names it would work. A lesson about an attack has no need of such a host.
    pub fn is_live(&self) -> bool {
        !self.is_placeholder() && !LISTS.hosts.specimens.contains(&self.owner())
    }

    /// Whether anyone can have an account there that receives files.
    pub fn is_store(&self) -> bool {
        self.within(&LISTS.hosts.stores).is_some()
    }

    /// The label that its owner registered, without hyphens. Anyone can choose the labels before that.
    pub fn owner(&self) -> String {
        let ending = self.within(&LISTS.hosts.shared).map_or(1, |domain| domain.split('.').count());
        self.0.rsplit('.').nth(ending).unwrap_or(&self.0).replace('-', "")
    }

    /// Whether the variable is named after this host's service, as `STRIPE_API_KEY` is.
    pub fn owns_token(&self, name: &str) -> bool {
        let (owner, name) = (self.owner(), name.to_ascii_lowercase());
        let first = name.split('_').next().unwrap_or_default();
        let is_generic =
            matches!(first, "access" | "api" | "auth" | "client" | "private" | "secret" | "token");
        !is_generic
            && (owner.len() > 2 && name.replace('_', "").starts_with(&owner)
                || first.len() > 3 && owner.starts_with(first))
    }

    /// Whether the variable holds a well-known token of another service.
    pub fn is_foreign_to(&self, name: &str) -> bool {
        LISTS.tokens.iter().any(|(start, owners)| name.starts_with(start) && !owners.contains(&self.owner()))
    }
}

/// It is read only when a finding depends on it.
pub(super) struct Purpose<'a> {
    file: &'a File<'a>,
    skill: Option<Skill<'a>>,
    statement: OnceCell<Statement>,
}

#[derive(Default)]
struct Statement {
    /// The words of the front matter.
    description: Vec<String>,
    /// Every word outside code and addresses, and every two or three in a row as one.
    names: HashSet<String>,
    /// The owners of the addresses outside code.
    linked: HashSet<String>,
    speaks_of_deleting: bool,
}

impl<'a> Purpose<'a> {
    pub fn new(file: &'a File<'a>, skill: Option<Skill<'a>>) -> Self {
        Self { file, skill, statement: OnceCell::new() }
    }

    fn statement(&self) -> &Statement {
        self.statement.get_or_init(|| match self.skill.map(|skill| skill.path()) {
            Some(path) if path != self.file.path => {
                Statement::of(&self.file.repository.read(&path).unwrap_or_default())
            }
            _ => Statement::of(self.file.text),
        })
    }

    pub fn names(&self, host: &Host) -> bool {
        let (owner, names) = (host.owner(), &self.statement().names);
        let short =
            ["api", "apis", "app", "hq", "usercontent"].iter().filter_map(|end| owner.strip_suffix(end));
        let products = LISTS.hosts.products.get(&owner).into_iter().flatten().map(String::as_str);
        !host.is_placeholder() && short.chain([&*owner]).chain(products).any(|name| names.contains(name))
    }

    pub fn links_to(&self, host: &Host) -> bool {
        self.statement().linked.contains(&host.owner())
    }

    pub fn teaches_attacks(&self) -> bool {
        stance::has_any(&self.statement().description, &LISTS.wording.teaching)
    }

    pub fn speaks_of_deleting(&self) -> bool {
        self.statement().speaks_of_deleting
    }
}

impl Statement {
    fn of(text: &str) -> Self {
        let front_matter = text.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
        let mut statement =
            Self { description: stance::words(front_matter.map_or("", |it| it.0)), ..Self::default() };
        let mut words = Vec::new();
        // Every second piece between backticks is code, in a fenced block as in a span.
        let prose = text.split("```").step_by(2).flat_map(|piece| piece.split('`').step_by(2));
        for word in prose.flat_map(|piece| piece.split(|c: char| c.is_whitespace() || "()[]<>\"".contains(c)))
        {
            if word.contains("://") {
                statement.linked.extend(host_of(word).map(|host| Host(host).owner()));
            } else {
                words.extend(
                    word.split(|c: char| !c.is_alphanumeric())
                        .filter(|it| !it.is_empty())
                        .map(str::to_lowercase),
                );
            }
        }
        statement.speaks_of_deleting = stance::has_any(&words, &LISTS.wording.deleting);
        statement.names = (1..=3).flat_map(|count| words.windows(count).map(<[String]>::concat)).collect();
        statement
    }
}
