//! Reads, from what has been gathered, where each way from a match leads.

use std::path::Path;

use messages::inspect::Role;
use messages::ledger::{Form, Mention, OwnerKind, Profile, Receiver, Site, Sort, Visibility};

use super::Doubt;
use super::inquiry::{Inquiry, Match};
use super::judge::{Callee, Facts, Lead};
use super::shape::{Shape, may_meet};
use crate::Spot;
use crate::spot::Span;

static UNEXAMINED: Site = Site::plain(Role::Unknown);

impl Inquiry<'_> {
    pub(super) fn facts<'m>(&self, spot: &Spot, found: &'m Match) -> Facts<'m> {
        let site = found.site.as_ref().unwrap_or(&UNEXAMINED);
        let known = self.known(spot);
        let unless_known = |lead: &dyn Fn() -> Lead| if known == Lead::Nowhere { lead() } else { known };
        Facts {
            role: site.role,
            form: &site.form,
            is_in_code: found.is_in_code,
            is_in_declaring_file: self.identity.is_declared_in(&spot.file),
            is_misplaced: site.usage.is_some_and(|usage| {
                !super::usage::fits(usage, &self.identity.profile, self.identity.is_declared_in(&spot.file))
            }),
            is_beside_escape: self.callers.escapes_in.contains(&spot.file),
            is_taken_from_import: site.meaning.is_some(),
            suits_function: match (&site.form, &self.identity.profile.taken) {
                (Form::Keyword { given, .. }, Some(taken)) => given.iter().all(|name| taken.contains(name)),
                _ => true,
            },
            known,
            variable: unless_known(&|| {
                if found.has_own_name { self.by_variable(spot, site) } else { Lead::Nowhere }
            }),
            definition: unless_known(&|| match self.by_definition(spot, site) {
                Lead::Symbol if self.inferred.contains(spot) => Lead::Relative(Doubt::Inferred),
                lead => lead,
            }),
            holder: unless_known(&|| self.by_holder(spot, site)),
            callee: self.callee(spot, site),
        }
    }

    fn known(&self, spot: &Spot) -> Lead {
        let is_symbol = self.hits.contains(spot)
            || self.identity.declarations.contains(spot)
            || self.exports.contains(spot)
            || (self.symbol.sort.is_top_level() && self.bindings.contains(spot));
        if is_symbol {
            Lead::Symbol
        } else {
            self.relatives.get(spot).map_or(Lead::Nowhere, |doubt| Lead::Relative(*doubt))
        }
    }

    fn by_variable(&self, spot: &Spot, site: &Site) -> Lead {
        let Some(variable) = site.variable else { return Lead::Nowhere };
        let sort = self.symbol.sort;
        // A module's variable may be in a twin, and a class's may be related by shape.
        let may_be_related = match sort {
            Sort::Local | Sort::Parameter => false,
            Sort::Unknown => true,
            _ if sort.is_member() => {
                site.role == Role::Declaration && !matches!(site.form, Form::Parameter { .. })
            }
            _ => variable.is_imported || variable.scope == 0,
        };
        let otherwise = if may_be_related { Lead::Nowhere } else { Lead::Other };
        self.variables.get(&(spot.file.clone(), variable)).copied().unwrap_or(otherwise)
    }

    pub(super) fn by_definition(&self, spot: &Spot, site: &Site) -> Lead {
        let definition = match self.definitions.get(spot) {
            Some(Some(definition)) => definition,
            Some(None) => return Lead::Relative(Doubt::OutOfTime),
            None => return Lead::Nowhere,
        };
        if let Some(lead) = self.by_own_file(spot, site, definition) {
            return lead;
        }
        let role = |spot: &Spot| self.site(spot).map(|site| site.role);
        let is_taken = |spot: &Spot| self.hits.contains(spot) || self.bindings.contains(spot);
        let leads_here = |spot: &Spot| self.landings(spot).any(|it| self.identity.declarations.contains(it));
        let tie = |landing: &Spot| {
            self.variables.get(&(landing.file.clone(), self.site(landing)?.variable?)).copied()
        };
        let is_ours = |spot: &Spot| {
            // The server joins merged and inherited declarations into one symbol.
            self.identity.declarations.contains(spot)
                || self.exports.contains(spot)
                || self.forwarding_lines.contains(&spot.line_start())
                // A variable that takes the symbol from its module, as in `const { a } = await import(…)`.
                || (self.symbol.sort.is_top_level() && role(spot) == Some(Role::Import) && (is_taken(spot) || leads_here(spot)))
                // After `const a = { b: 1 } satisfies T`, `a.b` leads to that key and no further.
                || (self.symbol.sort.is_member() && role(spot) == Some(Role::Key) && self.hits.contains(spot))
                || (role(spot) == Some(Role::Declaration) && (self.hits.contains(spot) || tie(spot) == Some(Lead::Symbol)))
        };
        if definition.iter().any(|span| is_ours(&span.start)) {
            // A variable that an import rebinds further down may not hold the symbol yet.
            let later = self.bindings.range(spot..).find(|later| *later != spot);
            let has_rival =
                definition.iter().any(|span| span.start.file == spot.file && !is_ours(&span.start));
            let is_early = has_rival && later.is_some_and(|later| later.file == spot.file);
            return if is_early { Lead::Relative(Doubt::Rebound) } else { Lead::Symbol };
        }
        let by_tie = |landing: &Spot| match tie(landing) {
            Some(Lead::Relative(doubt)) => Some(doubt),
            _ => None,
        };
        let mut relatives =
            definition.iter().filter_map(|span| by_tie(&span.start).or_else(|| self.relation(span)));
        if let Some(doubt) = relatives.next() {
            return Lead::Relative(doubt);
        }
        // No value holds a variable that no other file can see, so what is unpacked from one is another variable.
        let unpacks = |spot: &Spot| self.profiles.get(spot).is_some_and(|it| it.unpacks.is_some());
        let binding = definition.first().map_or(spot, |span| &span.start);
        if self.symbol.is_private && !self.symbol.sort.is_member() && unpacks(binding) {
            return Lead::Other;
        }
        // A key that no type describes declares a member of its own literal.
        let is_member = |spot: &Spot| self.profiles.get(spot).is_some_and(|it| it.owner.is_some());
        let is_described = |span: &Span| {
            is_member(&span.start) || (!self.is_own(&span.start.file) && site.form != Form::Shorthand)
        };
        if let Some(own) = self.profiles.get(spot).filter(|_| Self::may_declare(site))
            && own.sort != Sort::Unknown
            && own.owner.as_ref().is_none_or(|owner| owner.kind != OwnerKind::Constructor)
            && !definition.iter().any(is_described)
            && (!definition.is_empty() || !self.identity.is_declared_in(&spot.file) || own.owner.is_some())
        {
            return self.kinship(spot, own).map_or(Lead::Other, Lead::Relative);
        }
        // Where an import or a component's event cannot be followed, a definition stops at it.
        let is_dead_end = |span: &Span| match site.form {
            // It may lead to the parameter that collects all keywords.
            Form::Keyword { .. } => !span.fits(&self.identity.name),
            _ => self.may_lead_on(&span.start) && !is_taken(&span.start) && !self.binds_another(&span.start),
        };
        let is_on_prototype = self.has_constructor() && matches!(site.receiver, Some(Receiver::Own(_)));
        if definition.iter().all(is_dead_end) || is_on_prototype { Lead::Nowhere } else { Lead::Other }
    }

    fn may_lead_on(&self, landing: &Spot) -> bool {
        self.site(landing).is_some_and(|it| matches!(it.role, Role::Import | Role::Attribute | Role::Unknown))
    }

    /// As `const { a } = b` does, where `b`'s type declares an unrelated `a`.
    fn binds_another(&self, binding: &Spot) -> bool {
        let site = self.site(binding).filter(|site| site.role == Role::Import);
        // Only one step is taken, so that a circle of imports comes to an end.
        !self.landings(binding).any(|landing| self.may_lead_on(landing))
            && site.is_some_and(|site| self.by_definition(binding, site) == Lead::Other)
    }

    /// A server takes a file with no import for a script, whose names all such files share, and may then lead
    /// a name past its own file's declaration. What runs is that declaration.
    fn by_own_file(&self, spot: &Spot, site: &Site, definition: &[Span]) -> Option<Lead> {
        let leads_away = !definition.is_empty() && definition.iter().all(|span| span.start.file != spot.file);
        let is_hidden = leads_away && site.role == Role::Name && self.matches.get(spot)?.has_own_name;
        match () {
            () if !is_hidden || !self.shares_scripts_names() => None,
            // A component is never a script, and its markup has scopes of its own.
            () if self.cx.stand_in_for(&spot.file).is_some() => None,
            () if self.identity.is_declared_in(&spot.file) => Some(Lead::Symbol),
            () => self.files_with_own.contains(&spot.file).then_some(Lead::Other),
        }
    }

    pub(super) fn shares_scripts_names(&self) -> bool {
        self.symbol.sort.is_top_level() && self.server.adapter().joins_scripts()
    }

    /// How the declaration at which a match lands may still be the symbol.
    fn relation(&self, landing: &Span) -> Option<Doubt> {
        let spot = &landing.start;
        // In `{ a }`, one name is both a use and a property that holds the symbol.
        let holds_symbol =
            self.hits.contains(spot) && self.site(spot).is_some_and(|site| site.role == Role::Name);
        let by_profile = || self.kinship(spot, self.profiles.get(spot)?);
        (self.relatives.get(spot).copied())
            .or(holds_symbol.then_some(Doubt::Copied))
            .or_else(by_profile)
            .or_else(|| self.may_be_a_build_of_ours(landing).then_some(Doubt::Built))
    }

    fn kinship(&self, spot: &Spot, other: &Profile) -> Option<Doubt> {
        let own = &self.identity.profile;
        let owner_name = |profile: &Profile| profile.owner.as_ref().map(|owner| owner.name.clone());
        let is_twin = other.module == own.module
            && !self.identity.is_declared_in(&spot.file)
            && [own, other]
                .iter()
                .all(|it| it.visibility == Visibility::Everywhere && it.sort != Sort::Unknown)
            && owner_name(own) == owner_name(other);
        let [own_shape, other_shape] = [own, other].map(|it| {
            let is_method = it.sort == Sort::Method && !it.is_protected && !it.is_implicit;
            Some(Shape { owner: it.owner.as_ref()?, is_in_test: it.purpose.test, is_method })
        });
        let meet =
            !self.symbol.is_private && own_shape.zip(other_shape).is_some_and(|(a, b)| may_meet(&a, &b));
        is_twin.then_some(Doubt::TwinModule).or(meet.then_some(Doubt::SameShape))
    }

    /// Packages often import each other's compiled output, which no server links to the source.
    fn may_be_a_build_of_ours(&self, span: &Span) -> bool {
        let file = &span.start.file;
        let is_stub = self.is_own(file) && self.is_stub(file);
        let is_alike = |other: &Profile| {
            other.visibility == Visibility::Everywhere
                && (other.sort == Sort::Unknown || other.sort.is_member() == self.symbol.sort.is_member())
        };
        span.fits(&self.identity.name)
            && !self.symbol.is_private
            && self.identity.declarations.iter().any(|spot| self.is_own(&spot.file))
            && !self.identity.is_declared_in(file)
            && self.profiles.get(&span.start).is_none_or(is_alike)
            && (is_stub || self.is_build_output(file))
    }

    pub(super) fn has_constructor(&self) -> bool {
        self.identity.profile.owner.as_ref().is_some_and(|owner| owner.kind == OwnerKind::Constructor)
    }

    fn by_holder(&self, spot: &Spot, site: &Site) -> Lead {
        let owner = self.identity.profile.owner.as_ref();
        match (&site.form, site.receiver) {
            (Form::Text(Mention::Path { qualifier }), _) if self.symbol.sort.is_top_level() => {
                self.by_module_path(qualifier)
            }
            (Form::Text(Mention::Path { qualifier }), _) => {
                let is_owner =
                    owner.is_some_and(|owner| qualifier.rsplit('.').next() == owner.name.as_deref());
                if is_owner && site.role == Role::Member { Lead::Symbol } else { Lead::Nowhere }
            }
            (Form::Mocked { module: Some(module) }, _) if self.modules.contains(module) => Lead::Symbol,
            (Form::Listed { starred }, _) => {
                let modules: Vec<_> =
                    starred.iter().map(|name| self.module_at(&spot.moved_to(*name))).collect();
                let has_namesake = |module: &Path| {
                    self.profiles.iter().any(|(at, it)| {
                        let is_rival = self.matches.contains_key(at) && self.known(at) != Lead::Symbol;
                        is_rival && it.module == module && it.sort.is_top_level()
                    })
                };
                let is_ours =
                    |module: &Option<&Path>| module.is_some_and(|module| self.modules.contains(module));
                let is_sure = modules.iter().any(is_ours)
                    && modules.iter().all(|it| it.is_some_and(|it| !has_namesake(it)));
                if is_sure { Lead::Symbol } else { Lead::Nowhere }
            }
            (_, Some(receiver)) => self.by_receiver(spot, receiver),
            _ => Lead::Nowhere,
        }
    }

    /// The module that a name stands for.
    fn module_at(&self, name: &Spot) -> Option<&Path> {
        let landing = self.landings(name).next().filter(|landing| landing.position == Default::default())?;
        Some(&self.profiles.get(landing)?.module)
    }

    fn by_module_path(&self, qualifier: &str) -> Lead {
        match &self.identity.profile.qualifier {
            Some(own) if own == qualifier => return Lead::Symbol,
            // Either may be written from some package on.
            Some(own) if own.ends_with(qualifier) || qualifier.ends_with(own) => return Lead::Nowhere,
            Some(_) => return Lead::Other,
            None => {}
        }
        let path: std::path::PathBuf = qualifier.split('.').collect();
        let is_above = |module: &Path| module.ancestors().any(|dir| dir.ends_with(&path));
        match () {
            () if self.modules.iter().any(|module| module.ends_with(&path)) => Lead::Symbol,
            // A package may pass on all the names of a module.
            () if self.modules.iter().any(|module| is_above(module)) || self.modules.is_empty() => {
                Lead::Nowhere
            }
            () => Lead::Other,
        }
    }

    fn by_receiver(&self, spot: &Spot, receiver: Receiver) -> Lead {
        let (Receiver::Own(name) | Receiver::Made(name) | Receiver::Named(name)) = receiver else {
            return Lead::Nowhere;
        };
        let name = spot.moved_to(name);
        let is_in_dependency =
            || self.landings(&name).next().is_some_and(|landing| !self.is_own(&landing.file));
        if self.symbol.sort.is_top_level() {
            return match receiver {
                Receiver::Own(_) => Lead::Other,
                Receiver::Named(_)
                    if self.module_at(&name).is_some_and(|module| self.modules.contains(module)) =>
                {
                    Lead::Symbol
                }
                Receiver::Named(_) if is_in_dependency() => Lead::Other,
                _ => Lead::Nowhere,
            };
        }
        let Some(owner) = &self.identity.profile.owner else { return Lead::Nowhere };
        let is_baseless_class =
            |at: &Spot| self.profiles.get(at).is_some_and(|it| it.sort == Sort::Class && it.bases.is_empty());
        let is_made_by_a_class = matches!(receiver, Receiver::Made(_))
            && self.landings(&name).next().is_some_and(is_baseless_class);
        if self.has_constructor() {
            return match self.callers.lead(&name) {
                Lead::Nowhere if matches!(receiver, Receiver::Own(_)) && !owner.is_open => Lead::Other,
                Lead::Nowhere if is_made_by_a_class => Lead::Other,
                lead => lead,
            };
        }
        let is_class = |member: &Spot, class| {
            self.landings(&name).chain([&name]).any(|at| *at == member.moved_to(class))
        };
        let mut relatives = self.relatives.iter().filter(|(member, _)| {
            self.profiles
                .get(member)
                .and_then(|it| it.owner.as_ref())
                .is_some_and(|it| is_class(member, it.position))
        });
        match receiver {
            _ if self.identity.declarations.iter().any(|own| is_class(own, owner.position)) => Lead::Symbol,
            // A structural type's member may be any class's.
            _ if is_made_by_a_class && owner.kind == OwnerKind::Nominal => Lead::Other,
            _ => relatives.next().map_or(Lead::Nowhere, |(_, doubt)| Lead::Relative(*doubt)),
        }
    }

    fn callee(&self, spot: &Spot, site: &Site) -> Callee {
        let Form::Keyword { callee: Some(name), .. } = site.form else { return Callee::Unknown };
        let name = spot.moved_to(name);
        let of_landing = |landing: &Spot| match self.profiles.get(landing) {
            _ if !self.is_own(&landing.file) => Callee::Dependency,
            Some(Profile {
                sort: Sort::Function | Sort::Method | Sort::Class,
                collects_keywords,
                is_registered,
                ..
            }) => {
                if *collects_keywords || *is_registered {
                    Callee::Collecting
                } else {
                    Callee::Closed
                }
            }
            _ => Callee::Unknown,
        };
        match self.callers.lead(&name) {
            Lead::Symbol => Callee::Ours,
            Lead::Relative(doubt) => Callee::Relative(doubt),
            Lead::Other | Lead::Nowhere => {
                let callees: Vec<_> = self.landings(&name).map(of_landing).collect();
                // A class's definition also holds its constructor, which may be inherited from a dependency.
                let widest = [Callee::Unknown, Callee::Collecting, Callee::Closed, Callee::Dependency];
                widest.into_iter().find(|callee| callees.contains(callee)).unwrap_or_default()
            }
        }
    }
}
