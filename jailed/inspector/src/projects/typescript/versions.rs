//! Spells out the defaults of an older TypeScript, and puts what a newer one has removed in its terms.

use languages::typescript_project::{Config, Version};
use messages::advice::Advice;
use serde_json::{Value, json};

use super::{codes, dropping};

/// The first versions of the bundled compilers' generations.
pub const NATIVE: Version = Version(7, 0);
pub const WITH_VUE: Version = NEW_DEFAULTS;
const NEW_DEFAULTS: Version = Version(6, 0);
const LAST_WITH_OLD_DEFAULTS: Version = Version(5, 9);
pub const REMEDY: &str =
    "Start glovebox with --allow-workspace-typescript to run the project's own compiler.";

/// No diagnostic depends on these.
const REMOVED_AND_HARMLESS: [&str; 8] = [
    "baseUrl",
    "charset",
    "downlevelIteration",
    "importsNotUsedAsValues",
    "noImplicitUseStrict",
    "out",
    "outFile",
    "preserveValueImports",
];
const REMOVED_CHECKS: [&str; 2] = ["keyofStringsOnly", "noStrictGenericChecks"];
/// Each with the codes that it silences.
const REMOVED_SUPPRESSIONS: [(&str, &[u32]); 2] = [
    ("suppressImplicitAnyIndexErrors", &[7015, 7017, 7052, 7053]),
    ("suppressExcessPropertyErrors", &[2353, 2561]),
];
const ALWAYS_ON: [&str; 3] = ["esModuleInterop", "allowSyntheticDefaultImports", "alwaysStrict"];
const REMOVED_MODULES: [&str; 4] = ["amd", "umd", "system", "none"];
const NODE_MODULES: [&str; 4] = ["node16", "node18", "node20", "nodenext"];
/// What `strict` came to include, and when.
const STRICT_SINCE: [(&str, Version); 3] = [
    ("strictBindCallApply", Version(3, 2)),
    ("useUnknownInCatchVariables", Version(4, 4)),
    ("strictBuiltinIteratorReturn", Version(5, 6)),
];
/// Checks that no option turns off, and the version that brought them.
const CHECKS_SINCE: [(&[u32], Version); 5] = [
    (&[2801], Version(4, 3)),
    (&[2839], Version(4, 8)),
    (&[2845], Version(4, 9)),
    (&[2869, 2871, 2872, 2873], Version(5, 6)),
    // `module A {}`, `assert` in an import, and where the sources are taken to start.
    (&[1540, 2880, 6059], NEW_DEFAULTS),
];
/// Calling or constructing what `import * as a` brought.
const INTEROP_CODES: [u32; 3] = [2349, 2351, 2497];
/// An inferred type cannot be named, or is too long to write.
const NAMING_CODES: [u32; 3] = [2883, 4023, 7056];
const STRICT_MODE_CODES: [u32; 10] = [1100, 1101, 1102, 1210, 1212, 1213, 1250, 1251, 1252, 2410];

struct Adapting<'a> {
    config: &'a mut Config,
    /// As the messages name the project's compiler.
    own: String,
    served_by: u32,
    advice: Vec<Advice>,
}

/// `stated` is the version that the project installs or declares.
pub fn adapt(config: &mut Config, stated: Option<Version>, served_by: Version) -> Vec<Advice> {
    let Some(version) = stated.or_else(|| implied_by(config)).filter(|version| *version < served_by) else {
        return Vec::new();
    };
    let own = stated
        .map_or("an older TypeScript".into(), |Version(major, minor)| format!("TypeScript {major}.{minor}"));
    let remark = format!(
        "TypeScript {} checked this, with the defaults of {own}, whose errors may differ. {REMEDY}",
        served_by.0
    );
    let mut adapting = Adapting { config, own, served_by: served_by.0, advice: vec![Advice::Remark(remark)] };
    if version < NEW_DEFAULTS {
        adapting.spell_out_defaults(version);
    }
    adapting.replace_removed_options();
    let cause =
        format!("how TypeScript {} names types in the declarations that it emits. {REMEDY}", served_by.0);
    adapting.advice.push(Advice::Blame { codes: codes(&NAMING_CODES), words: Vec::new(), cause });
    let later = Vec::from_iter(
        CHECKS_SINCE.iter().filter(|(_, since)| version < *since).flat_map(|(codes, _)| *codes).copied(),
    );
    adapting.advice.extend((!later.is_empty()).then(|| dropping(&later)));
    adapting.advice
}

