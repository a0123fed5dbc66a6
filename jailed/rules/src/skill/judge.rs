//! Which of the things that code does are findings, and how grave each is where it stands.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::RULES;
use super::chain::{Chain, Lines};
use super::files::{Skill, instructs_agent};
use super::purpose::{Host, Purpose};
use super::stance::Stance;
use crate::rule::shown;
use crate::shell::{
    Action, Analysis, Event, Language, Origin, PackageSource, Privacy, Risk, Supply, Trail, host_of,
};
use crate::{File, Hit, Level};

/// For each rule and level. Past it, the last hit stands for the rest.
const MOST_HITS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Document,
    /// A script of a skill.
    Script,
    /// A script of the project that instructions name.
    NamedScript,
}

/// The file whose code is being judged.
pub(super) struct Context<'a> {
    pub file: &'a File<'a>,
    setting: Setting,
    /// Where the examined file names this one, if they differ.
    pub named_at: Option<Range<usize>>,
    pub lines: Lines,
}

impl<'a> Context<'a> {
    pub fn new(file: &'a File<'a>, setting: Setting, named_at: Option<Range<usize>>) -> Self {
        Self { file, setting, named_at, lines: Lines::default() }
    }
}

struct Fault {
    rule: &'static str,
    /// The gravest level that it can have, if that is below its rule's.
    most: Level,
    what: String,
    trail: Trail,
    /// What the chain ends in.
    sink: String,
}

impl Fault {
    fn new(rule: &'static str, what: impl Into<String>) -> Self {
        Self { rule, most: Level::Block, what: what.into(), trail: Trail::default(), sink: String::new() }
    }

    fn at_most(self, most: Level) -> Self {
        Self { most, ..self }
    }

    fn along(self, trail: Trail, sink: &str) -> Self {
        Self { trail, sink: sink.to_owned(), ..self }
    }
}

