use std::process::Command;

use testkit::*;

use crate::control::{assert_runs, marker, markers};
use crate::machine::{Machine, script};
use crate::{errors, external_definition, renamed, semantic};

crate::tests![
    navigation_follows_types_and_edits,
    a_rename_reaches_an_interfaces_implementations,
    a_rename_that_parts_a_method_from_its_interface_is_incomplete,
    a_rename_weighs_what_the_compiler_does_not_check,
    a_downloaded_module_is_read_and_a_missing_one_is_named,
    an_old_module_or_a_workspace_answers_with_a_module_missing,
    no_toolchain_or_c_compiler_of_the_repository_runs,
    a_lone_carriage_return_shifts_no_place,
    only_what_no_build_can_reach_is_certainly_dead,
];

const SHOP: &str = r#"
    --- go.mod
    module example.com/shop

    go 1.21
    --- cart/cart.go
    package cart

    type Cart struct{ items int }
    type Counter struct{}

    func (c *Cart) Add() { c.items++ }
    func (c Counter) Add() {}
    --- main.go
    package main

    import ("fmt"; "example.com/shop/cart")

    func main() {
    	new(cart.Cart).Add() // Add
    	cart.Counter{}.Add()
    	fmt.Println()
    }
    --- main_windows.go
    package main

    import "example.com/shop/cart"

    func onWindows(c *cart.Cart) { c.Add() }"#;

fn navigation_follows_types_and_edits(machine: &Machine) {
    let sandbox = machine.sandbox(SHOP);
    let (before, mut host) = (sandbox.root.contents(), sandbox.serve(&[]));
    let uses = ["cart/cart.go:6:16", "main.go:6:17", "main_windows.go:5:34"];
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "Cart.Add"}))), uses);
    assert_eq!(complete(&host.call("lsp_definition", at("main.go", 7, 17))), ["cart/cart.go:7:18"]);
    assert!(external_definition(&mut host, at("main.go", 8, 6)).contains("func Println"));
    assert!(host.text("lsp_hover", at("main.go", 6, 17)).contains("func (c *cart.Cart) Add()"));
    assert_eq!(errors(&mut host, "main.go"), [0; 0]);
    assert_eq!(sandbox.root.contents(), before);

    sandbox.root.write("cart/more.go", "package cart\n\nvar _ = (*Cart).Add\n");
    assert!(
        semantic(&host.call("lsp_references", at("main.go", 6, 17))).contains(&"cart/more.go:3:17".into())
    );
    sandbox
        .root
        .write("cart/cart.go", sandbox.root.read("cart/cart.go").replace("Counter) Add", "Counter) Sum"));
    assert_eq!(errors(&mut host, "main.go"), [7]);
}

fn a_rename_reaches_an_interfaces_implementations(machine: &Machine) {
    let sandbox = machine.sandbox(
        "
        --- go.mod
        module example.com/a
        --- a.go
        package a
        type Adder interface{ Add() }
        --- b.go
        package a
        type Cart struct{}
        func (Cart) Add() {}
        var _ Adder = Cart{}",
    );
    assert_eq!(
        renamed(&sandbox, "Adder.Add", "Put"),
        ["type Adder interface{ Put() }", "func (Cart) Put() {}"]
    );
}

fn a_rename_that_parts_a_method_from_its_interface_is_incomplete(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- go.mod
        module example.com/a
        --- a.go
        package a
        type Adder interface{ Add() }
        --- cart/cart.go
        package cart
        import "fmt"
        type Cart struct{}
        func (Cart) Add() {}
        func (Cart) String() string { return "cart" }
        func (Cart) Clear() { fmt.Println(Cart{}) }"#,
    );
    for (symbol, left) in
        [("Adder.Add", "cart/cart.go:4:13"), ("Cart.Add", "a.go:2:23"), ("Cart.String", "fmt")]
    {
        let result = sandbox.call("refactor_rename", json!({"symbol": symbol, "newName": "Put"}));
        assert!(result["complete"] == false && result["gaps"].to_string().contains(left), "{result:#}");
    }
    assert_eq!(renamed(&sandbox, "Cart.Clear", "Put"), ["func (Cart) Put() { fmt.Println(Cart{}) }"]);
}

