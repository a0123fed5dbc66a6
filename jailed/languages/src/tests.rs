use tree_sitter::Query;

use crate::GRAMMARS;
use crate::testing::{check_declarations, check_roles};

#[test]
fn every_ready_made_query_compiles() {
    for grammar in GRAMMARS {
        let all = grammar.queries.in_order().join("\n");
        assert_eq!(Query::new(&(grammar.language)(), &all).err(), None, "{:?}", grammar.names);
    }
}

#[test]
fn go() {
    check_declarations(
        "a.go",
        &[
            ("package p\ntype A struct { b, c int }", "struct:A .field:A.b .field:A.c"),
            ("package p\nfunc (a *A[T]) m(p int) { var l = 1 }", ".method:A.m"),
            ("package p\ntype I interface { M() }\nconst K = 1", "interface:I .method:I.M constant:K"),
        ],
    );
    let source = "package p\nfunc f(x int) { x := `x`; g(x, \"x\") } // x";
    check_roles("a.go", &[(source, "Declaration Declaration Text Name Text Text")]);
}

#[test]
fn rust() {
    check_declarations(
        "a.rs",
        &[
            ("struct A { b: u8 } impl<T> X for A<T> { fn m(&self) {} }", "struct:A .field:A.b .method:A.m"),
            (
                "mod m { enum E { V } fn f() { let l = 1; } }",
                "module:m enum:m.E .enummember:m.E.V function:m.f",
            ),
        ],
    );
    check_roles("a.rs", &[("/// x\nfn f() { m!(x, \"x\", r\"x\", 'x'); }", "Text Name Text Text Text")]);
}

#[test]
fn c_and_cpp() {
    check_declarations(
        "a.c",
        &[
            ("char *f(void); int (*p)(void); struct s v;", "function:f variable:p variable:v"),
            (
                "#define K 1\nstruct s { int a; };\nint g(int p) { int l; }",
                "constant:K struct:s .field:s.a function:g",
            ),
            ("typedef unsigned id;", "class:id"),
        ],
    );
    check_declarations(
        "a.cpp",
        &[
            (
                "namespace n { class A { A(); int m(); }; }",
                "namespace:n class:n.A .constructor:n.A.A .method:n.A.m",
            ),
            ("int &A::m() {} A::~A() {}", ".method:A.m .method:A.~A"),
        ],
    );
    check_roles("a.c", &[("#define M x\nint a = x; /* x */", "Unknown Name Text")]);
}

#[test]
fn java_and_csharp() {
    let members = "class:A .field:A.b .constructor:A.A .method:A.m";
    check_declarations("a.java", &[("class A { int b = 1; A() {} void m(int p) { int l; } }", members)]);
    check_declarations("a.cs", &[("class A { int b = 1; A() {} void m(int p) { int l; } }", members)]);
    check_roles("a.cs", &[("class A { string s = $\"x {x}\" + @\"x\"; }", "Text Name Text")]);
}

#[test]
fn ruby_php_and_bash() {
    let source = "module M\n K = 1\n class A::B\n  def ok?; l = 1; end\n  def self.new!; end\n end\nend";
    let expected = "module:M variable:M.K .class:M.A.B .method:M.A.B.ok? .method:M.A.B.new!";
    check_declarations("a.rb", &[(source, expected)]);
    check_roles("a.rb", &[("\"x #{x}\" # x", "Text Name Text")]);

    let source = "<?php class A { const K = 1; public $p; function m() {} } function f() {}";
    check_declarations("a.php", &[(source, "class:A .constant:A.K .property:A.p .method:A.m function:f")]);
    check_roles("a.php", &[("x <?php echo \"x $x\", 'x';", "Text Text Name Text")]);

    check_declarations("a.sh", &[("V=1\ndo-it() { l=2; }\nE=1 run", "variable:V function:do-it")]);
    check_roles("a.sh", &[("x \"x $x\" 'x' # x", "Name Text Name Text Text")]);
}
