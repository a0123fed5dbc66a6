//! Decides what may be a root or a grant, asks a person before a root is added, finds programs and installs
//! providers. It takes no word from a repository.

pub mod authorization;
pub mod install;
mod programs;
pub mod protected;
mod roots;
pub mod settings;
mod toolchain;

pub use programs::Programs;
pub use roots::{JailFlags, Launch, Offered, directory};
pub use toolchain::Finder;
