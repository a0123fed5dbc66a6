//! Has the inspector read a project's build files for a server that must not run the build tool.

use std::path::Path;
use std::time::Duration;

use jail_helper::{Plan, Run, Streams};
use protocol::inspector::{DescribeProject, Description};
use protocol::{Code, Result, frame, inspector};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader};

use crate::Launcher;
use crate::reads::Reads;

#[derive(Deserialize)]
struct Answer {
    result: Description,
}

/// The inspector runs once in the server's place, and so sees the dependencies that the server will.
pub async fn of(
    launcher: &Launcher,
    language: &str,
    project: &Path,
    variables: &Value,
    (plan, reads): (&Plan, Option<Reads>),
) -> Result<Description> {
    let limits = plan.limits;
    let params =
        DescribeProject { language: language.into(), project: project.into(), variables: variables.clone() };
    let request = json!({"id": 1, "method": DescribeProject::METHOD, "params": params});
    let mut plan = Plan { run: Run::Builtin(inspector::ROLE.into()), ..plan.clone() };
    plan.brokered = plan.brokered.map(|_| jail_helper::Brokered::ReadsAndLooks);
    plan.extras.starts_processes = false;
    let reads = reads.map(|reads| Reads { is_describing: true, ..reads });
    let mut jailed = launcher.launch(plan, reads, Streams::Piped).await?;
    let exchange = async {
        jailed.child.stdin.take()?.write_all(&frame::encode(&request).ok()?).await.ok()?;
        let mut output = BufReader::new(jailed.child.stdout.take()?);
        serde_json::from_slice(&frame::read(&mut output, limits.frame_mb.bytes()).await.ok()??).ok()
    };
    let patience: Duration = limits.busy_seconds.duration();
    let answer: Option<Answer> = tokio::time::timeout(patience, exchange).await.ok().flatten();
    answer.map(|answer| answer.result).ok_or_else(|| {
        Code::ProviderFailed.because(format!(
            "the {language} project's build files could not be read within the limits. Run `glovebox doctor`"
        ))
    })
}
