//! JSON-RPC over standard input and output, one request at a time.

use std::io::{self, BufRead, Write};

use protocol::edit::{Apply, Render, Respell, Undo};
use protocol::git::{
    CompareWorktree, Diff, Diverge, FindCommit, FindMergeBase, ListBranches, ListCommits, ReadBaseline,
    ReadHead,
};
use protocol::inspect::{
    Classify, DescribeProject, FindDeclarationAt, FindDeclarations, FindDefaultImports, FindWord, FindWordIn,
    IndexStamp, IsImported, ListDeclarations, ListFiles, ListImports, Method, Options, SetTracked,
    TrackedFiles,
};
use protocol::reshape::{PlanExtraction, PlanInlining, PlanMove, Statements};
use protocol::scan::{FlagQuoted, ScanPath, ScanText, ValidateInput};
use protocol::search::{ListTree, NameAt, SearchSyntax, SearchText};
use protocol::usage::{DescribeFiles, FindEnclosing, FindReach, ListSuspects};
use protocol::{Shown, frame, uri};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::edit::plans;
use crate::git::{Indexes, baseline, branches, diff, history, store, worktree};
use crate::scan::Scanner;
use crate::workspace::{Change, Workspace};
use crate::{edit, repo, search, usage};

/// Room for the tracked list of the largest repositories.
const MAX_FRAME_BYTES: u64 = 256 << 20;
/// More threads gain little, and each counts against the jail's limits.
const MAX_THREADS: usize = 4;

const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const REQUEST_FAILED: i32 = -32803;
const FILE_CHANGED: u8 = 2;

/// Answers requests until standard input ends.
pub fn serve() -> io::Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    // With this thread in the pool, a small job never waits for another thread to wake.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
    pool.build_global().map_err(io::Error::other)?;
    serve_on(io::stdin().lock(), io::stdout().lock())
}

