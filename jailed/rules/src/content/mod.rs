//! The rules that read any file's text: secrets, hidden characters, instructions aimed at an agent, and
//! injection payloads.

mod agent_instruction;
mod findings;
mod hidden_text;
mod injection;
mod place;
mod search;
mod secret;

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use messages::scan::InputKind;

use crate::data::RuleWith;
use crate::{Hit, Level, Rule};
use findings::Findings;
pub use injection::InputOptions;
use place::{Kind, Place};
use search::Searcher;
pub use secret::redact;

#[derive(Clone, Copy)]
enum Sought {
    Secret(&'static RuleWith<secret::Secret>),
    Wording(&'static RuleWith<agent_instruction::Wording>),
}

static SEARCHER: LazyLock<Searcher<Sought>> = LazyLock::new(|| {
    let secrets = secret::RULES.entries().iter().map(|entry| (Sought::Secret(entry), &entry.extra.pattern));
    let wording = agent_instruction::RULES.entries().iter();
    Searcher::new(secrets.chain(wording.map(|entry| (Sought::Wording(entry), &entry.extra.pattern))))
});

pub(crate) fn scan(path: &str, text: &str) -> Vec<Hit> {
    let (place, mut findings) = (Place::of(path), Findings::default());
    let (mut secrets, mut wording) = (Vec::new(), Vec::new());
    for (sought, range) in SEARCHER.find(text) {
        match sought {
            Sought::Secret(entry) => secrets.push((entry, range)),
            Sought::Wording(entry) => wording.push((entry, range)),
        }
    }
    secret::judge(text, place, secrets, &mut findings);
    let disguise = hidden_text::scan(text, place, &mut findings);
    agent_instruction::judge(text, place, wording, disguise, &mut findings);
    if place.kind == Kind::Data && !place.is_fixture {
        injection::scan_data(text, &mut findings);
    }
    findings.into_hits()
}

/// The hits of the secret rules alone.
pub fn scan_secrets(path: &str, text: &str) -> Vec<Hit> {
    let mut findings = Findings::default();
    secret::judge(text, Place::of(path), secret::find(text), &mut findings);
    findings.into_hits()
}

/// Whether a file of this name holds documentation or instructions, rather than code or data.
pub fn is_prose(path: &str) -> bool {
    Place::of(path).kind == Kind::Prose
}

/// Hidden and look-alike characters in a file's path. The hits have no place in the file's text.
pub(crate) fn scan_name(path: &str) -> Vec<Hit> {
    let mut findings = Findings::default();
    hidden_text::scan(path, Place::INPUT, &mut findings);
    let in_name =
        |hit: Hit| Hit { range: 0..0, message: format!("in the file's name: {}", hit.message), ..hit };
    findings.into_hits().into_iter().map(in_name).collect()
}

/// The threats in a value given at run time, which is bound for these `kinds` of use. With no kinds it
/// gets every rule, those for secrets too.
pub fn validate_input(text: &str, kinds: &[InputKind], options: &InputOptions) -> Vec<Hit> {
    let mut findings = Findings::default();
    let disguise = hidden_text::scan(text, Place::INPUT, &mut findings);
    if kinds.is_empty() {
        secret::judge(text, Place::INPUT, secret::find(text), &mut findings);
    }
    if kinds.is_empty() || kinds.contains(&InputKind::Prompt) {
        let wording = agent_instruction::find_in_input(text);
        agent_instruction::judge(text, Place::INPUT, wording, disguise, &mut findings);
    }
    injection::validate(text, kinds, options, &mut findings);
    findings.into_hits()
}

/// The gravest hidden-text or agent-instruction rule that an excerpt of some file breaks.
pub fn flags_quoted_text(text: &str) -> Option<&'static Rule> {
    let mut findings = Findings::default();
    let disguise = hidden_text::scan(text, Place::EXCERPT, &mut findings);
    agent_instruction::judge(text, Place::EXCERPT, agent_instruction::find(text), disguise, &mut findings);
    let hits = findings.into_hits().into_iter();
    let shown = hits.filter(|hit| hit.level >= Level::Warn && hit.rule.sensitivity <= Default::default());
    shown.max_by_key(|hit| hit.level).map(|hit| hit.rule)
}

/// Decodes as much as a lenient reader would: either alphabet, wrapped or cut short.
fn decode_base64(encoded: &str) -> Option<Vec<u8>> {
    const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG);
    ENGINE.decode(encoded).ok().or_else(|| {
        let mut digits = encoded.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/").into_bytes();
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
        ENGINE.decode(digits).ok()
    })
}
