//! The supervisor's side of a launch.

use std::sync::OnceLock;

use protocol::Result;

use super::Order;
use crate::unix::helper::Report;
use crate::unix::spawn::{attempt, conclude};
use crate::{Jailed, Layer, Plan, Streams};

const NAMESPACE_REMEDY: &str =
    "optional; allow unprivileged user namespaces to also hide which outside files exist";

/// Why namespaces failed, once they have. They are not tried again.
static NO_NAMESPACES: OnceLock<String> = OnceLock::new();

/// Starts a process under a plan. It dies with the calling thread, so call this on the runtime's own.
pub async fn launch(plan: Plan, streams: Streams) -> Result<Jailed> {
    let mut no_namespaces = if plan.jail.namespaces {
        NO_NAMESPACES.get().cloned()
    } else {
        Some("turned off in config.toml".into())
    };
    let mut order = Order { plan, supervisor: nix::unistd::getpid().as_raw() };
    order.plan.jail.namespaces = no_namespaces.is_none();
    let mut jailed = match attempt(&order, &order.plan, streams).await? {
        (_, Report::NoOptionalLayer(cause), _) => {
            order.plan.jail.namespaces = false;
            let jailed = conclude(attempt(&order, &order.plan, streams).await?, &order.plan)?;
            // Only now is it known that the namespaces were at fault, and not the plan.
            no_namespaces = Some(NO_NAMESPACES.get_or_init(|| cause).clone());
            jailed
        }
        outcome => conclude(outcome, &order.plan)?,
    };
    let namespaces = Layer::required("namespaces", no_namespaces.is_none(), NAMESPACE_REMEDY);
    jailed.layers.0.push(Layer { required: false, detail: no_namespaces, ..namespaces });
    Ok(jailed)
}
