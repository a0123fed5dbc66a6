use std::path::Path;

use proptest::prelude::*;

use super::super::LANGUAGE;
use super::Kind;
use crate::testing::{check_declarations, check_roles, seeded};

#[test]
fn roles_in_svelte() {
    check_roles(
        "a.SVELTE",
        &[
            ("<script>import { x as b } from 'x'; x // x</script>x", "Import>b NotASymbol Name Text Text"),
            ("<!-- {x} -->{a < x ? '}x' : `${x}`}{x}{a.x}", "Text Name Text Name Name Member"),
            ("<x x='x {x}' {x} {...x} a={{ x: 1 }} />", "Text Text Text Name Name Name Key"),
            (
                "<A x=1 bind:x={x} bind:x on:x let:x></A><x.B />",
                "Attribute Attribute Name Name Attribute Unknown Name",
            ),
            (
                "<a use:x in:x|x class:x class:x={1} style:x {@attach x} />",
                "Name Name Text Name Text Name Name",
            ),
            ("{#if x}{:else if x}{:else}{@html x}{/if}{@render x()}", "Name Name Name Name"),
            ("{#each x as x, i (x.a)}{@const x = 1}{/each}", "Name Declaration Name Declaration"),
            ("{#each f(x) as { x = 1 }}{/each}{#each x}{/each}", "Name Import Name"),
            (
                "{#await x then x}{:catch x}{/await}{#await x then}{/await}",
                "Name Declaration Declaration Name",
            ),
            (
                "{#snippet x(x)}{/snippet}<A><br>{#snippet x()}{/snippet}</A>",
                "Declaration Declaration Attribute",
            ),
            ("<script generics='T extends x'></script><style>x { a: b }</style>", "Unknown Text"),
            ("<svelte:head><script>x</script></svelte:head>{/}/.test(x)}", "Unknown Text"),
            ("{(x} x <script>x</script>", "Unknown Unknown Name"),
        ],
    );
}

#[test]
fn roles_in_astro() {
    check_roles(
        "a.astro",
        &[
            ("---\r\nconst x = <x>1\r\n---\r\nx {x}", "Declaration Name Text Name"),
            ("---\nconst a = `\n---\n`; a.x\n---\nx", "Member Text"),
            ("---\nx // `\n---\nx", "Name Text"),
            ("<A x='{x}' {x} b=`x ${x}` onclick='x()' />", "Attribute Text Name Text Name Unknown"),
            (
                "{a.map((x) => <p>x's {x}<br></p><!-- x --><x.A x={x} />)}x",
                "Declaration Text Name Text Name Attribute Name Text",
            ),
            ("{a && <A {x} b {x} />}{a && <script>import x from 'a'</script>}", "Name Name Import"),
            ("{a && <>{b ? <i>x</i> : x / 2}</>}{/}x/.test(x)}", "Text Name Text Name"),
            (
                "<p><script>x</script></p><script type='application/json'>x</script><p is:raw>{x}</p>",
                "Name Text Text",
            ),
        ],
    );
}

#[test]
fn roles_in_mdx() {
    check_roles(
        "a.mdx",
        &[
            (
                "---\na: {x}\n---\nimport { x } from './a' // x\n\nx {x} `{x}` \\{x}",
                "Text Import Text Text Name Text Text",
            ),
            (
                "export const a = () => {\n\n  return <b>x{x}</b>\n}\n\n<A x={x} />",
                "Text Name Attribute Name",
            ),
            ("- ````js\n  {x}\n  ```\n  import x from 'a'\n  ````\n{x} ` {x}\n\n`", "Text Text Name Name"),
            (
                "We\nimport x, as 1 < x.\n\n```mdx-code-block\nimport x from 'a'\n```\n{x}",
                "Text Text Import Name",
            ),
        ],
    );
}

#[test]
fn only_scripts_declare() {
    let text = "é😀<script module>function a() {} // end</script>{#each b as c}{/each}<script>let d</script>";
    check_declarations("a.svelte", &[(text, "function:a variable:d")]);
}

#[test]
fn a_stores_value_stands_for_the_store() {
    let text = "<script>let a, state = $state(0), b; $a; b.$a; $c; $$a</script>{$state.x}<A b-c />";
    let names = super::markup_names(Path::new("a.svelte"), text);
    let names = Vec::from_iter(names.iter().map(|name| (&text[name.range.clone()], &*name.stands_for[0])));
    assert_eq!(names, [("$a", "a"), ("$state", "state"), ("b-c", "b-c")]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2048, ..seeded() })]

    #[test]
    fn broken_markup_keeps_its_offsets(
        extension in "svelte|astro|mdx",
        text in r#"(</?(script|style|A|é|a-é|>)| |\u{a0}|\n|>|/|=|"|'|`|\\|\$|:|\.\.\.|\(|\)|\{|\{|\}|\}|\{(#each|#await|#snippet|:then|@const|const)| as |use:|let:|---|import |<!--|😀|x){0,24}"#,
    ) {
        let path = Path::new("a").with_extension(extension);
        let outline = (LANGUAGE.outline)(&path, &text).unwrap();
        prop_assert!(outline.marks().all(|(range, _)| text.get(range).is_some()));
        prop_assert_eq!(super::code(Kind::of(&path).unwrap(), &text).len(), text.len());
        prop_assert!(super::markup_names(&path, &text).iter().all(|name| text.get(name.range.clone()).is_some()));
    }
}
