//! Headless Neovim, which pulls its diagnostics.

use std::process::Command;

use testkit::*;

use crate::{SHOP, TYPED, tests};

tests![an_unsaved_buffer_gets_definitions_references_a_rename_and_diagnostics];

fn an_unsaved_buffer_gets_definitions_references_a_rename_and_diagnostics() {
    let sandbox = sandbox!(SHOP);
    sandbox.base.write("script.lua", include_str!("neovim.lua"));
    for (extension, typed) in TYPED {
        let [cart, main] = ["cart", "main"].map(|name| format!("{name}.{extension}"));
        let mut neovim = Command::new("nvim");
        neovim.current_dir(&sandbox.root.0).env_clear().envs(&sandbox.env).args([
            "--clean",
            "--headless",
            "-l",
        ]);
        neovim.arg(sandbox.base.path("script.lua")).arg(&sandbox.binary).args([&main, typed]);
        let seen: Value = serde_json::from_str(&succeed(&mut neovim)).unwrap();

        let in_cart: &[_] = if extension == "ts" { &["cart.ts:2", "cart.ts:6"] } else { &["cart.py:1"] };
        let in_main = [1, 2, 3].map(|line| format!("{main}:{line}"));
        assert_eq!(
            (&seen["error_line"], &seen["definitions"]),
            (&json!(3), &json!([in_cart[0]])),
            "{seen:#}"
        );
        assert_eq!(seen["references"], json!([in_cart, &in_main.each_ref().map(String::as_str)].concat()));
        let renamed = |text: String| text.replace("total", "gross");
        assert_eq!(seen["buffers"][&cart], renamed(sandbox.root.read(&cart)));
        assert_eq!(seen["buffers"][&main], renamed(format!("{}{typed}\n", sandbox.root.read(&main))));
    }
}