fn word(config: &Config, option: &str) -> String {
    config.option(option).as_str().unwrap_or_default().to_lowercase()
}

/// A configuration that the bundled compiler would refuse is taken to be right for the project's.
fn implied_by(config: &Config) -> Option<Version> {
    let suppressions = REMOVED_SUPPRESSIONS.map(|(option, _)| option);
    let mut removed = REMOVED_AND_HARMLESS.iter().chain(&REMOVED_CHECKS).chain(&suppressions);
    let is_old = removed.any(|option| !config.option(option).is_null())
        || ALWAYS_ON.iter().any(|option| config.option(option) == false)
        || REMOVED_MODULES.contains(&&*word(config, "module"))
        || ["node", "node10", "classic"].contains(&&*word(config, "moduleResolution"))
        || ["es3", "es5"].contains(&&*word(config, "target"));
    is_old.then(|| {
        if config.option("ignoreDeprecations") == "6.0" { NEW_DEFAULTS } else { LAST_WITH_OLD_DEFAULTS }
    })
}

impl Adapting<'_> {
    fn word(&self, option: &str) -> String {
        word(self.config, option)
    }

    fn set(&mut self, option: &str, value: impl Into<Value>) {
        self.config.options.insert(option.into(), value.into());
    }

    fn default(&mut self, option: &str, value: impl Into<Value>) {
        self.config.options.entry(option).or_insert(value.into());
    }

    /// Whether it was on.
    fn take(&mut self, option: &str) -> Option<bool> {
        self.config.options.remove(option).map(|value| value == true)
    }

    fn spell_out_defaults(&mut self, version: Version) {
        self.default("strict", false);
        self.default("alwaysStrict", self.config.option("strict").clone());
        for (option, _) in STRICT_SINCE.iter().filter(|(_, since)| version < *since) {
            self.default(option, false);
        }
        self.default("forceConsistentCasingInFileNames", version >= Version(5, 0));
        self.default("noUncheckedSideEffectImports", false);
        self.default("types", ["*"]);
        if self.config.dir().ancestors().any(|dir| dir.join("node_modules/@typescript").is_dir()) {
            self.default("libReplacement", true);
        }
        // Only an editor reads such a file, and the newest libraries serve it best.
        if self.config.is_for_javascript() {
            return;
        }
        let module = self.word("module");
        let is_node = NODE_MODULES.contains(&&*module);
        let target = match &*module {
            "node16" | "node18" => "es2022",
            "node20" => "es2023",
            "nodenext" => "esnext",
            _ => "es5",
        };
        self.default("target", target);
        let is_ancient = ["es3", "es5"].contains(&&*self.word("target"));
        self.default("module", if is_ancient { "commonjs" } else { "es2015" });
        self.default("esModuleInterop", is_node || module == "preserve");
        if !is_node && module != "preserve" {
            let resolution = if self.word("module") == "commonjs" { "node10" } else { "classic" };
            self.default("moduleResolution", resolution);
        }
    }

    fn replace_removed_options(&mut self) {
        let aliases = self.config.aliases();
        if !aliases.is_empty() {
            self.set("paths", aliases);
        }
        REMOVED_AND_HARMLESS.iter().chain(&["ignoreDeprecations"]).for_each(|option| _ = self.take(option));
        for (option, silenced) in REMOVED_SUPPRESSIONS {
            if self.take(option) == Some(true) {
                self.advice.push(dropping(silenced));
            }
        }
        for option in REMOVED_CHECKS {
            if self.take(option) == Some(true) {
                self.cannot_follow(&format!("`{option}`"));
            }
        }
        let [interop, _, strict_mode] = ALWAYS_ON.map(|option| self.take(option));
        if interop == Some(false) {
            self.blame(&INTEROP_CODES, "esModuleInterop");
        }
        if strict_mode == Some(false) {
            self.blame(&STRICT_MODE_CODES, "alwaysStrict");
        }
        if ["es3", "es5"].contains(&&*self.word("target")) {
            self.set("target", "es2015");
            if self.config.option("noLib") != true {
                self.default("lib", json!(["es5", "dom", "webworker.importscripts", "scripthost"]));
            }
        }
        self.replace_modules();
    }

    fn replace_modules(&mut self) {
        let (module, resolution) = (self.word("module"), self.word("moduleResolution"));
        if REMOVED_MODULES.contains(&&*module) {
            self.set("module", if module == "system" { "esnext" } else { "commonjs" });
            self.cannot_follow(&format!("`module: {module}`"));
        } else if resolution == "classic" {
            self.cannot_follow("the classic resolution of modules");
        }
        // Without these two fields of a manifest, a bundler finds modules as Node 10 did.
        if ["node", "node10", "classic"].contains(&&*resolution) {
            self.set("moduleResolution", "bundler");
            self.set("resolvePackageJsonExports", false);
            self.set("resolvePackageJsonImports", false);
            self.default("resolveJsonModule", self.config.is_for_javascript());
        }
    }

    fn cannot_follow(&mut self, what: &str) {
        let Self { own, served_by, .. } = self;
        let gap = format!("TypeScript {served_by} lacks {what}, so {own} may find other errors. {REMEDY}");
        self.advice.push(Advice::Gap(gap));
    }

    fn blame(&mut self, numbers: &[u32], option: &str) {
        let Self { own, served_by, .. } = self;
        let cause = format!(
            "`{option}`, which is always on in TypeScript {served_by} and off here in {own}. {REMEDY}"
        );
        self.advice.push(Advice::Blame { codes: codes(numbers), words: Vec::new(), cause });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundled_compilers_are_of_the_generations_named_here() {
        let package =
            |name: &str| policies::all().iter().find(|it| it.name == name).unwrap().package.as_ref().unwrap();
        assert!(package("typescript").version.starts_with(&format!("{}.", NATIVE.0)));
        let with_vue = package("vue").parts.iter().find(|part| part.name == "typescript").unwrap();
        assert!(with_vue.version.starts_with(&format!("{}.", WITH_VUE.0)));
    }

    #[test]
    fn options_are_put_in_the_newer_compiler_s_terms() {
        let (old, six) = (Some(Version(5, 4)), Some(NEW_DEFAULTS));
        for (stated, options, expected, has_gap) in [
            (None, json!({}), json!({"strict": null, "types": null}), false),
            (Some(NATIVE), json!({"baseUrl": "/p"}), json!({"baseUrl": "/p"}), false),
            (six, json!({"baseUrl": "/p"}), json!({"strict": null, "paths": {"*": ["/p/*"]}}), false),
            (
                None,
                json!({"moduleResolution": "Node"}),
                json!({"strict": false, "moduleResolution": "bundler"}),
                false,
            ),
            (old, json!({}), json!({"target": "es2015", "module": "commonjs", "types": ["*"]}), false),
            (old, json!({"strict": true, "types": []}), json!({"strict": true, "types": []}), false),
            (
                old,
                json!({"module": "NodeNext"}),
                json!({"target": "esnext", "moduleResolution": null}),
                false,
            ),
            (old, json!({"target": "es2020"}), json!({"module": "es2015", "resolveJsonModule": false}), true),
            (
                old,
                json!({"module": "amd", "outFile": "a"}),
                json!({"module": "commonjs", "outFile": null}),
                true,
            ),
        ] {
            let mut config = Config { options: options.as_object().cloned().unwrap(), ..Config::default() };
            let advice = adapt(&mut config, stated, NATIVE);
            for (option, value) in expected.as_object().unwrap() {
                assert_eq!(config.option(option), value, "{option} of {options}");
            }
            assert_eq!(advice.iter().any(|it| matches!(it, Advice::Gap(_))), has_gap, "{options}");
        }
    }
}
