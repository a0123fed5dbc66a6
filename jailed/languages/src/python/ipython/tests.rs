use proptest::prelude::*;
use protocol::position::{lines, utf16_len};
use serde_json::json;

use super::*;
use crate::notebook::Notebook;

fn text_of(sources: &[&str]) -> String {
    let cells = Vec::from_iter(sources.iter().map(|source| json!({"cell_type": "code", "source": source})));
    Notebook::read(&json!({"cells": cells}).to_string()).unwrap().text()
}

#[test]
fn what_runs_keeps_its_place() {
    for (cell, expected) in [
        ("%time f()", "0;    f()"),
        ("%timeit -n 5 -r3 f()", "0;               f()"),
        ("x = %time f()", "x =       f()"),
        ("if a:\n  %matplotlib inline", "if a:\n  0"),
        ("!cp {a.b} $c. '$d' $$e {{f}}", "0   ,a.b  ,c"),
        ("!awk '{print $1}' \\\n {g('}')} {h}", "0                 \\\n          ,h"),
        ("x, y = !ls é {a}", "x, y = 0      ,a"),
        ("%%time\n%%capture\nf()", "0\n0\nf()"),
        ("%%bash -s $a\nf {b}", "0         ,a"),
        ("f.g??", "f.g"),
        ("pip install f", "0"),
        ("a = (b\n% c\n!= d)", "a = (b\n% c\n!= d)"),
        ("a = '''\n%time\n''' # '''\n!b", "a = '''\n%time\n''' # '''\n0"),
        ("a\nf(b, '''\nc", "a\n0"),
        ("%time for a in b: f()", "0"),
    ] {
        let python = String::from_utf8(code_of(Path::new("a.ipynb"), &text_of(&[cell]))).unwrap();
        let lines = Vec::from_iter(python.lines().skip(1).map(str::trim_end));
        assert_eq!(lines.join("\n").trim_end(), expected, "{cell}");
    }
}

#[test]
fn a_blanked_name_is_prose_only_where_it_cannot_be_a_use() {
    for (cell, expected) in [
        ("!python train.py --x", Role::Text),
        ("%%html\n<b>a.x</b>", Role::Text),
        ("!python -c 'import a; a.x()'", Role::Unknown),
        ("%%bash\npython <<E\nfrom a import x\nE", Role::Unknown),
        ("%%writefile a.py\nx()", Role::Unknown),
        ("%lprun -f x", Role::Unknown),
        ("t = %timeit -o x()", Role::Unknown),
        ("f(\"\"\" x", Role::Unknown),
        ("!echo {x}", Role::Name),
        ("!echo {x!r}", Role::Name),
    ] {
        let text = text_of(&["'''", cell]);
        let outline = (crate::python::LANGUAGE.outline)(Path::new("a.ipynb"), &text).unwrap();
        let position = outline.position(&text, text.rfind('x').unwrap());
        assert_eq!(outline.syntax(&text, position).role, expected, "{cell}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_cell_moves_a_line_or_a_column(
        cells in prop::collection::vec(r#"(%time |%%|%|!|\?|x = |\$|\{|\}|\(|'|"""|#|\\|\n|\r\n|\r| |\u{a0}|é|😀|-n|cd |x){0,14}"#, 1..4),
    ) {
        let text = text_of(&Vec::from_iter(cells.iter().map(String::as_str)));
        prop_assert!(String::from_utf8(code_of(Path::new("a.ipynb"), &text)).is_ok_and(|it| it.len() == text.len()));
        let shown = for_server(&text);
        prop_assert_eq!(lines(&shown).count(), lines(&text).count());
        for (shown, line) in lines(&shown).zip(lines(&text)) {
            let columns = |line: &str| Vec::from_iter(line.match_indices('x').map(|(at, _)| utf16_len(&line[..at])));
            prop_assert!(columns(shown).iter().all(|column| columns(line).contains(column)), "{}", shown);
        }
    }
}
