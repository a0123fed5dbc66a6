use analysis::{Reservation, Unused};

use crate::tools::plumbing::symbol_rows::symbol_row;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct FindDeadCode {
    /// A file or directory. Default: all.
    path: Option<PathBuf>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for FindDeadCode {
    const NAME: &'static str = "find_dead_code";
    const DESCRIPTION: &'static str = "Symbols that nothing uses. Those certain to be dead come first, apart from \
        exports, entry points, overrides and others that may still be needed.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (unused, examined) = analysis::dead_code(cx, self.path.as_deref()).await?;
        let certain = unused.iter().filter(|unused| unused.reservation.is_none()).count();
        let window = self.paging.window(cx, &unused)?;
        let rows = window.items.iter().map(|unused| row(cx, unused));
        let mut page = window.fill(cx, rows);
        let uncertain = page.take_from(certain);
        let fields = json!({
            "certain": page.values,
            "uncertain": uncertain,
            "total": unused.len(),
            "certainTotal": certain,
            "examined": examined,
            "cursor": page.cursor,
        });
        let (symbols, doubted) = (count(examined, "symbol"), unused.len() - certain);
        let summary =
            shown!("Of {}, {} certainly dead and {} unused but in doubt", symbols, certain, doubted);
        let status =
            Status::covering(Covered::many("Examined", examined, "symbol"), "No symbol was examined.");
        Ok(Answer::new(status, summary, page.text, fields))
    }
}

fn row(cx: &Context, Unused { symbol, reservation, doubts }: &Unused) -> Row {
    let mut row = symbol_row(cx, symbol, &symbol.qualified_name());
    let title = match reservation {
        None => "Certainly dead",
        Some(Reservation::Export) => "Exported or public",
        Some(Reservation::EntryPoint) => "Possible entry points",
        Some(Reservation::Override) => "Possible overrides",
        Some(Reservation::SideEffect) => "With side effects",
        Some(Reservation::Generated) => "Generated",
        Some(Reservation::Dynamic) => "Possibly looked up by name",
        Some(Reservation::Unresolved) => "With unresolved matches",
    };
    row.value["startLine"] = cx.line_number(&symbol.spot.file, symbol.extent.start.line).1.into();
    row.value["endLine"] = cx.line_number(&symbol.spot.file, symbol.extent.end.line).1.into();
    if reservation.is_some() {
        row.value["reason"] = json!(reservation);
        row.value["doubts"] = json!(doubts);
    }
    row.under(shown!("{}, in", title))
}
