use std::ops::RangeInclusive;

use glovebox_reshape::{Extraction, Hovers, Result};

use crate::{parse, refused};

/// The best plan, where the server says `hover` of every name.
fn hovered(
    file: &str,
    text: &str,
    lines: RangeInclusive<usize>,
    hover: fn(usize) -> &'static str,
) -> Result<String> {
    let source = parse(file, text)?;
    let range = Extraction::new(&source, lines, "piece")?;
    let hovers: Hovers =
        range.questions()?.into_iter().map(|offset| (offset, hover(offset).into())).collect();
    Ok(range.plans(&hovers)?.remove(0).text)
}

fn extract(file: &str, text: &str, lines: RangeInclusive<usize>) -> Result<String> {
    hovered(file, text, lines, |_| "")
}

#[test]
fn parameters_keep_their_types_and_results_their_keywords() {
    let text = "function f<T extends U, U, V>(a: T, b?: number) {\n  // Why.\n  const c = [a];\n  let d = b;\n  return [c, d];\n}\n";
    assert_eq!(
        extract("a.ts", text, 2..=4).unwrap(),
        "function f<T extends U, U, V>(a: T, b?: number) {\n  let { c, d } = piece<T, U>(a, b);\n  return [c, d];\n}\n\n\
         function piece<T extends U, U>(a: T, b: number | undefined) {\n  // Why.\n  const c = [a];\n  let d = b;\n  return { c, d };\n}\n"
    );
}

#[test]
fn a_narrowed_type_comes_from_the_hover() {
    let text = "function f(a: string | null) {\n  if (a) {\n    g(a);\n  }\n}\n";
    let hover = |offset| {
        if offset < 20 {
            "```typescript\n(parameter) a: string | null\n```"
        } else {
            "```typescript\n(parameter) a: string\n```"
        }
    };
    assert!(hovered("a.ts", text, 3..=3, hover).unwrap().contains("function piece(a: string) {"));
}

#[test]
fn a_type_that_cannot_be_written_leaves_the_function_inside() {
    let text = "function f() {\n  interface Local {}\n  const a: Local = {};\n  g(a);\n}\n";
    assert!(
        extract("a.ts", text, 4..=4)
            .unwrap()
            .ends_with("  const piece = () => {\n    g(a);\n  };\n  piece();\n}\n")
    );
}

#[test]
fn this_and_await_make_an_async_method_in_the_files_style() {
    let text = "class A {\r\n\tasync f(n: number) {\r\n\t\tconst m = await this.g(n)\r\n\t\treturn m\r\n\t}\r\n}\r\n";
    assert_eq!(
        extract("a.ts", text, 3..=3).unwrap(),
        "class A {\r\n\tasync f(n: number) {\r\n\t\tconst m = await this.piece(n)\r\n\t\treturn m\r\n\t}\r\n\r\n\
         \tprivate async piece(n: number) {\r\n\t\tconst m = await this.g(n)\r\n\t\treturn m\r\n\t}\r\n}\r\n"
    );
}

#[test]
fn a_line_that_starts_with_a_bracket_keeps_its_guard() {
    let text = "function f(a, b) {\n  g()\n  a++\n  b++\n  ;[a, b].map(g)\n}\n";
    assert!(
        extract("a.js", text, 3..=4)
            .unwrap()
            .contains("  g()\n  ;({ a, b } = piece(a, b))\n  ;[a, b].map(g)\n")
    );
}

#[test]
fn strict_code_stays_strict() {
    let text = "function f(a) {\n  'use strict';\n  a.b = 1;\n}\n";
    assert!(extract("a.js", text, 3..=3).unwrap().contains("function piece(a) {\n  'use strict';\n"));
}

#[test]
fn python_gets_a_method_or_a_function_with_safe_annotations() {
    let text = "class A:\n  def f(self, n: int, o: Later):\n    m = self.g(n)\n    print(o)\n    return m\n";
    assert!(extract("a.py", text, 3..=3).unwrap().ends_with(
        "    m = self.piece(n)\n    print(o)\n    return m\n\n  def piece(self, n: int):\n    m = self.g(n)\n    return m\n"
    ));
    assert!(
        extract("a.py", text, 4..=4)
            .unwrap()
            .starts_with("def piece(o: \"Later\") -> None:\n  print(o)\n\n\nclass A:")
    );
}

#[test]
fn python_globals_stay_global() {
    assert_eq!(
        extract("a.py", "a = 1\nprint(a)\n", 1..=1).unwrap(),
        "def piece():\n    a = 1\n    return a\n\n\na = piece()\nprint(a)\n"
    );
    let shared = "def f():\n    return a\na = 1\nf()\n";
    assert!(extract("a.py", shared, 3..=4).unwrap().contains("def piece():\n    global a\n"));
}

#[test]
fn what_would_change_behaviour_is_refused() {
    for (file, text, lines, words) in [
        ("a.js", "function f(a) {\n  if (a) return 1;\n  g();\n}", 2..=2, "early `return` at line 2"),
        ("a.js", "for (;;) {\n  if (a) break;\n}", 2..=2, "`break` at line 2"),
        ("a.js", "function* f() {\n  yield 1;\n}", 2..=2, "`yield` at line 2"),
        ("a.js", "f(1,\n  2);", 1..=1, "part of the statement at lines 1-2"),
        ("a.js", "if (a) {\n  f();\n}\ng();", 2..=4, "starts in one block"),
        ("a.js", "/* a\n b */\nf();", 2..=3, "cuts the string or comment"),
        ("a.js", "// a\n", 1..=1, "no statement"),
        ("a.js", "f();", 1..=9, "past the end"),
        ("a.js", "function f() {\n  g(;\n}", 2..=2, "not understood"),
        ("a.js", "function f(a) {\n  g();\n  eval('a');\n}", 2..=2, "`eval` at line 3"),
        ("a.js", "piece();\nf();", 2..=2, "already used at line 1"),
        ("a.js", "export const a = 1;", 1..=1, "export"),
        ("a.ts", "class A extends B {\n  constructor() {\n    super();\n  }\n}", 3..=3, "`super`"),
        ("a.py", "for a in b:\n    continue\n", 2..=2, "`continue`"),
        ("a.py", "def f(a):\n    if a:\n        b = 1\n    return b\n", 2..=3, "`b` may have no value"),
        ("a.py", "def f():\n    'Doc.'\n    g()\n", 2..=3, "docstring"),
        ("a.py", "class A:\n    b = 1\n", 2..=2, "class's body"),
        ("a.py", "def f():\n    warn('a', stacklevel=2)\n", 2..=2, "stack frames"),
    ] {
        refused(extract(file, text, lines), words);
    }
}

#[test]
fn a_bad_name_and_deep_nesting_are_refused() {
    for name in ["class", "a b", "", "1a"] {
        refused(Extraction::new(&parse("a.js", "f();").unwrap(), 1..=1, name).map(drop), "no valid name");
    }
    let nested = |depth| format!("f({}1{});", "[".repeat(depth), "]".repeat(depth));
    extract("a.js", &nested(490), 1..=1).unwrap();
    refused(extract("a.js", &nested(100_000), 1..=1), "levels deep");
}
