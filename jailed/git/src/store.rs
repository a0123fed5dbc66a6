//! An open repository, and the objects in it.
//!
//! No message of gix is passed on: it may quote the configuration, whose URLs hold tokens.

use std::collections::HashSet;
use std::path::Path;

use gix::bstr::{BStr, ByteSlice};
use gix::{ObjectId, Repository};
use messages::git::{Commit, FindCommit};
use protocol::{Code, Error, Result, Shown};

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
        if languages::disk::exists(&repo.common_dir().join("reftable")) {
            return Err(Code::FileUnreadable.because(
                "this repository keeps its branches in a reftable, which glovebox cannot read. \
                 `git refs migrate --ref-format=files` converts it",
            ));
        }
        repo.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
        let shallow = repo.shallow_commits().map_err(|_| unreadable("the list of shallow commits"))?;
        let shallow = shallow.iter().flat_map(|commits| commits.iter().copied()).collect();
        Ok(Self { repo, shallow })
    }

    pub fn is_cut_off(&self, id: ObjectId) -> bool {
        self.shallow.contains(&id)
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

    pub fn describe(&self, id: ObjectId) -> Result<Commit> {
        let commit = self.commit(id)?;
        let author = commit.author().map_err(|_| unreadable(format!("the author of commit {id}")))?;
        let text = |bytes: &BStr| bytes[..bytes.len().min(MAX_TEXT_BYTES)].to_str_lossy().into_owned();
        let mut lines = commit
            .message_raw_sloppy()
            .lines()
            .map(<[u8]>::trim_ascii_end)
            .skip_while(|line| line.is_empty());
        let subject = gix::bstr::join(" ", lines.by_ref().take_while(|line| !line.is_empty()));
        let mut body = text(gix::bstr::join("\n", lines).trim_ascii().into());
        if body.len() >= MAX_TEXT_BYTES {
            body.push('…');
        }
        let cut_off = self.is_cut_off(id);
        Ok(Commit {
            id: id.to_string(),
            parents: commit.parent_ids().filter(|_| !cut_off).map(|parent| parent.to_string()).collect(),
            cut_off: cut_off && commit.parent_ids().next().is_some(),
            author: text(author.name),
            email: text(author.email),
            date: author.time().unwrap_or_default().format_or_unix(gix::date::time::format::ISO8601_STRICT),
            subject: text(subject.as_bstr()),
            body,
        })
    }
}

/// Only a commit will do: a tree or a blob would come without the name that makes it a secret.
pub fn find_commit(request: &FindCommit) -> Result<Commit> {
    let store = Store::open(&request.repository)?;
    let commit = super::repository::commit(&store.repo, &request.revision).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "`{}` names no commit in this repository. Give a branch, a tag or a commit id{}",
            Shown::line(&request.revision).clipped(100),
            if store.shallow.is_empty() { "" } else { ", or deepen this shallow clone" }
        ))
    })?;
    store.describe(commit)
}