fn a_downloaded_module_is_read_and_a_missing_one_is_named(machine: &Machine) {
    let mut sandbox = machine.sandbox(
        r#"
        --- go.mod
        module example.com/app

        go 1.21

        require example.com/dep v1.0.0
        --- a.go
        package app

        import "example.com/dep"

        var _ = dep.Answer"#,
    );
    let missing = sandbox.call("lsp_definition", at("a.go", 5, 13));
    assert!(gaps(&missing).contains("Dependencies are missing: example.com/dep"), "{missing:#}");

    // A directory can stand in for a module proxy.
    let module = "module example.com/dep\n";
    sandbox.base.write("proxy/example.com/dep/@v/v1.0.0.mod", module);
    sandbox.base.write("proxy/example.com/dep/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
    sandbox.base.write("zip/example.com/dep@v1.0.0/go.mod", module);
    sandbox.base.write("zip/example.com/dep@v1.0.0/dep.go", "package dep\n\nconst Answer = 42\n");
    let pack = "import zipfile,glob\nwith zipfile.ZipFile('../proxy/example.com/dep/@v/v1.0.0.zip','w') as z: [z.write(f) for f in glob.glob('*/*/*')]";
    succeed(Command::new("python3").args(["-c", pack]).current_dir(sandbox.base.path("zip")));
    sandbox.env.insert("GOMODCACHE", sandbox.base.path("modules").into());
    let mut go = Command::new(sandbox.base.path("bin/go"));
    go.args(["mod", "tidy", "-modcacherw"]).current_dir(&sandbox.root.0).env_clear().envs(&sandbox.env);
    succeed(go.env("GOSUMDB", "off").env("GOPROXY", protocol::uri::from_path(&sandbox.base.path("proxy"))));

    let before = Tree(sandbox.base.path("modules")).contents();
    assert_eq!(external_definition(&mut sandbox.serve(&[]), at("a.go", 5, 13)), "const Answer = 42");
    assert_eq!(Tree(sandbox.base.path("modules")).contents(), before);
}

fn an_old_module_or_a_workspace_answers_with_a_module_missing(machine: &Machine) {
    for workspace in ["", "--- go.work\ngo 1.21\n\nuse (\n\t./app\n)"] {
        let sandbox = machine.sandbox(
            r#"
            --- app/go.mod
            module example.com/app

            go 1.15

            require (
                example.com/Absent v1.0.0 // indirect
                example.com/near v0.0.0
            )

            replace example.com/near => ../near
            --- near/go.mod
            module example.com/near

            go 1.15
            --- near/near.go
            package near

            const N = 1
            --- app/a.go
            package app

            import "example.com/Absent"
            import "example.com/near"

            func Total() int { return absent.N + near.N }
            --- app/b/b.go
            package b

            import "example.com/app"

            var Sum = app.Total()"#,
        );
        sandbox.root.add(workspace);
        let mut host = sandbox.serve(&[]);
        let found = host.call("lsp_references", json!({"symbol": "Total"}));
        assert_eq!(semantic(&found), ["app/a.go:6:6", "app/b/b.go:5:15"]);
        assert_eq!(semantic(&host.call("lsp_definition", at("app/a.go", 6, 43))), ["near/near.go:3:7"]);
        let said = gaps(&host.call("lsp_diagnostics", json!({"file": "app/b/b.go"})));
        assert!(
            said.contains("Modules are missing: example.com/Absent. Install them with `go mod download`"),
            "{said}"
        );
    }
}

fn no_toolchain_or_c_compiler_of_the_repository_runs(machine: &Machine) {
    for (trick, program, manifest) in [("toolchain", "go1.999.0", "toolchain go1.999.0"), ("cgo", "gcc", "")]
    {
        let mut sandbox = machine.sandbox(&format!(
            r#"
            --- go.mod
            module example.com/app

            go 1.21
            {manifest}
            --- a.go
            package app

            func Plain() {{}}
            --- native.go
            package app

            // int one(void) {{ return 1; }}
            import "C"

            func Native() {{ Plain(); C.one() }}"#
        ));
        script(
            &sandbox.root,
            &format!("bin/{program}"),
            &format!(": > {}", marker(&sandbox, trick).display()),
        );
        // As with direnv, or an activated environment.
        let path = std::env::join_paths([sandbox.root.path("bin"), sandbox.base.path("bin")]).unwrap();
        sandbox.env.extend([("PATH", path), ("CGO_ENABLED", "1".into()), ("CC", "gcc".into())]);
        sandbox.env.extend([
            ("GOTOOLCHAIN", "auto".into()),
            ("GOPROXY", "off".into()),
            ("GO_TELEMETRY_CHILD", "2".into()),
        ]);

        let result = sandbox.call("lsp_references", json!({"symbol": "Plain"}));
        assert_eq!(
            (&result["precision"], places(&result["locations"])[0].as_str()),
            (&json!("semantic"), "a.go:3:6")
        );
        assert!(
            [places(&result["locations"]), places(&result["unresolved"])]
                .concat()
                .contains(&"native.go:6:17".into())
        );
        assert_eq!(markers(&sandbox), [""; 0]);
        assert_runs(
            &sandbox,
            Command::new(machine.path("gopls")).env_clear().envs(&sandbox.env),
            "native.go",
            &[trick],
        );
    }
}

fn a_lone_carriage_return_shifts_no_place(machine: &Machine) {
    let sandbox =
        machine.sandbox("--- go.mod\nmodule example.com/m\n\ngo 1.21\n--- a.go\npackage m\nfunc Add() {}");
    sandbox.root.write("b.go", "package m\n// one\rtwo\nfunc Use() { Add() }\n");
    assert_eq!(complete(&sandbox.call("lsp_references", at("a.go", 2, 6))), ["a.go:2:6", "b.go:4:14"]);
}

fn only_what_no_build_can_reach_is_certainly_dead(machine: &Machine) {
    let sandbox = machine.sandbox(
        "
        --- go.mod
        module example.com/shop

        go 1.21
        --- shop.go
        package shop

        type node interface{ isNode() }
        type leaf struct{ tag int }

        func (leaf) isNode() {}
        func (leaf) spare()  {}
        func dead()          { dead() }
        func Offered() node  { open(); return leaf{1} }
        --- open_linux.go
        package shop

        func open() {}
        --- open_tagged.go
        //go:build custom

        package shop

        func open() {}",
    );
    let result = sandbox.call("find_dead_code", json!({}));
    assert_eq!(each(&result["certain"], "name"), ["spare", "dead"], "{result:#}");
    assert!(gaps(&result).contains("open_tagged.go"), "{result:#}");
    let uncertain = each(&result["uncertain"], "name");
    assert!(["Offered", "tag"].iter().all(|name| uncertain.contains(&name.to_string())), "{result:#}");
}

fn a_rename_weighs_what_the_compiler_does_not_check(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- go.mod
        module example.com/shop
        go 1.21
        --- codec/codec.go
        package codec
        func Marshal(value any) {}
        --- user.go
        package shop
        import "example.com/shop/codec"
        type User struct{ Name string; secret int }
        func save() { codec.Marshal(User{}) }
        --- row.go
        package shop
        type Row struct{ Mail string `json:"mail"`; Age int }
        type Page struct{ Title, Body, Foot string }
        const page = `Hi {{.Title}}`
        var column = lookup("Body")
        func lookup(string) int { return 0 }
        func (Page) Is(error) bool { return true }
        func (Page) flush() {}
        func can(it any) bool { _, ok := it.(interface{ flush() }); return ok }
        func init() {}
        func Add() {}
        --- fast/fast.go
        package fast
        func quick()
        --- fast/fast_amd64.s
        TEXT ·quick(SB),$0-0
        --- row_test.go
        package shop
        func ExampleAdd() {}
        --- os_linux.go
        package shop
        func system() {}
        --- os_windows.go
        package shop
        func system() {}
        func onWindows() { system() }"#,
    );
    sandbox.check_renames(&[
        ("user.go Name Label", Err("a key of data: user.go:4")),
        ("user.go secret Secret", Err("whether encoders and templates can see")),
        ("row.go Mail Email", Ok("Email string `json:\"mail\"`")),
        ("row.go Age Years", Err("no tag gives it another key")),
        ("row.go Title Head", Err("in a template's code")),
        ("row.go Body Text", Err("in a string")),
        ("row.go Foot End", Ok("Body, End string")),
        ("row.go Is Equals", Err("runs where it is not named")),
        ("row.go flush", Err("can stand in for its own")),
        ("row.go init", Err("the Go toolchain calls it")),
        ("row.go can init", Err("init")),
        ("fast/fast.go quick", Err("the linker finds its body")),
        ("row.go Add Sum", Err("a spelling that is derived")),
        ("os_linux.go system", Ok("func onWindows() { other() }")),
        ("os_linux.go system onWindows", Err("would collide")),
    ]);
}
