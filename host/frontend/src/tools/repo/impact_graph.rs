//! An impact as a Mermaid graph.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use analysis::{Context, Symbol, Touched};
use protocol::Shown;

pub const HEADER: &str = "graph LR";
const MAX_LABEL_BYTES: usize = 120;

/// Each line names its nodes in full, so any page of them is a graph.
pub fn lines(cx: &Context, impact: &Touched) -> Vec<Shown> {
    let symbol = |symbol: &Symbol| {
        node(&symbol.spot, format!("{} ({})", symbol.qualified_name(), cx.label(&symbol.spot.file)))
    };
    let mut lines: Vec<_> = impact.symbols.iter().map(symbol).collect();
    let changed = if let [only] = &lines[..] { only.clone() } else { node("", "the change".into()) };
    let edge = |file: &PathBuf, verb: &'static str| {
        shown!("{} -.->|{}| {}", node(file, cx.label(file).to_string()), verb, changed)
    };
    lines.extend(impact.tests.iter().map(|file| edge(file, "tests")));
    lines.extend(impact.importing_tests.iter().map(|file| edge(file, "may test")));
    for caller in &impact.callers {
        lines.push(shown!("{} --> {}", symbol(&caller.symbol), symbol(&caller.callee)));
    }
    lines.extend(impact.importers.iter().map(|file| edge(file, "imports")));
    lines
}

/// Every character that Mermaid could take for syntax becomes an entity.
fn node(identity: impl Hash, label: String) -> Shown {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    let escape = |c: char| {
        if c.is_alphanumeric() || " ./_-()".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    let label: String = Shown::line(label).clipped(MAX_LABEL_BYTES).as_str().chars().map(escape).collect();
    shown!("n{:010x}[\"{}\"]", hasher.finish() >> 24, Shown::line(label))
}
