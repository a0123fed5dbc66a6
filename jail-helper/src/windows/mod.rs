//! The Windows jail: an AppContainer with no capabilities, in a job. Windows confines a process only
//! as it is created, so the supervisor does that itself, and holds the job's one handle.

mod child;
mod dir;
pub mod grants;
mod group;
mod job;
mod launch;
mod paths;
mod pipe;
mod private;
pub(crate) mod probes;
mod running;
mod security;
mod spawn;
mod token;
mod win32;

pub use child::Child;
pub use dir::{Dir, create_file, is_symlink_refusal, stat_of, stat_path, sync_dir};
pub use group::Group;
pub use launch::{confine, launch};
pub use paths::{resolve, true_spelling};
pub use pipe::{Listener, connect};
pub use private::{PrivateDir, account_home, lockable, make_private, make_private_dir, make_private_dirs};
pub use running::{StopRequest, detach, exit_code, own_executable, own_memory_bytes, stop_request};

pub use crate::unbrokered::Broker;
