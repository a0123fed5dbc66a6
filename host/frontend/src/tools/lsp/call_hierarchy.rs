use analysis::{Direction, Edge, Hierarchy, Node};
use serde::Serialize;

use crate::tools::compat::sets;
use crate::tools::plumbing::symbol_rows::identity;
use crate::tools::prelude::*;

const MAX_NAME_BYTES: usize = 200;
const MAX_SITE_BYTES: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallHierarchy {
    #[serde(flatten)]
    place: Place,
    /// Callers (incoming), callees (outgoing) or, by default, both.
    direction: Option<Directions>,
    /// Default: 1.
    #[schemars(range(min = 1, max = 6))]
    max_depth: Option<u32>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Directions {
    Both,
    Incoming,
    Outgoing,
}

impl Tool for CallHierarchy {
    const NAME: &'static str = "lsp_call_hierarchy";
    const DESCRIPTION: &'static str =
        "The callers of a function, method or class, and what it calls, to a given depth.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let directions: &[_] = match self.direction {
            None | Some(Directions::Both) => &[Direction::Incoming, Direction::Outgoing],
            Some(Directions::Incoming) => &[Direction::Incoming],
            Some(Directions::Outgoing) => &[Direction::Outgoing],
        };
        let target = self.place.target(cx).await?;
        let Hierarchy { root, edges, other_uses, followed } =
            analysis::call_hierarchy(cx, &target, directions, self.max_depth.unwrap_or(1)).await?;
        let window = self.paging.window(cx, &edges)?;
        let digest = window.digest;
        let rows = window.items.iter().map(|edge| row(cx, edge));
        let mut page = window.fill(cx, rows);
        if other_uses > 0 && page.cursor.is_none() {
            page.text += shown!("Left out: {} without a call. See lsp_references.", count(other_uses, "use"));
        }
        let tally = |&direction: &Direction| {
            let noun = if direction == Direction::Incoming { "caller" } else { "callee" };
            count(edges.iter().filter(|edge| edge.direction == direction).count(), noun)
        };
        let summary = shown!("{} of `{}`", Shown::join(directions.iter().map(tally), " and "), name(&root));
        let fields = json!({
            "symbol": node(cx, &root),
            "calls": page.values,
            "total": edges.len(),
            "otherUses": other_uses,
            "cursor": page.cursor,
        });
        let status = Status::covering(
            Covered::many("Followed the calls of", followed, "function"),
            "No call was followed.",
        );
        let answer = Answer::new(status, summary, page.text, fields);
        let arguments = json!({"direction": self.direction, "maxDepth": self.max_depth});
        Ok(sets::with_calls(cx, answer, &target.spot, arguments, digest))
    }
}

fn name(node: &Node) -> Shown {
    Shown::line([&node.containers[..], std::slice::from_ref(&node.name)].concat().join("."))
        .clipped(MAX_NAME_BYTES)
}

fn node(cx: &Context, node: &Node) -> Value {
    Row::at(cx, &node.spot, "".into(), identity(&node.name, &node.kind, &node.containers)).value
}

/// A library's path is long, and lsp_definition gives it where it matters.
fn describe(cx: &Context, node: &Node) -> Shown {
    match (cx.root_of(&node.spot.file), node.spot.file.file_name()) {
        (None, Some(file)) => shown!("{} (external, in {})", name(node), Shown::line(file.display())),
        _ if node.kind == "file" => shown!("{} (outside any named function)", cx.label(&node.spot.file)),
        _ => shown!("{} ({})", name(node), Shown::line(cx.describe(&node.spot))),
    }
}

fn row(cx: &Context, edge: &Edge) -> Row {
    let (title, near, far) = match edge.direction {
        Direction::Incoming => ("Callers", &edge.to, &edge.from),
        Direction::Outgoing => ("Callees", &edge.from, &edge.to),
    };
    let sites: Vec<_> = edge.sites.iter().map(|site| cx.location(site)).collect();
    let mut lines: Vec<_> = sites
        .iter()
        .map(|site| site.cell.map_or(site.line.to_string(), |cell| format!("{} of cell {cell}", site.line)))
        .collect();
    lines.dedup();
    Row {
        heading: shown!("{} of {}", title, describe(cx, near)),
        text: shown!(
            "  {}, called on line {}{}",
            describe(cx, far),
            Shown::line(lines.join(", ")).clipped(MAX_SITE_BYTES),
            if edge.repeats { "; listed before" } else { "" }
        ),
        value: json!({
            "direction": edge.direction,
            "depth": edge.depth,
            "from": node(cx, &edge.from),
            "to": node(cx, &edge.to),
            "sites": sites,
        }),
    }
}
