//! Navigation by spelling and syntax alone, for a language with no usable server.

use std::collections::BTreeSet;
use std::path::Path;

use lsp::Language;
use messages::inspect::{Declaration, FindWordIn, ListDeclarations, Role, Scope};
use messages::search::NameAt;
use protocol::position::utf16_len;
use protocol::{Code, Position, Result};

use crate::place::names_something;
use crate::{Context, Spot, Target};

impl Context {
    /// Why a language has no usable server, if it has none.
    pub(crate) fn no_server(&self, language: &str) -> Option<&str> {
        self.layout.languages.iter().find(|known| known.name == language)?.no_server.as_deref()
    }

    /// The stand-in that alone can read a file.
    pub(crate) fn stand_in_for(&self, file: &Path) -> Option<&Language> {
        let extension = file.extension()?;
        let reads = |known: &&Language| {
            known.own_extensions.iter().flatten().any(|own| extension.eq_ignore_ascii_case(own))
        };
        self.layout.languages.iter().find(reads)
    }

    /// A file whose stand-in is unusable counts as a language without a server, though its own has one.
    pub(crate) fn language_at(&self, file: &Path, own: String) -> String {
        self.stand_in_for(file)
            .filter(|known| known.no_server.is_some())
            .map_or(own, |known| known.name.clone())
    }

    /// Whether an answer in this language must go by syntax. If so, the answer now says it.
    pub(crate) fn falls_back(&self, language: &str) -> bool {
        let Some(reason) = self.no_server(language) else { return false };
        self.go_by_syntax(reason);
        true
    }

    /// Whether the server's work failed for want of time. If so, the answer now says that it goes by syntax.
    pub(crate) fn gave_up_on<T>(&self, answer: &Result<T>) -> bool {
        let gave_up = self.is_late() && answer.as_ref().is_err_and(|error| error.code == Code::LimitExceeded);
        if gave_up {
            self.go_by_syntax("the language server gave no answer in time. It keeps loading, so call again");
        }
        gave_up
    }

    fn go_by_syntax(&self, reason: &str) {
        let mut gaps = self.note();
        gaps.is_syntactic = true;
        gaps.add(format!("This goes by syntax alone, so it may hold namesakes and miss aliases or generated code: {reason}."));
    }

    /// `syntactic` if any part of the answer went by syntax alone, else `semantic`.
    pub fn precision(&self) -> &'static str {
        if self.note().is_syntactic { "syntactic" } else { "semantic" }
    }

    /// Takes the name as its grammar spells it, which may be with Ruby's `?`, without PHP's `$`, or
    /// as `MyButton` for a template's `my-button`.
    pub(crate) async fn respelled(&self, target: Target) -> Result<Target> {
        let file = &target.spot.file;
        let is_markup = self.stand_in_for(file).is_some() && self.root_of(file).is_some();
        let Some(name) =
            target.name.as_ref().filter(|_| is_markup || self.no_server(&target.language).is_some())
        else {
            return Ok(target);
        };
        let start = target.spot.position;
        let end = Position { character: start.character.saturating_add(utf16_len(name)), ..start };
        Ok(match self.inspect(&NameAt { file: target.spot.file.to_path_buf(), range: start..end }).await? {
            Some((name, position)) => {
                Target { spot: target.spot.moved_to(position), name: Some(name), ..target }
            }
            None => target,
        })
    }
}

/// The declarations of the name, the nearest first.
pub(crate) async fn definitions(cx: &Context, target: &Target) -> Result<Vec<Spot>> {
    let (name, scope) = name_and_scope(cx, target).await?;
    let Spot { file, position } = &target.spot;
    let here = cx.inspect(&ListDeclarations { file: file.to_path_buf() }).await?;
    let mut found = cx.find_declarations(&scope, name).await?;
    // The search leaves out a file that is ignored or external.
    found.retain(|declaration| declaration.file != **file);
    found.extend(here.iter().filter(|declaration| declaration.name == name).cloned());
    found.sort_by_key(|declaration| (declaration.file != **file, declaration.file.parent() != file.parent()));
    let local = match here.iter().find(|declaration| declaration.position == *position) {
        Some(own) => {
            found.retain(|declaration| declaration.containers == own.containers);
            None
        }
        None => local_binding(cx, target, name, &here).await?,
    };
    let mut seen = BTreeSet::new();
    Ok(local
        .into_iter()
        .chain(found.iter().map(Spot::from))
        .filter(|spot| seen.insert(spot.clone()))
        .collect())
}

/// Where the enclosing function first binds the name.
async fn local_binding(
    cx: &Context,
    target: &Target,
    name: &str,
    here: &[Declaration],
) -> Result<Option<Spot>> {
    let at = target.spot.position;
    let is_function =
        |found: &Declaration| ["function", "method", "constructor"].contains(&found.kind.as_str());
    let Some(function) = here.iter().find(|found| is_function(found) && found.extent.contains(&at)) else {
        return Ok(None);
    };
    let request = FindWordIn { file: target.spot.file.to_path_buf(), word: name.into() };
    let earlier =
        cx.inspect(&request).await?.into_iter().filter(|found| (function.extent.start..=at).contains(found));
    let spots: Vec<_> = earlier.map(|position| target.spot.moved_to(position)).collect();
    Ok(cx.with_role(spots, |role| role == Role::Declaration).await?.into_iter().next())
}

pub(crate) async fn name_and_scope<'a>(cx: &Context, target: &'a Target) -> Result<(&'a str, Scope)> {
    let syntax = cx.classify(std::slice::from_ref(&target.spot)).await?;
    let is_code = syntax.iter().all(|syntax| names_something(syntax.role));
    let name = target.name.as_deref().filter(|_| is_code).ok_or_else(|| {
        Code::SymbolNotFound.because(format!(
            "there is no symbol at {}. It may be a keyword, or in a comment or string",
            cx.describe(&target.spot)
        ))
    })?;
    Ok((name, cx.scope_around(&target.language, &target.spot.file).await?))
}
