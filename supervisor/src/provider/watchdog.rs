//! Owns a provider's process: holds it to its limits, and cleans up after it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jail_helper::{Child, Group, Usage};
use protocol::config::Limits;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;
use tokio::sync::Notify;

use super::rpc::Rpc;
use crate::Scratch;
use crate::liveness::Liveness;

const SAMPLE_PERIOD: Duration = Duration::from_millis(100);
/// After this long without a request a provider is suspended. Then it needs no watching, and even a
/// hostile one uses nothing.
const REST_AFTER: Duration = Duration::from_secs(2);
/// A runtime's housekeeping uses less than this while all its work is blocked.
const SIGN_OF_WORK: Duration = Duration::from_millis(50);
/// A process that is exiting cannot be measured either, but not for this long.
const MAX_HIDDEN: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: u64 = 1024;

pub struct Watchdog {
    pub pid: u32,
    /// The processes that it starts share its limits.
    pub group: Arc<Group>,
    pub scratch: Scratch,
    pub limits: Limits,
    pub liveness: Arc<Liveness>,
    pub rpc: Arc<Rpc>,
    /// Tells the pool that memory or idleness may have changed.
    pub rested: Arc<Notify>,
}

impl Watchdog {
    pub async fn run(self, mut child: Child, stderr: ChildStderr) {
        let exit = async {
            self.read_log(stderr).await;
            let last_words = self.liveness.log.last_words();
            let status = child.wait().await;
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
            self.liveness
                .fail_saying(format!("ended ({status}). If it recurs, run `glovebox doctor`"), &last_words);
        };
        // Reaping the process ends `guard` too, so that never signals an id that has been reused.
        tokio::select! {
            biased;
            _ = self.liveness.ended() => {}
            () = exit => {}
            () = self.guard() => {}
        }
        let _ = child.kill().await;
        tracing::info!(provider = self.liveness.name, pid = self.pid, "stopped");
        self.rested.notify_one();
        let scratch = self.scratch;
        let _ = tokio::task::spawn_blocking(move || drop(scratch)).await;
        self.liveness.reaped.notify_one();
    }

    async fn read_log(&self, stderr: ChildStderr) {
        let mut stderr = BufReader::new(stderr);
        let mut line = Vec::new();
        let (mut volume, mut counted_since) = (0, self.rpc.activity().1);
        while let Ok(length @ 1..) = (&mut stderr).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
            self.liveness.log.hear(&String::from_utf8_lossy(&line));
            line.clear();
            let since = self.rpc.activity().1;
            volume = length as u64 + if since == counted_since { volume } else { 0 };
            counted_since = since;
            if volume > self.limits.stderr_mb.bytes() {
                self.liveness.exceed(
                    format!("wrote over {} MB to stderr without answering", self.limits.stderr_mb.0),
                    "stderr_mb",
                );
                break;
            }
            tokio::task::consume_budget().await;
        }
    }

    async fn guard(&self) {
        let mut worked = (Instant::now(), Duration::ZERO);
        let mut hidden_since = None;
        while self.liveness.ending().is_none() {
            tokio::time::sleep(SAMPLE_PERIOD).await;
            let Ok((usage, is_overfull)) = self.sample().await else {
                return drop(self.liveness.fail("could not be measured, and was stopped"));
            };
            let (busy, since) = self.rpc.activity();
            if since > worked.0 || usage.cpu > worked.1 + SIGN_OF_WORK {
                worked = (Instant::now(), usage.cpu);
            }
            self.check_size(usage, is_overfull);
            hidden_since = hidden_since.filter(|_| usage.is_hidden);
            if usage.is_hidden && hidden_since.get_or_insert_with(Instant::now).elapsed() > MAX_HIDDEN {
                self.liveness.fail("ended its main thread, which hides its use of memory, and was stopped");
            }
            let Limits { busy_seconds, stalled_seconds, .. } = self.limits;
            if busy && since.elapsed() > busy_seconds.duration() {
                self.liveness
                    .exceed(format!("worked for {} s without answering", busy_seconds.0), "busy_seconds");
            } else if busy && worked.0.elapsed() > stalled_seconds.duration() {
                self.liveness.exceed(format!("hung for {} s", stalled_seconds.0), "stalled_seconds");
            } else if !busy && since.elapsed() > REST_AFTER {
                self.rest().await;
            }
        }
    }

    /// What it uses, and whether it has written too much. Each of its files is looked at, so the thread that
    /// serves every host must not wait for this.
    fn sample(&self) -> tokio::task::JoinHandle<(Usage, bool)> {
        let (group, scratch, limits) = (self.group.clone(), self.scratch.path().into(), self.limits);
        tokio::task::spawn_blocking(move || {
            let usage = group.usage();
            let left = limits.scratch_mb.bytes().checked_sub(usage.deleted_open_bytes);
            // One that is over its memory is ended without waiting for the walk.
            (
                usage,
                usage.memory_bytes <= limits.memory_mb.bytes()
                    && left.is_none_or(|left| Scratch::exceeds(scratch, left)),
            )
        })
    }

    fn check_size(&self, usage: Usage, is_overfull: bool) {
        let Limits { memory_mb, scratch_mb, threads, .. } = self.limits;
        if usage.memory_bytes > memory_mb.bytes() {
            self.liveness.exceed(format!("used over {} MB of memory", memory_mb.0), "memory_mb");
        } else if usage.threads > threads.into() {
            self.liveness.exceed(format!("ran over {threads} threads"), "threads");
        } else if is_overfull {
            self.liveness
                .exceed(format!("wrote over {} MB in its scratch directory", scratch_mb.0), "scratch_mb");
        }
    }

    async fn rest(&self) {
        self.group.suspend();
        self.rested.notify_one();
        self.rpc.sent.notified().await;
        self.group.resume();
    }
}
