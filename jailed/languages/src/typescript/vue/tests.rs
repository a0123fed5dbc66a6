use std::path::Path;

use proptest::prelude::*;

use super::super::LANGUAGE;
use crate::testing::{check_declarations, check_roles, seeded};

#[test]
fn roles() {
    check_roles(
        "a.VUE",
        &[
            (
                "<script lang='ts'>import { x as b } from 'x'; <x>x // x</script>x",
                "Import>b NotASymbol Name Name Text Text",
            ),
            ("<script>const a = <x>x</x></script>", "Name Text Name"),
            (
                "<template>x <!-- {{ x }} --> {{ a < x ? 'x' : `${x}` }}</template>",
                "Text Text Member Text Member",
            ),
            (
                "<template><x x='x' :x=\"x > 1\" :x /></template>",
                "Member Attribute Text Attribute Member Member",
            ),
            (
                "<template><a @x.x='x(); x++' v-slot:x='{ x }' ref=x></a></template>",
                "Attribute Text Member Member Attribute Member Member",
            ),
            (
                "<template><a v-for='(x, i) of x' :b='{ x: 1 }' :[x]='1' /></template>",
                "Declaration Member Key Unknown",
            ),
            (
                "<template><template #a>{{x}}</template><template />{{x}}</template>{{x}}",
                "Member Member Text",
            ),
            (
                "<template lang='pug'>x</template><style>.x { top: v-bind('x.a') }</style>",
                "Unknown Text Unknown",
            ),
            (
                "<script generic='T extends x'>emit('x', 'x')</script><docs><script>x</docs>",
                "Unknown Attribute Text Text",
            ),
        ],
    );
}

#[test]
fn both_scripts_declare() {
    let text = "<template>é😀</template>\r\n<script>function a() {} // end</script><script setup>const b = 1</script>";
    check_declarations("a.vue", &[(text, "function:a variable:b")]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, ..seeded() })]

    #[test]
    fn broken_markup_keeps_its_offsets(
        body in r#"(</?(template|script|style|a-é)| |>|/|=|"|'|:|@|\.|\[|v-for|v-bind\(| in |\{\{|\}\}|<!--|😀|x){0,24}"#,
    ) {
        let (path, text) = (Path::new("a.vue"), format!("<template><a {body}"));
        let outline = (LANGUAGE.outline)(path, &text).unwrap();
        prop_assert!(outline.marks().all(|(range, _)| text.get(range).is_some()));
        prop_assert_eq!(super::scripts(&text).0.len(), text.len());
        prop_assert!(super::markup_names(path, &text).iter().all(|name| text.get(name.range.clone()).is_some()));
    }
}
