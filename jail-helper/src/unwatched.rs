//! For systems whose file events arrive late, so that an empty queue proves nothing. No watcher can
//! be had, and the supervisor rescans on every request.

use std::path::Path;

use crate::{Dir, Events};

pub enum Watcher {}
pub enum Readiness {}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watch {}

impl Watcher {
    pub fn new(_max_watches: u32) -> Option<Self> {
        None
    }

    pub fn readiness(&self) -> Option<Readiness> {
        match *self {}
    }

    pub fn is_exhausted(&self) -> bool {
        match *self {}
    }

    pub fn watch(&self, _dir: &Dir, _path: &Path) -> Option<Watch> {
        match *self {}
    }

    pub fn has(&self, watch: Watch) -> bool {
        match watch {}
    }

    pub fn unwatch(&mut self, watch: Watch, _path: &Path) {
        match watch {}
    }

    pub fn drain(&mut self, _events: &mut Events) {
        match *self {}
    }
}

impl Readiness {
    pub async fn wait(&self) -> bool {
        match *self {}
    }
}
