//! What a change would touch, and what nothing uses.

mod analyze_impact;
mod dead_code;
