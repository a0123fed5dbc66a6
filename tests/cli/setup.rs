use std::fs;
use std::process::Output;

use testkit::*;

const JSON: &str = r#"{
  // kept above
  "theme": "dark",
  "SECTION": {
    "other": { "command": "npx", "args": ["-y", "é"] }, // kept beside
  },
  "count": 1.50
}
"#;
const TOML: &str = r#"# kept above
model = "o3"

[mcp_servers.other] # kept beside
command = "npx"
env = { KEY = "é" }

[projects."/a b"]
since = 2024-05-01
"#;
const YAML: &str = "# kept above
GOOSE_MODEL: gpt-4o
extensions:
  other:
    enabled: true # kept beside
    args:
    - é
    envs: {}
GOOSE_MODE: auto
";

const DATA: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

/// Each host, with its file and a configuration that its user may have.
fn hosts() -> [(&'static str, String, String); 9] {
    let json = |section| JSON.replace("SECTION", section);
    [
        ("claude-code", ".claude.json".into(), json("mcpServers")),
        ("claude-desktop", format!("{DATA}/Claude/claude_desktop_config.json"), json("mcpServers")),
        ("codex", ".codex/config.toml".into(), TOML.into()),
        ("gemini", ".gemini/settings.json".into(), json("mcpServers")),
        ("cursor", ".cursor/mcp.json".into(), json("mcpServers")),
        ("vscode", format!("{DATA}/Code/User/mcp.json"), json("servers")),
        ("windsurf", ".codeium/windsurf/mcp_config.json".into(), json("mcpServers")),
        ("goose", ".config/goose/config.yaml".into(), YAML.into()),
        ("opencode", ".config/opencode/opencode.json".into(), json("mcp")),
    ]
}

fn home(sandbox: &Sandbox) -> Tree {
    Tree(sandbox.base.path("home"))
}

fn attempt(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.command(&["setup", "--offline"]).args(args).output().unwrap()
}

#[track_caller]
fn setup(sandbox: &Sandbox, args: &[&str]) -> String {
    succeed(sandbox.command(&["setup", "--offline"]).args(args))
}

#[test]
fn adding_keeps_every_line_and_removing_restores_every_byte() {
    let sandbox = sandbox!("");
    for (host, file, clean) in hosts() {
        for original in [clean.clone(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            home(&sandbox).write(&file, &original);
            setup(&sandbox, &[host]);
            let added = home(&sandbox).read(&file);
            let mut lines = added.split_inclusive('\n');
            assert!(
                original.split_inclusive('\n').all(|old| lines.any(|new| new == old)),
                "{host}:\n{added}"
            );
            assert!(
                added.contains(sandbox.binary.to_str().unwrap()) && added.contains("\"serve\""),
                "{added}"
            );
            assert_eq!(original.contains('\r'), added.matches('\r').count() == added.matches('\n').count());

            setup(&sandbox, &[&host.to_uppercase()]);
            assert_eq!(home(&sandbox).read(&file), added, "{host}");
            setup(&sandbox, &[host, "--remove"]);
            assert_eq!(home(&sandbox).read(&file), original, "{host}");
        }
    }
}

#[test]
fn a_new_file_holds_what_print_shows_and_only_adding_makes_one() {
    let sandbox = sandbox!("");
    for (host, file, _) in hosts() {
        let printed = setup(&sandbox, &[host, "--print"]);
        setup(&sandbox, &[host, "--remove"]);
        assert!(!home(&sandbox).path(&file).exists());
        setup(&sandbox, &[host]);
        assert_eq!(home(&sandbox).read(&file).trim(), printed.trim());
    }
}

#[test]
fn any_layout_takes_the_entry_and_loses_it_again() {
    let sandbox = sandbox!("");
    let layouts: [(usize, &[&str]); 3] = [
        (0, &["{}", "// kept\n", "{\"mcpServers\":null}", "{\"a\":{\"glovebox2\":1}}"]),
        (2, &["# kept", "mcp_servers = { a = { command = \"b\" } }", "mcp_servers.a.command = \"b\""]),
        (
            7,
            &[
                "# kept",
                "a: 1",
                "extensions: {}\n",
                "extensions:\nb: 1 # kept\n",
                "---\nextensions:\n    a: {b: 1}",
            ],
        ),
    ];
    for (index, originals) in layouts {
        let (host, file, _) = &hosts()[index];
        for original in originals {
            home(&sandbox).write(file, original);
            for (args, holds_it) in
                [(vec![*host], true), (vec![host, "--allow-writes"], true), (vec![host, "--remove"], false)]
            {
                setup(&sandbox, &args);
                let text = home(&sandbox).read(file);
                assert_eq!(text.contains("\"serve\""), holds_it, "{text}");
                assert_eq!(text.contains("kept"), original.contains("kept"), "{text}");
            }
        }
    }
}

#[test]
fn an_older_entry_keeps_the_users_own_settings() {
    let sandbox = sandbox!("");
    let entries = [
        (
            0,
            r#"{"mcpServers": {"glovebox": {"command": "/gone", "args": ["serve", "--structured"] /* mine */}}}"#,
        ),
        (
            0,
            r#"{"mcpServers": {"glovebox": {"command": "uvx", "args": ["/gone", "serve", "--structured"], "a": "mine"}}}"#,
        ),
        (2, "[mcp_servers.glovebox]\ncommand = \"/gone\"\nargs = [\"serve\", \"--structured\"] # mine\n"),
        (
            7,
            "extensions:\n  glovebox:\n    cmd: /gone\n    args:\n    - serve\n    - --structured # mine\n  b: {}\n",
        ),
    ];
    for (index, original) in entries {
        let (host, file, _) = &hosts()[index];
        home(&sandbox).write(file, original);
        setup(&sandbox, &[host]);
        let text = home(&sandbox).read(file);
        assert!(!text.contains("/gone") && text.contains("--structured") && text.contains("mine"), "{text}");
        setup(&sandbox, &[host, "--allow-writes"]);
        assert!(home(&sandbox).read(file).contains("--allow-writes"));
        setup(&sandbox, &[host, "--remove"]);
        assert!(!home(&sandbox).read(file).contains("serve\""));
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_untouched() {
    let sandbox = sandbox!("");
    for (host, file, original) in hosts() {
        for broken in
            [format!("{original}}} [: \"").into_bytes(), b"[1]\n- 2".into(), b"\xff\xfe{\0}\0".into()]
        {
            home(&sandbox).write(&file, &broken);
            for args in [&[host][..], &[host, "--remove"]] {
                let output = attempt(&sandbox, args);
                let said = String::from_utf8_lossy(&output.stderr);
                assert!(
                    !output.status.success() && said.contains(&file) && said.contains("--print"),
                    "{said}"
                );
                assert_eq!(fs::read(home(&sandbox).path(&file)).unwrap(), broken);
            }
        }
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let sandbox = sandbox!("");
    sandbox.base.write("dotfiles/cursor.json", "{}");
    let target = sandbox.base.path("dotfiles/cursor.json");
    let mode = fs::metadata(&target).unwrap().permissions();
    home(&sandbox).link(".cursor/mcp.json", &target);
    setup(&sandbox, &["cursor"]);
    assert!(sandbox.base.read("dotfiles/cursor.json").contains("glovebox"));
    assert_eq!(fs::metadata(&target).unwrap().permissions(), mode);
}

#[test]
fn a_host_that_starts_the_entry_gets_answers() {
    let sandbox = sandbox!("--- é \"x\"/a.py\ndef pay(): pass\npay()");
    succeed(&mut sandbox.command(&["setup", "claude-desktop", "--root", "é \"x\""]));
    let config: Value = home(&sandbox).read(&hosts()[1].1).parse().unwrap();
    let entry = &config["mcpServers"]["glovebox"];
    let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
    command
        .args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str))
        .current_dir("/")
        .env_clear();
    command
        .envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let mut host = Host::start(command.arg("--structured"));
    host.initialize(json!({}));
    assert_eq!(complete(&host.call("lsp_references", json!({"symbol": "pay"}))), ["a.py:1:5", "a.py:2:1"]);
}

#[test]
fn windsurf_gets_the_entry_for_both_its_agents() {
    let sandbox = sandbox!("");
    let devin = ".config/devin/mcp_config.json";
    setup(&sandbox, &["windsurf"]);
    assert!(!home(&sandbox).path(devin).exists());
    home(&sandbox).write(".config/devin/config.json", "{}");
    setup(&sandbox, &["windsurf"]);
    assert_eq!(home(&sandbox).read(devin), home(&sandbox).read(&hosts()[6].1));
    setup(&sandbox, &["windsurf", "--remove"]);
    assert!(!home(&sandbox).read(devin).contains("glovebox"));
}

const OPENCODE: &str = ".config/opencode/opencode.jsonc";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CLAUDE_SERVERS: &str = ".claude/skills/glovebox/.lsp.json";

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    home(sandbox).read(file).parse().unwrap()
}

#[test]
fn removing_puts_back_every_byte_that_lsp_replaced() {
    let sandbox = sandbox!("");
    let opencode = [
        "{\n  // kept\n  \"lsp\": true, // beside\n  \"theme\": \"é\"\n}\n",
        "{\n  \"lsp\": false,\n  \"mcp\": {}\n}",
        "{\n\t\"$schema\": \"x\"\n}\n",
        "{\n  \"lsp\": {\n    \"pyright\": {\n      \"command\": [\"mine\"], // kept\n      \"disabled\": false\n    },\n    \"gopls\": { \"disabled\": true },\n  },\n}\n",
    ];
    let claude = [
        "{\n  \"model\": \"opus\"\n}\n",
        "{\n  \"enabledPlugins\": {\n    \"pyright-lsp@claude-plugins-official\": true,\n    \"gopls-lsp@claude-plugins-official\": false\n  }\n}\n",
    ];
    for (host, file, originals) in
        [("opencode", OPENCODE, &opencode[..]), ("claude-code", CLAUDE_SETTINGS, &claude)]
    {
        for clean in originals {
            for original in [(*clean).to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
                home(&sandbox).write(file, &original);
                setup(&sandbox, &[host, "--lsp"]);
                let added = home(&sandbox).read(file);
                assert_ne!(added, original);
                setup(&sandbox, &[host, "--lsp"]);
                setup(&sandbox, &[host]);
                assert_eq!(home(&sandbox).read(file), added);
                setup(&sandbox, &[host, "--remove"]);
                assert_eq!(home(&sandbox).read(file), original);
            }
        }
        fs::remove_file(home(&sandbox).path(file)).unwrap();
        setup(&sandbox, &[host, "--lsp"]);
        setup(&sandbox, &[host, "--remove"]);
    }
    for dir in [".claude/skills", ".config/opencode"] {
        assert_eq!(fs::read_dir(home(&sandbox).path(dir)).unwrap().count(), 0, "{dir}");
    }
    assert!(!home(&sandbox).path(CLAUDE_SETTINGS).exists());
}

#[test]
fn opencode_starts_no_server_that_was_off_and_none_that_is_replaced() {
    let sandbox = sandbox!("");
    let is_off = |name: &str| parsed(&sandbox, OPENCODE)["lsp"][name]["disabled"] == true;
    home(&sandbox).write(OPENCODE, "{}");
    setup(&sandbox, &["opencode", "--lsp"]);
    assert!(["typescript", "eslint", "pyright", "zls", "ruby-lsp"].into_iter().all(is_off));
    let own = &parsed(&sandbox, OPENCODE)["lsp"]["glovebox"];
    assert_eq!(own["command"], json!([sandbox.binary, "lsp"]));
    assert!(own["extensions"].as_array().unwrap().contains(&json!(".pyi")));

    // With a server of the user's own left under `lsp`, the built-in ones would start.
    let mut edited = parsed(&sandbox, OPENCODE);
    edited["lsp"]["mine"] = json!({"command": ["mine"]});
    home(&sandbox).write(OPENCODE, edited.to_string());
    setup(&sandbox, &["opencode", "--remove"]);
    assert!(is_off("typescript") && parsed(&sandbox, OPENCODE)["lsp"]["glovebox"].is_null());
    home(&sandbox).write(OPENCODE, "{}");

    // opencode reads this file too.
    let mine =
        json!({"lsp": {"mine": {"command": ["mine"], "extensions": [".py"]}, "dart": {"disabled": true}}});
    home(&sandbox).write(".config/opencode/opencode.json", mine.to_string());
    let said = String::from_utf8(attempt(&sandbox, &["opencode", "--lsp"]).stderr).unwrap();
    assert!(is_off("typescript") && is_off("eslint") && !is_off("zls"));
    let (_, left_on) = said.split_once("unjailed").unwrap();
    assert!(left_on.contains("mine") && left_on.contains("zls") && !left_on.contains("dart"), "{said}");
}

#[test]
fn claude_code_gets_a_plugin_and_keeps_what_the_user_changes_later() {
    let sandbox = sandbox!("");
    let plugin = |name: &str| format!("{name}-lsp@claude-plugins-official");
    let before = json!({"enabledPlugins": {plugin("pyright"): true, plugin("swift"): true}});
    home(&sandbox).write(CLAUDE_SETTINGS, before.to_string());
    let said = String::from_utf8(attempt(&sandbox, &["claude-code", "--lsp"]).stderr).unwrap();
    assert!(said.contains("unjailed: swift-lsp."), "{said}");
    let served = &parsed(&sandbox, CLAUDE_SERVERS)["glovebox"]["extensionToLanguage"];
    for (extension, id) in policies::languages().flat_map(|(_, language)| &language.extensions) {
        assert_eq!(served[format!(".{extension}")].is_string(), extension != "ipynb", "{extension} {id}");
    }
    let mut settings = parsed(&sandbox, CLAUDE_SETTINGS);
    assert_eq!(settings["enabledPlugins"][plugin("pyright")], false);
    settings["enabledPlugins"][plugin("gopls")] = true.into();
    home(&sandbox).write(CLAUDE_SETTINGS, settings.to_string());
    setup(&sandbox, &["claude-code", "--remove"]);
    let after = json!({plugin("pyright"): true, plugin("swift"): true, plugin("gopls"): true});
    assert_eq!(parsed(&sandbox, CLAUDE_SETTINGS)["enabledPlugins"], after);
}

#[test]
fn a_refused_lsp_changes_no_file() {
    let sandbox = sandbox!("");
    home(&sandbox).write(CLAUDE_SETTINGS, "{");
    let before = home(&sandbox).contents();
    for (args, remedy) in [
        (["claude-code", "--lsp"], "--print"),
        (["codex", "--lsp"], "opencode"),
        (["helix", "--lsp"], "--print"),
    ] {
        let output = attempt(&sandbox, &args);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(remedy),
            "{output:?}"
        );
        assert_eq!(home(&sandbox).contents(), before);
    }
}

#[test]
fn each_editor_has_a_name_for_every_shipped_language() {
    let sandbox = sandbox!("");
    for (editor, tsx) in [("neovim", "\"typescriptreact\""), ("helix", "name = \"tsx\""), ("zed", "\"TSX\"")]
    {
        // Helix takes MDX for Markdown, whose server must stay, so that one is left to the user.
        let lines = setup(&sandbox, &[editor, "--print"]).replace("Add the same for \"mdx\"", "");
        assert!(
            lines.contains(tsx) && lines.contains("\"lsp\"") && !lines.contains("Add the same"),
            "{lines}"
        );
    }
    assert!(home(&sandbox).contents().is_empty());
}
