//! The two ends of a tool call. Freshness is bought at its start, and its end says whether that still held.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jail_helper::Run;
use policies::Policy;
use protocol::Result;
use protocol::ipc::{End, Ending, Toolchain};
use watch::Disturbance;

use crate::launcher::{Judging, Prepared};
use crate::{Snapshot, ignored};

/// A directory that is taken back can hold others that need a verdict. Until they get one, they are followed.
const VERDICT_ROUNDS: usize = 3;

/// Returns the call's time, and the revision of the files.
pub async fn begin(snapshot: &Snapshot) -> Result<(u64, u64)> {
    let launcher = &snapshot.launcher;
    if launcher.session.scan_only {
        return Ok((0, 0));
    }
    // The first walk runs beside the self-test.
    drop(launcher.catch_up(None).await?);
    if !launcher.has_broker().await? && launcher.tree.lock().await.follow_everything() {
        drop(launcher.catch_up(None).await?);
    }
    let mut judging = launcher.judging.lock().await;
    let stamp = ignored::rules_stamp(&*launcher.tree.lock().await, &launcher.session);
    if stamp != judging.stamp {
        launcher.fixed.lock().await.verdicts.clear();
        launcher.tree.lock().await.doubt_verdicts();
        for provider in snapshot.slots().iter().filter_map(|slot| slot.running()) {
            let (files, before) = provider.inbox.follower.verdicts();
            if !ignored::judge(snapshot, &files)
                .await
                .is_ok_and(|now| now.iter().map(Option::is_some).eq(before))
            {
                provider.inbox.follower.backlog.outdate();
            }
        }
        judging.stamp = stamp;
    }
    hold_to_grants(snapshot, &mut judging).await?;
    // Until the inspector runs it remembers nothing, so a first call need not wait for its verdicts.
    for _ in (0..VERDICT_ROUNDS).take_while(|_| snapshot.inspector("inspect").running().is_some()) {
        let dirs = launcher.tree.lock().await.unjudged();
        let verdicts = ignored::find_left_out(snapshot, &dirs).await;
        if !launcher.tree.lock().await.learn(dirs.into_iter().zip(verdicts)) {
            break;
        }
        drop(launcher.catch_up(Some(&BTreeSet::new())).await?);
    }
    Ok(launcher.tree.lock().await.now())
}

/// Without file events, only the files that the call names are looked at again, unless it `may_write`.
pub async fn end(snapshot: &Snapshot, call: &End, may_write: bool) -> Result<Ending> {
    let launcher = &snapshot.launcher;
    if launcher.session.scan_only {
        return Ok(Ending::Undisturbed);
    }
    let disturbance = launcher.catch_up(Some(&call.files).filter(|_| !may_write)).await?.disturbance(call);
    let is_changed = match disturbance {
        Disturbance::Certain => true,
        Disturbance::Unless(files) => ignored::find_left_out(snapshot, &files).await.contains(&false),
    };
    if !launcher.has_broker().await? {
        let mut judging = launcher.judging.lock().await;
        hold_to_grants(snapshot, &mut judging).await?;
        if judging.last_void > call.since {
            return Ok(Ending::Void);
        }
    }
    Ok(if is_changed { Ending::Changed } else { Ending::Undisturbed })
}

/// Where grants are fixed: ends the providers that could read a new secret, and marks those that cannot
/// read a new file.
async fn hold_to_grants(snapshot: &Snapshot, judging: &mut Judging) -> Result<()> {
    let launcher = &snapshot.launcher;
    let holders = launcher.fixed.lock().await.holders().into_iter();
    let holders = Vec::from_iter(holders.map(|inbox| (inbox.clone(), inbox.liveness.ending().is_some())));
    if holders.is_empty() {
        return Ok(());
    }
    drop(launcher.survey().await?);
    // The inspector goes first, since it judges for the others.
    let (inspectors, servers): (Vec<_>, Vec<_>) =
        holders.into_iter().partition(|it| it.0.follower.policy.language.is_none());
    for holders in [inspectors, servers] {
        for (inbox, _) in &holders {
            let (policy, backlog) = (inbox.follower.policy, &inbox.follower.backlog);
            judge_quotable(snapshot, policy).await?;
            let files = backlog.unsettled();
            let ignored =
                ignored::find_left_out(snapshot, if policy.language.is_some() { &files } else { &[] }).await;
            let fixed = launcher.fixed.lock().await;
            for (at, file) in files.iter().enumerate() {
                let is_withheld = policy.language.is_some() && fixed.verdicts.get(file) == Some(&true);
                backlog.settle(file, is_withheld || !file.exists(), ignored.get(at) != Some(&false));
            }
        }
        let mut tree = launcher.tree.lock().await;
        if launcher.fixed.lock().await.end_exposed(&holders) {
            tree.revise();
            judging.last_void = tree.now().0;
        }
    }
    Ok(())
}

/// Settles which ignored files a policy's fixed grants must leave out.
async fn judge_quotable(snapshot: &Snapshot, policy: &Policy) -> Result<()> {
    let files: Vec<PathBuf> = {
        let fixed = snapshot.launcher.fixed.lock().await;
        let files = fixed.quotable(policy).into_iter().map(|(file, _)| file);
        files.filter(|file| file.to_str().is_some() && !fixed.verdicts.contains_key(file)).collect()
    };
    let verdicts = ignored::judge(snapshot, &files).await?.into_iter().map(|withheld| withheld.is_some());
    snapshot.launcher.fixed.lock().await.verdicts.extend(files.into_iter().zip(verdicts));
    Ok(())
}

/// What a language server's launch needs, where grants are fixed.
pub async fn before_launch(snapshot: &Snapshot, policy: &Policy) -> Result<()> {
    if policy.language.is_some() && !snapshot.launcher.has_broker().await? {
        let _judging = snapshot.launcher.judging.lock().await;
        drop(snapshot.launcher.survey().await?);
        judge_quotable(snapshot, policy).await?;
    }
    Ok(())
}

/// The launch of something else in a provider's place.
pub async fn prepare_stand_in(
    snapshot: &Snapshot,
    policy: &'static Policy,
    toolchain: &Toolchain,
    run: Run,
) -> Result<Prepared> {
    begin(snapshot).await?;
    before_launch(snapshot, policy).await?;
    let project = snapshot.launcher.session.roots.first().map(PathBuf::as_path);
    snapshot.launcher.prepare(policy, toolchain, Some(run), project).await
}

/// Starts a provider on the first root, to see that it can. Returns what it was seen to lack.
pub async fn try_out(
    snapshot: &Snapshot,
    policy: &'static Policy,
    toolchain: Toolchain,
) -> Result<Vec<String>> {
    begin(snapshot).await?;
    let project = snapshot.launcher.session.roots.first().filter(|_| policy.language.is_some());
    let lacks = |provider: Arc<crate::provider::Provider>| async move { Ok(provider.liveness.log.refused()) };
    snapshot.slot(policy, project.cloned(), toolchain).run(&Default::default(), lacks).await
}
