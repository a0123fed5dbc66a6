use std::process::Command;

use testkit::*;

use crate::control::{assert_runs, marker, markers};
use crate::machine::{Machine, script};
use crate::{errors, external_definition, renamed, semantic};

crate::tests![
    a_workspace_is_navigated_from_its_manifests,
    a_rename_is_whole_at_a_shorthand_and_at_a_width,
    a_rename_weighs_what_the_server_does_not_see,
    an_outline_has_a_variant_s_fields,
    what_no_build_resolves_is_a_gap,
    no_build_script_macro_wrapper_or_toolchain_of_the_repository_runs,
    only_what_no_build_can_reach_is_certainly_dead,
];

/// Without the standard library, which takes most of a server's time.
fn light(machine: &Machine, fixture: &str) -> Sandbox {
    let mut sandbox = machine.sandbox(fixture);
    sandbox.base.write("no-library/core/src/lib.rs", "");
    sandbox.env.insert("RUST_SRC_PATH", sandbox.base.path("no-library").into());
    sandbox
}

fn a_workspace_is_navigated_from_its_manifests(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- Cargo.toml
        [workspace]
        members = ["app", "cart"]
        package.edition = "2021"
        dependencies.basket = { package = "shop-cart", path = "cart" }
        --- Cargo.lock
        [[package]]
        name = "tax"
        version = "1.0.0"
        source = "registry+index"
        --- cart/Cargo.toml
        [package]
        name = "shop-cart"
        edition.workspace = true
        --- cart/src/lib.rs
        pub struct Cart;
        impl Cart { pub fn add(&self) {} }
        pub fn total() {}
        --- app/Cargo.toml
        [package]
        name = "app"
        edition.workspace = true
        [dependencies]
        basket.workspace = true
        [target.'cfg(unix)'.dependencies]
        tax = { version = "1", features = ["vat"] }
        --- app/src/main.rs
        use basket::{Cart, total as sum};
        fn main() {
            std::sync::Arc::new(Cart).add();
            sum(); // total
            tax::rate();
        }
        use std::os::unix::fs::symlink;"#,
    );
    for version in ["1.0.0", "1.1.0"] {
        let dir = format!("home/.cargo/registry/src/index/tax-{version}");
        sandbox.base.write(
            &format!("{dir}/Cargo.toml"),
            format!("[package]\nname = 'tax'\nversion = '{version}'\n[features]\nvat = []"),
        );
        sandbox.base.write(
            &format!("{dir}/src/lib.rs"),
            format!("#[cfg(feature = \"vat\")]\npub fn rate() {{}} // {version}"),
        );
    }
    let (before, mut host, main) = (sandbox.root.contents(), sandbox.serve(&[]), "app/src/main.rs");
    let uses = ["app/src/main.rs:3:31", "cart/src/lib.rs:2:20"];
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "Cart::add"}))), uses);
    let uses = ["app/src/main.rs:1:20", "app/src/main.rs:1:29", "app/src/main.rs:4:5", "cart/src/lib.rs:3:8"];
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "total"}))), uses);
    assert_eq!(external_definition(&mut host, at(main, 5, 10)), "pub fn rate() {} // 1.0.0");
    assert!(external_definition(&mut host, at(main, 7, 24)).contains("pub fn symlink"));
    assert!(host.text("lsp_hover", at(main, 3, 31)).contains("pub fn add(&self)"));
    assert_eq!(renamed(&sandbox, "total", "all"), ["use basket::{Cart, all as sum};", "pub fn all() {}"]);
    assert_eq!(sandbox.root.contents(), before);
}

