//! The supervisor as a per-user daemon, on a socket that only its user can reach.

use std::time::Duration;

use jail_helper::Listener;
use protocol::config;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{RuntimeDir, Supervisor};

/// Keeps a lack of descriptors from becoming a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Named for the build, so that two ends always speak one protocol and versions run side by side.
fn endpoint() -> String {
    let build = buildid::build_id().map(|id| hex::encode(&id[..id.len().min(8)])).unwrap_or_default();
    format!("{}-{build}", env!("CARGO_PKG_VERSION"))
}

pub async fn connect(runtime: &RuntimeDir) -> std::io::Result<impl AsyncRead + AsyncWrite + Send + use<>> {
    jail_helper::connect(&runtime.0, &endpoint()).await
}

/// `None` if another daemon already listens.
pub async fn listen(runtime: &RuntimeDir) -> anyhow::Result<Option<Listener>> {
    Ok(Listener::claim(&runtime.0, &endpoint()).await?)
}

/// Serves until stopped or idle.
pub async fn serve(
    listener: Listener,
    runtime: &RuntimeDir,
    settings: config::Daemon,
    ready: impl FnOnce(),
) -> anyhow::Result<()> {
    let supervisor = Supervisor::new(Some(runtime), settings)?;
    let stop_request = jail_helper::stop_request()?;
    tracing::info!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "daemon started");
    ready();

    let accept = async {
        loop {
            match listener.accept().await {
                Ok(stream) => drop(tokio::spawn(supervisor.clone().serve(stream))),
                Err(error) => {
                    tracing::warn!("refused a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = supervisor.keep_house() => {}
        () = listener.deleted() => tracing::warn!("the socket was deleted"),
        _ = stop_request => {}
    }
    drop(listener);
    supervisor.shut_down().await;
    tracing::info!(pid = std::process::id(), "daemon stopped");
    Ok(())
}
