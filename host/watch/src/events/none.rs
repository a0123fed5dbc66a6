//! For systems whose file events arrive late, so that an empty queue proves nothing. macOS's only sound
//! barrier is a file written in the root. No watcher can be had, and each call rescans.

use std::path::Path;

use super::Events;

pub enum Watcher {}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watch {}

impl Watcher {
    pub fn new(_max_watches: u32) -> Option<Self> {
        None
    }

    pub fn shortfall(&self) -> Option<&'static str> {
        match *self {}
    }

    pub fn watch(&self, _dir: &Path, _device: u64) -> Option<Watch> {
        match *self {}
    }

    pub fn has(&self, watch: Watch) -> bool {
        match watch {}
    }

    pub fn unwatch(&self, watch: Watch, _dir: &Path) {
        match watch {}
    }

    pub fn drain(&self, _events: &mut Events) -> bool {
        match *self {}
    }
}
