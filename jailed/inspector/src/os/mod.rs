//! The calls for writing that differ between systems. Each system's module exports the same names.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    Both,
}
