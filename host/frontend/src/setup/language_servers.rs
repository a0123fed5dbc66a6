//! Makes `glovebox lsp` a host's language server, and turns off the unjailed ones that it replaces.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use policies::Catalog;
use serde_json::{Value, json};

use super::document::mapping;
use super::hosts::{claude_code_dir, opencode_files};
use super::{Plan, SERVER, Server};

#[derive(Clone, Copy)]
pub enum Kind {
    ClaudeCode,
    Opencode,
}

impl Kind {
    /// The record of what was replaced lies with the settings, so that it moves with them.
    pub(super) fn record(self, home: &Path) -> PathBuf {
        match self {
            Self::ClaudeCode => claude_plugin_dir(home).join("undo.json"),
            Self::Opencode => opencode_files(home)[0].with_file_name("glovebox-undo.json"),
        }
    }
}

/// LSP's id of the language of each extension that a jailed server takes.
pub struct Served(pub BTreeMap<String, String>);

impl Served {
    pub fn of(catalog: &Catalog) -> Self {
        let all = catalog.languages().flat_map(|(_, language)| language.extensions.clone());
        // A host would open a notebook as its JSON, which `glovebox lsp` does not serve.
        Self(all.filter(|(extension, _)| extension != "ipynb").collect())
    }

    fn has_any(&self, extensions: &str) -> bool {
        extensions.split(' ').any(|extension| self.0.contains_key(extension))
    }

    fn dotted(&self) -> impl Iterator<Item = (String, &str)> {
        self.0.iter().map(|(extension, id)| (format!(".{extension}"), id.as_str()))
    }
}

/// A host's own servers, each with the extensions that start it.
type Rivals = &'static [(&'static str, &'static str)];

const CLAUDE_MARKETPLACE: &str = "claude-plugins-official";
#[rustfmt::skip]
const CLAUDE_PLUGINS: Rivals = &[
    ("clangd-lsp", "c h cpp cc cxx hpp hxx"), ("csharp-lsp", "cs"), ("gopls-lsp", "go"), ("jdtls-lsp", "java"),
    ("kotlin-lsp", "kt kts"), ("lua-lsp", "lua"), ("php-lsp", "php"), ("pyright-lsp", "py pyi"),
    ("ruby-lsp", "rb rake gemspec ru erb"), ("rust-analyzer-lsp", "rs"), ("swift-lsp", "swift"),
    ("typescript-lsp", "ts tsx js jsx mts cts mjs cjs"),
];
/// The linters are here because opening a source file starts the repository's own copy of them.
#[rustfmt::skip]
const OPENCODE_SERVERS: Rivals = &[
    ("astro", "astro"), ("bash", "sh bash zsh ksh"), ("biome", "ts js vue astro svelte json css html"),
    ("clangd", "c cpp cc cxx h hpp hh hxx"), ("clojure-lsp", "clj cljs cljc edn"), ("csharp", "cs"),
    ("dart", "dart"), ("deno", "ts js"), ("dockerfile", "dockerfile"), ("elixir-ls", "ex exs"),
    ("eslint", "ts js vue"), ("fsharp", "fs fsi fsx"), ("gleam", "gleam"), ("gopls", "go"),
    ("haskell-language-server", "hs lhs"), ("jdtls", "java"), ("julials", "jl"), ("kotlin-ls", "kt kts"),
    ("lua-ls", "lua"), ("nixd", "nix"), ("ocaml-lsp", "ml mli"), ("oxlint", "ts js vue astro svelte"),
    ("php intelephense", "php"), ("prisma", "prisma"), ("pyright", "py pyi"), ("razor", "razor cshtml"),
    ("ruby-lsp", "rb rake gemspec ru"), ("rust", "rs"), ("sourcekit-lsp", "swift"), ("svelte", "svelte"),
    ("terraform", "tf tfvars"), ("texlab", "tex bib"), ("tinymist", "typ typc"), ("ty", "py pyi"),
    ("typescript", "ts js"), ("vue", "vue"), ("yaml-ls", "yaml yml"), ("zls", "zig zon"),
];

/// Claude Code loads a plugin that lies among the user's skills, with no marketplace.
fn claude_plugin_dir(home: &Path) -> PathBuf {
    claude_code_dir(home).join("skills").join(SERVER)
}

const CLAUDE_SERVERS: &str = ".lsp.json";
const CLAUDE_MANIFEST: &str = ".claude-plugin/plugin.json";

