use crate::testing::{check_declarations, check_plain_uses, check_roles};

#[test]
fn roles() {
    check_roles(
        "a.py",
        &[
            (
                "def x(x, *x, x: x = x, **x): return x.x(x=x)",
                "Declaration Declaration Declaration Declaration Name Name Declaration Name Member Key Name",
            ),
            ("'x'\n# x\rx(f'x {x!r:x}')", "Text Text Name Text Name Text"),
            (
                "self.x = 1\nx += 1\nfor x in x: pass\nwith x as x: pass",
                "Member Name Declaration Name Name Declaration",
            ),
            ("def f():\n global x\n x = 1", "Name Name"),
            ("match a:\n case x.x(x=1): pass", "Name Member Key"),
            ("f(x, 'x' def\n# x", "Unknown Unknown Text"),
        ],
    );
}

#[test]
fn strings_that_name_symbols() {
    check_roles(
        "a.pyi",
        &[
            ("def f(a: 'x.x' = 'x') -> list['x']: 'x'", "Name Member Text Name Text"),
            ("a: Literal['x']\nb: t.Literal['x']\nc: \"x[Literal['x']]\"", "Text Text Name Text"),
            ("a: Annotated['x', 'x']\nb: t.Annotated['x', 'x']", "Name Text Name Text"),
            ("t.cast('x', 'x')\nTypeVar('x', bound='x')", "Name Text Text Name"),
            ("A = Optional['x']\nb = options['x']\nC: TypeAlias = 'x'", "Name Quoted Name"),
            ("__all__ = ['x']\n__all__ += ('x',)\n__all__.append('x')\nb = ['x']", "Name Name Name Text"),
        ],
    );
}

#[test]
fn imports_and_aliases() {
    check_roles(
        "a.py",
        &[
            (
                "import x.x, a.x as x\nfrom .x import x",
                "NotASymbol NotASymbol NotASymbol>x! Import NotASymbol Import",
            ),
            ("from m import x as b, a as x", "Import>b! Import"),
            ("def f():\n from m import (x # why\n  as b)", "Import>b"),
            ("if a:\n from m import x \\\n as b", "Import>b!"),
        ],
    );
}

#[test]
fn declarations() {
    check_declarations(
        "a.py",
        &[
            (
                "import a\nb = c = 1\nb = 2\nd: int\ntype E[T] = T",
                "variable:b variable:c variable:d variable:E",
            ),
            (
                "a, (b, *c), d[0] = e\n(\n f, # why\n g,\n) = h",
                "variable:a variable:b variable:c variable:f variable:g",
            ),
            ("async def f(a):\n b = 1\n def g(): pass", "function:f function:f.g"),
            (
                "class A:\n b = 1\n def m(self):\n  self.b = self.c = 1\n  self.c, self.d = o.e = 2\n  self.f: int = 3",
                "class:A .field:A.b .method:A.m .field:A.c .field:A.d .field:A.f",
            ),
        ],
    );
}

#[test]
fn plain_uses_need_no_parse() {
    check_plain_uses(
        "python",
        &[
            "from m import (\n a,\n x,\n b,\n)\nc = 1",
            "from m import x, b\nc = 1",
            "class A(m.x): pass\nclass B(x): pass",
            "a = f(x, b=1)\nc = x()\nif x == 1: g(x=2)",
            "f(\n x,\n b=1,\n)",
        ],
    );
}
