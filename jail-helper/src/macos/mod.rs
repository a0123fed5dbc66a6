//! The macOS jail: one sandbox profile, and a sentinel that ends it with the supervisor.

mod confine;
mod files;
mod process;
mod sentinel;

pub use confine::confine;
pub use files::true_spelling;
pub(crate) use files::{SEARCH, open_beneath, open_canonical_dir, path_through, watch_until};
pub use process::own_executable;
pub(crate) use process::{
    close_descriptors_from, deleted_open_bytes, group_members, read_environment, set_name, usage,
};
use protocol::Result;
use serde::{Deserialize, Serialize};

pub use crate::unbrokered::Broker;
use crate::unix::spawn::{attempt, conclude};
pub use crate::unix::*;
use crate::{Jailed, Plan, Streams};

#[derive(Serialize, Deserialize)]
struct Order {
    plan: Plan,
    supervisor: u32,
}

/// Starts a process under a plan. It dies with this one.
pub async fn launch(plan: Plan, streams: Streams) -> Result<Jailed> {
    let order = Order { plan, supervisor: std::process::id() };
    conclude(attempt(&order, &order.plan, streams).await?, &order.plan)
}
