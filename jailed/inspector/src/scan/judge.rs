//! Turns what was found into findings and a verdict.

use std::collections::HashSet;
use std::path::PathBuf;

use messages::scan::{
    Category, Finding, Mode, NOT_EXAMINED, Report, Sensitivity, Severity, Skip, Totals, Verdict,
};
use rules::Level;

use super::found::{Found, Outcome};
use super::policy::{Accepted, Policy, UNUSED};

/// These keep a report within the size of one message.
const MAX_FINDINGS: usize = 10_000;
const MAX_SKIPPED: usize = 20_000;
const MAX_MESSAGE_BYTES: usize = 500;

const MAY_BE_OLD: &str =
    " (it may be old: this clone lacks the base's version; clone without --filter, and submodules in full)";

pub struct Judge<'a> {
    pub mode: Mode,
    pub sensitivity: Sensitivity,
    /// Whether all that was found is what a change adds.
    pub is_change: bool,
    pub policy: &'a Policy,
    /// Fingerprints that pass for this run.
    pub accept: &'a [String],
}

impl Judge<'_> {
    /// Remarks on what was accepted and is not `present`, of the entries that the scan `covers`.
    pub fn unused<'a>(
        &self,
        present: impl Iterator<Item = &'a Found>,
        skipped: &[Skip],
        covers: impl Fn(&Accepted) -> bool,
    ) -> Vec<Found> {
        if self.policy.accepted.is_empty() && self.accept.is_empty() {
            return Vec::new();
        }
        let mut present: HashSet<_> = present.flat_map(Found::identities).collect();
        present.extend(skipped.iter().filter_map(|skip| Some((NOT_EXAMINED, skip.fingerprint.clone()?))));
        let is_unused =
            |entry: &&Accepted| !present.contains(&(entry.rule.as_str(), entry.fingerprint.clone()));
        let entries =
            self.policy.accepted.iter().filter(is_unused).filter(|entry| covers(entry)).map(|entry| {
                let message = format!(
                    "no {} finding in {} has the fingerprint {}",
                    entry.rule, entry.file, entry.fingerprint
                );
                let name = self.policy.name.as_deref().unwrap_or_default();
                Found { position: entry.position, ..UNUSED.found(name, message, &entry.fingerprint) }
            });
        let flags = self.accept.iter().filter(|given| !present.iter().any(|(_, known)| known == *given));
        let flags =
            flags.map(|given| UNUSED.found("", format!("--accept {given} matches no finding"), given));
        entries.chain(flags).collect()
    }

    pub fn report(&self, Outcome { found, mut skipped, files, bytes }: Outcome) -> Report {
        let by_policy: HashSet<_> = self
            .policy
            .accepted
            .iter()
            .map(|entry| (entry.rule.as_str(), entry.fingerprint.as_str()))
            .collect();
        let mut totals = Totals { files, bytes, ..Totals::default() };
        let is_accepted = |rule: &str, fingerprint: &String| {
            self.accept.contains(fingerprint) || by_policy.contains(&(rule, fingerprint))
        };
        for skip in &mut skipped {
            if skip.fingerprint.take_if(|fingerprint| is_accepted(NOT_EXAMINED, fingerprint)).is_some() {
                skip.untrusted = false;
                totals.accepted += 1;
            }
        }
        let mut judged = Vec::new();
        for found in found {
            let (severity, fingerprint) = (self.severity(&found), found.fingerprint());
            if severity >= Severity::Warning && found.rule.sensitivity > self.sensitivity {
                continue;
            } else if found.identities().any(|(rule, fingerprint)| is_accepted(rule, &fingerprint)) {
                totals.accepted += 1;
            } else {
                judged.push((severity, found, fingerprint));
            }
        }
        judged.sort_by(|a, b| {
            (a.0, a.1.shown_file(), a.1.position, &a.2).cmp(&(b.0, b.1.shown_file(), b.1.position, &b.2))
        });
        judged.dedup_by(|a, b| (a.0, a.1.position, &a.2) == (b.0, b.1.position, &b.2));
        skipped.sort_by(|a, b| (!a.untrusted, &a.file, &a.reason).cmp(&(!b.untrusted, &b.file, &b.reason)));
        skipped.dedup_by(|a, b| (&a.file, &a.reason) == (&b.file, &b.reason));

        let verdict =
            match judged.first().map(|(severity, ..)| *severity).filter(|_| self.mode == Mode::Strict) {
                Some(Severity::Block) => Verdict::Fail,
                Some(Severity::Review) => Verdict::Untrusted,
                _ if skipped.iter().any(|skip| skip.untrusted) => Verdict::Untrusted,
                _ => Verdict::Pass,
            };
        totals.unlisted =
            (judged.len().saturating_sub(MAX_FINDINGS) + skipped.len().saturating_sub(MAX_SKIPPED)) as u64;
        skipped.truncate(MAX_SKIPPED);
        skipped.iter_mut().for_each(|skip| skip.file = rules::redact(&skip.file));
        Report {
            verdict,
            mode: self.mode,
            sensitivity: self.sensitivity,
            top: PathBuf::new(),
            judged: String::new(),
            base: None,
            policy: self.policy.name.clone(),
            findings: judged.into_iter().take(MAX_FINDINGS).map(finding).collect(),
            skipped,
            totals,
        }
    }

    fn severity(&self, found: &Found) -> Severity {
        // A policy is there to be changed, by someone who is asked first.
        let asks_at_most = found.rule.category == Category::Policy || found.may_be_old;
        severity(found.level, self.is_change).max(if asks_at_most {
            Severity::Review
        } else {
            Severity::Block
        })
    }
}

fn severity(level: Level, is_change: bool) -> Severity {
    match (level, is_change) {
        (Level::Info, _) | (Level::Note, false) => Severity::Note,
        (Level::Warn, _) | (Level::Note, true) | (Level::WarnUnlessAdded, false) => Severity::Warning,
        (Level::New, false) => Severity::Review,
        (Level::Block, _) | (Level::New | Level::WarnUnlessAdded, true) => Severity::Block,
    }
}

fn finding((given, found, fingerprint): (Severity, Found, String)) -> Finding {
    let shown_file = rules::redact(found.shown_file());
    let Found { rule, file, position, end, line_hash, may_be_old, message, commit, also_quotes, .. } = found;
    let mut message = rules::redact(&message);
    if message.len() > MAX_MESSAGE_BYTES {
        message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
    }
    if may_be_old {
        message += MAY_BE_OLD;
    }
    Finding {
        rule: rule.id.into(),
        category: rule.category,
        severity: given,
        usual_severity: severity(rule.level, false),
        file: shown_file,
        policy_file: rules::redact(&file),
        position,
        end: end.max(position),
        line_hash,
        message,
        fingerprint,
        reason: rule.reason.into(),
        remedy: rule.remedy.into(),
        commit,
        also_quotes,
    }
}
