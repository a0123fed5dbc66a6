//! Gives each request and notification to the code that answers it.

use std::sync::{Arc, Mutex};

use git::{Indexes, baseline, blame, branches, diff, history, store, stored, tracked, worktree};
use messages::calls::{DescribeCallables, DescribeMentions};
use messages::coverage::{FindPlainPackages, FindSyntaxErrors, FindUnchecked, TakeCensus};
use messages::edit::{Render, Respell};
use messages::find::{FindByWords, FindCode, NameEnclosing, ReadSignatures};
use messages::git::{
    BlameLines, CompareWorktree, Diff, Diverge, FindCommit, FindMergeBase, ListBranches, ListCommits,
    ReadBaseline, ReadHead, ReadStored,
};
use messages::impact::{FindBarrels, FindImportsOf, FindUsers, ListParts};
use messages::inspect::{
    Classify, FindDeclarationAt, FindDeclarations, FindDefaultImports, FindWord, FindWordIn, IndexStamp,
    IsImported, ListDeclarations, ListFiles, ListImports, SetTracked, TrackedFiles,
};
use messages::ledger::{
    Describe, Examine, FindHandovers, FindMentions, FindMixers, FindModuleValues, IsSealed, ObjectToName,
    WriteProbes,
};
use messages::names::{FindMembers, FitQualifiers, IsMacroArgument, ListBases};
use messages::notebook::{ImagineNotebook, ReadNotebook};
use messages::refile::PlanFileMove;
use messages::reshape::{
    ListManagers, PlanDeletion, PlanExtraction, PlanInlining, PlanMove, PruneImports, Statements,
};
use messages::scan::{FlagQuoted, ScanPath, ScanText, ValidateInput};
use messages::search::{ListTree, NameAt, SearchSyntax, SearchText};
use messages::usage::{DescribeFiles, FindEnclosing, ListSuspects};
use protocol::ignored::{FindLeftOut, FindStale, JudgeFiles, ReadTracked, SetRules};
use protocol::inspector::{DescribeProject, Method, NOTEBOOK_CODE, Options};
use protocol::write::{Apply, Compare, Undo};
use protocol::{Shown, uri};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::coverage::{census, syntax_errors, unchecked};
use crate::edit::plans;
use crate::ignored::Ignored;
use crate::scan::Scanner;
use crate::workspace::{ChangedPath, Workspace};
use crate::{calls, edit, find, impact, ledger, lock, names, notebooks, repo, search, usage};

pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
const REQUEST_FAILED: i32 = -32803;
const FILE_CHANGED: u8 = 2;

#[derive(Serialize)]
pub struct Failure {
    pub code: i32,
    pub message: String,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edited {
    text_document: Unsaved,
}

#[derive(Deserialize)]
struct Unsaved {
    uri: String,
    /// `None` once the disk's text counts again.
    text: Option<String>,
}

/// Its copies share their state.
#[derive(Default, Clone)]
pub struct Handlers {
    ignored: Arc<Mutex<Ignored>>,
    indexes: Arc<Mutex<Indexes>>,
    scanner: Arc<Scanner>,
    workspace: Workspace,
}

impl Handlers {
    pub fn notify(&self, method: &str, params: &str) {
        match method {
            "workspace/didChangeWatchedFiles" => self.hear_of_files(params),
            "textDocument/didOpen" | "textDocument/didClose" => self.hear_of_unsaved_text(params),
            _ => {}
        }
    }

    fn hear_of_unsaved_text(&self, params: &str) {
        let Ok(Edited { text_document: Unsaved { uri, text } }) = serde_json::from_str(params) else {
            return;
        };
        let Some(path) = uri::to_path(&uri) else { return };
        languages::unsaved::set(&path, text);
        self.workspace.apply(&[ChangedPath { path, in_place: true }]);
    }

