//! Hover, completion and signature help, which are one server's own answers. The structs here are the
//! allow-list: a field that they lack is dropped.

use std::sync::Weak;

use analysis::editor::is_plain_text;
use protocol::position::{byte_offset, lines};
use protocol::{Position, Result};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::columns::Range;
use super::job::Job;
use super::markdown::{Documentation, line, tidy};
use super::methods::raw;
use crate::workspace::Attached;

const HOVER_FORMATS: &str = "/textDocument/hover/contentFormat";
const COMPLETION_FORMATS: &str = "/textDocument/completion/completionItem/documentationFormat";
const SIGNATURE_FORMATS: &str = "/textDocument/signatureHelp/signatureInformation/documentationFormat";
/// LSP's `insertTextFormat` for a snippet. Some editors run the code in one.
const SNIPPET: u8 = 2;

#[derive(Serialize, Deserialize)]
pub struct Hover {
    contents: Documentation,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
}

async fn ask_at<T: DeserializeOwned>(job: &Job<'_>, method: &str, context: Option<Value>) -> Result<T> {
    let mut params = json!({"position": job.param::<Position>("/position")?});
    context.into_iter().for_each(|context| params["context"] = context);
    job.cx.ask_server(&job.source().await?, method, params).await
}

pub async fn hover(job: &Job<'_>) -> Result<Option<Hover>> {
    let mut hover: Option<Hover> = ask_at(job, "textDocument/hover", None).await?;
    hover.iter_mut().for_each(|it| it.contents.defuse(job.editor.client.shows_markdown(HOVER_FORMATS)));
    Ok(hover.filter(|hover| !hover.contents.is_empty()))
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    #[serde(alias = "insert")]
    range: Range,
    new_text: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct LabelDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    label_details: Option<LabelDetails>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    /// Rewriting a whole list's would hold up typing, so it waits until the item is resolved.
    #[serde(skip_serializing)]
    documentation: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preselect: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sort_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    filter_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    insert_text: Option<String>,
    #[serde(skip_serializing)]
    insert_text_format: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text_edit: Option<Edit>,
    /// LSP keeps these in the document that was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_text_edits: Option<Vec<Edit>>,
    /// The server's own, which stays here.
    #[serde(skip_serializing)]
    data: Option<Box<RawValue>>,
    /// What the editor gets in its place: the number of the list, and the item's index in it.
    #[serde(rename(serialize = "data"), skip_deserializing, skip_serializing_if = "Option::is_none")]
    ticket: Option<(u64, usize)>,
}

impl Item {
    /// Says whether the item may be offered.
    fn defuse(&mut self) -> bool {
        let details = self.label_details.iter_mut().flat_map(|it| [&mut it.detail, &mut it.description]);
        let shown = [&mut self.detail, &mut self.sort_text, &mut self.filter_text];
        shown.into_iter().chain(details).flatten().for_each(tidy);
        let edits = self.text_edit.iter().chain(self.additional_text_edits.iter().flatten());
        let mut inserted = edits.map(|edit| &edit.new_text).chain(&self.insert_text).chain([&self.label]);
        self.insert_text_format != Some(SNIPPET) && inserted.all(|text| is_plain_text(text))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct List {
    #[serde(default)]
    is_incomplete: bool,
    #[serde(default)]
    items: Vec<Item>,
}

/// A list, its items alone, or nothing. Serde's own way to try several forms would read each item twice.
struct AnyList(List);

impl<'de> Deserialize<'de> for AnyList {
    fn deserialize<D: Deserializer<'de>>(answer: D) -> Result<Self, D::Error> {
        answer.deserialize_any(Self(List::default())).map(Self)
    }
}

impl<'de> Visitor<'de> for AnyList {
    type Value = List;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("completions")
    }

