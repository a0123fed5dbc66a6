//! A privileged job that checks a pull request out and then runs what it holds.

use super::{Job, RULES, Variables, is_guarded, uses};
use crate::document::Node;
use crate::rule::shown;
use crate::shell::Analysis;
use crate::{Hit, Level};

/// Each obeys files in the directory where it runs.
const BUILD_TOOLS: &[&str] = &[
    "npm",
    "npx",
    "yarn",
    "pnpm",
    "bun",
    "deno",
    "make",
    "cmake",
    "cargo",
    "go",
    "mvn",
    "gradle",
    "pip",
    "pip3",
    "pytest",
    "tox",
    "nox",
    "poetry",
    "uv",
    "bundle",
    "rake",
    "composer",
    "dotnet",
    "pre-commit",
    "just",
    "bazel",
    "terraform",
    "mix",
    "sbt",
];

pub(super) fn names_pull_request(context: &str) -> bool {
    let endings = [
        "head.sha",
        "head.ref",
        "head_ref",
        "head_sha",
        "head_branch",
        "head_commit.id",
        "merge_commit_sha",
        "head.repo.full_name",
        "head_repository.full_name",
    ];
    endings.iter().any(|ending| context.ends_with(ending))
}

pub(super) fn find(job: &Job, trigger: &str) -> Option<Hit> {
    let first_pair = |may_check_out: fn(&Node) -> bool, may_run: fn(&Node) -> bool| {
        let mut steps = job.steps();
        let (checkout, what) =
            steps.find_map(|step| Some((step, checked_out(job, step).filter(|_| may_check_out(step))?)))?;
        let how = [checkout].into_iter().chain(steps).filter(|step| may_run(step)).find_map(runs_code)?;
        Some((checkout, what, how))
    };
    // Whether a fork can start the earlier workflow is written in another file.
    let may_be_open = job.is_open && trigger != "workflow_run";
    let open = may_be_open
        .then(|| first_pair(|step| !is_guarded(step) && !is_apart(step), |step| !is_guarded(step)))
        .flatten();
    let is_open = open.is_some();
    let (checkout, what, how) = open.or_else(|| first_pair(|_| true, |_| true))?;
    let message = shown(&format!("on {trigger}, checks out {what} and then runs {how}"));
    let content = format!("{}\0{is_open}\0{what}", job.name);
    let hit = RULES.get("workflow-runs-pull-request").hit(checkout.range.clone(), message, content);
    Some(if is_open { hit } else { Hit { level: Level::WarnUnlessAdded, ..hit } })
}

/// Beside a trusted checkout, it is not known whose files a later step runs.
fn is_apart(checkout: &Node) -> bool {
    checkout.get("with").any(|with| with.get("path").next().is_some())
}

fn checked_out<'a>(job: &Job, step: &'a Node) -> Option<&'a str> {
    let variables = Variables::of(step, Some(&job.variables));
    let is_pull_request = |text: &&str| {
        text.contains("pull/") && (text.contains("/head") || text.contains("/merge"))
            || variables.in_text(text).pull_request_ref
    };
    if uses(step, "actions/checkout@") {
        return step
            .get("with")
            .flat_map(|with| with.texts("ref").chain(with.texts("repository")))
            .find(is_pull_request);
    }
    let script = step.texts("run").next()?;
    let switches = |line: &str| {
        ["git checkout", "git switch", "git merge ", "git reset", "git pull"]
            .iter()
            .any(|it| line.contains(it))
    };
    let fetches = script.lines().any(switches);
    script.lines().map(str::trim).find(|line| {
        line.contains("gh pr checkout")
            || fetches && (switches(line) || line.contains("git fetch")) && is_pull_request(line)
    })
}

fn runs_code(step: &Node) -> Option<String> {
    if let Some(action) = step.texts("uses").find(|action| action.starts_with("./")) {
        return Some(action.to_owned());
    }
    // An expression is no shell syntax.
    let script = step.texts("run").next()?.replace("${{", "$(_ ").replace("}}", ")");
    let analysis = Analysis::of_shell(&script);
    let tool =
        analysis.programs.into_iter().map(|(name, _)| name).find(|name| BUILD_TOOLS.contains(&name.as_str()));
    tool.or_else(|| {
        analysis.scripts.into_iter().map(|(path, _)| path).find(|path| !path.starts_with(['/', '~', '$']))
    })
}
