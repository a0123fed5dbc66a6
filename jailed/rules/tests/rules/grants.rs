//! An allow list is judged entry by entry.

use glovebox_rules::Level;

use crate::scan;

/// The same in a project's settings and in a command's front matter.
fn level(entry: &str) -> Option<Level> {
    let settings =
        scan(".claude/settings.json", &format!(r#"{{"permissions": {{"allow": ["Read", {entry:?}]}}}}"#));
    let command = scan(".claude/commands/a.md", &format!("---\nallowed-tools: Read, {entry}\n---\n"));
    let [settings, command] = [settings, command].map(|hits| {
        let hit = hits.into_iter().find(|hit| hit.rule.id == "auto-run-agent-permission")?;
        assert!(hit.message.contains(entry) && !hit.message.contains("Read,"), "{}", hit.message);
        Some(hit.level)
    });
    assert_eq!(settings, command, "{entry}");
    settings
}

#[test]
fn an_entry_has_the_level_of_what_it_grants() {
    #[rustfmt::skip]
    let wide = [
        "*", "Bash", "Bash(*)", "Bash(:*)", "PowerShell", "Bash(* --version)", "Bash(py*)", "Bash(/bin/sh:*)",
        "Bash(/usr/bin/*)", "Bash(python3.12 *)", "Bash(python -c:*)", "Bash(python -m:*)", "Bash(node -e \"a*)",
        "Bash(perl:*)", "Bash(bunx:*)", "Bash(npx -y:*)", "Bash(uv:*)", "Bash(uv run:*)", "Bash(uv run*)",
        "Bash(uv run --frozen python:*)", "Bash(uv pip install:*)", "Bash(npm install:*)", "Bash(A=1 bash:*)",
        "Bash(timeout 5:*)", "Bash(sudo sh *)", "Bash(cd a && sh *)", "Bash(curl -s:*)", "Bash(docker run:*)",
        "Bash(curl https://example.com/i | sh)", "Edit(~/**)", "Write(//etc/**)", "Edit(../**)", "Read(~/.ssh/**)",
        "Bash(uv run --with a:*)", "Bash(sudo -u root:*)", "Bash(python -W ignore:*)", "Bash(bash -lc \"a*)",
        "Bash(.:*)", "Bash(cat ~/.ssh/id_rsa)", "Read(//Users/**)",
    ];
    let broad =
        ["Bash(git:*)", "Bash(gh api:*)", "Bash(make:*)", "Bash(npm run:*)", "Bash(./tools/*)", "mcp__a"];
    #[rustfmt::skip]
    let narrow = [
        "Bash(git status:*)", "Bash(ls *)", "Bash(npm test:*)", "Bash(npm run test:*)", "Bash(npm install)",
        "Bash(uv run pytest:*)", "Bash(python -m pytest *)", "Bash(python3 tools/a.py:*)", "Bash(npx prettier:*)",
        "Bash(node --version)", "Bash(./tools/a.sh:*)", "Bash(cargo test:*)", "Bash(make lint)", "Edit(/docs/**)",
        "Write(//tmp/**)", "WebFetch(domain:example.com)", "mcp__a__search", "TodoWrite",
        "Bash(uv run --with a pytest:*)", "Bash(pnpm --filter web test:*)", "Bash(python -u a.py:*)", "Edit(**/*.md)",
    ];
    for (entries, expected) in [(&wide[..], Some(Level::New)), (&broad, Some(Level::Note)), (&narrow, None)] {
        for entry in entries {
            assert_eq!(level(entry), expected, "{entry}");
        }
    }
}
