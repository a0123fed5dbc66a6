//! Each request's answer and name. The first part of a name chooses the inspector's jail: see
//! [`protocol::inspector::policy_for`].

use std::path::PathBuf;

use protocol::inspector::Method;
use protocol::{Position, Result};

use crate::inspect::{self, Declaration, Found};
use crate::{
    calls, coverage, edit, find, git, impact, ledger, names, notebook, refile, reshape, scan, search, usage,
};

macro_rules! methods {
    ($($request:ty => $answer:ty, $name:literal;)*) => {
        $(impl Method for $request {
            const NAME: &'static str = $name;
            type Answer = $answer;
        })*
    };
}

methods! {
    inspect::IndexStamp => inspect::IndexState, "git/stamp";
    inspect::TrackedFiles => Vec<String>, "git/tracked";
    git::ReadHead => Result<git::Head>, "git/head";
    git::ListBranches => Result<Vec<git::Branch>>, "git/branches";
    git::FindCommit => Result<git::Commit>, "git/commit";
    git::ListCommits => Result<git::History>, "git/history";
    git::FindMergeBase => Result<Option<String>>, "git/mergeBase";
    git::Diverge => Result<[git::OwnCommits; 2]>, "git/diverge";
    git::ReadBaseline => Result<git::Baseline>, "git/baseline";
    git::Diff => Result<Vec<git::FileDiff>>, "git/diff";
    git::BlameLines => Result<git::Blame>, "git/blame";
    git::ReadStored => Result<git::Stored>, "git/stored";
    git::CompareWorktree => Result<git::Worktree>, "inspect/worktree";
    inspect::SetTracked => (), "inspect/setTracked";
    inspect::ListFiles => Option<Found<PathBuf>>, "inspect/files";
    inspect::FindWord => Option<Found<inspect::FileMatches>>, "inspect/word";
    inspect::FindDeclarations => Option<Found<Declaration>>, "inspect/declarations";
    inspect::FindDefaultImports => Option<Found<inspect::DefaultImport>>, "inspect/defaultImports";
    inspect::FindWordIn => Vec<Position>, "inspect/wordInFile";
    inspect::IsImported => bool, "inspect/isImported";
    inspect::Classify => Vec<Vec<inspect::Syntax>>, "inspect/classify";
    inspect::ListDeclarations => Vec<Declaration>, "inspect/fileDeclarations";
    inspect::FindDeclarationAt => Option<Declaration>, "inspect/declarationAt";
    inspect::ListImports => Vec<inspect::Import>, "inspect/imports";
    coverage::TakeCensus => Option<Vec<coverage::SourceFiles>>, "inspect/census";
    coverage::FindPlainPackages => Option<coverage::PlainPackages>, "inspect/plainPackages";
    coverage::FindUnchecked => Vec<coverage::Unchecked>, "inspect/unchecked";
    coverage::FindSyntaxErrors => Vec<Result<Vec<(Position, String)>, inspect::Skipped>>, "inspect/syntaxErrors";
    find::FindByWords => Option<Found<find::Described>>, "inspect/byWords";
    find::NameEnclosing => Vec<Vec<Option<String>>>, "inspect/enclosingNames";
    find::ReadSignatures => Vec<Option<String>>, "inspect/signatures";
    find::FindCode => find::CodeBehind, "inspect/codeBehind";
    names::FitQualifiers => Vec<names::Fit>, "inspect/fitQualifiers";
    names::FindMembers => Vec<Declaration>, "inspect/objectMembers";
    names::ListBases => Vec<Position>, "inspect/baseNames";
    names::IsMacroArgument => bool, "inspect/isMacroArgument";
    scan::ScanPath => Result<scan::Report>, "scan/path";
    scan::ScanText => Result<scan::Report>, "inspect/scanText";
    scan::ValidateInput => Result<scan::Report>, "inspect/validateInput";
    scan::FlagQuoted => Option<String>, "inspect/flagQuoted";
    search::SearchText => Option<Result<search::Hits>>, "search/text";
    search::SearchSyntax => Option<Result<search::Hits>>, "search/syntax";
    search::ListTree => Option<Result<search::Tree>>, "inspect/tree";
    search::NameAt => Option<(String, Position)>, "inspect/nameAt";
    notebook::ReadNotebook => Result<notebook::NotebookText>, "search/notebook";
    notebook::ImagineNotebook => Result<String>, "inspect/imagineNotebook";
    reshape::ListManagers => Result<reshape::Suspects>, "inspect/managers";
    reshape::Statements => Result<Vec<Position>>, "inspect/extractionQuestions";
    reshape::PlanExtraction => Result<Vec<reshape::Extraction>>, "inspect/planExtraction";
    reshape::PlanInlining => Result<reshape::Inlining>, "inspect/planInlining";
    reshape::PlanMove => Option<Result<reshape::Moving>>, "inspect/planMove";
    reshape::PlanDeletion => Option<Result<reshape::Deleting>>, "inspect/planDeletion";
    reshape::PruneImports => Option<Result<reshape::Deleting>>, "inspect/pruneImports";
    refile::PlanFileMove => Option<Result<refile::FileMove>>, "inspect/planFileMove";
    usage::FindEnclosing => Vec<Declaration>, "inspect/enclosing";
    usage::DescribeFiles => Vec<usage::Purpose>, "inspect/purposes";
    usage::ListSuspects => Option<Found<usage::Suspect>>, "inspect/suspects";
    ledger::Examine => Vec<Vec<ledger::Site>>, "inspect/examine";
    ledger::Describe => Vec<Vec<ledger::Profile>>, "inspect/describe";
    ledger::FindMentions => Option<Found<ledger::Mentions>>, "inspect/mentions";
    ledger::FindMixers => Option<Found<(PathBuf, Position)>>, "inspect/mixers";
    ledger::FindModuleValues => Option<Found<(PathBuf, Position)>>, "inspect/moduleValues";
    ledger::IsSealed => Option<bool>, "inspect/isSealed";
    ledger::FindHandovers => Option<Vec<ledger::Handovers>>, "inspect/handovers";
    ledger::WriteProbes => Option<Vec<ledger::Probe>>, "inspect/probes";
    ledger::ObjectToName => Option<ledger::Objection>, "inspect/objectToName";
    calls::DescribeCallables => Vec<Vec<Option<calls::Callable>>>, "inspect/callables";
    calls::DescribeMentions => Vec<Vec<calls::Mentioned>>, "inspect/callMentions";
    impact::ListParts => Vec<impact::Part>, "inspect/parts";
    impact::FindUsers => impact::Users, "inspect/users";
    impact::FindImportsOf => Option<Found<impact::ImportOf>>, "inspect/importsOf";
    impact::FindBarrels => Vec<PathBuf>, "inspect/barrels";
    edit::Render => Result<edit::Rendered>, "inspect/render";
    edit::Respell => Result<edit::Plan>, "inspect/respell";
}
