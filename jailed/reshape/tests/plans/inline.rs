use glovebox_reshape::{Finding, Findings, Result, inline};

use crate::{parse, refused};

/// Inlines `x`.
fn inlined(file: &str, text: &str) -> Result<String> {
    let offset = text.find("x =").or(text.find("x:")).unwrap();
    Ok(inline(&mut parse(file, text)?, offset, &Findings::new())?.plan.text)
}

#[test]
fn parentheses_appear_only_where_they_are_needed() {
    for (file, text, wanted) in [
        (
            "a.js",
            "const x = a + b;\nf(x * 2, x + 1, 1 - x, { x });",
            "f((a + b) * 2, a + b + 1, 1 - (a + b), { x: a + b });",
        ),
        ("a.js", "const x = 1;\nf(x.toFixed());", "f((1).toFixed());"),
        ("a.js", "const x = a ?? b;\nf(x || c);", "f((a ?? b) || c);"),
        ("a.js", "const x = a?.b;\nf(x.c);", "f((a?.b).c);"),
        ("a.js", "const x = g();\nnew x();", "new (g())();"),
        ("a.js", "const x = { a };\nx.a;", "({ a }).a;"),
        ("a.js", "f()\nconst x = [1]\nx.map(f)", "f()\n;[1].map(f)"),
        ("a.js", "let a = 1, x = 2, b = 3;\nf(x);", "let a = 1, b = 3;\nf(2);"),
        ("a.ts", "const x = a as B;\nf(x!.c);", "f((a as B)!.c);"),
        ("a.py", "x = a if b else c\nf(x, x or d)", "f(a if b else c, (a if b else c) or d)"),
        ("a.py", "x = a < b\nf(x == c, not x)", "f((a < b) == c, not a < b)"),
        ("a.py", "x = -1\nf(x ** 2, 2 * x)", "f((-1) ** 2, 2 * -1)"),
        ("a.py", "x = len(a)\nf(x, x)", "f(len(a), len(a))"),
        ("a.py", "x = 1, 2\r\nf(x)\r\n", "f((1, 2))\r\n"),
        ("a.py", "def f(o):\n    x = g()\n    o.add(x)", "def f(o):\n    o.add(g())"),
    ] {
        assert_eq!(inlined(file, text).as_deref(), Ok(wanted));
    }
}

#[test]
fn what_would_change_behaviour_is_refused() {
    for (file, text, words) in [
        ("a.js", "let x = 1;\nx++;", "again at line 2"),
        ("a.js", "const x = g();\nf(x, x);", "evaluated 2 times"),
        ("a.js", "const x = g();\nh();\nf(x);", "after `h()` at line 2"),
        ("a.js", "const x = g();\nif (a) f(x);", "does not always run"),
        ("a.js", "const x = g();\na?.f(x);", "does not always run"),
        ("a.py", "def f(row, a):\n    x = row['id']\n    if a: return\n    return x", "may raise"),
        ("a.py", "def f(a: int):\n    try: x = 1 / a\n    except E: return\n    return x", "another handler"),
        ("a.js", "const x = [];\nwhile (a) f(x);", "many times"),
        ("a.js", "const x = () => 1;\nf(x.name);", "takes its `name`"),
        ("a.js", "const x = class {};\nf(new x());", "takes its `name`"),
        (
            "a.py",
            "def f(a, b, fill):\n    x = a + b\n    fill(into=x)\n    return x",
            "a new object each time",
        ),
        (
            "a.py",
            "def f(a, b):\n    x = a + b\n    c = x\n    c.pop()\n    return x",
            "a new object each time",
        ),
        (
            "a.py",
            "def f(a):\n    x = f'{a}'\n    b = a\n    c = b\n    c.pop()\n    return x",
            "order may matter",
        ),
        ("a.py", "def f(a, b, fill):\n    x = a + b\n    fill(x)\n    return x", "a new object each time"),
        ("a.py", "def f(a):\n    x = f'{a}'\n    b = a\n    b.pop()\n    return x", "order may matter"),
        ("a.js", "function f(a) { const x = `${a}`; const b = a; b.pop(); return x }", "order may matter"),
        ("a.js", "const x = g();\ntry { f(x) } catch {}", "another handler"),
        ("a.js", "let a = 1;\nconst x = a;\na = 2;\nf(x);", "line 3"),
        ("a.js", "const x = a.b;\na.b = 2;\nf(x);", "line 2"),
        ("a.js", "const x = a.b;\nx();", "another `this`"),
        ("a.js", "const x = a;\nf((a) => x);", "`a` is another variable"),
        ("a.js", "const x = a.b;\nf(() => x);", "runs later"),
        ("a.js", "for (var k in o) {\nconst x = k;\nf(() => x);\n}", "runs later"),
        ("a.ts", "const x = a.b as F;\nx!();", "another `this`"),
        ("a.py", "def f(a, b):\n    x = a + b\n    x.append(1)\n    return x", "new object"),
        ("a.js", "export const x = 1;\nf(x);", "exported"),
        ("a.js", "const x = 1;", "never read"),
        ("a.ts", "const x = 1;\ntype A = typeof x;", "a type names it"),
        ("a.py", "if a:\n    x = 1\nf(x)", "before `x` has its value"),
        ("a.py", "x = g()\nassert x", "does not always run"),
        ("a.py", "x = 'a'\nf(f'{x}')", "f-string"),
        ("a.py", "x = 1\nf(f'{x=}')", "prints its name"),
        ("a.py", "x = 1\nf(x)\n__all__ = ['x']", "__all__"),
        ("a.py", "class A:\n    x = 1\n    y = x", "no plain variable"),
    ] {
        refused(inlined(file, text), words);
    }
}

