//! Helix in a terminal of the test's own. It has its diagnostics pushed.

use std::process::Command;

use testkit::*;

use crate::{SHOP, TYPED, eventually, tests};

tests![an_unsaved_buffer_gets_definitions_references_a_rename_and_diagnostics];

/// A tmux server on a socket in the sandbox.
struct Terminal<'a>(&'a Sandbox);

impl Terminal<'_> {
    fn tmux(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.current_dir(&self.0.root.0).env_clear().envs(&self.0.env).env("LANG", "C.UTF-8");
        tmux.args(["-f", "/dev/null", "-S"]).arg(self.0.base.path("tmux"));
        tmux
    }

    /// Types some text, and then presses the named keys.
    fn send(&self, text: &str, keys: &[&str]) {
        // To tmux, a semicolon at the end of an argument ends the command.
        succeed(self.tmux().args(["send-keys", "-l", &text.replace(';', "\\;")]));
        keys.iter().for_each(|key| drop(succeed(self.tmux().args(["send-keys", key]))));
    }

    #[track_caller]
    fn shows(&self, texts: &[&str]) {
        eventually(|| {
            let screen = succeed(self.tmux().args(["capture-pane", "-p"]));
            texts
                .iter()
                .all(|text| screen.contains(text))
                .then_some(())
                .ok_or(format!("{texts:?} in\n{screen}"))
        });
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}

fn an_unsaved_buffer_gets_definitions_references_a_rename_and_diagnostics() {
    for (extension, typed) in TYPED {
        let sandbox = sandbox!(SHOP);
        let [cart, main] = ["cart", "main"].map(|name| format!("{name}.{extension}"));
        let languages = ["typescript", "python"]
            .map(|name| format!("[[language]]\nname = '{name}'\nlanguage-servers = ['glovebox']\n"));
        let server =
            format!("[language-server.glovebox]\ncommand = '{}'\nargs = ['lsp']\n", sandbox.binary.display());
        sandbox.base.write("home/.config/helix/languages.toml", server + &languages.concat());
        sandbox.base.write(
            "home/.config/helix/config.toml",
            "editor = { auto-pairs = false, auto-completion = false }",
        );
        let renamed = |text: String| text.replace("total", "gross");
        let expected =
            [sandbox.root.read(&cart), format!("{}{typed}\n", sandbox.root.read(&main))].map(renamed);

        let terminal = Terminal(&sandbox);
        succeed(terminal.tmux().args(["new-session", "-d", "-x", "200", "-y", "40", "hx", &main]));
        terminal.shows(&["NOR", &main]);
        terminal.send(&format!("geo{typed}"), &["Escape"]);
        terminal.shows(&["NOR", "[+]", "● 1"]);
        terminal.send("ghgr", &[]);
        terminal.shows(&[&format!("{cart}:"), &format!("{main}:2"), &format!("{main}:3")]);
        terminal.send("", &["Enter"]);
        terminal.shows(&[&format!("NOR   {cart}")]);
        terminal.send(&format!(":open {main}:3:1"), &["Enter"]);
        terminal.shows(&[&format!("NOR   {main}")]);
        terminal.send("gd", &[]);
        terminal.shows(&[&format!("NOR   {cart}"), if extension == "ts" { " 2:17" } else { " 1:5" }]);
        terminal.send(" r", &[]);
        terminal.shows(&["rename-to:total"]);
        terminal.send("", &["C-u"]);
        terminal.send("gross", &["Enter"]);
        terminal.shows(&["gross(prices"]);
        terminal.send(":write-all", &["Enter"]);
        eventually(|| {
            let saved = [&cart, &main].map(|file| sandbox.root.read(file));
            (saved == expected).then_some(()).ok_or(format!("{saved:#?}"))
        });
    }
}