    fn visit_unit<E>(self) -> Result<List, E> {
        Ok(self.0)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<List, A::Error> {
        Ok(List { items: Vec::deserialize(SeqAccessDeserializer::new(items))?, ..self.0 })
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<List, A::Error> {
        List::deserialize(MapAccessDeserializer::new(fields))
    }
}

/// The last list of completions, for resolving its items.
#[derive(Default)]
pub struct Offered {
    pub uri: String,
    number: u64,
    items: Vec<Item>,
    /// An item can hold unsaved text, so it goes back only to the providers that made it.
    connection: Weak<Attached>,
}

pub async fn completion(job: &Job<'_>) -> Result<Box<RawValue>> {
    let trigger = job.params["context"]["triggerCharacter"].as_str();
    if trigger.is_some_and(|typed| typed != ".") && !follows_path_separator(job).await? {
        return raw(List::default());
    }
    let context = match trigger {
        Some(".") => json!({"triggerKind": 2, "triggerCharacter": "."}),
        _ => json!({"triggerKind": 1}),
    };
    let AnyList(mut list) = ask_at(job, "textDocument/completion", Some(context)).await?;
    list.items.retain_mut(Item::defuse);
    let mut offered = job.editor.offered.borrow_mut();
    let number = offered.number + 1;
    for (index, item) in list.items.iter_mut().enumerate() {
        item.ticket = Some((number, index));
    }
    let reply = raw(&list);
    *offered = Offered { uri: job.uri.into(), number, items: list.items, connection: job.connection() };
    reply
}

/// All languages share one list of trigger characters, but `::` and `->` lead to a member in only some.
async fn follows_path_separator(job: &Job<'_>) -> Result<bool> {
    let Position { line, character } = job.param("/position")?;
    let text = job.buffers.get(job.uri).and_then(|buffer| lines(&buffer.text).nth(line as usize));
    let before = text.map_or("", |text| &text[..byte_offset(text, character)]);
    Ok(match job.source().await?.language.as_str() {
        "cpp" => before.ends_with("::") || before.ends_with("->"),
        "rust" | "java" => before.ends_with("::"),
        _ => false,
    })
}

/// An item that cannot be resolved goes back as it came.
pub async fn resolve(job: &Job<'_>) -> Result<Value> {
    let known = job.param::<(u64, usize)>("/data").ok().and_then(|(number, index)| {
        let offered = job.editor.offered.borrow();
        let is_current = offered.number == number && offered.connection.ptr_eq(&job.connection());
        offered.items.get(index).filter(|_| is_current).cloned()
    });
    let Some(mut item) = known else { return Ok(job.params.clone()) };
    if let Some(data) = item.data.as_ref().and_then(|data| serde_json::from_str(data.get()).ok()) {
        let mut params = json!(item);
        params["data"] = data;
        let answer = job.cx.ask_server::<Item>(&job.source().await?, "completionItem/resolve", params).await;
        if let Some(more) = answer.ok().and_then(|mut more| more.defuse().then_some(more)) {
            item.detail = more.detail.or(item.detail);
            item.documentation = more.documentation.or(item.documentation);
            item.additional_text_edits = more.additional_text_edits.or(item.additional_text_edits);
        }
    }
    let mut resolved = json!(item);
    if let Some(mut text) =
        item.documentation.and_then(|it| serde_json::from_str::<Documentation>(it.get()).ok())
    {
        text.defuse(job.editor.client.shows_markdown(COMPLETION_FORMATS));
        resolved["documentation"] = json!(text);
    }
    Ok(resolved)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignatureHelp {
    signatures: Vec<Signature>,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_signature: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_parameter: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Signature {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    documentation: Option<Documentation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<Vec<Parameter>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_parameter: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Parameter {
    /// A part of the signature's label, or that part's two offsets.
    label: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    documentation: Option<Documentation>,
}

pub async fn signature_help(job: &Job<'_>) -> Result<Option<SignatureHelp>> {
    let context = json!({"triggerKind": 1, "isRetrigger": false});
    let mut help: Option<SignatureHelp> = ask_at(job, "textDocument/signatureHelp", Some(context)).await?;
    let shows_markdown = job.editor.client.shows_markdown(SIGNATURE_FORMATS);
    for Signature { label, documentation, parameters, .. } in
        help.iter_mut().flat_map(|it| &mut it.signatures)
    {
        for parameter in parameters.iter_mut().flatten() {
            // Offsets would be off once the label is escaped.
            let offsets = <[u32; 2]>::deserialize(&parameter.label).ok();
            let part = offsets
                .and_then(|[start, end]| label.get(byte_offset(label, start)..byte_offset(label, end)));
            parameter.label = line(part.or(parameter.label.as_str()).unwrap_or_default()).into();
            parameter.documentation.iter_mut().for_each(|text| text.defuse(shows_markdown));
        }
        tidy(label);
        documentation.iter_mut().for_each(|text| text.defuse(shows_markdown));
    }
    Ok(help)
}
