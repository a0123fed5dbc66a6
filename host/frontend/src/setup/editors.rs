//! The lines that make `glovebox lsp` an editor's language server. The user adds them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Served, Server};

#[derive(Clone, Copy)]
pub struct Editor {
    pub name: &'static str,
    pub file: &'static str,
    pub lines: fn(&Server, &Served) -> String,
}

pub const EDITORS: [Editor; 3] = [
    Editor { name: "neovim", file: "init.lua, in Neovim 0.11 or later", lines: neovim },
    Editor { name: "helix", file: "Helix's languages.toml", lines: helix },
    Editor { name: "zed", file: "Zed's settings.json", lines: zed },
];

/// LSP's id of a language, its name in Helix and in Zed, and a server that Zed has for it.
const NAMES: [[&str; 4]; 13] = [
    ["astro", "astro", "Astro", "astro-language-server"],
    ["c", "c", "C", "clangd"],
    ["cpp", "cpp", "C++", "clangd"],
    ["go", "go", "Go", "gopls"],
    ["java", "java", "Java", "jdtls"],
    ["javascript", "javascript", "JavaScript", "vtsls"],
    ["javascriptreact", "jsx", "JavaScript", "vtsls"],
    ["python", "python", "Python", "basedpyright"],
    ["rust", "rust", "Rust", "rust-analyzer"],
    ["svelte", "svelte", "Svelte", "svelte-language-server"],
    ["typescript", "typescript", "TypeScript", "vtsls"],
    ["typescriptreact", "tsx", "TSX", "vtsls"],
    ["vue", "vue", "Vue.js", "vue-language-server"],
];

fn ids(served: &Served) -> BTreeSet<&str> {
    served.0.values().map(String::as_str).collect()
}

/// The names of the languages that have them, and a comment on the others, which only the user can name.
fn named(served: &Served, comment: &str) -> (Vec<[&'static str; 4]>, String) {
    let mut others = ids(served);
    let known = NAMES.into_iter().filter(|[id, ..]| others.remove(id)).collect();
    let note = others
        .iter()
        .map(|id| format!("{comment} Add the same for {}, under the editor's name for it.\n", json!(id)));
    (known, note.collect())
}

fn neovim(server: &Server, served: &Served) -> String {
    let list = |words: Vec<&str>| Vec::from_iter(words.into_iter().map(lua_string)).join(", ");
    let env = server.env.iter().map(|(name, value)| format!("{name} = {}", lua_string(value)));
    let env = match Vec::from_iter(env).join(", ") {
        none if none.is_empty() => none,
        pairs => format!("  cmd_env = {{ {pairs} }},\n"),
    };
    format!(
        "-- Enable no other server for these file types: it would run unjailed.\n\
         vim.lsp.config(\"glovebox\", {{\n  cmd = {{ {} }},\n{env}  filetypes = {{ {} }},\n  \
         root_markers = {{ \".git\" }},\n}})\nvim.lsp.enable(\"glovebox\")",
        list([vec![server.command.as_str()], server.args()].concat()),
        list(ids(served).into_iter().collect()),
    )
}

fn lua_string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn helix(server: &Server, served: &Served) -> String {
    // JSON's strings and lists are TOML's too.
    let mut lines = format!(
        "[language-server.glovebox]\ncommand = {}\nargs = {}\n",
        json!(server.command),
        json!(server.args())
    );
    lines.extend(server.env.iter().map(|(name, value)| format!("environment.{name} = {}\n", json!(value))));
    // A name that Helix does not know would make it drop the whole file, and start its own servers.
    let (known, note) = named(served, "#");
    for [_, name, ..] in known {
        lines += &format!("\n[[language]]\nname = \"{name}\"\nlanguage-servers = [\"glovebox\"]\n");
    }
    lines + &note
}

/// Zed's settings cannot name a new server, so glovebox takes the place of one that it knows.
fn zed(server: &Server, served: &Served) -> String {
    let mut binary = json!({"path": server.command, "arguments": server.args()});
    if !server.env.is_empty() {
        binary["env"] = Value::from_iter(server.env.iter().cloned());
    }
    let (known, note) = named(served, "//");
    let mut settings = json!({});
    for [_, _, language, own_server] in known {
        settings["languages"][language] = json!({"language_servers": [own_server]});
        settings["lsp"][own_server] = json!({"binary": binary});
    }
    format!("{note}{settings:#}")
}