fn claude_manifest() -> [(&'static str, Value); 2] {
    [("name", SERVER.into()), ("description", "Language servers inside a kernel jail".into())]
}

impl Plan<'_> {
    pub(super) fn has_language_server(&mut self, kind: Kind) -> Result<bool> {
        Ok(match kind {
            Kind::ClaudeCode => claude_plugin_dir(self.home).join(CLAUDE_SERVERS).exists(),
            Kind::Opencode => self.opencode_servers()?.get(SERVER).is_some(),
        })
    }

    pub(super) fn add_language_server(&mut self, kind: Kind, server: &Server, served: &Served) -> Result<()> {
        let (home, host) = (self.home, self.host);
        match kind {
            Kind::ClaudeCode => {
                let dir = claude_plugin_dir(home);
                self.change(&dir.join(CLAUDE_MANIFEST), |manifest, _| {
                    manifest.keys.extend(claude_manifest().map(|(key, value)| (key.into(), value)));
                    Ok(())
                })?;
                self.change(&dir.join(CLAUDE_SERVERS), |servers, _| {
                    let entry = mapping(&mut servers.keys, SERVER)?;
                    entry.insert("extensionToLanguage".into(), served.dotted().collect());
                    server.fill(entry, "command", Some("args"), "env")
                })
            }
            Kind::Opencode => self.change(&host.files(home)[0], |config, undo| {
                undo.make_mappings(config, &["lsp"]);
                let entry = mapping(mapping(&mut config.keys, "lsp")?, SERVER)?;
                entry.insert("extensions".into(), served.dotted().map(|(extension, _)| extension).collect());
                server.fill(entry, "command", None, "env")
            }),
        }
    }

    /// Returns the names of the host's servers that are known to stay on.
    pub(super) fn turn_off_rivals(&mut self, kind: Kind, served: &Served) -> Result<Vec<String>> {
        let (home, host) = (self.home, self.host);
        match kind {
            Kind::ClaudeCode => {
                self.change(&claude_code_dir(home).join("settings.json"), |settings, undo| {
                    let mut left_on = Vec::new();
                    for (name, extensions) in CLAUDE_PLUGINS {
                        let id = format!("{name}@{CLAUDE_MARKETPLACE}");
                        if served.has_any(extensions) {
                            undo.set(settings, &["enabledPlugins"], &id, false.into());
                        } else if settings.keys.get("enabledPlugins").is_some_and(|all| all[&id] == true) {
                            left_on.push((*name).into());
                        }
                    }
                    Ok(left_on)
                })
            }
            Kind::Opencode => {
                let servers = self.opencode_servers()?;
                // Naming any server starts all the built-in ones, which are otherwise off.
                let were_on = servers.is_object() || servers == true;
                let (off, kept): (Vec<_>, Vec<_>) = OPENCODE_SERVERS
                    .iter()
                    .partition(|(_, extensions)| !were_on || served.has_any(extensions));
                self.change(&host.files(home)[0], |config, undo| {
                    undo.kept_whole = undo.kept_whole.take().or((!were_on).then(|| "lsp".into()));
                    off.iter()
                        .for_each(|(name, _)| undo.set(config, &["lsp", name], "disabled", true.into()));
                    Ok(())
                })?;
                let named = servers.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
                let own =
                    named.filter(|name| *name != SERVER && OPENCODE_SERVERS.iter().all(|it| it.0 != *name));
                let all = own.chain(kept.iter().map(|(name, _)| *name));
                Ok(all.filter(|name| servers[name]["disabled"] != true).map(String::from).collect())
            }
        }
    }

    /// The `lsp` setting, as opencode's files make it together.
    fn opencode_servers(&mut self) -> Result<Value> {
        let mut merged = Value::Null;
        for file in opencode_files(self.home).iter().rev() {
            match (&mut merged, self.change(file, |config, _| Ok(config.keys.get("lsp").cloned()))?) {
                (Value::Object(earlier), Some(Value::Object(later))) => earlier.extend(later),
                (_, Some(later)) => merged = later,
                (_, None) => {}
            }
        }
        Ok(merged)
    }

    pub(super) fn remove_language_server(&mut self, kind: Kind) -> Result<()> {
        match kind {
            Kind::ClaudeCode => {
                let dir = claude_plugin_dir(self.home);
                self.change(&dir.join(CLAUDE_SERVERS), |servers, _| {
                    servers.is_disposable = true;
                    servers.keys.remove(SERVER);
                    Ok(())
                })?;
                self.change(&dir.join(CLAUDE_MANIFEST), |manifest, _| {
                    if json!(manifest.keys) == Value::from_iter(claude_manifest()) {
                        manifest.is_disposable = true;
                        manifest.keys.clear();
                    }
                    Ok(())
                })?;
                self.vacated = vec![dir.join(".claude-plugin"), dir];
                self.undo(&claude_code_dir(self.home).join("settings.json"))
            }
            Kind::Opencode => opencode_files(self.home).iter().try_for_each(|file| {
                self.remove_entry(file, "lsp")?;
                self.undo(file)
            }),
        }
    }
}