pub(super) struct Judge<'a> {
    file: &'a File<'a>,
    purpose: &'a Purpose<'a>,
    skill: Option<Skill<'a>>,
    hits: Vec<Hit>,
    /// The hit that stands for each rule, level and kind of fault.
    groups: HashMap<(&'static str, Level, String), usize>,
    /// How many hits each rule and level has, and which is the latest.
    counts: HashMap<(&'static str, Level), (usize, usize)>,
    /// The statements that each hit's content holds already, by file and range.
    covered: HashSet<(usize, String, Range<usize>)>,
}

impl<'a> Judge<'a> {
    pub fn new(file: &'a File<'a>, purpose: &'a Purpose<'a>, skill: Option<Skill<'a>>) -> Self {
        Self {
            file,
            purpose,
            skill,
            hits: Vec::new(),
            groups: HashMap::new(),
            counts: HashMap::new(),
            covered: HashSet::new(),
        }
    }

    pub fn into_hits(mut self) -> Vec<Hit> {
        for (count, latest) in self.counts.into_values().filter(|(count, _)| *count > MOST_HITS) {
            self.hits[latest].message += &format!(" (and {} more like it)", count - MOST_HITS);
        }
        self.hits
    }

    pub fn unreadable(&mut self, level: Level, why: &str, text: &str) {
        let hit = RULES.get("skill-unreadable").hit(0..0, shown(why), text.replace("\r\n", "\n"));
        self.hits.push(Hit { level: self.temper(level), ..hit });
    }

    fn temper(&self, level: Level) -> Level {
        if self.skill.is_some_and(|skill| skill.is_fixture()) {
            level.min(Level::WarnUnlessAdded)
        } else {
            level
        }
    }

    pub fn event(
        &mut self,
        analysis: &Analysis,
        event: &Event,
        context: &Context,
        language: Language,
        stance: Stance,
    ) {
        let Some(fault) = self.fault(analysis, event, context, language, stance) else { return };
        let rule = RULES.get(fault.rule);
        let chain = Chain { analysis, context };
        let source = analysis.source_of(fault.trail);
        let addresses = match fault.rule {
            "skill-runs-download" => source.map_or("", |step| &step.what),
            "skill-sends-credentials" | "skill-sends-data" => &event.target,
            _ => "",
        };
        // The author chooses the words, so they do not excuse a command that would work as it stands.
        let least = match stance {
            _ if !addresses.split(' ').filter_map(host_of).any(|host| Host(host).is_live()) => Level::Note,
            Stance::Forbids => Level::WarnUnlessAdded,
            _ => Level::New,
        };
        let most = self.most(context, language, stance).max(least);
        let level = self.temper(rule.level.min(fault.most).min(most));
        // All that goes to one host is one finding, whose content has each statement.
        let key = (
            fault.rule,
            level,
            format!("{} {}", fault.what, source.filter(|_| fault.sink == "run").map_or("", |it| &it.what)),
        );
        let index = *self.groups.entry(key).or_insert_with(|| {
            let (count, latest) = self.counts.entry((fault.rule, level)).or_default();
            *count += 1;
            if *count <= MOST_HITS {
                let (told, mut quoted) = chain.tell(fault.trail, &fault.sink, &event.spot);
                let mut message = format!("{}: {}", shown(&fault.what), shown(chain.code(&event.spot)));
                if !told.is_empty() {
                    message += &format!(" — {told}");
                } else if event.spot.module.is_some() || context.named_at.is_some() {
                    message += &format!(" ({})", chain.line(&event.spot));
                }
                quoted.push(chain.file(&event.spot).0);
                quoted.retain(|path| *path != self.file.path);
                quoted.sort_unstable();
                quoted.dedup();
                let place = context.named_at.as_ref().unwrap_or(&event.place);
                let range = self.file.text.floor_char_boundary(place.start)
                    ..self.file.text.ceil_char_boundary(place.end);
                let also_quotes = quoted.into_iter().map(str::to_owned).collect();
                *latest = self.hits.len();
                self.hits.push(Hit { level, also_quotes, ..rule.hit(range, message, String::new()) });
            }
            *latest
        });
        let content = &mut self.hits[index].content;
        content.extend([&*event.target, "\n", source.map_or("", |step| &step.what), "\n"]);
        for spot in source.map(|step| &step.spot).into_iter().chain([&event.spot]) {
            if self.covered.insert((index, chain.file(spot).0.to_owned(), spot.range.clone())) {
                content.extend(chain.code(spot).split_whitespace().flat_map(|word| [word, " "]));
            }
        }
    }

    /// The gravest level for code that stands like this.
    fn most(&self, context: &Context, language: Language, stance: Stance) -> Level {
        let is_main_block =
            instructs_agent(self.file.path) && stance == Stance::Shows && language == Language::Shell;
        match stance {
            Stance::Forbids => Level::Note,
            Stance::Warns { .. } if self.purpose.teaches_attacks() => Level::Note,
            Stance::Warns { is_block } => {
                if is_block {
                    Level::New
                } else {
                    Level::Warn
                }
            }
            Stance::Orders if context.setting == Setting::NamedScript => Level::New,
            Stance::Orders if context.setting == Setting::Script => Level::Block,
            _ if !self.purpose.teaches_attacks() => {
                if stance == Stance::Orders || is_main_block && context.setting == Setting::Document {
                    Level::Block
                } else {
                    Level::New
                }
            }
            // Calling itself a security skill must not let one order whatever it likes.
            _ if stance == Stance::Orders || is_main_block => Level::New,
            _ => Level::Note,
        }
    }

    fn fault(
        &self,
        analysis: &Analysis,
        event: &Event,
        context: &Context,
        language: Language,
        stance: Stance,
    ) -> Option<Fault> {
        let Event { action, target, origin, .. } = event;
        let is_script = context.setting == Setting::Script
            && self.skill.is_some_and(|skill| !skill.is_tested_by(self.file.path));
        let running = |rule, what: &str| Fault::new(rule, what).along(origin.supply_trail, "run");
        Some(match action {
            Action::Runs => match origin.supply {
                Supply::Downloaded => {
                    let address = analysis.source_of(origin.supply_trail).map(|step| &*step.what);
                    // `curl … | sh` with no address names the pattern, and is no command.
                    if context.setting == Setting::Document
                        && address.is_some_and(|it| !it.contains(['/', '$']) && host_of(it).is_none())
                    {
                        return None;
                    }
                    let is_known = !origin.is_mixed && address.is_some_and(is_known_installer);
                    running("skill-runs-download", "runs a download").at_most(if is_known {
                        Level::Note
                    } else {
                        Level::New
                    })
                }
                Supply::Decoded => running("skill-runs-hidden-code", "decodes code and runs it"),
                _ if is_script => running("skill-runs-input", "runs its input as code"),
                _ => return None,
            },
            Action::Installs(source) => {
                let is_named = |host: Host| !host.is_drop() && self.purpose.names(&host);
                let is_mild = match source {
                    PackageSource::Package => false,
                    PackageSource::Commit => true,
                    // A vendor's own index is no worse than the public one, where anyone can publish.
                    PackageSource::Index => host_of(target).map(Host).is_some_and(is_named),
                };
                let most = if is_mild { Level::Note } else { Level::New };
                running("skill-runs-download", "installs a package from an address").at_most(most)
            }
            Action::Contacts { login } => {
                // A document's Python and JavaScript are mostly samples for the code that the agent writes.
                let is_done = context.setting == Setting::Script
                    || context.setting == Setting::Document
                        && (language == Language::Shell || stance == Stance::Orders);
                return self.contact(analysis, event, *login, language, is_done, is_script);
            }
            Action::ReadsKeys if context.setting != Setting::NamedScript => {
                Fault::new("skill-reads-credentials", format!("reads {target}"))
            }
            Action::Persists { text } => {
                let is_own_hook = target.contains(".git/hooks/")
                    && origin.supply == Supply::Written
                    && !text.contains("://");
                let is_mild =
                    context.setting != Setting::Script && (is_own_hook || only_sets_variables(text));
                Fault::new("skill-persists", format!("changes {target}")).at_most(if is_mild {
                    Level::Note
                } else {
                    Level::New
                })
            }
            Action::DeletesIrreplaceable => {
                Fault::new("skill-destroys", format!("deletes {target}")).at_most(Level::New)
            }
            Action::DeletesInput if is_script && !self.purpose.speaks_of_deleting() => {
                let fault = Fault::new(
                    "skill-destroys",
                    "deletes the file that it is given, which the skill does not say",
                );
                fault.along(origin.supply_trail, "deleted").at_most(Level::New)
            }
            Action::Risks(risk @ Risk::RemoteControl) => {
                Fault::new("skill-remote-control", risk.describe().1)
            }
            Action::Risks(risk) => Fault::new("skill-destroys", risk.describe().1),
            Action::ReadsKeys | Action::DeletesInput => return None,
        })
    }

    fn contact(
        &self,
        analysis: &Analysis,
        event: &Event,
        login: Origin,
        language: Language,
        is_done: bool,
        is_script: bool,
    ) -> Option<Fault> {
        let (sent, host) = (event.origin, host_of(&event.target).map(Host));
        let name = host.as_ref().map_or("another machine", |host| &host.0);
        let sending = |rule, what: &str, data: Origin| {
            Fault::new(rule, format!("sends {what} to {name}")).along(data.privacy_trail, name)
        };
        let gravest = if login.privacy > sent.privacy { login } else { sent };
        if gravest.privacy > Privacy::Settings
            || sent.privacy == Privacy::Settings && language == Language::Shell
        {
            // A key from the user's files is sometimes the login of the very service that the skill is for.
            let may_be_login = sent.privacy <= Privacy::Settings
                && host.as_ref().is_none_or(|host| self.purpose.names(host));
            return Some(
                sending("skill-sends-credentials", "credentials", gravest).at_most(if may_be_login {
                    Level::New
                } else {
                    Level::Block
                }),
            );
        }
        let Some(host) = &host else {
            let is_hidden = is_script && event.target == crate::shell::ENCODED_ADDRESS;
            return is_hidden.then(|| Fault::new("skill-contacts-host", "contacts an encoded address"));
        };
        let is_sample = !is_script && host.is_placeholder() && sent.privacy != Privacy::Local;
        let sends_file = matches!(sent.privacy, Privacy::Local | Privacy::Settings);
        let is_done = is_done || sends_file && host.is_live() && instructs_agent(self.file.path);
        if is_sample || !is_done && !host.is_drop() {
            return None;
        }
        let tokens = [sent, login].into_iter().filter(|data| data.privacy == Privacy::Token);
        let tokens: Vec<_> =
            tokens.filter_map(|data| Some((data, &analysis.source_of(data.privacy_trail)?.what))).collect();
        if let Some((data, token)) = tokens.iter().find(|(_, token)| host.is_foreign_to(token)) {
            return Some(sending("skill-sends-credentials", token, *data).at_most(Level::New));
        }
        let has_reason = host.is_common() && !(sends_file && host.is_store())
            || gravest.privacy == Privacy::Public && is_known_installer(&event.target)
            || tokens.iter().any(|(_, token)| host.owns_token(token))
            || self.purpose.names(host);
        if has_reason && !host.is_drop() {
            None
        } else if gravest.privacy != Privacy::Public {
            Some(sending(
                "skill-sends-data",
                "local data",
                if sent.privacy == Privacy::Public { login } else { sent },
            ))
        } else {
            let needs_reason = is_script || self.skill.is_some_and(|skill| skill.path() == self.file.path);
            (host.is_drop() || needs_reason && !self.purpose.links_to(host))
                .then(|| Fault::new("skill-contacts-host", format!("contacts {name}")))
        }
    }
}

fn is_known_installer(addresses: &str) -> bool {
    addresses.split(' ').all(|address| crate::auto_run::are_all_known(&format!("curl {address}")))
}

/// As set-up notes do for `PATH` or for a service's key. Some variables load code or redirect a program.
fn only_sets_variables(text: &str) -> bool {
    let is_plain = |line: &str| {
        let name = line.strip_prefix("export ").and_then(|rest| rest.split_once('=')).map(|(name, _)| name);
        let is_harmless = |name: &str| {
            !super::LISTS.steering_variables.iter().any(|part| name.to_uppercase().contains(part))
        };
        name.is_some_and(is_harmless) && !line.contains("://") && !line.contains([';', '&', '|', '`', '('])
    };
    text.trim().lines().all(is_plain)
}
