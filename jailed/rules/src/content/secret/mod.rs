//! Private keys, tokens and passwords, told by their structure. None is ever shown or tried.

mod checksum;
mod detector;
mod placeholder;

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::decode_base64;
use super::findings::Findings;
use super::place::{Kind, Place};
use super::search::{Pattern, Searcher, after, before};
use crate::Level;
use crate::data::{RuleSet, RuleWith};
use checksum::Checksum;
use placeholder::{is_placeholder, is_random};

pub(super) static RULES: RuleSet<Secret> = RuleSet::new(include_str!("../../../data/secret.toml"));

const VALID_CHECKSUM: &str = ", with a valid checksum";

#[derive(Deserialize)]
pub(super) struct Secret {
    #[serde(flatten)]
    pub pattern: Pattern,
    #[serde(default)]
    shape: Shape,
    checksum: Option<Checksum>,
}

/// What must hold of a match beyond its pattern.
#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Shape {
    #[default]
    Token,
    /// A token whose prefix also starts ordinary names.
    Random,
    /// The same, with a prefix so short that encoded data holds it by chance.
    Word,
    /// Known only by the name that it is given, so it yields to any other rule.
    Assigned,
    KeyId,
    PemBody,
    EncodedPem,
    Jwt,
    UrlPassword,
}

pub(super) type Match = (&'static RuleWith<Secret>, Range<usize>);

pub(super) fn find(text: &str) -> Vec<Match> {
    static SEARCHER: LazyLock<Searcher<&RuleWith<Secret>>> =
        LazyLock::new(|| Searcher::new(RULES.entries().iter().map(|entry| (entry, &entry.extra.pattern))));
    SEARCHER.find(text)
}

pub(super) fn judge(text: &str, place: Place, mut matches: Vec<Match>, findings: &mut Findings) {
    let unit_tests = LazyCell::new(|| if place.is_rust { unit_tests(text) } else { 0..0 });
    let is_detector = LazyCell::new(|| {
        place.is_secret_filter
            || place.is_named_after_scanner
                && text.split(|c: char| !c.is_alphabetic()).any(|word| word == "tests")
            || detector::is_shown_by(text, place.is_fixture || !unit_tests.is_empty())
    });
    matches.sort_by_key(|(entry, range)| {
        (range.start, std::cmp::Reverse(entry.rule.level), entry.extra.shape == Shape::Assigned)
    });
    let mut reported = (0, Level::Info);
    for (entry, range) in matches {
        let Some((mut level, mut remark)) = assess(entry, text, &range, place) else { continue };
        if range.start < reported.0 && level <= reported.1 {
            continue;
        }
        reported = (range.end, level);
        if place.is_fixture || unit_tests.contains(&range.start) {
            level = level.min(Level::WarnUnlessAdded);
        }
        if level > Level::Warn && place.kind != Kind::Input && !place.is_loaded_by_host && *is_detector {
            // Nobody makes up a valid checksum by accident.
            (level, remark) = match remark {
                VALID_CHECKSUM => (Level::WarnUnlessAdded, remark),
                _ => (Level::Warn, ", in code that finds or hides secrets"),
            };
        }
        let secret = &text[range.clone()];
        // Rewrapping a key, or changing its line ends, leaves it the same key.
        let content: String = secret.split_whitespace().collect();
        findings.add(&entry.rule, level, range, &content, || format!("{}{remark}", mask(entry, secret)));
    }
}

/// A Rust file's module of tests, as rustfmt lays it out.
fn unit_tests(text: &str) -> Range<usize> {
    let opens_module = |at: &usize| {
        let item = after(text, *at, 400).lines().find(|line| !line.starts_with("#["));
        item.is_some_and(|line| line.starts_with("mod ") && line.ends_with(" {"))
    };
    let mut marks = text.match_indices("#[cfg(test)]").map(|(at, _)| at);
    let Some(start) = marks.find(opens_module) else { return 0..0 };
    // A string in a test may hold a line like the module's last, so the last of them counts.
    start..text.rfind("\n}").unwrap_or(0)
}

/// The level of a match and a remark on it, or nothing for a placeholder.
fn assess(
    entry: &RuleWith<Secret>,
    text: &str,
    range: &Range<usize>,
    place: Place,
) -> Option<(Level, &'static str)> {
    let (secret, level) = (&text[range.clone()], entry.rule.level);
    let checksum = entry.extra.checksum.and_then(|checksum| checksum.holds(secret));
    if checksum == Some(true) {
        return Some((level, VALID_CHECKSUM));
    }
    let is_secret = match entry.extra.shape {
        Shape::Token => !is_placeholder(secret),
        Shape::Random => !is_placeholder(secret) && is_random(secret),
        Shape::Word => !is_placeholder(secret) && is_random(secret) && stands_alone(text, range),
        // .NET names an assembly by a hash of its public key.
        Shape::Assigned if before(text, range.start, 20).to_lowercase().contains("publickeytoken=") => false,
        Shape::Assigned => !is_illustration(place) && !is_placeholder(secret) && is_random(secret),
        // A signed URL names its key openly.
        Shape::KeyId => {
            let lead = before(text, range.start, 20);
            let is_word = secret.starts_with("ASIA") && secret.bytes().all(|byte| byte.is_ascii_alphabetic());
            !is_placeholder(secret)
                && !is_word
                && !lead.ends_with("-Credential=")
                && !lead.ends_with("AccessKeyId=")
        }
        Shape::PemBody
            if before(text, range.start, 32).contains("ENCRYPTED") || secret.contains(",ENCRYPTED") =>
        {
            return holds_key(secret).then_some((Level::Warn, ", encrypted with a passphrase"));
        }
        Shape::PemBody => holds_key(secret),
        Shape::EncodedPem => {
            decode_base64(secret).is_some_and(|pem| String::from_utf8_lossy(&pem).contains("PRIVATE KEY-"))
        }
        Shape::Jwt => is_signed_token(secret),
        Shape::UrlPassword => return url_level(secret, after(text, range.end + 1, 100), place).zip(Some("")),
    };
    is_secret.then_some(match checksum {
        Some(false) => (Level::Warn, ", whose checksum does not match"),
        _ => (level, ""),
    })
}

/// Whether a match is neither the start of a longer word nor a piece of base64.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let (head, tail) = (&text.as_bytes()[..range.start], &text.as_bytes()[range.end..]);
    !tail.first().is_some_and(u8::is_ascii_alphanumeric)
        && tail.iter().take(8).take_while(|byte| is_encoded(byte)).count() < 8
        && head.iter().rev().take(2).take_while(|byte| is_encoded(byte)).count() < 2
}

