//! The uses of a parameter's function or a member's class, which tell whose a keyword or a receiver is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use messages::ledger::{Form, OwnerKind, Sort};
use protocol::{Code, Result};

use super::identity::Identity;
use super::judge::Lead;
use super::{Doubt, Exposure, Verdict, ledger};
use crate::adapters::hierarchy::{Bases, add_written_bases};
use crate::server::Server;
use crate::{Spot, Target};

/// Each subclass costs a ledger of its own.
const MAX_HEIRS: usize = 40;

#[derive(Default)]
pub struct Callers {
    leads: BTreeMap<Spot, Lead>,
    /// The parameter's place among a call's arguments.
    index: Option<usize>,
    pub files: BTreeSet<Arc<Path>>,
    /// The function is a constructor.
    pub is_of_class: bool,
    /// The project's classes that such a constructor's class descends from.
    pub ancestors: BTreeSet<Spot>,
    /// The function is itself a local.
    pub are_local: bool,
    /// One of them passes keywords that it does not spell, with `**`.
    pub is_spread: bool,
    /// The calls among those whose keywords are made at run time.
    pub fed_with_data: Vec<Spot>,
    /// The files in which the function is handed on, or may be called in a way that cannot be read.
    pub escapes_in: BTreeSet<Arc<Path>>,
    /// A dependency's method that the function overrides, and that its callers may pass keywords to.
    pub overridden: Option<Spot>,
}

impl Callers {
    pub async fn of(server: &Server<'_>, identity: &Identity) -> Result<Self> {
        let (profile, mut callers) =
            (&identity.profile, Self { index: identity.profile.index, ..Self::default() });
        let class =
            profile.owner.as_ref().filter(|it| profile.is_keyword || it.kind == OwnerKind::Constructor);
        let called = profile.function.or(class.map(|owner| owner.position));
        let Some((own, called)) = identity.declarations.first().zip(called) else { return Ok(callers) };
        callers.files.insert(own.file.clone());
        callers.escapes_in.extend(profile.is_registered.then(|| own.file.clone()));
        // A subclass of a record takes its keywords. One with a constructor of its own may pass them on.
        let as_heir = match profile.sort {
            Sort::Parameter => Lead::Nowhere,
            _ if profile.is_keyword => Lead::Symbol,
            _ => Lead::Relative(Doubt::Override),
        };
        let (mut pending, mut seen) = (vec![(own.moved_to(called), Lead::Symbol)], BTreeSet::new());
        while let Some((spot, lead)) = pending.pop() {
            if seen.len() > MAX_HEIRS {
                callers.is_spread = true;
                break;
            }
            if seen.insert(spot.clone()) {
                pending
                    .extend(callers.add(server, spot, lead).await?.into_iter().map(|heir| (heir, as_heir)));
            }
        }
        if callers.is_of_class && profile.sort == Sort::Parameter {
            let (mut bases, class) = (Bases::new(), own.moved_to(called));
            server.cx.unless_late(add_written_bases(server, &mut bases, &[class].into(), false).await)?;
            callers.ancestors = bases.into_values().flatten().collect();
            callers.files.extend(callers.ancestors.iter().map(|class| class.file.clone()));
        }
        callers.are_local &= !callers.is_spread && callers.escapes_in.is_empty();
        Ok(callers)
    }

    /// Adds the uses of a function or class, and returns the classes that inherit from it.
    async fn add(&mut self, server: &Server<'_>, spot: Spot, lead: Lead) -> Result<Vec<Spot>> {
        let (cx, own) = (server.cx, std::slice::from_ref(&spot));
        let (mut names, profiles) = tokio::try_join!(cx.words_at(own), cx.profiles(own, false))?;
        self.is_spread |= profiles.iter().any(|profile| profile.spreads_keywords);
        let target = Target { language: server.language.clone(), spot, name: names.pop().flatten() };
        let ledger = match Box::pin(ledger(cx, &target)).await {
            Err(error) if error.code == Code::SymbolNotFound => {
                self.is_spread = true;
                return Ok(Vec::new());
            }
            other => other?,
        };
        self.are_local = ledger.sort() == Sort::Local;
        self.is_of_class |= ledger.sort() == Sort::Class;
        for exposure in &ledger.exposure {
            match exposure {
                Exposure::Dependency(member) => self.overridden = Some(member.clone()),
                // As `__call__` is.
                Exposure::Implicit => drop(self.escapes_in.insert(target.spot.file.clone())),
                _ => {}
            }
        }
        let mut spots = Vec::new();
        for (spot, verdict) in ledger.entries {
            let lead = match verdict {
                Verdict::Use => lead,
                Verdict::Open(doubt) if doubt.is_in_code() => Lead::Relative(doubt),
                Verdict::Open(_) => {
                    self.escapes_in.insert(spot.file);
                    continue;
                }
                Verdict::Not(_) | Verdict::Prose => continue,
            };
            self.files.insert(spot.file.clone());
            self.leads.entry(spot.clone()).or_insert(lead);
            spots.push(spot);
        }
        let mut heirs = Vec::new();
        for (spot, site) in spots.iter().zip(cx.sites(&spots).await?) {
            match site.form {
                Form::Called { spread: Some(spread) }
                    if self.index.is_none_or(|index| index >= spread.filled) =>
                {
                    self.is_spread = true;
                    self.fed_with_data.extend(spread.is_opaque.then(|| spot.clone()));
                }
                Form::Base { heir } => heirs.push(spot.moved_to(heir)),
                Form::Value | Form::Text(_) => drop(self.escapes_in.insert(spot.file.clone())),
                _ => {}
            }
        }
        Ok(heirs)
    }

    /// Whether a name is a use of the function, of its class or of an heir.
    pub fn knows(&self, name: &Spot) -> bool {
        self.leads.contains_key(name)
    }

    pub fn lead(&self, name: &Spot) -> Lead {
        self.leads.get(name).copied().unwrap_or_default()
    }
}
