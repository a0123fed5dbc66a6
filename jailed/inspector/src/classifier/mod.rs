//! A local Hugging Face text classifier, which only a build with the `guard-model` feature can load.

#[cfg(feature = "guard-model")]
mod deberta;

use std::ops::Range;

#[cfg(feature = "guard-model")]
pub use deberta::Classifier;

/// As much of a text as the model reads at once.
pub struct Window {
    pub bytes: Range<usize>,
    pub tokens: Vec<u32>,
    /// Where the following window starts, which is inside this one.
    pub next: Option<usize>,
}

#[cfg(not(feature = "guard-model"))]
pub enum Classifier {}

#[cfg(not(feature = "guard-model"))]
impl Classifier {
    pub fn load(_: &protocol::inspector::GuardModel) -> anyhow::Result<Self> {
        anyhow::bail!("this glovebox was built without it. Build it with `--features guard-model`")
    }

    pub fn window(&self, _: &str, _: usize) -> anyhow::Result<Window> {
        match *self {}
    }

    pub fn score(&self, _: &Window) -> anyhow::Result<f32> {
        match *self {}
    }
}