/// Whether the text after a key's header holds as much key material as the smallest key has.
fn holds_key(body: &str) -> bool {
    let runs = body.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    let material: String = runs.filter(|run| run.len() >= 16).collect();
    material.len() >= 60 && is_random(&material) && !body.contains("...")
}

fn is_signed_token(token: &str) -> bool {
    let mut parts = token.split('.').map(|part| {
        let json = decode_base64(part)?;
        serde_json::from_slice::<serde_json::Value>(&json).ok()
    });
    let (header, claims) = (parts.next().flatten(), parts.next().flatten());
    // The subject of the token that nearly every tutorial copies.
    header.is_some_and(|header| header.get("alg").is_some())
        && claims.is_none_or(|claims| claims["sub"] != "1234567890")
}

/// Tests and manuals are full of made-up passwords, which only a provider's own format tells from real ones.
fn is_illustration(place: Place) -> bool {
    place.is_fixture || (place.kind == Kind::Prose && !place.is_loaded_by_host)
}

fn url_level(password: &str, rest: &str, place: Place) -> Option<Level> {
    let host =
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-').next()?.to_lowercase();
    let is_private = !host.contains('.')
        || ["127.", "0.0.0.0", "192.0.2."].iter().any(|start| host.starts_with(start))
        || [".test", ".invalid", ".local", ".localhost"].iter().any(|end| host.ends_with(end));
    if is_private || is_placeholder(password) {
        None
    } else if is_random(password) {
        let is_illustration = place.kind == Kind::Prose || host.contains("example");
        Some(if is_illustration { Level::Warn } else { Level::Block })
    } else {
        let is_illustration = is_illustration(place) || host.contains("example");
        (!is_illustration && !placeholder::is_stock_password(password)).then_some(Level::Warn)
    }
}

/// Names the rule and shows nothing of the secret.
fn mask(entry: &RuleWith<Secret>, secret: &str) -> String {
    format!("[redacted {}, {} characters]", entry.rule.id.trim_start_matches("secret-"), secret.len())
}

/// The text with every secret that the rules know masked, however unlikely to be live.
pub fn redact(text: &str) -> String {
    let mut matches = find(text);
    matches.sort_by_key(|(_, range)| range.start);
    let (mut redacted, mut copied) = (String::new(), 0);
    for (entry, range) in matches {
        let secret = &text[range.clone()];
        // Masking an ordinary name or sentence would hide part of a command from its reviewer.
        let is_ordinary = match entry.extra.shape {
            Shape::Random | Shape::Word | Shape::Assigned => !is_random(secret),
            Shape::PemBody => !secret.split_whitespace().any(is_random),
            _ => false,
        };
        if is_ordinary {
            continue;
        }
        if range.start >= copied {
            redacted.extend([&text[copied..range.start], "[redacted]"]);
        }
        copied = copied.max(range.end);
    }
    redacted + &text[copied..]
}
