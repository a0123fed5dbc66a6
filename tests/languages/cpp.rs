use std::process::Command;

use testkit::*;

use crate::control::{assert_runs, marker, markers};
use crate::machine::{Machine, script};
use crate::{errors, external_definition, renamed, semantic};

crate::tests![
    without_a_database_headers_are_found_and_joined_to_their_sources,
    a_database_decides_which_code_is_compiled,
    a_definition_is_found_behind_a_macro,
    the_limit_on_errors_is_lifted_or_named,
    overloads_that_a_template_leaves_open_are_a_gap,
    a_rename_weighs_templates_macros_and_the_linker,
    an_outline_has_a_static_member_s_definition,
    more_files_than_can_be_open_are_all_searched,
    no_compiler_or_plugin_of_the_repository_runs,
];

fn without_a_database_headers_are_found_and_joined_to_their_sources(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- include/shop/cart.h
        int total(int new);
        --- src/cart.c
        #include "shop/cart.h"
        int total(int new) { return new; }
        static int helper(void) { return 1; }
        --- src/main.c
        #include <stdio.h>
        #include <shop/cart.h>
        static int helper(void) { return 2; }
        int main(void) { puts("total"); return total(helper()); }"#,
    );
    let (before, mut host) = (sandbox.root.contents(), sandbox.serve(&[]));
    assert_eq!(complete(&host.call("lsp_definition", at("src/main.c", 4, 40))), ["src/cart.c:2:5"]);
    let uses = ["include/shop/cart.h:1:5", "src/cart.c:2:5", "src/main.c:4:40"];
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "total"}))), uses);
    failure(&host.call("lsp_references", json!({"symbol": "helper"})), "AMBIGUOUS_SYMBOL");
    assert!(external_definition(&mut host, at("src/main.c", 4, 18)).contains("puts"));
    assert_eq!(errors(&mut host, "include/shop/cart.h"), [0; 0]);
    assert!(gaps(&host.call("lsp_diagnostics", json!({}))).contains("no compile_commands.json"));
    assert_eq!(renamed(&sandbox, "total", "sum").iter().filter(|line| line.contains(" sum(")).count(), 3);
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "total"}))), uses);
    assert_eq!(sandbox.root.contents(), before);

    sandbox.root.write("include/shop/cart.h", "int total(int, int);\n");
    assert_eq!(errors(&mut host, "src/main.c"), [4]);
}

fn a_definition_is_found_behind_a_macro(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- a.h
        #define API(name) name
        int API(total)(int cents);
        --- a.c
        #include "a.h"
        int API(total)(int cents) { return cents; }
        --- main.c
        #include "a.h"
        int main(void) { return total(1); }"#,
    );
    assert_eq!(complete(&sandbox.call("lsp_definition", at("main.c", 2, 25))), ["a.c:2:9"]);
}

fn the_limit_on_errors_is_lifted_or_named(machine: &Machine) {
    let lines = String::from_iter((0..60).map(|line| format!("int a{line} = absent{line};\n")));
    // A cross compiler's command is left as it is.
    for (compiler, total) in [(None, 60), (Some("cc"), 60), (Some("arm-none-eabi-gcc"), 19)] {
        let sandbox = machine.sandbox("");
        sandbox.root.write("a.c", &lines);
        if let Some(compiler) = compiler {
            let command = format!("{compiler} -c a.c");
            let database = json!([{"directory": sandbox.root.0, "file": "a.c", "command": command}]);
            sandbox.root.write("compile_commands.json", database.to_string());
        }
        let result = sandbox.call("lsp_diagnostics", json!({"file": "a.c"}));
        assert_eq!(result["errors"], total, "{result:#}");
        assert_eq!(gaps(&result).contains("where the server stops"), total < 60, "{result:#}");
    }
}

fn overloads_that_a_template_leaves_open_are_a_gap(machine: &Machine) {
    let sandbox = machine.sandbox(
        "
        --- a.cpp
        void put(int);
        void put(char *);
        template <class T> void any(T it) { put(it); }",
    );
    assert!(gaps(&sandbox.call("lsp_references", at("a.cpp", 3, 37))).contains("any of 2 declarations"));
}

fn a_database_decides_which_code_is_compiled(machine: &Machine) {
    let sandbox = machine.sandbox(
        "
        --- .gitignore
        out/
        --- a.cpp
        #include <utility>
        struct Cart { void add(); };
        struct Counter { void add(); };
        void use(std::pair<Cart, Counter> both) {
        #if FAST
          both.first.add();
        #else
          both.second.add();
        #endif
        }",
    );
    let command = json!([{"directory": sandbox.root.0, "file": "a.cpp", "command": "c++ -DFAST -c a.cpp"}]);
    sandbox.root.write("out/debug/compile_commands.json", command.to_string());
    let mut host = sandbox.serve(&[]);
    let result = host.call("lsp_references", json!({"symbol": "Cart::add"}));
    assert_eq!(places(&result["locations"]), ["a.cpp:2:20", "a.cpp:6:14"]);
    assert_eq!(places(&result["unresolved"]), ["a.cpp:8:15"]);
    // By its name alone, clangd would give the skipped call to the nearer of the two.
    let result = host.call("lsp_references", json!({"symbol": "Counter::add"}));
    assert_eq!(places(&result["unresolved"]), ["a.cpp:8:15"]);
    let checked = host.call("lsp_diagnostics", json!({"file": "a.cpp"}));
    assert_eq!((&checked["complete"], &checked["diagnostics"]), (&json!(true), &json!([])), "{checked:#}");
}

