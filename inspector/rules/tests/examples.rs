//! Gives every rule's examples to the public entry points.

mod template;

use std::collections::BTreeSet;

use glovebox_rules::{self as rules, EntryPoint, Example, File, Hit, Repository, Rule};

struct Siblings<'a>(&'a Example);

impl Repository for Siblings<'_> {
    fn holds(&self, path: &str) -> bool {
        let mut paths = self.0.files.keys().chain([&self.0.path]);
        paths.any(|held| held == path || held.starts_with(&format!("{path}/")))
    }

    fn read(&self, path: &str) -> Option<String> {
        self.0.files.get(path).cloned()
    }
}

fn hits(rule: &Rule, example: &Example) -> Vec<Hit> {
    let (path, text) = (&example.path, &template::fill(&example.text));
    let repository = &Siblings(example);
    let mut hits = match example.via {
        EntryPoint::File => rules::scan(&File { path, text, repository }),
        EntryPoint::Path => rules::scan_path(path, repository),
        EntryPoint::Link => rules::scan_link(path, text, false),
        EntryPoint::LinkToSecret => rules::scan_link(path, text, true),
        EntryPoint::Shell => rules::validate_shell(text, &example.allowed),
        EntryPoint::Input => {
            let project_root = Some(path.as_str()).filter(|root| !root.is_empty());
            let options = rules::InputOptions { allowed_keywords: &example.allowed, project_root };
            rules::validate_input_with(text, &[], &options)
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
    for rule in rules::all() {
        let mut fault = |what: &str, example: &Example, hits: &[Hit]| {
            let hits: Vec<_> = hits.iter().map(|hit| (hit.level, &hit.message)).collect();
            faults.push(format!("{} {what} {} {:?}: {hits:?}", rule.id, example.path, example.text));
        };
        for example in &rule.matches {
            let hits = hits(rule, example);
            let expected = |hit: &Hit| {
                example.level.is_none_or(|level| hit.level == level) && hit.message.contains(&example.shows)
            };
            if !hits.iter().any(expected) {
                fault("misses", example, &hits);
            }
        }
        for example in &rule.passes {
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
    for rule in rules::all() {
        assert!(ids.insert(&rule.id), "{} is defined twice", rule.id);
        assert!(!rule.reason.is_empty() && !rule.remedy.is_empty(), "{} is unexplained", rule.id);
        assert!(!rule.matches.is_empty() && !rule.passes.is_empty(), "{} lacks examples", rule.id);
    }
}
