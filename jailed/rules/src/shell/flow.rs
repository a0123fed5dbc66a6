//! Where data came from, the steps that it took, and what was done with it.

use std::ops::Range;

use super::{Analysis, PackageSource, Risk};

/// How much it matters when data leaves the machine, from least to most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Privacy {
    #[default]
    Public,
    /// A file's content, or a fact about the machine.
    Local,
    /// One variable that is named like a token.
    Token,
    /// A project's file of keys, such as `.env`.
    Settings,
    /// The whole environment.
    Environment,
    /// The user's own keys, such as those in `~/.ssh`.
    Keys,
}

/// How far data is from what a reviewer has seen, should it be run, from least to most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Supply {
    #[default]
    Written,
    /// An argument of the script.
    Input,
    Decoded,
    Downloaded,
}

/// The two ends of a chain of steps, counted from one. Zero is no chain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trail {
    first: usize,
    last: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub privacy: Privacy,
    pub privacy_trail: Trail,
    pub supply: Supply,
    pub supply_trail: Trail,
    /// More than one download went into it, so its trail shows only a part.
    pub is_mixed: bool,
}

impl Origin {
    pub(super) fn add(&mut self, other: Self) {
        self.is_mixed |= other.is_mixed
            || self.is_download()
                && other.is_download()
                && self.supply_trail.first != other.supply_trail.first;
        if other.privacy > self.privacy {
            (self.privacy, self.privacy_trail) = (other.privacy, other.privacy_trail);
        }
        if other.supply > self.supply {
            (self.supply, self.supply_trail) = (other.supply, other.supply_trail);
        }
    }

    pub(super) fn is_download(self) -> bool {
        self.supply == Supply::Downloaded
    }

    /// Whether running it runs code that no reviewer has seen.
    pub(super) fn is_unseen(self) -> bool {
        self.supply >= Supply::Decoded
    }

    pub(super) fn only_privacy(self) -> Self {
        Self { privacy: self.privacy, privacy_trail: self.privacy_trail, ..Self::default() }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Spot {
    /// An index into `Analysis::modules`, or `None` in the analysed text itself.
    pub module: Option<usize>,
    pub range: Range<usize>,
}

pub(crate) struct Step {
    /// An address, a path, or the name of a variable or function.
    pub what: String,
    pub spot: Spot,
    previous: usize,
}

pub(crate) enum Action {
    /// Runs code whose origin is the event's.
    Runs,
    /// Installs or runs a package from its target.
    Installs(PackageSource),
    /// Sends the event's data to its target, and logs in with `login`.
    Contacts {
        login: Origin,
    },
    /// Reads the user's keys.
    ReadsKeys,
    /// Writes `text`, as far as that is known, to a start-up file or a scheduler.
    Persists {
        text: String,
    },
    DeletesIrreplaceable,
    /// Deletes a file that it was given to read.
    DeletesInput,
    /// A danger that needs no more detail.
    Risks(Risk),
}

/// One thing that the code does. Whether it is a fault depends on what the code is for.
pub(crate) struct Event {
    pub action: Action,
    /// An address or a path.
    pub target: String,
    pub origin: Origin,
    /// The statement of the analysed text that leads to it.
    pub place: Range<usize>,
    pub spot: Spot,
}

/// Steps and events hold no more of a text than this, so that their memory is linear in the source.
const MAX_KEPT_BYTES: usize = 1024;

pub(super) fn kept(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_KEPT_BYTES)].to_owned()
}

impl Analysis {
    fn own_place(&self) -> Range<usize> {
        self.offset + self.place.start..self.offset + self.place.end
    }

    fn spot(&self) -> Spot {
        self.elsewhere.clone().unwrap_or_else(|| Spot { module: None, range: self.own_place() })
    }

    fn extend(&mut self, trail: Trail, what: &str) -> Trail {
        self.steps.push(Step { what: kept(what), spot: self.spot(), previous: trail.last });
        let last = self.steps.len();
        Trail { first: if trail.first == 0 { last } else { trail.first }, last }
    }

    pub(super) fn private(&mut self, privacy: Privacy, what: &str) -> Origin {
        Origin { privacy, privacy_trail: self.extend(Trail::default(), what), ..Origin::default() }
    }

    pub(super) fn supplied(&mut self, supply: Supply, what: &str) -> Origin {
        Origin { supply, supply_trail: self.extend(Trail::default(), what), ..Origin::default() }
    }

    /// The same data, once it has passed through this variable, file or function.
    pub(super) fn through(&mut self, mut origin: Origin, what: &str) -> Origin {
        if origin.privacy != Privacy::Public {
            origin.privacy_trail = self.extend(origin.privacy_trail, what);
        }
        if origin.supply != Supply::Written {
            origin.supply_trail = self.extend(origin.supply_trail, what);
        }
        origin
    }

    pub(super) fn record(&mut self, action: Action, target: &str, origin: Origin) {
        let (place, spot) = (self.own_place(), self.spot());
        self.events.push(Event { action, target: kept(target), origin, place, spot });
    }

    pub fn source_of(&self, trail: Trail) -> Option<&Step> {
        self.steps.get(trail.first.checked_sub(1)?)
    }

    /// The steps after the source, latest first.
    pub fn steps_back(&self, trail: Trail) -> impl Iterator<Item = &Step> {
        let step = |number: usize| self.steps.get(number.checked_sub(1)?).filter(|step| step.previous != 0);
        std::iter::successors(step(trail.last), move |later| step(later.previous))
    }
}
