use messages::edit::Edit;
use proptest::prelude::*;

use super::*;

fn with_sources(sources: &[&str]) -> String {
    let cell = |source| format!(r#"{{"cell_type":"code","outputs":[{{"text":"old"}}],"source":{source}}}"#);
    format!(r#"{{"cells":[{}]}}"#, Vec::from_iter(sources.iter().map(cell)).join(","))
}

fn replacing(json: &str, old: &str, new: &str) -> Option<String> {
    let notebook = Notebook::read(json).unwrap();
    let edit = |(at, _)| Edit { range: at..at + old.len(), text: new.into() };
    notebook.edited(notebook.text().match_indices(old).map(edit).collect())
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_source_reads_as_json_has_it_and_a_rename_changes_only_the_name(
        strings in prop::collection::vec(r#"(old| |é|😀|\\u00E9|\\ud83d\\ude00|\\"|\\\\|\\/|\\t|\\r|\\n){0,8}"#, 1..5),
        is_list: bool,
    ) {
        let source = |name: &str| {
            let strings = Vec::from_iter(strings.iter().map(|string| string.replace("old", name)));
            if is_list { format!("[\r\n \"{}\"\r\n]", strings.join("\",\r\n \"")) } else { format!("\"{}\"", strings.concat()) }
        };
        let json = with_sources(&["\"1\"", &source("old")]);
        let text = Notebook::read(&json).unwrap().text();
        let expected: String = serde_json::from_str(&format!("\"{}\"", strings.concat())).unwrap();
        prop_assert_eq!(&text[cells(&text).last().unwrap().source], expected);
        prop_assert_eq!(replacing(&json, "old", "neué"), Some(with_sources(&["\"1\"", &source("neué")])));
    }
}

#[test]
fn edits_keep_one_string_for_each_line() {
    for (source, old, new, expected) in [
        (r#"["ol", "d\n", "b"]"#, "old", "new", r#"["new\n", "b"]"#),
        (r#""\u006fld\ud800\u001e""#, "old", "new", r#""new\ud800\u001e""#),
        (r#"[ "a\n", "old\n", "b"]"#, "old\n", "", r#"[ "a\n", "b"]"#),
        (r#"[ "old\n", "b"]"#, "old\n", "\"a\"\nc\n", r#"[ "\"a\"\n", "c\n", "b"]"#),
        (r#"[ "old"]"#, "old\n", "old\nc\n", r#"[ "old\n", "c"]"#),
    ] {
        assert_eq!(
            replacing(&with_sources(&[source]), old, new),
            Some(with_sources(&[expected])),
            "{source}"
        );
    }
}

#[test]
fn only_python_cells_are_edited() {
    let json = r#"{"cells":[{"cell_type":"markdown","source":"a"},{"cell_type":"code","source":"b"}]}"#;
    assert_eq!(replacing(json, "a", "c"), None);
    assert_eq!(replacing(json, "\u{1e}>", ""), None);
    let at_top = vec![Edit { range: 0..0, text: "import c\n".into() }];
    assert_eq!(Notebook::read(json).unwrap().edited(at_top), Some(json.replace("\"b", "\"import c\\nb")));
}

#[test]
fn what_is_not_nbformat_4_is_malformed() {
    for json in
        [r#"{"cells":["#, r#"{"worksheets":[]}"#, "[]", &with_sources(&["1"]), &with_sources(&["[1]"])]
    {
        assert!(Notebook::read(json).is_none(), "{json}");
    }
    assert_eq!(Notebook::read("\n").unwrap().text(), "");
}