/// [`serve`], on other streams.
pub fn serve_on(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut server = Server::default();
    while let Some(body) = frame::read_blocking(&mut input, MAX_FRAME_BYTES)? {
        if let Some(response) = server.receive(&body) {
            output.write_all(&frame::encode(&response)?)?;
            output.flush()?;
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Response {
    jsonrpc: &'static str,
    id: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Result(Box<RawValue>),
    Error(Failure),
}

#[derive(Serialize)]
struct Failure {
    code: i32,
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Initialize {
    initialization_options: Options,
}

#[derive(Deserialize)]
struct FileEvents {
    changes: Vec<FileEvent>,
}

#[derive(Deserialize)]
struct FileEvent {
    uri: String,
    r#type: u8,
}

#[derive(Default)]
struct Server {
    indexes: Indexes,
    scanner: Scanner,
    workspace: Workspace,
}

impl Server {
    fn receive(&mut self, body: &[u8]) -> Option<Response> {
        let (id, answer) = match serde_json::from_slice::<Message>(body) {
            Ok(message) => {
                let (method, params) = (message.method?, message.params.map_or("null", RawValue::get));
                let Some(id) = message.id else {
                    self.notify(&method, params);
                    return None;
                };
                (id, self.request(&method, params))
            }
            Err(error) => {
                let message = format!("a malformed message: {error}");
                (Value::Null, Err(Failure { code: PARSE_ERROR, message }))
            }
        };
        Some(Response { jsonrpc: "2.0", id, outcome: answer.map_or_else(Outcome::Error, Outcome::Result) })
    }

    fn notify(&mut self, method: &str, params: &str) {
        if method != "workspace/didChangeWatchedFiles" {
            return;
        }
        let change = |event: FileEvent| {
            Some(Change { path: uri::to_path(&event.uri)?, in_place: event.r#type == FILE_CHANGED })
        };
        let events = serde_json::from_str::<FileEvents>(params).ok();
        match events.and_then(|events| events.changes.into_iter().map(change).collect::<Option<Vec<_>>>()) {
            Some(changes) => self.workspace.apply(&changes),
            // Something changed, and there is no telling what.
            None => self.workspace.forget_files(),
        }
    }

    fn request(&mut self, method: &str, params: &str) -> Result<Box<RawValue>, Failure> {
        let Self { indexes, scanner, workspace } = self;
        match method {
            "initialize" => {
                let options = decode::<Initialize>(params)?.initialization_options;
                crate::languages::users::add(&options.languages);
                *scanner = Scanner::new(options.clone());
                *workspace = Workspace::new(options);
                encode(Ok(serde_json::json!({ "capabilities": {} })))
            }
            DescribeProject::METHOD => encode(Ok(crate::projects::describe(&decode(params)?))),
            IndexStamp::NAME => answer(params, |r: IndexStamp| indexes.state(&r.project)),
            TrackedFiles::NAME => answer(params, |r: TrackedFiles| indexes.tracked(&r.project)),
            ReadHead::NAME => answer(params, |r: ReadHead| Ok(branches::head(&r))),
            ListBranches::NAME => answer(params, |r: ListBranches| Ok(branches::list(&r))),
            FindCommit::NAME => answer(params, |r: FindCommit| Ok(store::find_commit(&r))),
            ListCommits::NAME => answer(params, |r: ListCommits| Ok(history::list(&r, &workspace.options))),
            FindMergeBase::NAME => answer(params, |r: FindMergeBase| Ok(branches::merge_base(&r))),
            Diverge::NAME => answer(params, |r: Diverge| Ok(branches::diverge(&r))),
            ReadBaseline::NAME => answer(params, |r: ReadBaseline| Ok(baseline::read(&r))),
            Diff::NAME => answer(params, |r: Diff| Ok(diff::changes(r, &workspace.options))),
            CompareWorktree::NAME => {
                answer(params, |r: CompareWorktree| Ok(worktree::compare(&r, &workspace.options)))
            }
            SetTracked::NAME => answer(params, |r: SetTracked| {
                workspace.set_tracked(r.project, r.files);
                Ok(())
            }),
            ListFiles::NAME => answer(params, |r: ListFiles| search::files(workspace, &r)),
            FindWord::NAME => answer(params, |r: FindWord| search::word(workspace, &r)),
            FindDeclarations::NAME => {
                answer(params, |r: FindDeclarations| search::declarations(workspace, &r))
            }
            FindDefaultImports::NAME => {
                answer(params, |r: FindDefaultImports| search::default_imports(workspace, &r))
            }
            FindWordIn::NAME => answer(params, |r: FindWordIn| search::word_in(workspace, &r)),
            IsImported::NAME => answer(params, |r: IsImported| Ok(search::is_imported(workspace, &r))),
            Statements::NAME => answer(params, |r: Statements| Ok(plans::questions(workspace, &r))),
            PlanExtraction::NAME => answer(params, |r: PlanExtraction| Ok(plans::extract(workspace, r))),
            PlanInlining::NAME => answer(params, |r: PlanInlining| Ok(plans::inline(workspace, &r))),
            PlanMove::NAME => answer(params, |r: PlanMove| plans::relocate(workspace, r)),
            FindEnclosing::NAME => answer(params, |r: FindEnclosing| Ok(usage::enclosing(workspace, &r))),
            DescribeFiles::NAME => answer(params, |r: DescribeFiles| Ok(usage::describe(workspace, &r))),
            ListSuspects::NAME => answer(params, |r: ListSuspects| usage::suspects(workspace, &r)),
            FindReach::NAME => answer(params, |r: FindReach| Ok(usage::reach(workspace, &r))),
            FindDeclarationAt::NAME => {
                answer(params, |r: FindDeclarationAt| search::declaration_at(workspace, &r))
            }
            Classify::NAME => answer(params, |r: Classify| Ok(search::classify(workspace, &r))),
            ListDeclarations::NAME => {
                answer(params, |r: ListDeclarations| search::file_declarations(workspace, &r))
            }
            ListImports::NAME => answer(params, |r: ListImports| Ok(search::imports(workspace, &r))),
            Render::NAME => {
                answer(params, |r: Render| Ok(edit::render::render(r, workspace.max_file_bytes())))
            }
            Respell::NAME => answer(params, |r: Respell| Ok(edit::respell::plan(workspace, r))),
            Apply::NAME => answer(params, |r: Apply| Ok(edit::writer::apply(&r.0))),
            Undo::NAME => answer(params, |r: Undo| Ok(edit::writer::undo(&r))),
            ScanPath::NAME => answer(params, |r: ScanPath| Ok(scanner.path(&r))),
            ValidateInput::NAME => answer(params, |r: ValidateInput| Ok(scanner.input(&r))),
            FlagQuoted::NAME => answer(params, |r: FlagQuoted| {
                Ok(rules::flags_quoted_text(&Shown::revealed(&r.text)).map(|rule| rule.id.clone()))
            }),
            ScanText::NAME => answer(params, |r: ScanText| Ok(scanner.text(&r))),
            NameAt::NAME => answer(params, |r: NameAt| search::name_at(workspace, &r)),
            SearchText::NAME => answer(params, |r: SearchText| Ok(repo::text::search(workspace, &r))),
            SearchSyntax::NAME => answer(params, |r: SearchSyntax| Ok(repo::syntax::search(workspace, &r))),
            ListTree::NAME => answer(params, |r: ListTree| Ok(repo::tree::list(workspace, &r))),
            _ => Err(Failure { code: METHOD_NOT_FOUND, message: format!("an unknown method, `{method}`") }),
        }
    }
}

fn answer<M: Method>(
    params: &str,
    handler: impl FnOnce(M) -> anyhow::Result<M::Answer>,
) -> Result<Box<RawValue>, Failure> {
    encode(handler(decode(params)?))
}

fn decode<T: DeserializeOwned>(params: &str) -> Result<T, Failure> {
    serde_json::from_str(params)
        .map_err(|error| Failure { code: INVALID_PARAMS, message: format!("malformed parameters: {error}") })
}

fn encode(answer: anyhow::Result<impl Serialize>) -> Result<Box<RawValue>, Failure> {
    answer
        .and_then(|answer| Ok(to_raw_value(&answer)?))
        .map_err(|error| Failure { code: REQUEST_FAILED, message: format!("{error:#}") })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_request_is_answered_and_no_notification_is() {
        let options = json!({ "initializationOptions": { "max_file_bytes": 9 } });
        let scope = |language| json!({ "language": language, "projects": [{ "dir": "/p", "stamp": "1" }] });
        let messages = [
            json!({ "id": 1, "method": "initialize", "params": options }),
            json!({ "method": "initialized" }),
            json!({ "id": "a", "method": "nonsense" }),
            json!({ "id": 3, "method": FindWord::NAME, "params": {} }),
            json!({ "id": 4, "method": FindWord::NAME, "params": { "scope": scope("cobol"), "word": "a" } }),
            json!({ "id": 5, "method": FindWord::NAME, "params": { "scope": scope("python"), "word": "a" } }),
        ];
        let input: Vec<u8> = messages.iter().flat_map(|message| frame::encode(message).unwrap()).collect();
        let mut output = Vec::new();
        serve_on(input.as_slice(), &mut output).unwrap();

        let mut output = output.as_slice();
        let answers: Vec<Value> = std::iter::from_fn(|| frame::read_blocking(&mut output, 1000).unwrap())
            .map(|body| serde_json::from_slice(&body).unwrap())
            .collect();
        assert_eq!(answers[0]["result"], json!({ "capabilities": {} }));
        assert_eq!(answers[1]["error"]["code"], METHOD_NOT_FOUND);
        assert_eq!(answers[2]["error"]["code"], INVALID_PARAMS);
        assert_eq!(answers[3]["error"]["message"], "an unknown language, `cobol`");
        assert_eq!(answers[4..], [json!({ "jsonrpc": "2.0", "id": 5, "result": null })]);
    }
}
