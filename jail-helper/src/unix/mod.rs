//! What Linux and macOS do alike.

mod dir;
pub(crate) mod helper;
pub(crate) mod loader;
mod private;
pub(crate) mod probes;
mod running;
mod socket;
pub(crate) mod spawn;

pub use dir::{Dir, create_file, is_symlink_refusal, stat_of, stat_path, sync_dir};
pub use private::{PrivateDir, account_home, lockable, make_private, make_private_dir, make_private_dirs};
pub use running::{Group, StopRequest, detach, exit_code, own_memory_bytes, stop_request};
pub use socket::{Listener, connect};
