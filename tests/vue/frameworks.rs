//! Svelte, Astro, MDX and Vue in one project that has installed none of them, and one server for all questions.

use testkit::*;

use crate::{assert_renames, patient, references};

const SHOP: &str = r#"
    --- tsconfig.json
    { "compilerOptions": { "strict": true, "allowJs": true, "module": "esnext", "moduleResolution": "bundler" } }
    --- src/shop.ts
    import { writable } from "svelte/store";
    export const count = writable(0);
    export function money(cents: number) { return `${cents}`; }
    export function focus(node: Element) { return {}; }
    --- src/cart.svelte.ts
    export const cart = $state({ size: 0 });
    --- src/Price.svelte
    <script lang="ts">
      import { count, money } from "./shop";
      export let cents: number;
      $: twice = cents * 2;
      function unused() {}
    </script>
    <p>{money(twice)} money {$count}</p>
    <style lang="scss">$gap: 1px; p { top: $gap; }</style>
    --- src/Field.svelte
    <script>
      let { label, value = $bindable() } = $props();
    </script>
    <input bind:value />{label}
    --- src/App.svelte
    <script lang="ts">
      import Price from "./Price.svelte";
      import Field from "./Field.svelte";
      import { cart } from "./cart.svelte";
      import { count, focus } from "./shop";
      let cents = $state(1), value = $state("");
    </script>
    {#snippet row(amount: number)}<Price cents={amount + $count}></Price>{/snippet}
    {#each [cart.size] as focus (focus)}{@render row(focus)}{/each}
    <div use:focus><Price {cents} /><Field label="a" bind:value /></div>
    --- src/Old.vue
    <script setup lang="ts">import { money } from "./shop";</script>
    "#;

const CARD: &str = "\u{feff}---\r
import { money } from './shop';\r
interface Props { heading: string }\r
const { heading } = Astro.props;\r
---\r
<p>é😀 {heading} {[1].map((n) => <i>it's {money(n)}<br></i>)}</p>\r
<script>\r
  import { money } from './shop';\r
  money(2);\r
</script>\r
";
const PAGE: &str = "---\nimport Card from './card ü.astro';\nconst heading = 'a';\n---\n<Card {heading} />\n";
const GUIDE: &str =
    "---\ntitle: money\n---\nimport { money } from './shop';\nimport Card from './card ü.astro';

Call `money(1)` for {money(3)}.

```js
import { money } from './shop';
```

<Card heading=\"b\" />
";

#[test]
fn scripts_markup_and_documents_are_one_program() {
    let sandbox = patient(SHOP);
    for (file, text) in [("card ü.astro", CARD), ("page.astro", PAGE), ("guide.mdx", GUIDE)] {
        sandbox.root.write(&format!("src/{file}"), text);
    }
    let host = &mut sandbox.serve(&[]);
    references_cross_every_way(host);
    a_rename_spells_shorthands_out(host);
    the_other_questions(host);
    changes_are_in_the_next_answer(&sandbox, host);
}

fn references_cross_every_way(host: &mut Host) {
    let function = [
        "Old.vue:1:34",
        "Price.svelte:2:19",
        "Price.svelte:7:5",
        "card ü.astro:2:10",
        "card ü.astro:6:43",
        "card ü.astro:8:12",
        "card ü.astro:9:3",
        "guide.mdx:4:10",
        "guide.mdx:7:22",
        "shop.ts:3:17",
    ];
    for place in [json!({"symbol": "money"}), at("src/guide.mdx", 7, 22), at("src/card ü.astro", 9, 3)] {
        assert_eq!(references(host, place), function);
    }
    let store =
        ["App.svelte:5:12", "App.svelte:8:54", "Price.svelte:2:12", "Price.svelte:7:26", "shop.ts:2:14"];
    assert_eq!(references(host, at("src/Price.svelte", 7, 28)), store);
    assert_eq!(
        references(host, at("src/App.svelte", 9, 23)),
        ["App.svelte:9:23", "App.svelte:9:30", "App.svelte:9:50"]
    );
    assert_eq!(references(host, at("src/App.svelte", 8, 15)), ["App.svelte:8:15", "App.svelte:8:45"]);
    let prop = ["App.svelte:8:38", "App.svelte:10:24", "Price.svelte:3:14", "Price.svelte:4:14"];
    assert_eq!(references(host, at("src/App.svelte", 8, 38)), prop);
    let unpacked =
        ["card ü.astro:3:19", "card ü.astro:4:9", "card ü.astro:6:9", "guide.mdx:13:7", "page.astro:5:8"];
    for (line, column) in [(4, 9), (6, 9)] {
        assert_eq!(references(host, at("src/card ü.astro", line, column)), unpacked);
    }
    let rune = ["App.svelte:4:12", "App.svelte:9:9", "cart.svelte.ts:1:14"];
    assert_eq!(references(host, json!({"symbol": "cart"})), rune);
    let component = ["guide.mdx:5:8", "guide.mdx:13:2", "page.astro:2:8", "page.astro:5:2"];
    assert_eq!(references(host, at("src/page.astro", 5, 2)), component);
}

fn a_rename_spells_shorthands_out(host: &mut Host) {
    let cases: [(Value, &str, &[&str]); 11] = [
        (at("src/App.svelte", 10, 24), "cost", &["let cost =", "<Price cents={cost} />"]),
        (at("src/card ü.astro", 4, 9), "lead", &["{ heading: lead }", "é😀 {lead}"]),
        (at("src/shop.ts", 2, 14), "tally", &["{$tally}", "amount + $tally", "{ tally, focus }"]),
        (
            at("src/shop.ts", 3, 17),
            "cash",
            &["{cash(twice)} money", "it's {cash(n)}", "  cash(2)", "`money(1)` for {cash(3)}"],
        ),
        (at("src/shop.ts", 4, 17), "grab", &["use:grab>"]),
        (
            at("src/Price.svelte", 3, 14),
            "cost",
            &["export let cost", "<Price cost={amount", "<Price cost={cents} />"],
        ),
        (at("src/App.svelte", 6, 7), "cost", &["let cost =", "<Price cents={cost} />"]),
        (
            at("src/Field.svelte", 2, 16),
            "text",
            &["{ label, text = ", "bind:value={text}", "bind:text={value}"],
        ),
        (
            at("src/App.svelte", 2, 10),
            "Cost",
            &["<Cost cents", "</Cost>", "import Cost from \"./Price.svelte\""],
        ),
        (
            at("src/card ü.astro", 3, 19),
            "lead",
            &["{ lead: heading }", "<Card lead={heading} />", "<Card lead=\"b\""],
        ),
        (at("src/page.astro", 3, 7), "lead", &["const lead", "<Card heading={lead} />"]),
    ];
    for (place, name, expected) in cases {
        assert_renames(host, place, name, expected);
    }
    for (mut place, name, reason) in [
        (at("src/App.svelte", 2, 10), "price", "HTML element"),
        (at("src/App.svelte", 6, 7), "state", "rune"),
    ] {
        place["newName"] = name.into();
        assert!(failure(&host.call("refactor_rename", place), "REFACTORING_REFUSED").contains(reason));
    }
}

fn the_other_questions(host: &mut Host) {
    assert_eq!(complete(&host.call("lsp_definition", at("src/App.svelte", 8, 32))), ["src/Price.svelte:1:1"]);
    assert_eq!(complete(&host.call("lsp_definition", at("src/App.svelte", 8, 54))), ["src/shop.ts:2:14"]);
    let hover = host.call("lsp_hover", at("src/Price.svelte", 7, 26))["contents"].to_string();
    assert!(hover.contains("$count: number"), "{hover}");
    let outline = host.call("lsp_document_symbols", json!({"file": "src/page.astro"}));
    assert_eq!(places(&outline["symbols"]), ["src/page.astro:3:7"]);
    let impact = host.call("analyze_impact", json!({"symbol": "focus"})).to_string();
    assert!(impact.contains("src/App.svelte"), "{impact}");

    let dead = host.call("find_dead_code", json!({}));
    let listed = dead.to_string();
    assert!(
        dead["complete"] == true && listed.contains("\"unused\"") && !listed.contains("\"focus\""),
        "{dead:#}"
    );

    let moved = host
        .call("refactor_move_file", json!({"file": "src/card ü.astro", "targetFile": "src/ui/card.astro"}));
    let diff = moved["diff"].as_str().unwrap();
    assert!(moved["complete"] == true && moved["diagnostics"] == json!([]), "{moved:#}");
    assert_eq!(
        [diff.matches("'./ui/card.astro'").count(), diff.matches("'../shop'").count()],
        [2, 2],
        "{diff}"
    );
}

fn changes_are_in_the_next_answer(sandbox: &Sandbox, host: &mut Host) {
    let mut faults = || places(&host.call("lsp_diagnostics", json!({}))["diagnostics"]);
    assert_eq!(faults(), [""; 0]);
    sandbox.root.write(
        "src/page.astro",
        format!("{PAGE}<Card />\n<script>import {{ money }} from './shop';\nmoney('')</script>"),
    );
    sandbox.root.write("src/guide.mdx", "import { gone } from './shop';\nimport pic from './a.png';\n");
    sandbox.root.write("src/Field.svelte", "<script>let { label } = $props();</script>\n{#if}");
    let expected = ["src/Field.svelte:2:5", "src/guide.mdx:1:10", "src/page.astro:6:2", "src/page.astro:8:7"];
    assert_eq!(faults(), expected);

    // Nothing tells which component takes this prop, so it may be ours.
    let unknown = "<script lang='ts'>export let Any: any; const cents = 1;</script>\n<Any {cents} />";
    sandbox.root.write("src/Any.svelte", unknown);
    let prop = host.call("lsp_references", at("src/Price.svelte", 3, 14));
    assert_eq!(places(&prop["unresolved"]), ["src/Any.svelte:2:7"], "{prop:#}");
}
