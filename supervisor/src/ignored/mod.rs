//! Withholds the untracked files that git ignores, apart from source code and dependencies. Projects keep
//! there the secrets that no list names. The inspector reads the rules, and a source file never waits for it.

mod checkout;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use checkout::Checkout;
use protocol::ignored::{FindLeftOut, FindStale, JudgeFiles, SetRules, Tracked, Withheld};
use protocol::inspector::Method;
use protocol::ipc::Session;
use protocol::{Code, Result};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot::Sender;
use watch::Tree;

use crate::Snapshot;
use crate::boundary::{Boundary, Checked};
use crate::guard::Guarded;
use crate::liveness::End;
use crate::provider::Provider;

/// So many paths, and their verdicts, fit a frame.
const FILES_PER_REQUEST: usize = 10_000;

/// Checks files whose text a tool is about to show.
pub async fn admit(snapshot: &Snapshot, boundary: &Boundary, files: &[&Path]) -> Vec<Result<Checked>> {
    let mut checked = Vec::from_iter(files.iter().map(|file| boundary.check(file)));
    let session = &snapshot.launcher.session;
    // What lies outside the roots and read grants is a toolchain's library.
    let is_in_doubt = |file: &Path| {
        (snapshot.launcher.catalog.language_of(file).is_none() || protocol::is_notebook(file))
            && session.roots.union(&session.reads).any(|top| file.starts_with(top))
    };
    let paths = checked.iter().enumerate().filter_map(|(at, file)| Some((at, file.as_ref().ok()?.path())));
    let (places, doubted): (Vec<_>, Vec<_>) =
        paths.filter(|(_, file)| is_in_doubt(file)).map(|(at, file)| (at, file.to_path_buf())).unzip();
    let verdicts = judge(snapshot, &doubted).await;
    for (number, at) in places.into_iter().enumerate() {
        match verdicts.as_ref().map(|verdicts| verdicts[number]) {
            Ok(None) => {}
            Ok(Some(withheld)) => checked[at] = Err(withheld.refusal(files[at])),
            Err(error) => checked[at] = Err(error.clone()),
        }
    }
    checked
}

/// Differs whenever what git ignores or tracks may. No event tells of git's own files.
pub fn rules_stamp(tree: &Tree, session: &Session) -> u64 {
    let stamps = tree.checkouts_around(None).into_iter().map(|dir| Checkout::at(dir, session).stamp);
    BuildHasherDefault::<DefaultHasher>::new().hash_one((tree.rule_changes, Vec::from_iter(stamps)))
}

/// Gives the brokers their verdicts, for as long as the snapshot lives.
pub async fn answer_brokers(
    snapshot: Weak<Snapshot>,
    mut questions: UnboundedReceiver<(PathBuf, Sender<bool>)>,
) {
    while let Some(((file, reply), snapshot)) = questions.recv().await.zip(snapshot.upgrade()) {
        // The inspector must first hear of a changed `.gitignore`.
        if file.to_str().is_none() {
            let _ = reply.send(true);
        } else if snapshot.launcher.catch_up(Some(&BTreeSet::new())).await.map(drop).is_ok()
            && let Ok(verdicts) = judge(&snapshot, &[file]).await
        {
            let _ = reply.send(verdicts != [None]);
        }
    }
}

/// Gives one verdict for each file.
pub async fn judge(snapshot: &Snapshot, files: &[PathBuf]) -> Result<Vec<Option<Withheld>>> {
    ask_about(snapshot, files, JudgeFiles, Some(Withheld::MayBeIgnored)).await
}

/// Says of each path whether searches leave it out. One that cannot be judged counts as searched.
pub async fn find_left_out(snapshot: &Snapshot, paths: &[PathBuf]) -> Vec<bool> {
    ask_about(snapshot, paths, FindLeftOut, false).await.unwrap_or_else(|_| vec![false; paths.len()])
}

async fn ask_about<T: Copy, M: Method<Answer = Vec<T>>>(
    snapshot: &Snapshot,
    paths: &[PathBuf],
    request: fn(Vec<PathBuf>) -> M,
    unanswered: T,
) -> Result<Vec<T>> {
    let mut verdicts = Vec::new();
    for paths in paths.chunks(FILES_PER_REQUEST) {
        let ask = |inspector: Arc<Provider>| async move {
            let checkouts = snapshot.launcher.tree.lock().await.checkouts_around(Some(paths));
            brief(snapshot, &inspector, checkouts).await?;
            ask(snapshot, &inspector, &request(paths.to_vec())).await
        };
        let answer = snapshot.inspector("inspect").run(&Default::default(), ask).await?;
        verdicts.extend((0..paths.len()).map(|at| *answer.get(at).unwrap_or(&unanswered)));
    }
    Ok(verdicts)
}

/// Tells the inspector what it cannot read of some checkouts, unless it knows already.
pub async fn brief(snapshot: &Snapshot, inspector: &Provider, dirs: BTreeSet<PathBuf>) -> Result<(), End> {
    let session = &snapshot.launcher.session;
    let checkouts = Vec::from_iter(dirs.into_iter().map(|dir| Checkout::at(dir, session)));
    let stamps = checkouts.iter().map(|checkout| (checkout.dir.clone(), checkout.stamp)).collect();
    let stale = ask(snapshot, inspector, &FindStale(stamps)).await?;
    for checkout in checkouts.into_iter().filter(|checkout| stale.contains(&checkout.dir)) {
        let tracked = match checkout.index_request(session) {
            Ok(Some(request)) => {
                let request = &request;
                let ask = |git: Arc<Provider>| async move { ask(snapshot, &git, request).await };
                snapshot.inspector("git").run(&Default::default(), ask).await.ok().flatten()
            }
            Ok(None) => Some(Tracked::default()),
            Err(_) => None,
        };
        let Checkout { dir, repository, rules, stamp, .. } = checkout;
        let (repository, settings) = (repository.unwrap_or(dir.clone()), session.config.secrets.clone());
        ask(snapshot, inspector, &SetRules { dir, stamp, repository, rules, tracked, settings }).await?;
    }
    Ok(())
}

async fn ask<M: Method>(snapshot: &Snapshot, inspector: &Provider, request: &M) -> Result<M::Answer, End> {
    let answer = Guarded::new(inspector, &snapshot.launcher.boundary, &[]).ask(M::NAME, request).await?;
    let parsed = answer.ok().and_then(|raw| serde_json::from_str(raw.get()).ok());
    let unanswered = "the inspector could not tell which files git ignores. Run `glovebox doctor`";
    parsed.ok_or_else(|| End::Refused(Code::ProviderFailed.because(unanswered)))
}
