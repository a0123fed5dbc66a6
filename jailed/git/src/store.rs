//! An open repository, and the objects in it.
//!
//! No message of gix is passed on: it may quote the configuration, whose URLs hold tokens.

use std::collections::HashSet;
use std::path::Path;

use gix::bstr::ByteSlice;
use gix::{ObjectId, Repository};
use messages::git::{Commit, FindCommit};
use protocol::{Code, Error, Result, Shown};

use super::encoding;
use super::references::References;

const OBJECT_CACHE_BYTES: usize = 16 << 20;
const MAX_COMMIT_BYTES: u64 = 4 << 20;
const MAX_TEXT_BYTES: usize = 1000;

pub struct Store {
    pub repo: Repository,
    shallow: HashSet<ObjectId>,
}

/// What a walk needs of a commit.
#[derive(Clone)]
pub struct Node {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub committed: i64,
}

pub fn unreadable(what: impl std::fmt::Display) -> Error {
    Code::FileUnreadable.because(format!(
        "{what} cannot be read. The repository is damaged, is a partial clone, or borrows objects from \
         outside the workspace. Check it with `git fsck`"
    ))
}

pub fn parse_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).map_err(|_| Code::InvalidArgument.because("a malformed object id"))
}

impl Store {
    pub fn open(dir: &Path) -> Result<Self> {
        let mut repo = super::repository::open(dir).map_err(|_| {
            Code::FileUnreadable.because(format!(
                "{} holds no git repository that can be read. Its `.git` is missing or damaged, or leads \
                 out of the workspace. Give the repository's top directory as `path`, or as a root",
                dir.display()
            ))
        })?;
        repo.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
        let shallow = repo.shallow_commits().map_err(|_| unreadable("the list of shallow commits"))?;
        let shallow = shallow.iter().flat_map(|commits| commits.iter().copied()).collect();
        Ok(Self { repo, shallow })
    }

    pub fn is_cut_off(&self, id: ObjectId) -> bool {
        self.shallow.contains(&id)
    }

    /// Whether the clone was made to fetch some objects only when they are needed.
    pub fn is_partial(&self) -> bool {
        let config = self.repo.config_snapshot();
        let mut remotes = config.plumbing().sections_by_name("remote").into_iter().flatten();
        config.string("extensions.partialClone").is_some()
            || remotes.any(|remote| remote.value("promisor").is_some())
    }

    pub fn size(&self, id: ObjectId) -> Option<u64> {
        self.repo.find_header(id).ok().map(|header| header.size())
    }

    fn commit(&self, id: ObjectId) -> Result<gix::Commit<'_>> {
        let fits = self.size(id).filter(|&size| size <= MAX_COMMIT_BYTES);
        fits.and_then(|_| self.repo.find_commit(id).ok()).ok_or_else(|| unreadable(format!("commit {id}")))
    }

    pub fn node(&self, id: ObjectId) -> Result<Node> {
        let commit = self.commit(id)?;
        Ok(Node {
            id,
            tree: commit.tree_id().map_err(|_| unreadable(format!("commit {id}")))?.detach(),
            parents: commit.parent_ids().filter(|_| !self.is_cut_off(id)).map(gix::Id::detach).collect(),
            committed: commit.time().map_or(0, |time| time.seconds),
        })
    }

    /// All of it, where [`Self::describe`] cuts a long one short.
    pub fn message(&self, id: ObjectId) -> Result<String> {
        let commit = self.commit(id)?;
        Ok(encoding::decode(commit.message_raw_sloppy(), encoding_of(&commit)).0)
    }

    pub fn describe(&self, id: ObjectId) -> Result<Commit> {
        let commit = self.commit(id)?;
        let author = commit.author().map_err(|_| unreadable(format!("the author of commit {id}")))?;
        let label = encoding_of(&commit);
        let texts = [author.name, author.email, commit.message_raw_sloppy()]
            .map(|text| encoding::decode(text, label));
        let is_garbled = texts.iter().any(|(_, is_garbled)| *is_garbled);
        let [name, email, message] = texts.map(|(text, _)| text);
        let clipped = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        let mut lines = message.lines().map(str::trim_ascii_end).skip_while(|line| line.is_empty());
        let subject = Vec::from_iter(lines.by_ref().take_while(|line| !line.is_empty())).join(" ");
        let whole_body = Vec::from_iter(lines).join("\n");
        let mut body = clipped(whole_body.trim_ascii());
        if body.len() < whole_body.trim_ascii().len() {
            body.push('…');
        }
        let cut_off = self.is_cut_off(id);
        Ok(Commit {
            id: id.to_string(),
            parents: commit.parent_ids().filter(|_| !cut_off).map(|parent| parent.to_string()).collect(),
            cut_off: cut_off && commit.parent_ids().next().is_some(),
            author: clipped(&name),
            email: clipped(&email),
            date: author.time().unwrap_or_default().format_or_unix(gix::date::time::format::ISO8601_STRICT),
            subject: clipped(&subject),
            body,
            is_garbled,
        })
    }
}

fn encoding_of<'a>(commit: &'a gix::Commit) -> Option<&'a [u8]> {
    let mut headers = commit.data.lines().take_while(|line| !line.is_empty());
    headers.find_map(|line| line.strip_prefix(b"encoding "))
}

/// Only a commit will do: a tree or a blob would come without the name that makes it a secret.
pub fn find_commit(request: &FindCommit) -> Result<Commit> {
    let store = Store::open(&request.repository)?;
    if matches!(References::of(&store.repo)?, References::Table(_)) && request.revision.contains("@{") {
        return Err(Code::InvalidArgument.because(
            "this repository keeps its references in a reftable, where glovebox does not read `@{…}`. Give a \
             branch, a tag or a commit id",
        ));
    }
    let commit = super::repository::commit(&store.repo, &request.revision).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "`{}` names no commit in this repository. Give a branch, a tag or a commit id{}",
            Shown::line(&request.revision).clipped(100),
            if store.shallow.is_empty() { "" } else { ", or deepen this shallow clone" }
        ))
    })?;
    store.describe(commit)
}
