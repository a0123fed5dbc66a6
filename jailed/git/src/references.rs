//! A repository's references, whether it keeps them in files or in reftables.

use gix::bstr::{BStr, BString, ByteSlice};
use gix::{ObjectId, Repository};
use protocol::Result;

use super::reftable;
use super::store::unreadable;

/// As many as git follows.
const MAX_LINKS: usize = 5;
/// Where git looks for a short name, in order.
const PLACES: [(&str, &str); 6] = [
    ("", ""),
    ("refs/", ""),
    ("refs/tags/", ""),
    ("refs/heads/", ""),
    ("refs/remotes/", ""),
    ("refs/remotes/", "/HEAD"),
];

#[derive(Debug, Clone)]
pub enum Target {
    Id(ObjectId),
    Symbolic(BString),
}

pub enum References<'a> {
    Files(&'a Repository),
    Table(reftable::References),
}

fn damaged() -> protocol::Error {
    unreadable("the list of references")
}

impl<'a> References<'a> {
    pub fn of(repository: &'a Repository) -> Result<Self> {
        let storage = repository.config_snapshot().string("extensions.refStorage");
        if !storage.is_some_and(|storage| storage.eq_ignore_ascii_case(b"reftable")) {
            return Ok(Self::Files(repository));
        }
        let read = |dir: &std::path::Path| reftable::read(&dir.join("reftable")).ok_or_else(damaged);
        let mut table = read(repository.common_dir())?;
        if repository.git_dir() != repository.common_dir() {
            table.retain(|name, _| is_shared(name));
            table.extend(read(repository.git_dir())?.into_iter().filter(|(name, _)| !is_shared(name)));
        }
        Ok(Self::Table(table))
    }

    /// By its full name.
    pub fn get(&self, name: &BStr) -> Result<Option<Target>> {
        match self {
            Self::Table(table) => Ok(table.get(name).cloned()),
            Self::Files(repository) => {
                let found = repository.try_find_reference(name).map_err(|_| damaged())?;
                Ok(found.filter(|found| found.name().as_bstr() == name).map(|found| target_of(&found)))
            }
        }
    }

    /// The reference at which links from this one end, and its id. A branch has none before its first commit.
    pub fn follow(&self, name: &BStr) -> Result<(BString, Option<ObjectId>)> {
        let mut name = name.to_owned();
        for _ in 0..=MAX_LINKS {
            match self.get(name.as_bstr())? {
                Some(Target::Symbolic(next)) => name = next,
                Some(Target::Id(id)) => return Ok((name, Some(id))),
                None => return Ok((name, None)),
            }
        }
        Err(damaged())
    }

    /// In the order of their names.
    pub fn beneath(&self, prefix: &str) -> Result<Vec<(BString, Target)>> {
        match self {
            Self::Table(table) => {
                let own = table.iter().filter(|(name, _)| name.starts_with(prefix.as_bytes()));
                Ok(own.map(|(name, target)| (name.clone(), target.clone())).collect())
            }
            Self::Files(repository) => {
                let all = repository.references().map_err(|_| damaged())?;
                let found = all.prefixed(prefix).map_err(|_| damaged())?;
                let named = |found: gix::Reference| (found.name().as_bstr().to_owned(), target_of(&found));
                found.map(|found| found.map(named).map_err(|_| damaged())).collect()
            }
        }
    }

    /// A revision as gix can read it, which knows no reftable: with an id in place of its leading name.
    pub fn without_name(&self, revision: &str) -> String {
        let end = revision.find(['~', '^', ':']).unwrap_or(revision.len());
        let (name, steps) = revision.split_at(end);
        if matches!(self, Self::Files(_)) || ObjectId::from_hex(name.as_bytes()).is_ok() {
            return revision.into();
        }
        let name = if name == "@" { "HEAD" } else { name };
        let id_at = |(before, after)| self.follow(format!("{before}{name}{after}").as_str().into()).ok()?.1;
        PLACES.into_iter().find_map(id_at).map_or(revision.into(), |id| format!("{id}{steps}"))
    }
}

fn target_of(reference: &gix::Reference) -> Target {
    match reference.target() {
        gix::refs::TargetRef::Object(id) => Target::Id(id.into()),
        gix::refs::TargetRef::Symbolic(name) => Target::Symbolic(name.as_bstr().into()),
    }
}

/// Each worktree has the others for itself.
fn is_shared(name: &[u8]) -> bool {
    let own = ["refs/bisect/", "refs/worktree/", "refs/rewritten/"];
    name.starts_with(b"refs/") && !own.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// As git shows a branch.
pub fn shortened(name: &[u8]) -> &BStr {
    let prefixes = ["refs/heads/", "refs/remotes/", "refs/tags/", "refs/"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes())).unwrap_or(name).into()
}
