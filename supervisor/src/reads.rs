//! Decides each read of a provider as it happens. What is not handed in here, Landlock denies.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jail_helper::{Asked, Broker, FileKind, Intent};
use policies::{SecretList, git_data};
use tokio::sync::{mpsc, oneshot};

use watch::{Follower, Refusal};

/// Asks whether a file is withheld because git ignores it. No answer means that it is.
pub type Questions = mpsc::UnboundedSender<(PathBuf, oneshot::Sender<bool>)>;

#[derive(Clone)]
pub struct Reads {
    pub tops: Vec<PathBuf>,
    /// The policy's own directories. They lie in a top only if the user has made a root of their home.
    pub libraries: Vec<PathBuf>,
    pub secrets: SecretList,
    pub max_source_bytes: u64,
    /// It is the inspector that runs in the server's place, to read the build files.
    pub is_describing: bool,
    pub follower: Arc<Follower>,
    pub questions: Questions,
}

impl Reads {
    /// Runs on the broker's thread, while the provider waits.
    pub fn decide(&self, broker: &Broker, asked: &Asked) -> Option<File> {
        let top_of = |path: &Path| self.tops.iter().find(|top| protocol::is_within(path, top));
        self.follower.note(&asked.path, asked.intent);
        let (path, file) =
            (asked.intent == Intent::Read).then(|| broker.open(asked, |it| top_of(it).is_some()))??;
        let (top, stat) = (top_of(&path)?, jail_helper::stat_of(&file).ok()?);
        if stat.kind == FileKind::Dir {
            self.follower.note(&asked.path, Intent::List);
        } else if path.as_os_str() != asked.path {
            self.follower.note(&path, Intent::Read);
        }
        // Servers look for git's settings as a matter of course, so that refusal is no news.
        if stat.kind != FileKind::File || git_data::covers(top, &path) || !is_true_name(top, &path) {
            return None;
        }
        let refusal = self.refusal(top, &asked.path, &path, stat.bytes);
        self.follower.note_refusal(&path, refusal);
        refusal.is_none().then_some(file)
    }

    /// `file` is the one that was opened, whatever path was `spelled`.
    fn refusal(&self, top: &Path, spelled: &Path, file: &Path, bytes: u64) -> Option<Refusal> {
        let policy = self.follower.policy;
        if self.secrets.matches(file) || (spelled.as_os_str() != file && self.secrets.matches(spelled)) {
            return Some(Refusal::Secret);
        }
        let language = policy.language.as_ref()?;
        if self.libraries.iter().any(|library| file.starts_with(library)) {
            None
        } else if !self.is_describing && !policy.reads_kind_of(file) {
            Some(Refusal::Kind)
        } else if bytes > self.max_source_bytes && language.depends_on(file) {
            Some(Refusal::TooLarge)
        } else {
            (policy.may_quote_data(top, spelled, file) && self.is_ignored(file)).then_some(Refusal::Ignored)
        }
    }

    fn is_ignored(&self, file: &Path) -> bool {
        let (reply, verdict) = oneshot::channel();
        let verdict =
            self.questions.send((file.into(), reply)).ok().and_then(|()| verdict.blocking_recv().ok());
        self.follower.note_verdict(file, verdict);
        verdict.unwrap_or(true)
    }
}

/// Some filesystems find a file under names that it does not have, such as `ENV~1`, `id_rsa.` or `ſecrets.json`.
/// A name that could be one of those must stand in its directory as it is spelled.
fn is_true_name(top: &Path, file: &Path) -> bool {
    let is_listed = |path: &Path| {
        let entries = path.parent().and_then(|dir| dir.read_dir().ok());
        entries.into_iter().flatten().flatten().any(|entry| Some(&*entry.file_name()) == path.file_name())
    };
    let mut steps = file.ancestors().take_while(|step| step.as_os_str().len() > top.as_os_str().len());
    steps.all(|step| !step.file_name().is_some_and(may_be_an_alias) || is_listed(step))
}

fn may_be_an_alias(name: &OsStr) -> bool {
    let may_fold =
        |c: char| !c.is_alphabetic() || c.to_uppercase().chain(c.to_lowercase()).any(|it| it.is_ascii());
    let name = name.to_string_lossy();
    name.ends_with(['.', ' '])
        || name.contains(['~', ':', '\\'])
        || name.chars().any(|c| !c.is_ascii() && may_fold(c))
}
