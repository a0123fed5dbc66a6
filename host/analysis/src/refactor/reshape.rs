//! Extract, inline and move. The inspector plans them, with what the language server knows.

use std::path::Path;

use messages::inspect::{FindWordIn, Role};
use messages::reshape::{ListManagers, PlanExtraction, PlanInlining, PlanMove, Statements};
use protocol::{Code, Result};

use super::check::needs_the_disk;
use super::{Preview, hidden, preview};
use crate::gaps::some_of;
use crate::ledger::uses;
use crate::notebook::refuse_reshaping;
use crate::spot::by_file;
use crate::{Context, Diagnostic, Place, Spot, Target};

/// The best plan that adds no diagnostic, and what kind of function it makes.
/// With `force`, the best plan of all does where there is no such plan.
pub async fn extract_function(
    cx: &Context,
    mut statements: Statements,
    force: bool,
) -> Result<(Preview, String)> {
    let (file, language) = cx.locate_source(&statements.file).await?;
    refuse_reshaping(cx, &file)?;
    statements.file = file.clone();
    let managers = cx.inspect(&ListManagers { file: file.clone(), lines: statements.lines }).await??;
    statements.evidence = hidden::evidence(cx, &language, &file, &managers).await?;
    let positions = cx.inspect(&statements).await??;
    let hovers = hidden::hovers(&cx.server(&language, &file), &file, &positions).await?;
    let hovers = positions.into_iter().zip(hovers).collect();
    let name = statements.name.clone();
    let mut plans = cx.inspect(&PlanExtraction { statements, hovers }).await??;
    if plans.iter().any(|plan| plan.is_method) {
        // A method could override one of a base class, or be overridden.
        let namesakes = cx.find_declarations(&cx.scope_around(&language, &file).await?, &name).await?;
        if let Some(member) = namesakes.into_iter().find(|declaration| declaration.member) {
            plans.retain(|plan| !plan.is_method);
            if plans.is_empty() {
                let place = cx.describe(&Spot::from(&member));
                return refuse(format!(
                    "the new method could override `{name}` at {place}, or be overridden by it. Choose another name"
                ));
            }
        }
    }
    hidden::note_doubts(cx, plans.first().map_or(&[], |plan| &plan.doubts));
    let mut best = None;
    for plan in plans {
        let preview = preview(cx, plan.plan, &[]).await?;
        if preview.diagnostics.is_empty() {
            return Ok((preview, plan.form));
        }
        best.get_or_insert((preview, plan.form));
    }
    match best {
        Some(best) if force => Ok(best),
        best => {
            let messages = Vec::from_iter(
                best.iter().flat_map(|(preview, _)| &preview.diagnostics).map(|added| &added.message),
            );
            refuse(format!(
                "the type checker would no longer accept the code. Choose another range, or pass `force` to see the change all the same. It would say: {}",
                some_of(messages.into_iter())
            ))
        }
    }
}

/// Also returns the variable, and how many reads are replaced.
pub async fn inline_variable(cx: &Context, place: Place) -> Result<(Preview, Target, usize)> {
    let target = variable_at(cx, place).await?;
    let Spot { file, position } = &target.spot;
    refuse_reshaping(cx, file)?;
    let mut request = PlanInlining { file: file.to_path_buf(), position: *position, evidence: Vec::new() };
    let mut inlining = cx.inspect(&request).await??;
    if !inlining.doubts.all.is_empty() {
        request.evidence = hidden::evidence(cx, &target.language, file, &inlining.doubts).await?;
        inlining = cx.inspect(&request).await??;
    }
    if inlining.is_top_level {
        let ledger = uses(cx, &target).await?;
        if let Some(other) = ledger.uses().iter().find(|spot| spot.file != *file) {
            return refuse(format!(
                "`{}` is also used at {}, and only a variable of one file can be inlined",
                ledger.name(),
                cx.describe(other)
            ));
        }
    }
    hidden::note_doubts(cx, &inlining.doubts.all);
    Ok((preview(cx, inlining.plan, &[]).await?, target, inlining.reads))
}

/// In `const size = box.size`, only one `size` is a variable.
async fn variable_at(cx: &Context, place: Place) -> Result<Target> {
    let ambiguity = match cx.target(&place).await {
        Err(error) if error.code == Code::AmbiguousSymbol => error,
        other => return other,
    };
    let (Some(file), Some(line), Some(word)) = (&place.file, place.line, place.symbol.clone()) else {
        return Err(ambiguity);
    };
    let (file, _) = cx.locate_source(file).await?;
    let positions = cx.inspect(&FindWordIn { file: file.clone(), word }).await?;
    let spots = Vec::from_iter(
        positions.into_iter().filter(|at| at.line + 1 == line).map(|at| Spot::new(file.as_path(), at)),
    );
    match &cx.with_role(spots, |role| matches!(role, Role::Declaration | Role::Name)).await?[..] {
        [spot] => cx.target(&Place { column: Some(spot.position.character + 1), ..place }).await,
        _ => Err(ambiguity),
    }
}

/// Also returns what the user should know about the move.
pub async fn move_to_file(cx: &Context, target: &Target, to: &Path) -> Result<(Preview, Vec<String>)> {
    let to = cx.locate_planned(to).await?;
    [&*target.spot.file, &to.path].into_iter().try_for_each(|file| refuse_reshaping(cx, file))?;
    if to.language.as_ref() != Some(&target.language) {
        return Err(Code::InvalidArgument.because(format!(
            "{} is no {} source file. Give a file's name, with its extension",
            cx.label(&to.path),
            target.language
        )));
    }
    let ledger = uses(cx, target).await?;
    let Some(declaration) = ledger
        .declarations()
        .first()
        .filter(|first| ledger.declarations().iter().all(|other| other.file == first.file))
    else {
        return refuse(format!("`{}` is not declared in exactly one file", ledger.name()));
    };
    let from = declaration.file.to_path_buf();
    if !cx.is_own(&target.language, &from) {
        return refuse(format!("`{}` belongs to a dependency, and those are never changed", ledger.name()));
    }
    let scope = cx.scope_around(&target.language, &from).await?;
    let references = by_file(&Vec::from_iter(ledger.uses().iter().cloned()));
    let users = Vec::from_iter(references.iter().map(|(file, _)| file.clone()));
    let is_complete = cx.gaps().is_empty();
    let request =
        PlanMove { scope, from, position: declaration.position, to: to.path, references, is_complete };
    let moving = cx.with_tracked(&request.scope.projects, &request).await??;
    let is_new = moving.plan.files.iter().any(|edits| edits.base.is_none());
    let mut notes = Vec::from_iter(
        moving.still_exported.map(|reason| format!("the old file still exports it, since {reason}")),
    );
    let mut preview = preview(cx, moving.plan, &users).await?;
    let server = cx.server(&target.language, &request.to);
    // The planner has resolved these imports itself.
    let is_blind =
        |added: &Diagnostic| is_new && server.is_missing_import(added) && needs_the_disk(added, &request.to);
    if preview.diagnostics.iter().any(is_blind) {
        // What those imports name is `Unknown` then, which rewords the moved code's old diagnostics.
        let follows = |added: &Diagnostic| {
            *added.spot.file == request.to
                && ["Unknown", "Unused"].iter().any(|word| added.message.as_str().contains(word))
        };
        preview.diagnostics.retain(|added| !is_blind(added) && !follows(added));
        notes.push("types are checked across the new file's imports only once it exists".into());
    }
    Ok((preview, notes))
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Code::RefactoringRefused.because(reason))
}
