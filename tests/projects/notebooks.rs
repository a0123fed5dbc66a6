//! Jupyter notebooks, by cell.

use testkit::*;

const MODULES: &str = "
    --- prep.py
    def smooth(xs):
        return xs
    --- main.py
    from prep import smooth
    print(smooth([1]))
";

/// As Jupyter saves it. A cell that starts with `# ` is Markdown, and each of the others has printed `smooth`.
fn notebook(cells: &[&str]) -> String {
    let outputs =
        json!([{"output_type": "display_data", "data": {"text/plain": ["smooth"], "image/png": "/pixels+"}}]);
    let cell = |source: &&str| {
        let lines = Vec::from_iter(source.split_inclusive('\n'));
        match source.starts_with("# ") {
            true => json!({"cell_type": "markdown", "source": lines}),
            false => json!({"cell_type": "code", "outputs": outputs, "source": lines}),
        }
    };
    format!("{:#}\n", json!({"cells": Vec::from_iter(cells.iter().map(cell)), "metadata": {}, "nbformat": 4}))
}

fn smooth() -> Value {
    json!({"file": "prep.py", "symbol": "smooth"})
}

#[test]
fn answers_name_the_cell_and_take_it_back() {
    let sandbox = sandbox!(MODULES);
    let study = notebook(&[
        "# On `smooth`\nIt is smooth.",
        "from prep import smooth\n%matplotlib inline",
        "def twice(xs):\n    !echo é {xs} $HOME\n    return smooth(smooth(xs=xs))\n\ndef unused(): ...",
        "%%time\nfiles = !ls\n%timeit -n 5 twice(files.n)\ndisplay(await wrong)",
    ]);
    sandbox.root.write("my study.ipynb", &study);
    sandbox.root.write(".ipynb_checkpoints/my study-checkpoint.ipynb", &study);
    sandbox.root.commit("first");
    let mut host = sandbox.serve(&[]);
    let mut call = |tool, arguments| host.call(tool, arguments);

    let uses = call("lsp_references", smooth());
    let in_cells = ["2:1:18", "3:3:12", "3:3:19"].map(|place| format!("my study.ipynb#cell{place}"));
    assert_eq!(complete(&uses)[2..5], in_cells);
    let row = &uses["locations"][3];
    assert_eq!((&row["text"], &row["enclosing"]), (&json!("return smooth(smooth(xs=xs))"), &json!("twice")));
    let fields =
        json!({"file": row["file"], "cell": row["cell"], "line": row["line"], "column": row["column"]});
    for place in [fields, json!({"file": in_cells[1]}), at("my study.ipynb#cell3", 3, 12)] {
        assert_eq!(complete(&call("lsp_definition", place.clone())), ["prep.py:1:5"]);
        assert!(call("lsp_hover", place)["contents"].as_str().unwrap().contains("def smooth"));
    }
    assert!(failure(&call("lsp_hover", at("my study.ipynb", 3, 12)), "INVALID_ARGUMENT").contains("#cell1"));
    assert!(
        failure(&call("lsp_hover", at("my study.ipynb#cell5", 1, 1)), "INVALID_ARGUMENT").contains("4 cells")
    );
    let local = complete(&call("lsp_references", at("my study.ipynb#cell3", 1, 11)));
    assert_eq!(local, ["1:11", "2:14", "3:29"].map(|place| format!("my study.ipynb#cell3:{place}")));

    let diagnosed = call("lsp_diagnostics", json!({}));
    assert_eq!(places(&diagnosed["diagnostics"]), ["my study.ipynb#cell4:4:15"], "{diagnosed:#}");
    assert_eq!(diagnosed["complete"], true, "{diagnosed:#}");
    let dead = call("find_dead_code", json!({}));
    assert_eq!(places(&dead["certain"]), ["my study.ipynb#cell3:5:5"], "{dead:#}");
    assert_eq!(dead["certain"][0]["endLine"], 5);
    let outline = call("lsp_document_symbols", json!({"file": "my study.ipynb"}));
    assert_eq!(each(&outline["symbols"], "name"), ["twice", "unused", "files"]);

    let found = call(
        "search_text",
        json!({"pattern": "^.?.?$|return sm|pixels", "regex": true, "path": "my study.ipynb", "context": 3}),
    );
    assert_eq!(complete(&found), ["my study.ipynb#cell3:3:5", "my study.ipynb#cell3:4:1"]);
    assert_eq!(found["locations"][0]["before"].as_array().unwrap().len(), 2);
    assert!(gaps(&call("search_text", json!({"pattern": "smooth"}))).contains("outputs"));

    let mut read = |arguments| host.text("read_code", arguments);
    assert!(
        read(json!({"symbol": "twice"})).contains("my study.ipynb#cell3\n1|def twice(xs):\n2|    !echo é")
    );
    assert!(
        read(json!({"file": "my study.ipynb"}))
            .contains("2|It is smooth.\nmy study.ipynb#cell2\n1|from prep")
    );
    assert!(read(json!({"file": "my study.ipynb", "startLine": 2, "endLine": 2})).contains("\"cells\""));

    // An edit moves the cells below it, for the server too.
    sandbox
        .root
        .write("my study.ipynb", study.replace("It is smooth.", "a\\nb\\nc").replace("xs=xs", "ys=xs"));
    let old = read(json!({"file": "my study.ipynb#cell3", "startLine": 3, "endLine": 3, "revision": "HEAD"}));
    assert!(old.contains("#cell3\n3|    return smooth(smooth(xs=xs))"), "{old}");
    let new = host.call("lsp_diagnostics", json!({"base": "HEAD"}));
    assert_eq!(
        places(&new["diagnostics"]),
        ["3:3:19", "3:3:26"].map(|at| format!("my study.ipynb#cell{at}"))
    );
    let impact = host.text("analyze_impact", json!({"base": "HEAD"}));
    assert!(impact.contains("my study.ipynb#cell4\n  3:14 %timeit -n 5 twice(files.n)"), "{impact}");
}

