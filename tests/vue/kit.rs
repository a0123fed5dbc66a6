//! A SvelteKit application on Svelte 4, as it is cloned: installed, and with no `.svelte-kit`.

use testkit::*;

use crate::{add_package_alone, assert_renames, patient, references};

const APPLICATION: &str = r#"
    --- package.json
    { "type": "module", "devDependencies": { "svelte": "4", "@sveltejs/kit": "2" } }
    --- tsconfig.json
    { "extends": "./.svelte-kit/tsconfig.json", "compilerOptions": { "strict": true, "skipLibCheck": true } }
    --- svelte.config.js
    export default { kit: { alias: { $words: "src/words" } } };
    --- src/words/en.ts
    export const hello = "Hello";
    --- src/lib/posts.ts
    export function findPost(slug: string) { return { headline: slug }; }
    --- src/routes/+layout.server.ts
    export function load({ locals }) { return { visitor: `${locals}` }; }
    --- src/routes/[slug]/+page.server.ts
    import { findPost } from "$lib/posts";
    import type { PageServerLoad } from "./$types";
    export const load: PageServerLoad = async ({ params }) => ({ article: findPost(params.slug) });
    --- src/routes/[slug]/+page.svelte
    <script lang="ts">
      import { page } from "$app/stores";
      import { hello } from "$words/en";
      import type { PageData } from "./$types";
      export let data: PageData;
    </script>
    <h1>{hello} {data.visitor.length} {data.article.headline} {$page.url.pathname}</h1>
    "#;
const PAGE: &str = "src/routes/[slug]/+page.svelte";
const SERVER: &str = "src/routes/[slug]/+page.server.ts";

#[test]
fn routes_have_their_types_though_none_were_generated() {
    let sandbox = patient(APPLICATION);
    for package in ["svelte@4.2.20", "@sveltejs/kit@2.20.2"] {
        add_package_alone(&sandbox.root, package);
    }
    let host = &mut sandbox.serve(&[]);
    let faults = |host: &mut Host| {
        let result = host.call("lsp_diagnostics", json!({"file": "src"}));
        assert_eq!(result["complete"], true, "{result:#}");
        places(&result["diagnostics"])
    };
    assert_eq!(faults(host), [""; 0]);
    let alias = ["routes/[slug]/+page.svelte:3:12", "routes/[slug]/+page.svelte:7:6", "words/en.ts:1:14"];
    assert_eq!(references(host, json!({"symbol": "hello"})), alias);
    assert_eq!(references(host, at(PAGE, 7, 49)), ["lib/posts.ts:1:51", "routes/[slug]/+page.svelte:7:49"]);
    assert_eq!(complete(&host.call("lsp_definition", at(PAGE, 7, 41))), [format!("{SERVER}:3:62")]);
    assert_renames(host, at(SERVER, 3, 62), "post", &["({ post: findPost", "{data.post.headline}"]);
    assert_renames(host, at(PAGE, 7, 19), "guest", &["{ guest: `", "{data.guest.length}"]);
    for mut place in [at(SERVER, 3, 14), at(PAGE, 5, 14)] {
        place["newName"] = "other".into();
        assert!(gaps(&host.call("refactor_rename", place)).contains("SvelteKit"));
    }

    sandbox.root.write(SERVER, "export const load = () => ({ other: 1 });");
    assert_eq!(faults(host), [format!("{PAGE}:7:41")]);
}
