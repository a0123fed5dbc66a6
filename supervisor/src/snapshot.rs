//! One immutable set of roots and grants, with the providers that serve it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use policies::Policy;
use protocol::ipc::Toolchain;

use crate::slot::Slot;
use crate::{Launcher, lock};

type SlotKey = (&'static str, Option<PathBuf>, Toolchain);

pub struct Snapshot {
    pub launcher: Arc<Launcher>,
    /// The whole supervisor's count of launches that followed a failure.
    restarts: Arc<AtomicU64>,
    slots: Mutex<HashMap<SlotKey, Arc<Slot>>>,
}

impl Snapshot {
    pub(crate) fn new(launcher: Launcher, restarts: Arc<AtomicU64>) -> Self {
        Self { launcher: Arc::new(launcher), restarts, slots: Mutex::default() }
    }

    pub(crate) fn slot(
        &self,
        policy: &'static Policy,
        project: Option<PathBuf>,
        toolchain: Toolchain,
    ) -> Arc<Slot> {
        let new = |(_, project, toolchain): &SlotKey| {
            Arc::new(Slot::new(
                self.launcher.clone(),
                policy,
                project.clone(),
                toolchain.clone(),
                self.restarts.clone(),
            ))
        };
        lock(&self.slots).entry((&policy.name, project, toolchain)).or_insert_with_key(new).clone()
    }

    /// The inspector's, under one of its policies.
    pub(crate) fn inspector(&self, policy: &str) -> Arc<Slot> {
        self.slot(
            policies::named(policy).expect("the inspector's policies are shipped"),
            None,
            Toolchain::new(),
        )
    }

    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        lock(&self.slots).values().cloned().collect()
    }
}
