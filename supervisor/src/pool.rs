//! The snapshots that connections share, and when their providers stop.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use protocol::ipc::{DaemonStatus, ProviderStatus, Session};
use protocol::{Result, Shown, config};
use tokio::sync::{Notify, mpsc, watch};

use crate::liveness::End;
use crate::scratch::no_scratch;
use crate::self_test::SelfTest;
use crate::{Launcher, RuntimeDir, Scratch, Snapshot, UnderWay, ignored, lock};

/// A provider that answered this recently is likely in the middle of someone's call.
const EVICTION_GRACE: Duration = Duration::from_secs(1);
/// How long a shutdown waits for killed providers to be reaped.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(2);

pub struct Supervisor {
    settings: config::Daemon,
    /// Equal sessions share one snapshot, and with it its providers.
    snapshots: Mutex<HashMap<Session, Shared>>,
    self_tests: Mutex<HashMap<config::Jail, Arc<SelfTest>>>,
    visitors: AtomicUsize,
    last_visit: Mutex<Instant>,
    stopping: watch::Sender<bool>,
    pub(crate) writes: UnderWay,
    activity: Arc<Notify>,
    restarts: Arc<AtomicU64>,
    scratch: Scratch,
}

struct Shared {
    snapshot: Arc<Snapshot>,
    leases: usize,
}

/// A connection's hold on a snapshot.
pub struct Lease {
    supervisor: Arc<Supervisor>,
    pub snapshot: Arc<Snapshot>,
}

/// An open connection, with or without a snapshot.
pub struct Visit(Arc<Supervisor>);

