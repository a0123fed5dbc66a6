use analysis::{Audit, Context, Covered, Spot, Status, Target};
use protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{count, leaving_out};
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
        comments or strings. Matches that the compiler cannot decide are listed as unresolved. Use it instead of \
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
        let rows = rows.map(|(row, index)| if index < verified { row } else { row.under("Unresolved in") });
        let mut page = window.fill(cx, rows);
        let analysis::Tally { other_symbols, comments_and_strings } = uses.audit.tally;
        if other_symbols + comments_and_strings > 0 && page.cursor.is_none() {
            page.text += &format!(
                "Left out: {}, {comments_and_strings} in comments or strings.",
                count(other_symbols, "namesake")
            );
        }
        let mut fields = uses.counts(cx);
        fields["unresolved"] = page.take_from(verified).into();
        (fields["locations"], fields["cursor"]) = (page.values.into(), page.cursor.into());
        let status = Status::complete(Covered::one("Judged every match of the name"));
        Ok(Answer::new(status, uses.summary(), page.text, fields))
    }
}

pub struct Uses {
    pub audit: Audit,
    /// The verified ones, then the unresolved.
    spots: Vec<Spot>,
    verified: usize,
    files: usize,
    digest: u32,
    pub set_id: String,
}

impl Uses {
    pub async fn of(cx: &Context, target: &Target, include_declaration: Option<bool>) -> Result<Self> {
        let audit = analysis::audit(cx, target).await?;
        let is_wanted =
            |spot: &&Spot| include_declaration != Some(false) || !audit.declarations.contains(spot);
        let mut spots: Vec<_> = audit.verified.iter().filter(is_wanted).cloned().collect();
        let (verified, files) = (spots.len(), spots.chunk_by(|a, b| a.file == b.file).count());
        spots.extend(audit.unresolved.iter().cloned());
        let by_file = spots.chunk_by(|a, b| a.file == b.file);
        let positions = |file: &[Spot]| file.iter().map(|spot| spot.position).collect::<Vec<_>>();
        let digest =
            digest(by_file.map(|file| (cx.label(&file[0].file), positions(file))).collect::<Vec<_>>());
        let declaration =
            audit.declarations.iter().find(|spot| audit.verified.contains(spot)).unwrap_or(&target.spot);
        let set_id = sets::id(cx, declaration, json!({"includeDeclaration": include_declaration}), digest);
        Ok(Self { audit, spots, verified, files, digest, set_id })
    }

    pub fn summary(&self) -> String {
        let Audit { name, separate_projects, .. } = &self.audit;
        let (references, files) = (count(self.verified, "reference"), count(self.files, "file"));
        format!("{references} to `{name}` in {files}{}", leaving_out(*separate_projects))
    }

    pub fn counts(&self, cx: &Context) -> Value {
        json!({
            "total": self.verified,
            "unresolvedTotal": self.audit.unresolved.len(),
            "files": self.files,
            "otherSymbols": self.audit.tally.other_symbols,
            "commentsAndStrings": self.audit.tally.comments_and_strings,
            "precision": cx.precision(),
            "referenceSetId": self.set_id,
        })
    }
}
