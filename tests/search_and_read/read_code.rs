use testkit::{failure, gaps, json, sandbox};

use crate::{all_pages, each};

#[test]
fn a_range_of_any_text_file() {
    let sandbox = sandbox!("");
    sandbox.root.write("my notes.md", "\u{feff}one\r\n\ttwo\x1b[2J\r\nthree\r\n");
    sandbox.root.write("empty", "");
    sandbox.root.write("image.png", "\0");
    let mut host = sandbox.serve(&[]);
    let text = host.text("read_code", json!({"file": "my notes.md", "endLine": 2}));
    assert_eq!(text, "2 lines of 3 in my notes.md. Complete. Read from disk.\n1|one\n2|\ttwo\\u{1b}[2J");
    let mut read = |arguments| host.call("read_code", arguments);
    assert_eq!(
        each(&read(json!({"file": "my notes.md", "startLine": 3, "endLine": 9}))["lines"], "text"),
        ["three"]
    );
    assert_eq!(read(json!({"file": "empty"}))["total"], 0);
    assert!(
        failure(&read(json!({"file": "my notes.md", "startLine": 4})), "INVALID_ARGUMENT").contains("has 3")
    );
    assert!(failure(&read(json!({"file": "."})), "INVALID_ARGUMENT").contains("directory"));
    assert!(failure(&read(json!({"file": "image.png"})), "FILE_UNREADABLE").contains("binary"));
    failure(&read(json!({"file": "empty", "startLine": 2, "endLine": 1})), "INVALID_ARGUMENT");
}

#[test]
fn a_file_past_the_size_limit_is_streamed_and_paged() {
    let sandbox = sandbox!("");
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write("big.ts", (1..=200_000).map(|number| format!("// {number}\n")).collect::<String>());
    sandbox.root.write("long.txt", [&"\x01".repeat(100_000).into_bytes()[..], b"\ncaf\xe9\n"].concat());
    let mut host = sandbox.serve(&[]);
    let lines = all_pages(&mut host, "read_code", json!({"file": "big.ts", "startLine": 199_401}), "lines");
    assert_eq!(each(&lines.into(), "text"), Vec::from_iter((199_401..=200_000).map(|n| format!("// {n}"))));
    assert_eq!(all_pages(&mut host, "read_code", json!({"file": "long.txt"}), "lines").len(), 2);
    let reasons = gaps(&host.call("read_code", json!({"file": "long.txt"})));
    assert!(reasons.contains("cut: 1.") && reasons.contains("replaced in these lines: 2."), "{reasons}");
}

#[test]
fn a_long_line_comes_whole_when_it_is_asked_for_alone() {
    let (sandbox, long) = (sandbox!(""), String::from_iter((0..9000).map(|number| format!("é{number} "))));
    sandbox.root.write("notes.md", format!("first\n{long}\nlast\n"));
    let (mut host, arguments) =
        (sandbox.serve(&[]), json!({"file": "notes.md", "startLine": 2, "endLine": 2}));
    let rows = all_pages(&mut host, "read_code", arguments.clone(), "lines").into();
    let parts = each(&rows, "text");
    assert_eq!(String::from_iter(parts.iter().map(|part| part.trim_end_matches('…'))), long);
    assert_eq!(host.call("read_code", arguments)["total"], 1);
}

#[test]
fn utf_16_reads_as_utf_8_does() {
    let (sandbox, text) = (sandbox!(""), "\u{feff}SELECT 1\r\nFROM dépenses;\r\n");
    sandbox.root.write("little.sql", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.root.write("big.sql", Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes)));
    for file in ["little.sql", "big.sql"] {
        let lines = &sandbox.call("read_code", json!({"file": file}))["lines"];
        assert_eq!(each(lines, "text"), ["SELECT 1", "FROM dépenses;"]);
    }
}

#[test]
fn a_symbol_is_read_whole_from_wherever_it_is_named() {
    let sandbox = sandbox!(
        "
        --- cart.ts
        export function add(a: string): void;
        export function add(a: unknown) {
          return;
        }
        export const other = 1;
        --- app.ts
        import { add } from './cart';
        const map = new Map();
        --- tax.py
        class Tax:
            @property
            def rate(self):
                return 20

            def other(self): ...
        --- lib.rs
        fn first() {}
        #[inline]
        fn second() {
        }"
    )
    .without_toolchains();
    let mut host = sandbox.serve(&[]);
    let mut lines = |arguments| {
        let read = host.call("read_code", arguments);
        let numbers =
            read["lines"].as_array().unwrap_or_else(|| panic!("{read}")).iter().map(|line| &line["line"]);
        format!("{} {}", read["file"].as_str().unwrap(), json!(Vec::from_iter(numbers)))
    };
    assert_eq!(lines(json!({"symbol": "Tax.rate"})), "tax.py [2,3,4]");
    assert_eq!(lines(json!({"file": "app.ts", "symbol": "add"})), "cart.ts [1,2,3,4]");
    assert_eq!(lines(json!({"symbol": "second"})), "lib.rs [2,3,4]");

    let library =
        host.call("lsp_definition", json!({"file": "app.ts", "symbol": "Map"}))["locations"][0].clone();
    let range = json!({"file": library["file"], "startLine": library["line"], "endLine": library["line"]});
    let read = host.call("read_code", range);
    assert!(read["external"] == true && each(&read["lines"], "text")[0].contains("Map"), "{read}");
    let read = host
        .call("read_code", json!({"file": library["file"], "symbol": "Map", "startLine": library["line"]}));
    assert!(read["external"] == true && each(&read["lines"], "text")[0].contains("Map"), "{read}");
}

#[test]
fn only_what_is_granted_can_be_read() {
    let sandbox = sandbox!("--- .env\nTOKEN=1");
    sandbox.root.commit("Start");
    sandbox.base.write("deps/a.txt", "granted");
    sandbox.root.link("env.txt", ".env");
    sandbox.root.link("git", ".git");
    for file in [".env", "env.txt", ".git/HEAD", "git/HEAD"] {
        failure(&sandbox.call("read_code", json!({"file": file})), "PATH_IS_SECRET");
    }
    let outside = json!({"file": "../deps/a.txt"});
    failure(&sandbox.call("read_code", outside.clone()), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    let mut host = sandbox.serve(&["--read", sandbox.base.path("deps").to_str().unwrap()]);
    assert_eq!(each(&host.call("read_code", outside)["lines"], "text"), ["granted"]);
    let found = host.call("search_text", json!({"pattern": "granted", "path": "../deps"}));
    assert_eq!(found["locations"][0]["external"], true, "{found}");
}
