use crate::testing::{check_declarations, check_plain_uses, check_roles};

#[test]
fn roles() {
    check_roles(
        "a.ts",
        &[
            (
                "function x<x>(x: x, ...x) { return x.x }",
                "Declaration Declaration Declaration Name Declaration Name Member",
            ),
            ("// x\rf('x', /x/, `x ${x}`) /* x */", "Text Text Text Text Name Text"),
            ("a['x']; type B = T['x' | 'y'] | 'x' | n.x<x>", "Member Member Text Member Name"),
            ("a = { x, x: x, 'x': 'x', [x]: 1, x() {} }", "Name Key Name Key Text Name Declaration"),
            ("x: for (const x of x) break x", "NotASymbol Declaration Name NotASymbol"),
            ("interface A<in out x> { x: x }", "Declaration Declaration Name"),
            ("let a = ) x 'x' (\n// x\n) ]", "Unknown Unknown Text"),
        ],
    );
    check_roles("a.JSX", &[("<x x='x' b={x}>x</x>", "Name Key Text Name Text Name")]);
}

#[test]
fn syntax_that_the_grammar_rejects_is_repaired() {
    let signatures =
        format!("let a: {{\n (): A<B>\n /** {} */\n <x extends C<D>>(a: x): x\n}}", "why ".repeat(999));
    check_roles("a.ts", &[(&signatures, "Declaration Name Name"), (r"type A = `\`x\` ${x}`", "Text Name")]);
}

#[test]
fn imports_and_aliases() {
    check_roles(
        "a.ts",
        &[
            ("import x, * as x from 'x'; require('x')", "Import Import NotASymbol NotASymbol"),
            ("import { x, x as b, type x as c, a as x } from 'm'", "Import Import>b Import>c Import"),
            ("import { // why\n x /* a */\n as // b\n b } from 'm'", "Import>b"),
            (
                "export { x as b, 'x' as c } from 'm'; export type * from 'x'",
                "Import>b! Import>c! NotASymbol",
            ),
            ("import b = n.x; export import c = x.n.x", "Import>b Name Import>c!"),
            ("const { x, x: b = x, a: x, x: { c } } = o", "Import Import>b Name Import Import"),
            ("export const { x: b } = o; f(({ x: c }, d) => 1)", "Import>b! Import>c"),
            ("({ a: x } = o)", "Name"),
        ],
    );
}

#[test]
fn default_exports() {
    check_roles(
        "a.ts",
        &[
            ("export { x as default }", "Import+default"),
            ("export default /* a */ (x as x)", "Name+default Name"),
            ("export default async function* x(x) {}", "Declaration+default Declaration"),
            ("export default abstract class x extends x { x = 1 }", "Declaration+default Name Declaration"),
            ("export = x; export const b = x", "Name+default Name"),
            ("module.exports = x; module.exports = f(x); a = x", "Name+default Name Name"),
        ],
    );
}

#[test]
fn declarations() {
    check_declarations(
        "a.ts",
        &[
            ("import a from 'a'; const b = require('b'), { c } = require('c')", ""),
            ("function f(a) { const b = 1; function g() {} }", "function:f function:f.g"),
            (
                "let a, b = () => { let c }; const { d, e: f, ...g } = o, [h] = p",
                "variable:a function:b variable:d variable:f variable:g variable:h",
            ),
            (
                "const o = { a() {}, b: () => 1, c: 1 }; f(() => ({ d() {} }))",
                "variable:o .method:o.a .method:o.b",
            ),
            (
                "namespace A.B { export enum E { C, D = 1 } }",
                "namespace:A namespace:A.B enum:A.B.E .enummember:A.B.E.C .enummember:A.B.E.D",
            ),
            (
                "A.b = () => {}; A.prototype.c = function () {}; B.prototype = { d() {} }; module.exports = { e() {} }",
                ".method:A.b .method:A.prototype.c .method:B.prototype.d .method:e",
            ),
            ("type A = { b: 1, 'c'(): void }", "class:A .property:A.b .method:A.c"),
            (
                "class A { #b = 1; @d c; static accessor e = 1; get f() {} constructor(private g, h) {} }",
                "class:A .property:A.#b .property:A.c .property:A.e .property:A.f .constructor:A.constructor .property:A.g",
            ),
            (
                "export interface A<\n /** why */\n out B = unknown,\n in C = B> extends D<B> { e: B }",
                "interface:A .property:A.e",
            ),
            ("interface A {\n <B>(b: B): C<B>\n <D>(): D\n e(): void\n}", "interface:A .method:A.e"),
        ],
    );
}

#[test]
fn plain_uses_need_no_parse() {
    check_plain_uses(
        "typescript",
        &[
            "import { a, x, type x } from 'm'; import b, { x } from 'm'",
            "class A extends x { m(a: x, b: x): x { return new x(x as T, n.x) } }",
            "const a: x<x> = f(b, x); x.m(); x('a')",
        ],
    );
    assert!(!(super::LANGUAGE.may_alias)("f({ x: b, c: 1 });", 4..5));
}
