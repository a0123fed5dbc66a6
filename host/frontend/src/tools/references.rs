use analysis::{Context, Doubt, Ledger, Spot, Target};
use protocol::{Result, Shown};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{count, leaving_out, word};
use super::compat::sets;
use super::page::{Paging, Row, digest};
use super::place::Place;
use super::{Answer, Tool, Toolset};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct References {
    #[serde(flatten)]
    place: Place,
    /// Default: true.
    include_declaration: Option<bool>,
    count_only: Option<bool>,
    /// Set by the aliases that page through one list.
    #[schemars(skip)]
    only: Option<List>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum List {
    Verified,
    Unresolved,
}

impl Tool for References {
    const NAME: &'static str = "lsp_references";
    const TOOLSET: Toolset = Toolset::Lsp;
    const DESCRIPTION: &'static str = "Every use of a symbol, across packages and import aliases, without namesakes, \
        comments or strings. Matches that may be uses, in templates and settings too, are listed as unresolved. Use it instead of \
        grep before changing or deleting code.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let uses = Uses::of(cx, &self.place.target(cx).await?, self.include_declaration).await?;
        let part = match self.only {
            _ if self.count_only == Some(true) => 0..0,
            Some(List::Verified) => 0..uses.verified,
            Some(List::Unresolved) => uses.verified..uses.spots.len(),
            None => 0..uses.spots.len(),
        };
        let window = self.paging.window_in(&uses.spots[part.clone()], uses.digest)?;
        let verified = uses.verified - part.start;
        let rows = Row::quoting(cx, window.items).await?.into_iter().zip(window.start..);
        let rows = rows.map(|(row, index)| match index.checked_sub(verified) {
            Some(open) => doubted(row, uses.doubts[open]).under("Unresolved in"),
            None => row,
        });
        let mut page = window.fill(cx, rows);
        let (other_symbols, comments_and_strings) = (uses.ledger.namesakes(), uses.ledger.prose().len());
        if other_symbols + comments_and_strings > 0 && page.cursor.is_none() {
            let namesakes = count(other_symbols, "namesake");
            page.text += shown!("Left out: {}, {} in comments or strings.", namesakes, comments_and_strings);
        }
        let mut fields = uses.counts(cx);
        fields["unresolved"] = page.take_from(verified).into();
        (fields["locations"], fields["cursor"]) = (page.values.into(), page.cursor.into());
        Ok(Answer::new(uses.ledger.status(), uses.summary(), page.text, fields))
    }
}

/// An open match's row, with the reason why it is open.
pub fn doubted(mut row: Row, doubt: Doubt) -> Row {
    row.value["reason"] = json!(doubt);
    if doubt != Doubt::Unresolved {
        row.text += shown!(" [{}]", word(doubt));
    }
    row
}

pub struct Uses {
    pub ledger: Ledger,
    /// The verified ones, then the unresolved.
    spots: Vec<Spot>,
    verified: usize,
    /// One for each of the unresolved.
    doubts: Vec<Doubt>,
    files: usize,
    digest: u32,
    pub set_id: String,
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
        let declaration =
            ledger.declarations().iter().find(|spot| uses.contains(spot)).unwrap_or(&target.spot);
        let set_id = sets::id(cx, declaration, json!({"includeDeclaration": include_declaration}), digest);
        Ok(Self { ledger, spots, verified, doubts, files, digest, set_id })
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
            "referenceSetId": self.set_id,
        })
    }
}