    fn hear_of_files(&self, params: &str) {
        let change = |event: FileEvent| {
            Some(ChangedPath { path: uri::to_path(&event.uri)?, in_place: event.r#type == FILE_CHANGED })
        };
        let events = serde_json::from_str::<FileEvents>(params).ok();
        match events.and_then(|events| events.changes.into_iter().map(change).collect::<Option<Vec<_>>>()) {
            Some(changes) => {
                changes.iter().for_each(|change| lock(&self.ignored).notice(&change.path));
                self.workspace.apply(&changes);
            }
            // Something changed, and there is no telling what.
            None => {
                lock(&self.ignored).forget();
                self.workspace.forget_files();
            }
        }
    }

    pub fn initialize(&mut self, params: &str) -> Result<Box<RawValue>, Failure> {
        let options = decode::<Initialize>(params)?.initialization_options;
        languages::add(&options.languages);
        (self.scanner, self.workspace) = (Scanner::new(options.clone()).into(), Workspace::new(options));
        encode(Ok(serde_json::json!({ "capabilities": {} })))
    }

    pub fn request(mut self, method: &str, params: &str) -> Result<Box<RawValue>, Failure> {
        let Self { ignored, indexes, scanner, workspace } = &mut self;
        match method {
            DescribeProject::METHOD => encode(Ok(crate::projects::describe(&decode(params)?))),
            IndexStamp::NAME => answer(params, |r: IndexStamp| lock(indexes).state(&r.project)),
            TrackedFiles::NAME => answer(params, |r: TrackedFiles| lock(indexes).tracked(&r.project)),
            ReadTracked::NAME => answer(params, |r: ReadTracked| Ok(tracked::read(&mut lock(indexes), r))),
            FindStale::NAME => answer(params, |r: FindStale| Ok(lock(ignored).stale(r))),
            SetRules::NAME => answer(params, |r: SetRules| lock(ignored).set(r)),
            FindLeftOut::NAME => answer(params, |r: FindLeftOut| {
                Ok(r.0.iter().map(|path| lock(ignored).leaves_out(path)).collect())
            }),
            JudgeFiles::NAME => answer(params, |r: JudgeFiles| {
                Ok(r.0.iter().map(|file| lock(ignored).verdict(file)).collect())
            }),
            ReadHead::NAME => answer(params, |r: ReadHead| Ok(branches::head(&r))),
            ListBranches::NAME => answer(params, |r: ListBranches| Ok(branches::list(&r))),
            FindCommit::NAME => answer(params, |r: FindCommit| Ok(store::find_commit(&r))),
            ListCommits::NAME => answer(params, |r: ListCommits| Ok(history::list(&r, &workspace.options))),
            FindMergeBase::NAME => answer(params, |r: FindMergeBase| Ok(branches::merge_base(&r))),
            Diverge::NAME => answer(params, |r: Diverge| Ok(branches::diverge(&r))),
            ReadBaseline::NAME => answer(params, |r: ReadBaseline| Ok(baseline::read(&r))),
            Diff::NAME => answer(params, |r: Diff| Ok(diff::changes(r, &workspace.options))),
            BlameLines::NAME => answer(params, |r: BlameLines| Ok(blame::lines(r, &workspace.options))),
            ReadStored::NAME => answer(params, |r: ReadStored| Ok(stored::read(&r, &workspace.options))),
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
            ListManagers::NAME => answer(params, |r: ListManagers| Ok(plans::managers(workspace, &r))),
            Statements::NAME => answer(params, |r: Statements| Ok(plans::questions(workspace, &r))),
            PlanExtraction::NAME => answer(params, |r: PlanExtraction| Ok(plans::extract(workspace, r))),
            PlanInlining::NAME => answer(params, |r: PlanInlining| Ok(plans::inline(workspace, &r))),
            PlanMove::NAME => answer(params, |r: PlanMove| plans::relocate(workspace, r)),
            PlanDeletion::NAME => answer(params, |r: PlanDeletion| plans::delete(workspace, r)),
            PruneImports::NAME => answer(params, |r: PruneImports| plans::prune_imports(workspace, &r)),
            PlanFileMove::NAME => answer(params, |r: PlanFileMove| Ok(edit::refile::plan(workspace, &r))),
            FindEnclosing::NAME => answer(params, |r: FindEnclosing| Ok(usage::enclosing(workspace, &r))),
            DescribeFiles::NAME => answer(params, |r: DescribeFiles| Ok(usage::describe(workspace, &r))),
            ListSuspects::NAME => answer(params, |r: ListSuspects| usage::suspects(workspace, &r)),
            Examine::NAME => answer(params, |r: Examine| Ok(ledger::examine(workspace, &r))),
            Describe::NAME => answer(params, |r: Describe| Ok(ledger::describe(workspace, &r))),
            FindMentions::NAME => answer(params, |r: FindMentions| ledger::mentions::find(workspace, &r)),
            FindMixers::NAME => answer(params, |r: FindMixers| ledger::mixers(workspace, &r)),
            FindModuleValues::NAME => {
                answer(params, |r: FindModuleValues| ledger::module_values(workspace, &r))
            }
            IsSealed::NAME => answer(params, |r: IsSealed| ledger::is_sealed(workspace, &r)),
            FindHandovers::NAME => answer(params, |r: FindHandovers| ledger::handovers(workspace, &r)),
            WriteProbes::NAME => answer(params, |r: WriteProbes| ledger::probes(workspace, &r)),
            ObjectToName::NAME => answer(params, |r: ObjectToName| Ok(ledger::object_to_name(workspace, &r))),
            FindDeclarationAt::NAME => {
                answer(params, |r: FindDeclarationAt| search::declaration_at(workspace, &r))
            }
            Classify::NAME => answer(params, |r: Classify| Ok(search::classify(workspace, &r))),
            ListDeclarations::NAME => {
                answer(params, |r: ListDeclarations| search::file_declarations(workspace, &r))
            }
            ListImports::NAME => answer(params, |r: ListImports| Ok(search::imports(workspace, &r))),
            TakeCensus::NAME => answer(params, |r: TakeCensus| Ok(census::take(workspace, &r))),
            FindPlainPackages::NAME => answer(params, |r: FindPlainPackages| {
                Ok(crate::projects::typescript::plain::find(workspace, &r))
            }),
            FindUnchecked::NAME => answer(params, |r: FindUnchecked| Ok(unchecked::find(workspace, &r))),
            FindSyntaxErrors::NAME => {
                answer(params, |r: FindSyntaxErrors| Ok(syntax_errors::find(workspace, &r)))
            }
            FindByWords::NAME => answer(params, |r: FindByWords| find::by_words::find(workspace, &r)),
            NameEnclosing::NAME => answer(params, |r: NameEnclosing| Ok(find::enclosing(workspace, &r))),
            ReadSignatures::NAME => answer(params, |r: ReadSignatures| Ok(find::signatures(workspace, &r))),
            FindCode::NAME => answer(params, |r: FindCode| Ok(find::behind_stubs::find(workspace, &r))),
            FitQualifiers::NAME => answer(params, |r: FitQualifiers| Ok(names::fits(&r))),
            FindMembers::NAME => answer(params, |r: FindMembers| Ok(names::members(workspace, &r))),
            ListBases::NAME => answer(params, |r: ListBases| Ok(names::bases(workspace, &r))),
            IsMacroArgument::NAME => {
                answer(params, |r: IsMacroArgument| Ok(names::is_macro_argument(workspace, &r)))
            }
            DescribeCallables::NAME => {
                answer(params, |r: DescribeCallables| Ok(calls::callables(workspace, &r)))
            }
            DescribeMentions::NAME => {
                answer(params, |r: DescribeMentions| Ok(calls::mentions(workspace, &r)))
            }
            ListParts::NAME => answer(params, |r: ListParts| impact::parts(workspace, r)),
            FindUsers::NAME => answer(params, |r: FindUsers| Ok(impact::users(workspace, r))),
            FindImportsOf::NAME => answer(params, |r: FindImportsOf| impact::imports::of(workspace, &r)),
            FindBarrels::NAME => answer(params, |r: FindBarrels| Ok(impact::imports::barrels(workspace, &r))),
            Render::NAME => {
                answer(params, |r: Render| Ok(edit::render::render(r, workspace.max_file_bytes())))
            }
            Respell::NAME => answer(params, |r: Respell| Ok(edit::respell::plan(workspace, r))),
            Compare::NAME => answer(params, |r: Compare| Ok(edit::compare::compare(&r))),
            Apply::NAME => answer(params, |r: Apply| Ok(edit::writer::apply(&r.0))),
            Undo::NAME => answer(params, |r: Undo| Ok(edit::writer::undo(&r))),
            ScanPath::NAME => answer(params, |r: ScanPath| Ok(scanner.path(&r))),
            ValidateInput::NAME => answer(params, |r: ValidateInput| Ok(scanner.input(&r))),
            FlagQuoted::NAME => answer(params, |r: FlagQuoted| {
                Ok(rules::flags_quoted_text(&Shown::revealed(&r.text)).map(|rule| rule.id.clone()))
            }),
            ScanText::NAME => answer(params, |r: ScanText| Ok(scanner.text(&r))),
            NameAt::NAME => answer(params, |r: NameAt| search::name_at(workspace, &r)),
            SearchText::NAME => {
                answer(params, |r: SearchText| Ok(repo::text::search(workspace, ignored, &r)))
            }
            SearchSyntax::NAME => {
                answer(params, |r: SearchSyntax| Ok(repo::syntax::search(workspace, ignored, &r)))
            }
            ReadNotebook::NAME => {
                answer(params, |r: ReadNotebook| Ok(notebooks::read(workspace, ignored, &r.file)))
            }
            ImagineNotebook::NAME => answer(params, |r: ImagineNotebook| Ok(notebooks::imagine(r))),
            NOTEBOOK_CODE => {
                encode(Ok(notebooks::code(workspace, ignored, &decode::<std::path::PathBuf>(params)?)))
            }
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
