//! `glovebox lsp`, with a plain client and with real editors. A test whose editor is absent is ignored, with the
//! reason in its name. With `GLOVEBOX_TEST_ALL_TOOLCHAINS` set, it fails instead. `tests/hostile/editor.rs` has
//! the tests with a hostile server.

mod features;
mod helix;
mod neovim;
mod session;
mod unsaved;

use libtest_mimic::{Arguments, Trial};
use testkit::*;

type Test = (&'static str, fn());

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((stringify!($test), $test)),*];
    };
}
use tests;

const SHOP: &str = r#"
    --- tsconfig.json
    {"compilerOptions": {"strict": true}}
    --- cart.ts
    /** Adds up the prices. */
    export function total(prices: number[], tax: number): number {
      return prices.length + tax;
    }
    export class Cart {
      add(price: number) { return total([price], 0); }
    }
    --- main.ts
    import { total } from "./cart";
    export const sum = total([1], 2);
    --- cart.py
    def total(prices: list[int], tax: int) -> int:
        """Adds up the prices."""
        return len(prices) + tax
    --- main.py
    from cart import total
    amount = total([1], 2)"#;

/// Each language's extension, and a line to type below its `main`: a use of `total` with a wrong argument.
const TYPED: [(&str, &str); 2] = [("ts", r#"total([3], "typed");"#), ("py", r#"total([3], "typed")"#)];

fn main() {
    let groups: [(&str, &[&str], &[Test]); 5] = [
        ("features", &[], features::TESTS),
        ("session", &[], session::TESTS),
        ("unsaved", &[], unsaved::TESTS),
        ("neovim", &["nvim"], neovim::TESTS),
        ("helix", &["hx", "tmux"], helix::TESTS),
    ];
    let may_ignore = std::env::var_os("GLOVEBOX_TEST_ALL_TOOLCHAINS").is_none();
    let mut trials = Vec::new();
    for (group, programs, tests) in groups {
        let absent =
            programs.iter().find(|name| authority::Programs::outside(Vec::new()).find(name).is_none());
        let reason = absent.map(|name| format!(" ({name} was not found)")).unwrap_or_default();
        for &(name, test) in tests {
            let trial = Trial::test(format!("{group}::{name}{reason}"), move || {
                test();
                Ok(())
            });
            trials.push(trial.with_ignored_flag(may_ignore && absent.is_some()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// The names of the daemon's language servers.
fn servers(sandbox: &Sandbox) -> Vec<String> {
    let mut names = each(&sandbox.json(&["daemon", "status"])["providers"], "name");
    names.retain(|name| !["git", "inspect"].contains(&name.as_str()));
    names
}

/// Waits for a state that nothing announces. The error is shown if it never comes.
#[track_caller]
fn eventually(mut look: impl FnMut() -> Result<(), String>) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(100);
    while let Err(state) = look() {
        assert!(std::time::Instant::now() < deadline, "{state}");
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}
