//! gopls.

use super::{Adapter, DeadCode, Strays};

pub struct Gopls;

impl Adapter for Gopls {
    fn is_about_an_unbuilt_file(&self, error: &protocol::Error) -> bool {
        error.message.contains("no package metadata")
    }

    fn dead_code(&self) -> DeadCode {
        DeadCode::WithoutNamesakes
    }

    fn strays(&self) -> Strays {
        Strays::Kin
    }
}
