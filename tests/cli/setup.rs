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
fn hosts() -> [(&'static str, String, String); 8] {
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
