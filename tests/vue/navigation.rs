//! One project and one server for all the questions, since the server takes seconds to load it.

use testkit::*;

use crate::{VUE, add_package, patient, references};

pub const SHOP: &str = r#"
    --- tsconfig.json
    { "files": [], "references": [{ "path": "./tsconfig.app.json" }] }
    --- tsconfig.app.json
    {
      // As create-vue lays it out.
      "include": ["src/**/*", "src/**/*.vue"],
      "compilerOptions": {
        "strict": true, "allowJs": true, "noEmit": true, "lib": ["es2022"], "skipLibCheck": true,
        "module": "esnext", "moduleResolution": "bundler", "paths": { "@/*": ["./src/*"] }
      }
    }
    --- src/money.ts
    /** Shows cents. */
    export function formatPrice(cents: number): string { return `${cents / 100}`; }
    export interface TagProps { unitPrice: number; label?: string }
    --- src/PriceTag.vue
    <script setup lang="ts">
    import { formatPrice, type TagProps } from "@/money";
    const props = defineProps<TagProps>();
    const emit = defineEmits<{ priceClick: [text: string] }>();
    function pick() { emit("priceClick", formatPrice(props.unitPrice)); }
    </script>
    <template>
      <b aria-label="label" @click="pick()">{{ label }} {{ formatPrice(unitPrice) }}</b>
    </template>
    --- src/App.vue
    <template>
      <!-- formatPrice -->
      <price-tag :unit-price="2" @price-click="() => {}" />
      <PriceTag :unitPrice label="formatPrice" />
      <p :title="formatPrice('two')" :class="{ formatPrice }" />
    </template>
    <script setup lang="ts">
    import PriceTag from "./PriceTag.vue";
    import { formatPrice } from "./money";
    const unitPrice = 3;
    </script>
    --- src/main.ts
    import { h } from "vue";
    import Tag from "./PriceTag.vue";
    h(Tag, { unitPrice: 1 });
    "#;

const OPTIONS_API: &str = "\u{feff}<template><i>é😀</i><my-tag :unit-price=\"count\" /></template>\r
<script>\r
import MyTag from './PriceTag.vue';\r
export default { components: { MyTag }, data: () => ({ count: 1 }) };\r
</script>\r
";

#[test]
fn scripts_and_templates_are_one_program() {
    let sandbox = patient(SHOP);
    sandbox.root.write("src/old ü.vue", OPTIONS_API);
    add_package(&sandbox.root, VUE);
    let host = &mut sandbox.serve(&[]);
    references_cross_both_ways(host);
    what_the_server_cannot_follow_is_doubted(host);
    the_other_questions(host);
    a_rename_keeps_each_spelling(host);
    changes_are_in_the_next_answer(&sandbox, host);
}

fn references_cross_both_ways(host: &mut Host) {
    let function = [
        "App.vue:5:14",
        "App.vue:5:44",
        "App.vue:9:10",
        "PriceTag.vue:2:10",
        "PriceTag.vue:5:38",
        "PriceTag.vue:8:56",
        "money.ts:2:17",
    ];
    assert_eq!(references(host, json!({"symbol": "formatPrice"})), function);
    assert_eq!(references(host, at("src/App.vue", 5, 14)), function);

    let prop = [
        "App.vue:3:15",
        "App.vue:4:14",
        "PriceTag.vue:5:56",
        "PriceTag.vue:8:68",
        "main.ts:3:10",
        "money.ts:3:29",
        "old ü.vue:1:30",
    ];
    assert_eq!(references(host, json!({"symbol": "TagProps.unitPrice"})), prop);
    assert_eq!(references(host, at("src/App.vue", 3, 21)), prop);

    let component = [
        "App.vue:3:4",
        "App.vue:4:4",
        "App.vue:8:8",
        "main.ts:2:8",
        "main.ts:3:3",
        "old ü.vue:1:22",
        "old ü.vue:3:8",
        "old ü.vue:4:32",
    ];
    for place in [json!({"symbol": "PriceTag"}), at("src/App.vue", 3, 11), at("src/main.ts", 3, 3)] {
        assert_eq!(references(host, place), component);
    }
    assert_eq!(
        references(host, json!({"symbol": "label"})),
        ["App.vue:4:24", "PriceTag.vue:8:44", "money.ts:3:48"]
    );
}