impl Supervisor {
    pub fn new(runtime: Option<&RuntimeDir>, settings: config::Daemon) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            settings,
            snapshots: Mutex::default(),
            self_tests: Mutex::default(),
            visitors: AtomicUsize::new(0),
            last_visit: Mutex::new(Instant::now()),
            stopping: watch::Sender::new(false),
            writes: UnderWay::default(),
            activity: Arc::default(),
            restarts: Arc::default(),
            scratch: Scratch::for_process(runtime).map_err(no_scratch)?,
        }))
    }

    pub fn new_scratch(&self) -> Result<Scratch> {
        self.scratch.child().map_err(no_scratch)
    }

    /// One that no connection shares.
    pub fn new_snapshot(&self, session: Session) -> Result<Arc<Snapshot>> {
        let (questions, asked) = mpsc::unbounded_channel();
        let self_test = |jail| self.self_test(jail);
        let launcher =
            Launcher::new(session, self.new_scratch()?, self_test, self.activity.clone(), questions)?;
        let snapshot = Arc::new(Snapshot::new(launcher, self.restarts.clone()));
        tokio::spawn(ignored::answer_brokers(Arc::downgrade(&snapshot), asked));
        Ok(snapshot)
    }

    fn self_test(&self, jail: config::Jail) -> Result<Arc<SelfTest>> {
        Ok(match lock(&self.self_tests).entry(jail) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(SelfTest::start(jail, self.new_scratch()?)).clone(),
        })
    }

    pub(crate) fn visit(self: &Arc<Self>) -> Visit {
        self.visitors.fetch_add(1, Ordering::Relaxed);
        Visit(self.clone())
    }

    pub(crate) fn lease(self: &Arc<Self>, mut session: Session) -> Result<Lease> {
        static PRIVATE_SNAPSHOTS: AtomicU64 = AtomicU64::new(0);
        session.private = session.private.map(|_| PRIVATE_SNAPSHOTS.fetch_add(1, Ordering::Relaxed));
        let mut snapshots = lock(&self.snapshots);
        // Nobody will ask for the snapshot from before an edit of the user's policies or settings again.
        let is_superseded = |other: &Session| {
            let edited = Session {
                policies: session.policies.clone(),
                config: session.config.clone(),
                ..other.clone()
            };
            *other != session && edited == session
        };
        for (_, old) in snapshots.extract_if(|other, shared| shared.leases == 0 && is_superseded(other)) {
            retire(&old.snapshot);
        }
        let shared = match snapshots.entry(session.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                tracing::info!(roots = %describe(&session), "new snapshot");
                place.insert(Shared { snapshot: self.new_snapshot(session)?, leases: 0 })
            }
        };
        shared.leases += 1;
        Ok(Lease { supervisor: self.clone(), snapshot: shared.snapshot.clone() })
    }

    fn all_snapshots(&self) -> Vec<Arc<Snapshot>> {
        lock(&self.snapshots).values().map(|shared| shared.snapshot.clone()).collect()
    }

    pub(crate) fn status(&self) -> DaemonStatus {
        let mut providers = Vec::new();
        for snapshot in self.all_snapshots() {
            providers.extend(snapshot.slots().iter().filter_map(|slot| {
                let (provider, state) = (slot.running()?, slot.state());
                Some(ProviderStatus {
                    name: slot.policy.name.clone(),
                    pid: provider.pid,
                    roots: snapshot.launcher.session.roots.clone(),
                    project: slot.project.clone(),
                    memory_bytes: provider.group.memory_bytes(),
                    restarts: state.restarts,
                    relaunches: state.relaunches,
                })
            }));
        }
        providers.sort_by(|a, b| (&a.roots, &a.name, &a.project).cmp(&(&b.roots, &b.name, &b.project)));
        let snapshots = lock(&self.snapshots);
        DaemonStatus {
            running: true,
            pid: Some(std::process::id()),
            connections: snapshots.values().map(|shared| shared.leases).sum(),
            roots: snapshots.keys().flat_map(|session| session.roots.clone()).collect(),
            memory_bytes: jail_helper::own_memory_bytes(),
            restarts: self.restarts.load(Ordering::Relaxed),
            providers,
        }
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Stops idle and excess providers, sleeping until the next is due. Returns when told to stop or
    /// when no frontend has been connected for the idle time.
    pub async fn keep_house(&self) {
        let mut stopping = self.stopping.subscribe();
        loop {
            let mut wait = self.evict();
            if self.visitors.load(Ordering::Relaxed) == 0 {
                let Some(left) =
                    self.settings.idle_seconds.duration().checked_sub(lock(&self.last_visit).elapsed())
                else {
                    return;
                };
                wait = wait.min(left);
            }
            tokio::select! {
                _ = stopping.wait_for(|stop| *stop) => return,
                () = self.activity.notified() => {}
                () = tokio::time::sleep(wait) => {}
            }
        }
    }

    /// Returns the time until the next provider will have been idle too long.
    fn evict(&self) -> Duration {
        let slots: Vec<_> = self.all_snapshots().iter().flat_map(|snapshot| snapshot.slots()).collect();
        let mut running: Vec<_> = slots.iter().filter_map(|slot| Some((slot, slot.running()?))).collect();
        running.sort_by_key(|(_, provider)| provider.rpc.activity().1);
        let mut total: u64 = running.iter().map(|(_, provider)| provider.group.memory_bytes()).sum();
        let mut wait = Duration::MAX;
        for (slot, provider) in running {
            let (busy, since) = provider.rpc.activity();
            let idle = if busy { Duration::ZERO } else { since.elapsed() };
            let left =
                self.settings.provider_idle_seconds.duration().max(EVICTION_GRACE).saturating_sub(idle);
            let over_budget = total > self.settings.memory_budget_mb.bytes() && idle > EVICTION_GRACE;
            if left.is_zero() || over_budget {
                tracing::info!(provider = slot.policy.name, pid = provider.pid, over_budget, "evicting");
                total = total.saturating_sub(provider.group.memory_bytes());
                slot.clear();
            } else {
                wait = wait.min(left);
            }
        }
        lock(&self.snapshots).retain(|_, shared| {
            let in_use = shared.leases > 0 || Arc::strong_count(&shared.snapshot) > 1;
            in_use || shared.snapshot.slots().iter().any(|slot| slot.running().is_some())
        });
        wait
    }

    /// Lets each write finish or roll back. Then it ends every provider, and waits until they are gone.
    pub async fn shut_down(&self) {
        self.writes.close().await;
        let snapshots: Vec<_> = lock(&self.snapshots).drain().map(|(_, shared)| shared.snapshot).collect();
        let providers: Vec<_> = snapshots.iter().flat_map(|snapshot| retire(snapshot)).collect();
        let reaped = futures_util::future::join_all(
            providers.iter().map(|provider| provider.liveness.reaped.notified()),
        );
        let self_tests: Vec<_> = lock(&self.self_tests).drain().map(|(_, test)| test).collect();
        let tested = futures_util::future::join_all(self_tests.iter().map(|test| test.settled()));
        let _ = tokio::time::timeout(SHUTDOWN_WAIT, async { tokio::join!(reaped, tested) }).await;
    }
}

fn retire(snapshot: &Snapshot) -> Vec<Arc<crate::provider::Provider>> {
    let providers: Vec<_> = snapshot.slots().iter().filter_map(|slot| slot.running()).collect();
    providers.iter().for_each(|provider| drop(provider.liveness.end(End::Retired)));
    providers
}

impl Lease {
    /// The frontend has moved on to other roots, so nothing is kept warm for it.
    pub fn release(&self) {
        let session = &self.snapshot.launcher.session;
        tracing::info!(roots = %describe(session), "a connection changed its roots");
        if lock(&self.supervisor.snapshots).get(session).is_some_and(|shared| shared.leases == 1) {
            retire(&self.snapshot);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(shared) = lock(&self.supervisor.snapshots).get_mut(&self.snapshot.launcher.session) {
            shared.leases = shared.leases.saturating_sub(1);
        }
        if self.snapshot.launcher.session.private.is_some() {
            retire(&self.snapshot);
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.0.visitors.fetch_sub(1, Ordering::Relaxed);
        *lock(&self.0.last_visit) = Instant::now();
        self.0.activity.notify_one();
    }
}

fn describe(session: &Session) -> Shown {
    Shown::line(session.roots.iter().map(|root| root.to_string_lossy()).collect::<Vec<_>>().join(", "))
}
