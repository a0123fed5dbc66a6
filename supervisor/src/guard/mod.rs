//! What may pass between a provider and the rest of glovebox.

mod channel;
mod filter;

pub use channel::{Guarded, Inspector, refused};
pub use filter::{Filter, not_allowed};