fn what_the_server_cannot_follow_is_doubted(host: &mut Host) {
    let event = host.call("lsp_references", at("src/PriceTag.vue", 4, 28));
    assert_eq!(event["complete"], false);
    assert_eq!(places(&event["unresolved"]), ["src/App.vue:3:31", "src/PriceTag.vue:5:25"]);
}

fn the_other_questions(host: &mut Host) {
    assert_eq!(complete(&host.call("lsp_definition", at("src/App.vue", 3, 21))), ["src/money.ts:3:29"]);
    assert_eq!(complete(&host.call("lsp_definition", at("src/App.vue", 3, 4))), ["src/PriceTag.vue:1:1"]);
    let hover = host.call("lsp_hover", at("src/PriceTag.vue", 5, 38))["contents"].to_string();
    assert!(
        hover.contains("formatPrice(cents: number): string") && hover.contains("Shows cents."),
        "{hover}"
    );

    let outline = host.call("lsp_document_symbols", json!({"file": "src/App.vue"}));
    assert_eq!(places(&outline["symbols"]), ["src/App.vue:10:7"]);
    let found = host.call("lsp_workspace_symbols", json!({"query": "pick"}));
    assert_eq!(places(&found["symbols"]), ["src/PriceTag.vue:5:10"]);

    let calls = host.call("lsp_call_hierarchy", json!({"symbol": "formatPrice", "direction": "incoming"}));
    let calls = calls.to_string();
    assert!(["\"pick\"", "\"name\":\"src/App.vue\""].iter().all(|caller| calls.contains(caller)), "{calls}");

    let diagnostics = host.call("lsp_diagnostics", json!({}));
    assert_eq!(places(&diagnostics["diagnostics"]), ["src/App.vue:5:26"], "{diagnostics:#}");
    let only_gap = "checked for syntax alone, as it has neither `checkJs` nor `// @ts-check`: src/old ü.vue.";
    assert_eq!(gaps(&diagnostics), format!("JavaScript was {only_gap}"));
}

fn a_rename_keeps_each_spelling(host: &mut Host) {
    let mut rename = |mut place: Value, name: &str| {
        place["newName"] = name.into();
        host.call("refactor_rename", place)
    };
    let cases: [(Value, &str, &[&str]); 3] = [
        (
            at("src/App.vue", 3, 21),
            "netCost",
            &[
                "<price-tag :net-cost=",
                "<my-tag :net-cost=",
                r#":netCost="unitPrice""#,
                "formatPrice(netCost)",
                "{ netCost: 1 }",
            ],
        ),
        (
            json!({"symbol": "formatPrice"}),
            "show",
            &["{ formatPrice: show }", "{{ show(unitPrice) }}", "function show("],
        ),
        (
            at("src/App.vue", 8, 8),
            "CostTag",
            &["<cost-tag ", "<CostTag ", r#"import CostTag from "./PriceTag.vue""#],
        ),
    ];
    for (place, name, expected) in cases {
        let result = rename(place, name);
        assert_eq!(result["complete"], true, "{result:#}");
        let diff = result["diff"].as_str().unwrap();
        assert!(expected.iter().all(|text| diff.contains(text)), "{diff}");
    }
    let event = rename(at("src/PriceTag.vue", 4, 28), "costClick");
    assert!(event["complete"] == false && event.to_string().contains("@price-click"), "{event:#}");
}

fn changes_are_in_the_next_answer(sandbox: &Sandbox, host: &mut Host) {
    // The server has read this one from the disk, and is never sent it.
    sandbox.root.write("src/rate.ts", "export const rate = 1;");
    let using = "<script setup lang='ts'>import { rate } from './rate'</script>\n<template><p>{{ rate.toFixed() }}</template>";
    sandbox.root.write("src/New.vue", using);
    let mut faults = || places(&host.call("lsp_diagnostics", json!({"file": "src/New.vue"}))["diagnostics"]);
    assert_eq!(faults(), ["src/New.vue:2:11"]);
    sandbox.root.write("src/rate.ts", "export const rate = '';");
    assert_eq!(faults(), ["src/New.vue:2:11", "src/New.vue:2:22"]);
    sandbox.root.write("src/New.vue", using.replace("<p>", "").replace("toFixed", "trim"));
    assert_eq!(faults(), [""; 0]);
}
