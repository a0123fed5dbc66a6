//! A ledger by syntax alone, for a language with no usable server.

use messages::inspect::Role;
use protocol::Result;

use super::{Ledger, Proof, Verdict};
use crate::place::names_something;
use crate::scope::spots_of;
use crate::syntactic::name_and_scope;
use crate::{Context, Covered, Spot, Target};

/// Every match of the name that is not in a comment or a string counts as a use.
pub async fn ledger(cx: &Context, target: &Target) -> Result<Ledger> {
    let (name, scope) = name_and_scope(cx, target).await?;
    let matches = cx.find_word(&scope, name).await?;
    let spots: Vec<_> = matches.iter().flat_map(spots_of).collect();
    let verdicts = cx.classify(&spots).await?.into_iter().map(|syntax| match syntax.role {
        Role::Text => Verdict::Prose,
        role if names_something(role) => Verdict::Use,
        _ => Verdict::Not(Proof::NotAName),
    });
    let project = cx.project_of(&target.spot.file).unwrap_or(&target.spot.file);
    Ok(Ledger {
        name: name.into(),
        profile: Default::default(),
        declarations: cx.find_declarations(&scope, name).await?.iter().map(Spot::from).collect(),
        entries: spots.into_iter().zip(verdicts).collect(),
        under_other_names: Default::default(),
        listed: Default::default(),
        rival_methods: Vec::new(),
        was_asked_at_shorthand: false,
        is_known_to_server: false,
        exposure: Default::default(),
        covered: Covered::many("Read", matches.len(), "file"),
        separate_projects: cx.separate_projects(&scope.projects, Some(project)).count(),
    })
}
