//! Withholds the untracked files that git ignores, apart from source code and dependencies. Projects keep
//! there the secrets that no list names. The inspector reads the rules, and a source file never waits for it.

mod checkout;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkout::Checkout;
use policies::Policy;
use protocol::ignored::{FindStale, JudgeFiles, SetRules, Tracked, Withheld};
use protocol::inspector::Method;
use protocol::{Code, Result};

use crate::boundary::{Boundary, Checked};
use crate::guard::Guarded;
use crate::liveness::End;
use crate::provider::Provider;
use crate::{Launcher, Snapshot};

/// So many paths, and their verdicts, fit a frame.
const FILES_PER_REQUEST: usize = 10_000;

/// Checks files whose text a tool is about to show.
pub async fn admit(snapshot: &Snapshot, boundary: &Boundary, files: &[&Path]) -> Vec<Result<Checked>> {
    let mut checked = Vec::from_iter(files.iter().map(|file| boundary.check(file)));
    let session = &snapshot.launcher.session;
    // What lies outside the roots and read grants is a toolchain's library.
    let is_in_doubt = |file: &Path| {
        snapshot.launcher.catalog.language_of(file).is_none()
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

/// Notices what git has done since the last verdicts. No file event tells of that.
pub async fn check_stamps(launcher: &Launcher) -> Result<()> {
    let stamp = |dir: &Path| Checkout::at(dir.into(), &launcher.session).stamp;
    launcher.tree.current().await?.imports.restamp(stamp);
    Ok(())
}

/// Settles which ignored files a language's server must not import, and ends a running one that could.
pub async fn shut_to(snapshot: &Snapshot, policy: &'static Policy) -> Result<()> {
    let round = {
        let mut index = snapshot.launcher.tree.current().await?;
        let Some(round) = index.begin_round(policy) else { return Ok(()) };
        let checkouts = index.checkouts_around(Some(&round.unjudged));
        index.imports.rest_on(checkouts, |dir| Checkout::at(dir.into(), &snapshot.launcher.session).stamp);
        round
    };
    let verdicts = judge(snapshot, &round.unjudged).await?;
    let mut index = snapshot.launcher.tree.current().await?;
    index.end_round(policy, round, verdicts.iter().map(Option::is_some));
    snapshot.launcher.boundary.shut(index.imports.withheld());
    Ok(())
}

/// Gives one verdict for each file.
async fn judge(snapshot: &Snapshot, files: &[PathBuf]) -> Result<Vec<Option<Withheld>>> {
    let mut verdicts = Vec::new();
    for files in files.chunks(FILES_PER_REQUEST) {
        let ask = |inspector: Arc<Provider>| async move {
            let checkouts = snapshot.launcher.tree.current().await?.checkouts_around(Some(files));
            brief(snapshot, &inspector, checkouts).await?;
            ask(snapshot, &inspector, &JudgeFiles(files.to_vec())).await
        };
        let answer = snapshot.inspector("inspect").run(&Default::default(), ask).await?;
        verdicts.extend((0..files.len()).map(|at| *answer.get(at).unwrap_or(&Some(Withheld::MayBeIgnored))));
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
