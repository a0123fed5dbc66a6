//! Builds a tool's text from parts that are safe to show, so that forgetting to escape does not compile.

use messages::scan::{Severity, Verdict};
use protocol::Shown;

/// Like `format!`, but it makes a [`Shown`] and every argument must be [`Safe`]. `concat!` stops the
/// template from capturing a variable, which would get past that check.
macro_rules! shown {
    ($template:literal $(, $part:expr)* $(,)?) => {
        protocol::Shown::block(&format!(concat!($template) $(, $crate::tools::plumbing::text::safe(&$part))*))
    };
}

/// Text that is already escaped, or that cannot come from a repository.
#[diagnostic::on_unimplemented(note = "escape it with `Shown::line` or `Shown::block`")]
pub trait Safe {}

impl Safe for Shown {}
impl Safe for &'static str {}
impl Safe for u32 {}
impl Safe for u64 {}
impl Safe for usize {}
impl Safe for f64 {}
impl Safe for Severity {}
impl Safe for Verdict {}
impl<T: Safe> Safe for &T {}

pub fn safe<T: Safe>(part: &T) -> &T {
    part
}