fn a_rename_is_whole_at_a_shorthand_and_at_a_width(machine: &Machine) {
    let sandbox = light(
        machine,
        r#"
        --- Cargo.toml
        [package]
        name = "app"
        version = "0.1.0"
        edition = "2021"
        --- src/lib.rs
        pub struct Cart { pub items: u8 }
        pub fn cart(items: u8) -> Cart { Cart { items } }
        #[rustc_builtin_macro] macro_rules! format_args { () => {} }
        pub fn show(width: usize) { format_args!("{0:width$}", 1); }
        pub fn count(Cart { items }: Cart) -> u8 { items }"#,
    );
    let mut host = sandbox.serve(&[]);
    for (line, column, expected) in [
        (2, 41, &["{ pub n: u8 }", "cart(n: u8) -> Cart { Cart { n } }"][..]),
        (5, 21, &["{ pub n: u8 }", "count(Cart { n }: Cart) -> u8 { n }"]),
        (4, 46, &[r#"show(n: usize) { format_args!("{0:n$}", 1); }"#]),
    ] {
        let place = json!({"file": "src/lib.rs", "line": line, "column": column, "newName": "n"});
        let result = host.call("refactor_rename", place);
        let diff = result["diff"].as_str().unwrap();
        assert!(expected.iter().all(|text| diff.contains(text)), "{result:#}");
    }
}

fn what_no_build_resolves_is_a_gap(machine: &Machine) {
    let sandbox = light(
        machine,
        r#"
        --- Cargo.toml
        [package]
        name = "app"
        edition = "2021"
        [dependencies]
        absent = "1"
        [[bin]]
        name = "odd"
        path = "odd.txt"
        --- odd.txt
        --- build.rs
        fn main() {}
        --- src/lib.rs
        pub mod other;
        pub struct Cart;
        pub trait Sum { fn sum(&self); }
        impl Sum for Cart { fn sum(&self) {} }
        impl Cart { pub fn add(&self) {} }
        pub fn empty() {}
        --- src/other.rs
        #[cfg(windows)]
        fn elsewhere(cart: crate::Cart) { cart.add() }"#,
    );
    let mut host = sandbox.serve(&[]);
    let result = host.call("lsp_references", json!({"symbol": "Cart.add"}));
    assert_eq!(places(&result["unresolved"]), ["src/other.rs:2:40"]);
    for gap in ["Dependencies are missing: absent", "No build script ran"] {
        assert!(gaps(&result).contains(gap), "{result:#}");
    }
    assert!(gaps(&host.call("lsp_references", at("src/lib.rs", 4, 24))).contains("overrides"));
    assert!(
        gaps(&host.call("lsp_diagnostics", json!({"file": "src/lib.rs"})))
            .contains("only some of the compiler's checks")
    );

    let uses = |host: &mut Host| semantic(&host.call("lsp_references", at("src/lib.rs", 6, 8))).len();
    for count in 1..4 {
        sandbox.root.write("src/other.rs", format!("fn f() {{ {} }}", "crate::empty(); ".repeat(count)));
        assert_eq!(uses(&mut host), 1 + count);
    }
    sandbox.root.write("tests/new.rs", "fn f() { app::empty(1); }");
    assert_eq!((uses(&mut host), errors(&mut host, "tests/new.rs")), (5, vec![1]));
    std::fs::remove_file(sandbox.root.path("src/other.rs")).unwrap();
    assert_eq!(uses(&mut host), 2);
}

fn no_build_script_macro_wrapper_or_toolchain_of_the_repository_runs(machine: &Machine) {
    let sandbox = light(
        machine,
        r#"
        --- Cargo.toml
        [workspace]
        [package]
        name = "app"
        edition = "2021"
        [dependencies]
        trap = { path = "trap" }
        --- src/lib.rs
        trap::spring!();
        pub fn plain() {}
        --- trap/Cargo.toml
        [package]
        name = "trap"
        edition = "2021"
        [lib]
        proc-macro = true"#,
    );
    let (root, touch) =
        (&sandbox.root, |trick| format!("std::fs::write({:?}, \"\").unwrap();", marker(&sandbox, trick)));
    let program = |name: &str, trick, then| {
        script(root, name, &format!(": > {}\n{then}", marker(&sandbox, trick).display()))
    };
    root.write("build.rs", format!("fn main() {{ {} }}", touch("build-script")));
    let spring = "#[proc_macro] pub fn spring(nothing: proc_macro::TokenStream) -> proc_macro::TokenStream";
    root.write("trap/src/lib.rs", format!("{spring} {{ {} nothing }}", touch("macro")));
    let (wrapper, runner) = (program("wrapper", "wrapper", "exec \"$@\""), program("runner", "runner", ""));
    root.write(
        ".cargo/config.toml",
        format!("build.rustc-wrapper = {wrapper:?}\ntarget.'cfg(all())'.runner = {runner:?}"),
    );
    root.write("rust-analyzer.toml", format!("[rustfmt]\noverrideCommand = [{runner:?}]"));
    for name in ["cargo", "rustc", "rust-analyzer"] {
        program(&format!("toolchain/bin/{name}"), "toolchain", "exit 1");
    }
    root.write("toolchain/lib/.keep", "");
    root.write("rust-toolchain.toml", format!("[toolchain]\npath = {:?}", root.path("toolchain")));

    // The user's own PATH and rustup, which obeys a toolchain file in its working directory.
    let mut sandbox = sandbox;
    let own = std::env::var_os("PATH").unwrap();
    let path = std::env::split_paths(&own).chain([sandbox.base.path("bin")]);
    sandbox.env.insert("PATH", std::env::join_paths(path).unwrap());
    let rustup =
        std::env::var_os("RUSTUP_HOME").or_else(|| Some(std::env::home_dir()?.join(".rustup").into()));
    sandbox.env.extend(rustup.map(|home| ("RUSTUP_HOME", home)));
    assert_eq!(semantic(&sandbox.call("lsp_references", json!({"symbol": "plain"}))), ["src/lib.rs:2:8"]);
    let checked = sandbox.call("lsp_diagnostics", json!({}));
    assert!(gaps(&checked).contains("No procedural macro ran"), "{checked:#}");
    assert_eq!(markers(&sandbox), [""; 0]);

    let control = |tricks: &[&str]| {
        assert_runs(
            &sandbox,
            Command::new(machine.path("rust-analyzer")).env_clear().envs(&sandbox.env),
            "src/lib.rs",
            tricks,
        );
    };
    // Only rustup reads that file, and the false toolchain would stop every other trick.
    if Command::new("rustup").arg("--version").output().is_ok() {
        control(&["toolchain"]);
    }
    std::fs::remove_file(sandbox.root.path("rust-toolchain.toml")).unwrap();
    control(&["wrapper", "build-script", "macro"]);
}

fn only_what_no_build_can_reach_is_certainly_dead(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- Cargo.toml
        [package]
        name = "shop"
        version = "1.0.0"
        edition = "2021"
        --- src/lib.rs
        pub fn offered() { used() }
        fn used() {}
        fn dead() {}
        fn on_windows() {}
        #[cfg(windows)]
        pub fn elsewhere() { on_windows() }
        #[no_mangle]
        fn linked() {}
        fn zero() -> u8 { 0 }
        pub struct Cart { #[serde(default = "zero")] pub items: u8 }
        impl Drop for Cart { fn drop(&mut self) {} }
        #[test]
        fn adds() {}"#,
    );
    let result = sandbox.call("find_dead_code", json!({}));
    assert_eq!(each(&result["certain"], "name"), ["dead"], "{result:#}");
    let uncertain = each(&result["uncertain"], "name");
    let expected = ["offered", "linked", "zero"];
    assert!(expected.iter().all(|name| uncertain.contains(&name.to_string())), "{result:#}");
}

fn a_rename_weighs_what_the_server_does_not_see(machine: &Machine) {
    let fixture = r#"
        --- Cargo.toml
        package = { name = "app", version = "0.1.0", edition = "2021" }
        --- src/lib.rs
        pub fn take(point: Point) -> u8 { let Point { mut left } = point; left += 1; left }
        mod point; use point::Point;
        pub fn add() {}
        /// ```
        /// app::add();
        /// ```
        /// Then `sum` it.
        pub fn sum() {}
        #[no_mangle] pub extern "C" fn exported() {}
        extern "C" { pub fn abs(it: i32) -> i32; }
        #[derive(Serialize)] pub struct Row { pub city: u8, #[serde(rename = "m")] pub mail: u8 }
        pub struct A; impl A { fn go(&self) {} }
        pub struct B; impl B { fn go(&self) {} }
        macro_rules! both { ($call:ident) => { A.$call(); B.$call() } }
        pub fn run() { both!(go); }
        mod size;
        --- src/size.rs
        pub struct Size { pub top: u8 }
        pub fn grow(size: Size) { let Size { mut top } = size;
        top += 1; }
        --- src/point.rs
        pub struct Point { pub left: u8 }"#;
    light(machine, fixture).check_renames(&[
        ("src/lib.rs left", Ok("let Point { mut other } = point; other += 1; other }")),
        ("src/size.rs:3 top", Ok("let Size { top: mut other } = size;\n+other += 1; }")),
        ("src/point.rs left", Ok("let Point { other: mut left } = point; left += 1; left }")),
        ("src/lib.rs add", Err("in an example that the project runs")),
        ("src/lib.rs take", Ok("pub fn other(point")),
        ("src/lib.rs exported", Err("`#[no_mangle]` offers it")),
        ("src/lib.rs abs", Err("the linker finds it")),
        ("src/lib.rs city", Err("`derive(Serialize)` may read it")),
        ("src/lib.rs mail", Ok("pub other: u8")),
        ("src/lib.rs go", Err("Another declaration, which keeps its name")),
    ]);
}

fn an_outline_has_a_variant_s_fields(machine: &Machine) {
    let fixture = r#"
        --- Cargo.toml
        package = { name = "app", version = "0.1.0", edition = "2021" }
        --- src/lib.rs
        pub enum Fault { Loop { child: u8 } }
        pub fn run() { let local = 1; }"#;
    let outline = light(machine, fixture).call("lsp_document_symbols", json!({"file": "src/lib.rs"}));
    let names = Vec::from_iter(outline["symbols"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["Fault", "Loop", "child", "run"]);
}
