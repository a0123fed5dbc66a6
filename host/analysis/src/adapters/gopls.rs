//! gopls.

use super::{Adapter, Strays};

pub struct Gopls;

impl Adapter for Gopls {
    fn strays(&self) -> Strays {
        Strays::Kin
    }
}
