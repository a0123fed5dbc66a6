//! Rename and quick fixes. The editor makes the edits, and glovebox writes nothing.

use analysis::editor::Changes;
use analysis::{Severity, first_of};
use protocol::uri::to_path;
use protocol::{Code, Result};
use serde_json::{Map, Value, json};

use super::buffers::are_alike;
use super::columns::Range;
use super::job::Job;
use super::markdown::line;

const MAX_NAMED: usize = 3;

pub async fn prepare_rename(job: &Job<'_>) -> Result<Option<Range>> {
    let target = job.target("/position").await?;
    let name = job.cx.name_ranges(std::slice::from_ref(&target.spot)).await?.pop();
    Ok(name.filter(|name| !name.is_empty()).map(Range::from))
}

pub async fn rename(job: &Job<'_>) -> Result<Value> {
    let (cx, new_name) = (job.cx, job.param::<String>("/newName")?);
    let rename = analysis::rename(cx, &job.target("/position").await?, new_name.trim()).await?;
    let (changes, bases) = rename.changes(cx, new_name.trim()).await?;
    // The editor may have opened or closed a buffer since it asked, and no version guards those.
    let latest = job.editor.buffers.borrow().clone();
    let open = Vec::from_iter(latest.iter().map(|(uri, buffer)| (to_path(uri), buffer)));
    for (file, base) in bases {
        let uri = job.uri_of(file);
        let (path, earlier) = (to_path(&uri), job.buffers.get(&uri));
        let present = open.iter().filter(|(other, _)| *other == path).map(|(_, buffer)| *buffer);
        let was_closed = earlier.is_some() && latest.get(&uri).is_none();
        if was_closed || present.chain(earlier).any(|buffer| !are_alike(&buffer.text, base)) {
            return Err(Code::FileChanged.because(format!(
                "the edits do not fit the buffer of {}. Save it, and rename again",
                cx.label(file)
            )));
        }
    }
    let errors = rename.preview.diagnostics.iter().filter(|added| added.severity == Severity::Error);
    let errors =
        Vec::from_iter(errors.map(|error| format!("{} ({})", cx.describe(&error.spot), error.message)));
    if !errors.is_empty() {
        cx.add_gap(format!("It adds errors: {}.", first_of(MAX_NAMED, errors.into_iter())));
    }
    Ok(workspace_edit(job, changes))
}

pub async fn quick_fixes(job: &Job<'_>) -> Result<Vec<Value>> {
    let only: Option<Vec<String>> = job.param("/context/only")?;
    if only.is_some_and(|kinds| !kinds.iter().any(|kind| ["", "quickfix"].contains(&kind.as_str()))) {
        return Ok(Vec::new());
    }
    let (source, Range { start, end }) = (job.source().await?, job.param("/range")?);
    let mut actions = Vec::new();
    for fix in analysis::editor::quick_fixes(job.cx, &source, start..end).await? {
        if fix.changes.keys().any(|file| job.begun.refused.contains_key(file)) {
            continue;
        }
        // The user sees an edit in the present buffer, and may miss one elsewhere. A long title could hide this.
        let others = Vec::from_iter(fix.changes.keys().filter(|file| **file != source.file));
        let title = match others.is_empty() {
            true => fix.title,
            false => {
                format!("In {}: {}", first_of(MAX_NAMED, others.iter().map(|it| job.cx.label(it))), fix.title)
            }
        };
        actions.push(json!({
            "title": line(&title),
            "kind": "quickfix",
            // An editor can apply a preferred fix without showing it.
            "isPreferred": fix.is_preferred && others.is_empty(),
            "edit": workspace_edit(job, fix.changes),
        }));
    }
    Ok(actions)
}

/// With a version, an editor refuses the edits once the buffer has changed.
fn workspace_edit(job: &Job<'_>, changes: Changes) -> Value {
    let files = changes.into_iter().map(|(file, edits)| {
        let edits =
            edits.into_iter().map(|edit| json!({"range": Range::from(edit.range), "newText": edit.text}));
        (job.uri_of(&file), Value::from_iter(edits))
    });
    if !job.editor.client.can("/workspace/workspaceEdit/documentChanges") {
        return json!({"changes": Map::from_iter(files)});
    }
    let document = |(uri, edits): (String, Value)| {
        let version = job.buffers.get(&uri).and_then(|buffer| buffer.version);
        json!({"textDocument": {"uri": uri, "version": version}, "edits": edits})
    };
    json!({"documentChanges": Value::from_iter(files.map(document))})
}
