//! What a host meets: its own quirks, the listed tools, and other servers' tool names.

mod compat;
mod hosts;
mod tool_reference;
