//! A name as a caller writes it, and the declarations that it fits.

use messages::inspect::Declaration;
use messages::names::{Fit, FitQualifiers};
use protocol::Result;

use crate::Context;

pub(crate) struct Name<'a> {
    pub whole: &'a str,
    pub qualifiers: Vec<&'a str>,
    pub last: &'a str,
}

impl<'a> Name<'a> {
    /// Callers join names with `.` or `::`, whatever the language.
    pub fn new(whole: &'a str) -> Self {
        let mut qualifiers: Vec<_> = whole.split("::").flat_map(|part| part.split('.')).collect();
        let last = qualifiers.pop().unwrap_or(whole);
        Self { whole, qualifiers, last }
    }

    /// `shop.Cart` for `shop.Cart.add`.
    pub fn owner(&self) -> Option<Self> {
        let (last, qualifiers) = self.qualifiers.split_last()?;
        let whole = self.whole[..self.whole.len() - self.last.len()].trim_end_matches(['.', ':']);
        Some(Self { whole, qualifiers: qualifiers.to_vec(), last })
    }

    /// How well the qualifiers describe each declaration.
    pub async fn fits(&self, cx: &Context, declarations: &[Declaration]) -> Result<Vec<Fit>> {
        if self.qualifiers.is_empty() || declarations.is_empty() {
            return Ok(vec![Fit::Exact; declarations.len()]);
        }
        cx.inspect(&FitQualifiers {
            qualifiers: self.qualifiers.iter().map(ToString::to_string).collect(),
            declarations: declarations.iter().map(|it| (it.file.clone(), it.containers.clone())).collect(),
        })
        .await
    }

    /// The declarations of this name that its qualifiers describe best.
    pub async fn best(&self, cx: &Context, mut declarations: Vec<Declaration>) -> Result<Vec<Declaration>> {
        declarations.retain(|Declaration { name, kind, containers, .. }| {
            // A class's name alone does not mean its constructor.
            let bears_class_name = kind == "constructor" && containers.last() == Some(name);
            name == self.last && (!bears_class_name || self.qualifiers.last() == Some(&self.last))
        });
        let fits = self.fits(cx, &declarations).await?;
        let best = fits.iter().copied().max().filter(|best| *best != Fit::No);
        Ok(declarations
            .into_iter()
            .zip(fits)
            .filter(|(_, fit)| Some(*fit) == best)
            .map(|(it, _)| it)
            .collect())
    }
}
