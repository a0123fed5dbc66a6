//! For systems that cannot hold an open for the supervisor to decide. Their grants are fixed at launch.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::Asked;

pub enum Broker {}

impl Broker {
    #[cfg(unix)]
    pub(crate) fn new(_: [std::os::fd::OwnedFd; 2]) -> Option<Self> {
        None
    }

    pub fn serve(self, _: impl FnMut(&Self, &Asked) -> Option<File> + Send + 'static) -> std::io::Result<()> {
        match self {}
    }

    pub fn open(&self, _: &Asked, _: impl Fn(&Path) -> bool) -> Option<(PathBuf, File)> {
        match *self {}
    }
}