#[test]
fn a_member_is_doubted_only_where_a_getter_would_matter() {
    for (file, text, doubted) in [
        ("a.js", "const x = a.b;\nf(x);\nc.d;", &[][..]),
        ("a.js", "const x = a.b;\nf(x, x);", &["a.b"]),
        ("a.js", "const x = a.b;\nif (c) f(x);", &["a.b"]),
        ("a.js", "const x = a[0];\nconst y = c.d;\nf(y, x);\ne.f;", &["a[0]", "c.d"]),
        ("a.py", "def f(a):\n    x = a.b\n    return x, x", &["a.b"]),
        ("a.py", "def f(m):\n    with m as n:\n        x = 1\n    return x", &["m"]),
    ] {
        let (mut source, offset) = (parse(file, text).unwrap(), text.find("x =").unwrap());
        let doubts = inline(&mut source, offset, &Findings::new()).unwrap().doubts;
        assert_eq!(
            Vec::from_iter(doubts.iter().map(|doubt| &text[doubt.expression.clone()])),
            doubted,
            "{text}"
        );
        let all = |finding| Findings::from_iter(doubts.iter().map(|doubt| (doubt.id, finding)));
        assert_eq!(inline(&mut source, offset, &all(Finding::Inert)).unwrap().doubts, []);
        assert_eq!(inline(&mut source, offset, &all(Finding::Acts)).is_ok(), doubted.is_empty(), "{text}");
    }
}

#[test]
fn a_declaration_tells_whether_reading_it_runs_code() {
    for (file, text, finding) in [
        ("a.ts", "class A { get size() { return 1; } }", Finding::Acts),
        ("a.ts", "class A { size = 1; }", Finding::Inert),
        ("a.ts", "class A { @watched size = 1; }", Finding::Unknown),
        ("a.js", "const a = { get size() { return 1; } };", Finding::Acts),
        ("a.js", "const a = { size: 1 };", Finding::Inert),
        ("a.py", "class A:\n    @property\n    def size(self): ...", Finding::Acts),
        ("a.py", "class A:\n    @lazy\n    def size(self): ...", Finding::Unknown),
        ("a.py", "class A:\n    def size(self): ...", Finding::Inert),
        ("a.py", "class A:\n    size = property(f)", Finding::Acts),
        ("a.py", "class A:\n    size = Column()", Finding::Unknown),
        ("a.py", "class A:\n    def f(self):\n        self.size = g()", Finding::Inert),
        ("a.py", "size = g()", Finding::Inert),
    ] {
        assert_eq!(parse(file, text).unwrap().judge_member(text.find("size").unwrap()), finding, "{text}");
    }
}
