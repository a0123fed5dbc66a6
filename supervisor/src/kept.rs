//! What a server works out from its toolchain alone, such as the JDK's index, kept between launches.
//!
//! A server that has read a repository may be hostile, and what it left would reach every other repository. So the
//! directory is filled by a launch that has no root, and all others can only read it.

use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use policies::Policy;
use protocol::ipc::Toolchain;
use serde_json::json;

use crate::guard::Guarded;
use crate::provider::Provider;
use crate::{Launcher, grants};

/// If this fails, the server does the work itself.
pub async fn fill(launcher: &Launcher, policy: &'static Policy, toolchain: &Toolchain) -> Option<()> {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let place = grants::kept_dir(&launcher.session, policy, toolchain)?;
    let _turn = TURN.lock().await;
    let parent = place.parent().filter(|_| !place.exists())?;
    let copy = tempfile::tempdir_in(parent).ok()?;
    let mut prepared = launcher.prepare(policy, toolchain, None, None).await.ok()?;
    (prepared.plan.trees, prepared.plan.brokered, prepared.reads) = (Vec::new(), None, None);
    // Its project is its own empty directory, and it is told of no change under the roots.
    let project = prepared.plan.scratch.clone();
    let provider = Provider::launch(launcher, policy, Some(project), prepared).await.ok()?;
    provider.conversation.loaded(&Guarded::new(&provider, &launcher.boundary, &[])).await.ok()?;
    let model = policy.keeps.as_ref()?.dated_like.as_ref().and_then(|file| file.filled(&json!(toolchain)));
    let date =
        model.and_then(|file| fs::metadata(file).ok()?.modified().ok()).unwrap_or_else(SystemTime::now);
    copy_tree(&provider.scratch.join(grants::KEPT), copy.path(), date)
        .and_then(|()| fs::rename(&copy, place))
        .ok()
}

fn copy_tree(from: &Path, to: &Path, date: SystemTime) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        let mut names = fs::read_dir(from)?.map(|entry| entry.map(|entry| entry.file_name()));
        return names
            .try_for_each(|name| name.and_then(|it| copy_tree(&from.join(&it), &to.join(&it), date)));
    }
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(date)
}
