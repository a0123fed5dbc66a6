//! The base configuration that `svelte-kit sync` would write. The application's settings are read as data.

use std::path::Path;

use serde_json::{Map, Value, json};
use tree_sitter::Node;

use super::{MAX_FILE_BYTES, Projects};
use crate::typescript::outline::name_range;
use crate::{disk, syntax};

pub const GENERATED: &str = ".svelte-kit/tsconfig.json";
const SETTINGS: [&str; 3] = ["svelte.config.js", "svelte.config.ts", "svelte.config.mjs"];

impl Projects {
    /// Its paths are relative to `app`.
    pub(super) fn kit_config(&self, app: &Path) -> Value {
        let settings = SETTINGS.map(|name| app.join(name));
        // Asking for them makes them files that were consulted.
        settings.iter().for_each(|file| drop(self.document(file)));
        let settings = settings.iter().find_map(|file| literal_settings(file)).unwrap_or_default();
        let setting = |object: &str, key: &str| {
            settings
                .iter()
                .find(|[own, name, _]| own == object && name == key)
                .map(|[.., value]| value.as_str())
        };
        let aliases = settings
            .iter()
            .filter(|[object, ..]| object == "alias")
            .map(|[_, key, value]| (&**key, &**value));
        let mut paths = Map::new();
        for (alias, target) in
            [("$lib", setting("files", "lib").unwrap_or("src/lib"))].into_iter().chain(aliases)
        {
            let target = target.trim_end_matches('/');
            paths.insert(alias.into(), json!([target]));
            if !alias.ends_with("/*") {
                paths.entry(format!("{alias}/*")).or_insert(json!([format!("{target}/*")]));
            }
        }
        let dirs = ["src", "tests", "test"]
            .into_iter()
            .chain(["lib", "routes"].into_iter().filter_map(|key| setting("files", key)));
        let sources =
            dirs.flat_map(|dir| ["js", "ts", "svelte"].map(|extension| format!("{dir}/**/*.{extension}")));
        json!({
            "compilerOptions": {
                "paths": paths,
                "verbatimModuleSyntax": true,
                "isolatedModules": true,
                "lib": ["esnext", "DOM", "DOM.Iterable"],
                "moduleResolution": "bundler",
                "module": "esnext",
                "noEmit": true,
                "target": "esnext",
            },
            "include": Vec::from_iter(sources.chain(["vite.config.js".into(), "vite.config.ts".into()])),
            "exclude": ["node_modules/**", "src/service-worker.js", "src/service-worker.ts", "src/service-worker/**"],
        })
    }
}

/// Each `object: { key: "value" }`. A value may be wrapped in one call, as in `resolve("src/a")`.
fn literal_settings(file: &Path) -> Option<Vec<[String; 3]>> {
    let text = disk::read_text(file, MAX_FILE_BYTES).ok()?;
    let (tree, mut settings) = (crate::typescript::parse(file, &text)?, Vec::new());
    let spelled = |node: Node| text[name_range(node)].to_owned();
    syntax::visit(&tree, (), |trail, ()| {
        if (trail.kind(0), trail.kind(2)) == ("pair", "pair") {
            let value =
                trail.child(0, "value").and_then(|value| match value.child_by_field_name("arguments") {
                    Some(arguments) if arguments.named_child_count() == 1 => arguments.named_child(0),
                    _ => Some(value),
                });
            let parts =
                [trail.child(2, "key"), trail.child(0, "key"), value.filter(|it| it.kind() == "string")];
            if let [Some(object), Some(key), Some(value)] = parts {
                settings.push([object, key, value].map(spelled));
            }
        }
        Some(())
    });
    Some(settings)
}
