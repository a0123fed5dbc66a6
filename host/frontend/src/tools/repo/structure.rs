use std::cmp::Reverse;

use analysis::{Files, SearchResult};
use messages::search::{EntryKind, Fold, Size, TreeEntry};
use serde::Serialize;

use crate::tools::plumbing::page::ROOM_BYTES;
use crate::tools::prelude::*;

const MAX_PATH_BYTES: usize = 1000;
const MAX_INDENT: usize = 40;
/// Leaves a page's other lines to the summary and the gaps.
const ROOM_ENTRIES: usize = 230;

#[derive(Deserialize, JsonSchema)]
pub struct RepoStructure {
    path: Option<PathBuf>,
    /// Such as *.py or **/cart*
    glob: Option<Vec<String>>,
    format: Option<Format>,
    /// Default: what fits.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Tree,
    Simple,
}

impl Format {
    /// The most that a line usually adds to its path.
    fn overhead(self) -> usize {
        match self {
            Self::Json => 66,
            Self::Tree => 13,
            Self::Simple => 12,
        }
    }
}

impl Tool for RepoStructure {
    const NAME: &'static str = "get_repo_structure";
    const DESCRIPTION: &'static str = "The tree of files, source first, or those that `glob` names. Pass a folded directory as path to open it.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let format = self.format.unwrap_or(Format::Tree);
        let (overhead, is_indented) = (format.overhead(), matches!(format, Format::Tree));
        let fold = match (self.depth, self.paging.limit()) {
            (Some(depth), _) => Fold::AtDepth(depth as usize),
            (None, Some(entries)) => Fold::ToFit { entries, bytes: usize::MAX, overhead, is_indented },
            (None, None) => Fold::ToFit { entries: ROOM_ENTRIES, bytes: ROOM_BYTES, overhead, is_indented },
        };
        let files = Files { path: self.path, globs: self.glob.unwrap_or_default(), include_ignored: false };
        let SearchResult { found: tree, separate_projects } =
            analysis::structure(cx, &files, fold, self.paging.slice()?).await?;
        let status = files.status(cx, "Listed", tree.size.files).await?;
        let rows = tree.entries.items.iter().map(|entry| row(cx, entry, format));
        let page = self.paging.window_of(cx, &tree.entries)?.fill(cx, rows);

        let mut summary = measure(tree.size);
        let mut languages: Vec<_> = tree.languages.iter().collect();
        languages.sort_by_key(|(_, size)| Reverse(size.files));
        if !languages.is_empty() {
            let shares = languages.iter().map(|(name, size)| shown!("{} {}", size.files, Shown::line(name)));
            summary += shown!(" ({})", Shown::join(shares, ", "));
        }
        if tree.folded > 0 {
            summary += shown!(", with {} folded", count(tree.folded, "folder"));
        }
        summary += leaving_out(separate_projects);
        let fields = json!({
            "entries": page.values,
            "total": tree.entries.total,
            "files": tree.size.files,
            "bytes": tree.size.bytes,
            "languages": tree.languages,
            "cursor": page.cursor,
        });
        Ok(Answer::new(status, summary, page.text, fields))
    }
}

/// An entry as JSON, with its path first.
#[derive(Serialize)]
struct Described<'a> {
    path: &'a Shown,
    r#type: EntryKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    folded: bool,
}

fn row(cx: &Context, entry: &TreeEntry, format: Format) -> Row {
    let full_path = cx.label(&entry.path);
    let is_dir = matches!(entry.kind, EntryKind::Directory | EntryKind::Folded);
    let described = Described {
        path: &full_path,
        r#type: if is_dir { EntryKind::Directory } else { entry.kind },
        language: entry.language.as_ref().map(Shown::line),
        files: is_dir.then_some(entry.size.files),
        bytes: (is_dir || entry.kind == EntryKind::File).then_some(entry.size.bytes),
        folded: entry.kind == EntryKind::Folded,
    };
    let value = json!(described);
    let detail = match (entry.kind, format) {
        (EntryKind::Directory, _) => "/".into(),
        (EntryKind::Folded, _) => shown!("/ ({})", count(entry.size.files, "file")),
        (EntryKind::Symlink, _) => " (symlink)".into(),
        (EntryKind::Secret, _) => " (secret)".into(),
        (EntryKind::File, Format::Simple) => Shown::default(),
        (EntryKind::File, _) => shown!(" ({})", bytes(entry.size.bytes)),
    };
    let path = full_path.clone().clipped(MAX_PATH_BYTES);
    let text = match (format, entry.path.file_name()) {
        (Format::Json, _) => {
            Shown::line(serde_json::to_string(&Described { path: &path, ..described }).unwrap_or_default())
        }
        (Format::Tree, Some(name)) if entry.depth > 0 => {
            shown!("{}{}{}", indent(entry.depth.min(MAX_INDENT)), Shown::line(name.display()), detail)
        }
        _ => shown!("{}{}", path, detail),
    };
    Row::bare(text, value)
}

fn measure(size: Size) -> Shown {
    shown!("{}, {}", count(size.files, "file"), bytes(size.bytes))
}

fn bytes(number: u64) -> Shown {
    match number {
        0..1024 => shown!("{} B", number),
        1024..0x10_0000 => shown!("{} KB", number >> 10),
        _ => shown!("{:.1} MB", number as f64 / f64::from(1 << 20)),
    }
}