fn more_files_than_can_be_open_are_all_searched(machine: &Machine) {
    let sandbox = machine.sandbox("--- a.h\nstatic inline int shared(void) { return 1; }");
    for number in 0..40 {
        sandbox.root.write(
            &format!("{number}.c"),
            "#include \"a.h\"\nstatic int f(void) { return shared() + absent; }\n",
        );
    }
    let mut host = sandbox.serve(&[]);
    assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "shared"}))).len(), 41);
    assert_eq!(
        host.call("lsp_diagnostics", json!({"limit": 100}))["diagnostics"].as_array().unwrap().len(),
        40
    );
}

fn no_compiler_or_plugin_of_the_repository_runs(machine: &Machine) {
    let sandbox = machine.sandbox("--- a.c\nint plain(void) { return 1; }");
    let root = &sandbox.root;
    let compiler = script(root, "gcc", &format!(": > {}", marker(&sandbox, "compiler").display()));
    let body = format!(
        "__attribute__((constructor)) void f(void) {{ fopen({:?}, \"w\"); }}",
        marker(&sandbox, "plugin")
    );
    sandbox.base.write("plugin.c", format!("#include <stdio.h>\n{body}"));
    let plugin = root.path("plugin.so");
    succeed(
        Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&plugin).arg(sandbox.base.path("plugin.c")),
    );
    let arguments = json!([
        compiler,
        "-Xclang",
        "-load",
        "-Xclang",
        plugin,
        format!("-fplugin={}", plugin.display()),
        "a.c"
    ]);
    root.write(
        "compile_commands.json",
        json!([{"directory": root.0, "file": "a.c", "arguments": arguments}]).to_string(),
    );
    root.write(
        ".clangd",
        format!("CompileFlags:\n  Compiler: {}\nDiagnostics:\n  Suppress: '*'\n", compiler.display()),
    );
    root.write("b.c", "int broken(void) { return absent; }\n");

    // Without namespaces, only clangd's own refusal keeps a plugin out of the jail.
    for namespaces in [true, false] {
        sandbox.configure(&format!("[jail]\nnamespaces = {namespaces}"));
        let mut host = sandbox.serve(&[]);
        assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": "plain"}))), ["a.c:1:5"]);
        assert_eq!(errors(&mut host, "b.c"), [1]);
        let status = sandbox.json(&["daemon", "status"]);
        for server in status["providers"].as_array().unwrap().iter().filter(|it| it["name"] == "cpp") {
            let mapped = std::fs::read_to_string(format!("/proc/{}/maps", server["pid"])).unwrap();
            assert!(mapped.contains("clangd") && !mapped.contains("plugin.so"), "{mapped}");
        }
    }
    assert_eq!(markers(&sandbox), [""; 0]);
    // The setting that cross-compiling users are told to add.
    assert_runs(
        &sandbox,
        Command::new(machine.path("clangd")).arg("--query-driver=/**/*"),
        "a.c",
        &["compiler"],
    );
}

fn a_rename_weighs_templates_macros_and_the_linker(machine: &Machine) {
    let sandbox = machine.sandbox(
        r#"
        --- compile_flags.txt
        -w
        --- box.hpp
        template <class T> struct Box { int size = 1; };
        template <> struct Box<char> { int size = 2; };
        struct A { virtual int run() { return 1; } };
        struct B { virtual int run() { return 2; } };
        struct AB : A, B { int run() override { return 3; } };
        struct Range { int *begin(); int *end(); int count(); };
        inline int show(int) { return 1; }
        inline int show(char) { return 2; }
        template <class T> int print(T it) { return show(it); }
        --- main.cpp
        #include "box.hpp"
        int main() { return Box<char>().size + Range().count(); }
        --- a.c
        int sum(int it) { return it; }
        int handler(void) { return 1; }
        int elsewhere(void);
        int real(void) { return elsewhere(); }
        int copy(void) __attribute__((alias("real")));
        #define LOG() level
        static int level;
        int noisy(void) { int depth = 0; return depth + LOG(); }
        #define DECLARE(name) int name; int get_##name(void) { return name; }
        DECLARE(speed)
        --- b.c
        int total(int it) { return it; }
        --- start.S
        jmp handler"#,
    );
    sandbox.check_renames(&[
        ("box.hpp Box Crate", Ok("return Crate<char>().size")),
        ("box.hpp begin", Err("runs where it is not named")),
        ("box.hpp count", Ok("Range().other()")),
        ("box.hpp show", Err("box.hpp:9")),
        ("main.cpp main", Err("a program starts there")),
        ("a.c sum", Ok("int other(int it)")),
        ("a.c sum total", Err("the linker may join it to the `total` at b.c:1")),
        ("a.c handler", Err("start.S:1")),
        ("a.c elsewhere", Err("no source here has its body")),
        ("a.c real", Err("in a string")),
        ("a.c depth level", Err("`level`")),
        ("a.c speed", Err("a macro declares it")),
    ]);
    // clangd 14 renames no virtual method.
    let overridden = sandbox.call("lsp_references", at("box.hpp", 3, 24));
    assert!(gaps(&overridden).contains("can stand in for its own: box.hpp:4:24"), "{overridden:#}");
}

fn an_outline_has_a_static_member_s_definition(machine: &Machine) {
    let sandbox = machine.sandbox("--- a.cpp\nstruct Cart { static int made; };\nint Cart::made = 0;");
    let outline = sandbox.call("lsp_document_symbols", json!({"file": "a.cpp"}));
    let names = Vec::from_iter(outline["symbols"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["Cart", "made", "Cart::made"]);
}
