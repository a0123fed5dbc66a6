//! The daemon's log: two files, each capped at half the limit. It holds paths, never content.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use supervisor::RuntimeDir;
use tracing::level_filters::LevelFilter;

use super::Options;

const CURRENT: &str = "daemon.log";
const PREVIOUS: &str = "daemon.log.1";

#[derive(Clone)]
struct CappedLog {
    dir: PathBuf,
    limit: u64,
}

impl Write for CappedLog {
    /// Opens the file for each line, since daemons of other builds share and rotate it.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let current = self.dir.join(CURRENT);
        if current.metadata().is_ok_and(|file| file.len() + line.len() as u64 > self.limit / 2) {
            fs::rename(&current, self.dir.join(PREVIOUS))?;
        }
        File::options().create(true).append(true).open(current)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(runtime: &RuntimeDir, options: &Options) -> anyhow::Result<()> {
    let log = CappedLog { dir: runtime.path().to_path_buf(), limit: options.settings.log_mb.bytes() };
    let level = options.log_level.as_ref().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let subscriber =
        tracing_subscriber::fmt().with_writer(move || log.clone()).with_max_level(level).with_target(false);
    subscriber.try_init().map_err(anyhow::Error::msg)
}

pub fn read(runtime: &RuntimeDir) -> String {
    [PREVIOUS, CURRENT].iter().filter_map(|name| fs::read_to_string(runtime.entry(name)).ok()).collect()
}
