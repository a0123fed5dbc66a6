//! Gives every rule's examples to the public entry points.

use std::collections::BTreeSet;

use glovebox_rules::{self as rules, File, Hit, Rule};

use crate::data::{self, EntryPoint, Example, Illustrated};
use crate::{Files, template};

fn hits(rule: &Rule, example: &Example) -> Vec<Hit> {
    let (path, text) = (&example.path, &template::fill(&example.text));
    let siblings = example.files.iter().chain([(path, text)]);
    let files = Vec::from_iter(siblings.map(|(path, text)| (path.as_str(), text.as_str())));
    let repository = &Files(&files);
    let mut hits = match example.via {
        EntryPoint::File => rules::scan(&File { path, text, repository }),
        EntryPoint::Path => rules::scan_path(path, repository),
        EntryPoint::Link => rules::scan_link(path, text, false),
        EntryPoint::LinkToSecret => rules::scan_link(path, text, true),
        EntryPoint::Shell => rules::validate_shell(text, &example.allowed),
        EntryPoint::Input => {
            let project_root = Some(path.as_str()).filter(|root| !root.is_empty());
            let options = rules::InputOptions { allowed_keywords: &example.allowed, project_root };
            rules::validate_input(text, &[], &options)
        }
    };
    for hit in &hits {
        assert!(text.get(hit.range.clone()).is_some(), "{} points outside {text:?}", hit.rule.id);
    }
    hits.retain(|hit| hit.rule.id == rule.id);
    hits
}

#[test]
fn every_rule_agrees_with_its_examples() {
    let mut faults = Vec::new();
    for Illustrated { rule, matches, passes } in &data::all() {
        let mut fault = |what: &str, example: &Example, hits: &[Hit]| {
            let hits: Vec<_> = hits.iter().map(|hit| (hit.level, &hit.message)).collect();
            faults.push(format!("{} {what} {} {:?}: {hits:?}", rule.id, example.path, example.text));
        };
        for example in matches {
            let hits = hits(rule, example);
            let expected = |hit: &Hit| {
                example.level.is_none_or(|level| hit.level == level) && hit.message.contains(&example.shows)
            };
            if !hits.iter().any(expected) {
                fault("misses", example, &hits);
            }
        }
        for example in passes {
            let hits = hits(rule, example);
            if !hits.is_empty() {
                fault("flags", example, &hits);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_rule_is_complete_and_has_its_own_id() {
    let mut ids = BTreeSet::new();
    for Illustrated { rule, matches, passes } in &data::all() {
        assert!(ids.insert(rule.id.clone()), "{} is defined twice", rule.id);
        assert!(!rule.reason.is_empty() && !rule.remedy.is_empty(), "{} is unexplained", rule.id);
        assert!(!matches.is_empty() && !passes.is_empty(), "{} lacks examples", rule.id);
    }
}
