use analysis::Relation;

use crate::tools::prelude::*;

/// A few definitions come with their next lines, which often spares a read.
const MAX_WITH_CONTEXT: usize = 3;
const CONTEXT_LINES: u32 = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Definition {
    #[serde(flatten)]
    place: Place,
    /// What to find. Default: definition.
    kind: Option<Kind>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Definition,
    Type,
    Implementation,
}

impl Tool for Definition {
    const NAME: &'static str = "lsp_definition";
    const DESCRIPTION: &'static str = "Where a symbol is defined, with the first lines there; also its type's \
        definition, or its implementations. Follows imports into dependencies.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (relation, noun) = match self.kind {
            None | Some(Kind::Definition) => (Relation::Definition, "definition"),
            Some(Kind::Type) => (Relation::Type, "type definition"),
            Some(Kind::Implementation) => (Relation::Implementation, "implementation"),
        };
        let target = self.place.target(cx).await?;
        let spots = analysis::definitions(cx, &target, relation).await?;
        let window = self.paging.window(cx, &spots)?;
        let context_lines = if spots.len() <= MAX_WITH_CONTEXT { CONTEXT_LINES } else { 0 };
        let blocks = cx.blocks(window.items, context_lines).await?;
        let rows = window.items.iter().zip(blocks).map(|(spot, (text, following))| {
            let mut row = Row::at(cx, spot, text.clone(), json!({"text": text}));
            row.text = Shown::join([row.text].into_iter().chain(following), "\n    | ");
            row
        });
        let page = window.fill(cx, rows);
        let fields = json!({"locations": page.values, "total": spots.len(), "precision": cx.precision(), "cursor": page.cursor});
        let status = Status::complete(Covered::one("Asked the language server"));
        let summary = shown!("{} of {}", count(spots.len(), noun), subject(cx, &target));
        Ok(Answer::new(status, summary, page.text, fields))
    }
}