#[test]
fn a_rename_changes_only_the_name_and_a_move_only_the_import() {
    let sandbox = sandbox!(MODULES);
    let minified = r#"{"cells":[{"cell_type":"code","outputs":[{"text":"smooth"}],"source":"from MODULE import NAME\r\nprint(\"\u00E9\ud83d\ude00\/\",\tNAME(1), \"\\\"\", NAME)"}],"nbformat":4}"#;
    let listed = notebook(&["# smooth", "import MODULE as p\n%time p.NAME(1)\n!echo {p.NAME('é')}"]);
    let files = [
        ("a.ipynb", minified.to_owned()),
        ("b/b.ipynb", format!("\u{feff}{}", listed.replace('\n', "\r\n"))),
    ];
    let with = |text: &str, module, name| text.replace("MODULE", module).replace("NAME", name);
    files.iter().for_each(|(file, text)| sandbox.root.write(file, with(text, "prep", "smooth")));
    let mut host = sandbox.serve(&["--allow-writes"]);
    for (tool, arguments, module) in [
        ("refactor_rename", json!({"file": "a.ipynb#cell1:1:18", "newName": "blur", "apply": true}), "prep"),
        (
            "refactor_move_file",
            json!({"file": "prep.py", "targetFile": "filters.py", "apply": true}),
            "filters",
        ),
    ] {
        let result = host.call(tool, arguments);
        assert_eq!(result["complete"], true, "{result:#}");
        for (file, text) in &files {
            assert_eq!(sandbox.root.read(file), with(text, module, "blur"), "{result:#}");
        }
    }
    assert_eq!(complete(&host.call("lsp_references", json!({"symbol": "blur"}))).len(), 8);
    let inlined = host.call(
        "refactor_extract_function",
        json!({"file": "a.ipynb#cell1", "startLine": 2, "endLine": 2, "name": "f"}),
    );
    assert!(failure(&inlined, "REFACTORING_REFUSED").contains("notebook"));
}

#[test]
fn what_cannot_be_read_as_python_is_never_passed_over() {
    let sandbox = sandbox!(MODULES);
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.add("--- .gitignore\nlocal.ipynb\n--- b/prep.py\ndef smooth(): ...");
    let in_r = |code| {
        notebook(&[code]).replace("\"metadata\": {}", r#""metadata": {"kernelspec": {"language": "R"}}"#)
    };
    sandbox.root.write("r.ipynb", in_r("smooth <- function(x) x"));
    sandbox.root.write("unrelated.ipynb", "{");
    sandbox.root.write("local.ipynb", notebook(&["token = 'hunter2'"]));
    sandbox.root.commit("first");
    let mut host = sandbox.serve(&[]);
    complete(&host.call("lsp_references", smooth()));
    // A kernel looks beside its notebook first.
    sandbox.root.write("b/own.ipynb", notebook(&["from prep import smooth"]));
    assert_eq!(
        complete(&host.call("lsp_references", smooth())),
        ["main.py:1:18", "main.py:2:7", "prep.py:1:5"]
    );
    let unchecked = gaps(&host.call("lsp_diagnostics", json!({})));
    assert!(
        unchecked.contains("not Python): r.ipynb") && unchecked.contains("unrelated.ipynb"),
        "{unchecked}"
    );
    failure(&host.call("lsp_document_symbols", json!({"file": "r.ipynb"})), "UNSUPPORTED_LANGUAGE");
    for tool in ["read_code", "lsp_document_symbols", "lsp_diagnostics"] {
        failure(&host.call(tool, json!({"file": "local.ipynb"})), "PATH_IS_SECRET");
    }

    for (text, named) in [
        (notebook(&["%run prep.py", "smooth(1)"]), "a.ipynb#cell2:1:1"),
        (notebook(&["%%bash\npython -c 'from prep import smooth'"]), "a.ipynb#cell1:2:29"),
        (notebook(&["%%writefile b.py\nsmooth(1)"]), "a.ipynb#cell1:2:1"),
        (notebook(&["from prep import *", "'''", "%lprun smooth(1)", "'''"]), "a.ipynb#cell3:1:8"),
        (notebook(&["from prep import smooth"]).replace(']', ""), "nbformat 4"),
        (notebook(&["from prep import smooth"]) + &" ".repeat(1 << 20), "limits.file_mb"),
    ] {
        sandbox.root.write("a.ipynb", text);
        let uses = host.call("lsp_references", smooth());
        assert!(gaps(&uses).contains(named), "{named}: {uses:#}");
    }
    sandbox.root.write("b/__init__.py", "");
    assert!(gaps(&host.call("lsp_references", smooth())).contains("outside its package): b/own.ipynb"));
}

#[test]
fn a_definition_after_a_star_import_leaves_its_uses_in_doubt() {
    let sandbox = sandbox!(MODULES);
    sandbox.root.write("a.ipynb", notebook(&["from prep import *", "def smooth(): ...", "smooth()"]));
    sandbox.root.write("b.py", "from prep import *\ndef smooth(): ...\ndef run():\n    smooth()\n");
    let renamed =
        sandbox.call("refactor_rename", json!({"file": "prep.py", "symbol": "smooth", "newName": "blur"}));
    assert!(gaps(&renamed).contains("to something else: a.ipynb#cell2:1:5, b.py:2:5"), "{renamed:#}");
}
