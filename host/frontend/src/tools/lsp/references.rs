use std::ops::Range;

use analysis::{Doubt, Ledger, Spot, Target};

use crate::tools::compat::sets;
use crate::tools::plumbing::page::digest;
use crate::tools::prelude::*;

const MAX_OPEN_ROWS: usize = 12;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct References {
    #[serde(flatten)]
    place: Place,
    /// Default: true.
    include_declaration: Option<bool>,
    count_only: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for References {
    const NAME: &'static str = "lsp_references";
    const DESCRIPTION: &'static str = "Every use of a symbol, across packages and import aliases, without namesakes, \
        comments or strings. Matches that may be uses, in templates and settings too, are listed as unresolved. Use it instead of \
        grep before changing or deleting code.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let uses = Uses::of(cx, &self.place.target(cx).await?, self.include_declaration).await?;
        let part = if self.count_only == Some(true) { 0..0 } else { 0..uses.spots.len() };
        let answer = uses.answer(cx, part, &self.paging).await?;
        Ok(if answer.listed("locations") < uses.spots.len() {
            sets::with_references(cx, answer, &uses)
        } else {
            answer
        })
    }
}

pub struct Uses {
    pub ledger: Ledger,
    /// The verified ones, then the unresolved.
    pub spots: Vec<Spot>,
    pub verified: usize,
    /// One for each of the unresolved.
    doubts: Vec<Doubt>,
    files: usize,
    pub digest: u32,
    /// Where the symbol is declared, or else where it was asked about.
    pub anchor: Spot,
    pub include_declaration: Option<bool>,
}

impl Uses {
    pub async fn of(cx: &Context, target: &Target, include_declaration: Option<bool>) -> Result<Self> {
        let ledger = analysis::references(cx, target).await?;
        let is_wanted =
            |spot: &&Spot| include_declaration != Some(false) || !ledger.declarations().contains(spot);
        let uses = ledger.uses();
        let mut spots: Vec<_> = uses.iter().filter(is_wanted).cloned().collect();
        let (verified, files) = (spots.len(), spots.chunk_by(|a, b| a.file == b.file).count());
        let (open, doubts): (Vec<_>, Vec<_>) = ledger.open().unzip();
        spots.extend(open);
        let by_file = spots.chunk_by(|a, b| a.file == b.file);
        let positions = |file: &[Spot]| file.iter().map(|spot| spot.position).collect::<Vec<_>>();
        let digest =
            digest(by_file.map(|file| (cx.label(&file[0].file), positions(file))).collect::<Vec<_>>());
        let declaration = ledger.declarations().iter().find(|spot| uses.contains(spot));
        let anchor = declaration.unwrap_or(&target.spot).clone();
        Ok(Self { ledger, spots, verified, doubts, files, digest, anchor, include_declaration })
    }

    /// Lists a page of that part of `spots`.
    pub async fn answer(&self, cx: &Context, part: Range<usize>, paging: &Paging) -> Result<Answer> {
        let window = paging.window_in(&self.spots[part.clone()], self.digest)?;
        let verified = self.verified - part.start;
        let (rows, names) = tokio::join!(Row::quoting(cx, window.items), cx.enclosing_names(window.items));
        let rows = Row::in_functions(rows?, names).zip(window.start..);
        // The gaps count them by reason, with examples, and a long list would bury the uses.
        let (open, all) = (self.doubts.len(), self.spots.len());
        let folds = open > MAX_OPEN_ROWS && paging.limit().is_none() && window.items.len() == all;
        let rows = rows.map(|(row, index)| match index.checked_sub(verified) {
            Some(open) => (row.doubted(self.doubts[open]).under("Unresolved in"), folds),
            None => (row, false),
        });
        let mut page = window.fill_folding(cx, rows);
        if folds && page.cursor.is_none() {
            page.text += shown!("To list the {} unresolved matches, pass limit {}.\n", open, all);
        }
        let (other_symbols, comments_and_strings) = (self.ledger.namesakes(), self.ledger.prose().len());
        if other_symbols + comments_and_strings > 0 && page.cursor.is_none() {
            let namesakes = count(other_symbols, "namesake");
            page.text += shown!("Left out: {}, {} in comments or strings.", namesakes, comments_and_strings);
        }
        let mut fields = self.counts(cx);
        fields["unresolved"] = page.take_from(verified).into();
        (fields["locations"], fields["cursor"]) = (page.values.into(), page.cursor.into());
        Ok(Answer::new(self.ledger.status(), self.summary(), page.text, fields))
    }

    pub fn summary(&self) -> Shown {
        let (name, separate_projects) = (Shown::line(self.ledger.name()), self.ledger.separate_projects());
        let (references, files) = (count(self.verified, "reference"), count(self.files, "file"));
        shown!("{} to `{}` in {}{}", references, name, files, leaving_out(separate_projects))
    }

    pub fn counts(&self, cx: &Context) -> Value {
        json!({
            "total": self.verified,
            "unresolvedTotal": self.doubts.len(),
            "doubts": self.ledger.doubts(),
            "files": self.files,
            "otherSymbols": self.ledger.namesakes(),
            "commentsAndStrings": self.ledger.prose().len(),
            "precision": cx.precision(),
        })
    }
}
