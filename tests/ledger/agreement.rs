//! References, rename, impact and dead code name the same doubts, whatever mixture surrounds a symbol.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use testkit::*;

use crate::renaming;

const SYMBOLS: usize = 8;
const PROJECTS: u32 = 3;

/// A file's extension, its text with `@` for the symbol's name, and the doubt that it casts.
type Mention = (&'static str, &'static str, Option<&'static str>);

struct Language {
    extension: &'static str,
    /// On its second line it declares `@`, which nothing uses, at this column.
    declaration: (&'static str, u32),
    mentions: &'static [Mention],
}

const ELSEWHERE: [Mention; 3] = [
    ("html", "<p>{{ row.@ }}</p>", Some("in-template")),
    ("yml", "step: @", Some("in-setting")),
    ("md", "Call `@` first.", None),
];
const LANGUAGES: [Language; 2] = [
    Language {
        extension: "py",
        declaration: ("class Of@:\n    def @(self): ...", 9),
        mentions: &[
            ("py", "def f(x): return x.@()", Some("unresolved")),
            ("py", "STEPS = ['@']", Some("in-string")),
            ("py", "import typing\nclass P(typing.Protocol):\n    def @(self): ...", Some("same-shape")),
            ("script", "#!/usr/bin/env python3\nx.@()", Some("in-script")),
            ("py", "def f(@): return @  # @", None),
        ],
    },
    Language {
        extension: "ts",
        declaration: ("export class Of@ {\n  @() {}\n}", 3),
        mentions: &[
            ("ts", "export const f = (x: any) => x.@();", Some("unresolved")),
            ("ts", "export const steps = ['@'];", Some("in-string")),
            ("ts", "export interface P { @(): void }", Some("same-shape")),
            ("ts", "export const f = (@: number) => @; // @", None),
        ],
    },
];

fn doubts(value: &Value) -> BTreeSet<&str> {
    let listed = value["doubts"].as_array().unwrap_or_else(|| panic!("no doubts in {value:#}"));
    listed.iter().map(|doubt| doubt.as_str().unwrap()).collect()
}

fn check(symbols: Vec<(usize, Vec<bool>)>) {
    let (sandbox, mut expected) = (sandbox!(""), Vec::new());
    for (number, (language, chosen)) in symbols.into_iter().enumerate() {
        let Language { extension, declaration: (declaration, column), mentions } = &LANGUAGES[language];
        let (name, file) = (format!("step{number}"), format!("own{number}.{extension}"));
        sandbox.root.write(&file, declaration.replace('@', &name));
        let mut cast = BTreeSet::new();
        let mentions = mentions.iter().chain(&ELSEWHERE).enumerate().filter(|(index, _)| chosen[*index]);
        for (index, (extension, text, doubt)) in mentions {
            sandbox.root.write(&format!("near{number}_{index}.{extension}"), text.replace('@', &name));
            cast.extend(*doubt);
        }
        expected.push((at(&file, 2, *column), name, cast));
    }
    let mut host = sandbox.serve(&[]);
    let dead = host.call("find_dead_code", json!({"limit": 1000}));
    for (place, name, cast) in expected {
        let unused = dead["uncertain"].as_array().unwrap().iter().find(|symbol| symbol["name"] == name);
        for (view, result) in [
            ("references", host.call("lsp_references", place.clone())),
            ("rename", host.call("refactor_rename", renaming(place.clone(), "other"))),
            ("impact", host.call("analyze_impact", place)),
            ("dead code", unused.unwrap_or_else(|| panic!("{name} is not in {dead:#}")).clone()),
        ] {
            assert_eq!(doubts(&result), cast, "{view} of {name}: {result:#}");
        }
    }
}

#[test]
fn every_view_names_the_doubts_that_were_cast() {
    let symbol = (0..LANGUAGES.len(), prop::collection::vec(any::<bool>(), 8));
    let config = Config {
        cases: PROJECTS,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let run = TestRunner::new(config).run(&prop::collection::vec(symbol, SYMBOLS), |symbols| {
        check(symbols);
        Ok(())
    });
    run.unwrap();
}
