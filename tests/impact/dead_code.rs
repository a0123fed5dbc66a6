use testkit::*;

fn sorted(fixture: &str) -> (Vec<String>, Vec<String>) {
    let result = sandbox!(fixture).call("find_dead_code", json!({}));
    assert_eq!(result["complete"], true, "{result:#}");
    let doubts = each(&result["uncertain"], "name").into_iter().zip(each(&result["uncertain"], "reason"));
    (each(&result["certain"], "name"), doubts.map(|(name, reason)| format!("{name}: {reason}")).collect())
}

#[test]
fn typescript() {
    let (certain, doubted) = sorted(
        "
        --- a.ts
        function dead() {} // dead is named in a comment
        function loops(): void { loops(); }
        function twin() {}
        const started = setTimeout(function tick() {});
        export function offered() {}
        export class Box extends Object {
          private spare() {}
          private guess() {}
          valueOf2() {}
        }
        --- b.ts
        import { Box } from './a';
        function twin() {}
        twin(); (new Box() as any).guess();
        --- page.js
        function onClick() {}
        --- index.html
        <button onclick='onClick()'>
        ",
    );
    assert_eq!(certain, ["dead", "loops", "twin", "spare"]);
    assert_eq!(
        doubted,
        [
            "offered: export",
            "valueOf2: override",
            "started: side-effect",
            "onClick: dynamic",
            "guess: unresolved"
        ]
    );
}

#[test]
fn python() {
    let (certain, doubted) = sorted(
        "
        --- pyproject.toml
        --- pk/__init__.py
        --- pk/a.py
        import atexit, threading
        def _dead(): ...
        def _used(): ...
        def _named(): ...
        def offered(): return _used(), 'pk.a:_named'
        @atexit.register
        def _bye(): ...
        class _Job(threading.Thread):
            def _extra(self): ...
            def __len__(self): return 0
        _Job()
        __unittest = True
        --- tests/test_a.py
        def helper(): ...
        def test_a(): ...
        ",
    );
    assert_eq!(certain, ["_dead", "helper"]);
    assert_eq!(
        doubted,
        ["offered: export", "_bye: entry-point", "__unittest: entry-point", "_extra: override"]
    );
}

#[test]
fn every_name_on_a_long_line_of_data_is_in_doubt() {
    let padding = " ".repeat(5000);
    let fixture = format!(
        "--- a.py\ndef _first(): pass\ndef _last(): pass\ndef _dead(): pass\n--- a.json\n[\"_first\",{padding}\"_last\"]"
    );
    let (certain, doubted) = sorted(&fixture);
    assert_eq!(certain, ["_dead"]);
    assert_eq!(doubted, ["_first: dynamic", "_last: dynamic"]);
}

#[test]
fn overloads_count_as_one_symbol() {
    let fixture =
        "--- a.ts\nexport {};\nfunction f(a: 1): void;\nfunction f(a: 2): void;\nfunction f(a: number) {}";
    assert_eq!(sorted(fixture).0, ["f"]);
}

#[test]
fn nothing_is_certain_while_a_data_file_goes_unsearched() {
    let sandbox = sandbox!("--- src/a.py\ndef _hook(): pass\n--- hooks.json\n[\"_hook\"]");
    let reason = |arguments| sandbox.call("find_dead_code", arguments)["uncertain"][0]["reason"].clone();
    assert_eq!(reason(json!({"root": "src"})), "dynamic");
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write("hooks.json", format!("[\"_hook\"{}]", " ".repeat(2 << 20)));
    assert_eq!(reason(json!({})), "unresolved");
}

#[test]
fn many_long_names_are_all_judged() {
    let functions: String =
        (0..50).map(|number| format!("def _{}{number}(): pass\n", "x".repeat(60))).collect();
    assert_eq!(sorted(&format!("--- a.py\n{functions}")).0.len(), 50);
}

#[test]
fn a_symbols_lines_hold_no_other_code_and_a_listed_name_is_an_export() {
    let (certain, doubted) = sorted(
        "
        --- a.ts
        export class Box {
          private get size() { return 1; }
          constructor() {}
          private set size(value: number) {}
        }
        new Box();
        --- a.py
        __all__ = ['_listed']
        def _listed(): ...
        ",
    );
    assert_eq!((certain.len(), doubted), (0, vec!["_listed: export".into(), "size: override".into()]));
}

#[test]
fn a_protected_member_is_dead_unless_a_base_may_name_it() {
    let (certain, doubted) = sorted(
        "
        --- .gitignore
        .venv
        --- .venv/pyvenv.cfg
        home = /usr/bin
        version_info = 3.11
        --- .venv/lib/python3.11/site-packages/jobs/__init__.py
        class Job:
            def start(self, step): return self._prepare(), getattr(self, '_step_' + step)
        --- a.py
        import enum, jobs
        class _Mine(jobs.Job):
            _spare = None
            def _prepare(self): ...
            def _step_one(self): ...
            def _left_over(self): ...
        class _Colour(enum.Enum):
            _red = 1
        class _Refused(Exception): ...
        print(_Mine, list(_Colour))
        ",
    );
    assert_eq!(certain, ["_spare", "_left_over", "_Refused"]);
    assert_eq!(doubted, ["_prepare: override", "_step_one: override"]);
}

#[test]
fn an_application_that_is_never_built_offers_nothing_to_others() {
    let sandbox = sandbox!("--- pk/__init__.py\n--- pk/a.py\ndef unused(): ...");
    let mut host = sandbox.serve(&[]);
    for (manifest, certain) in [
        ("[project]\nname = 'pk'\n", 0),
        ("[tool.uv]\n", 1),
        ("[tool.uv]\n[build-system]\nrequires = []\n", 0),
        ("[tool.poetry]\npackage-mode = false\n", 1),
    ] {
        sandbox.root.write("pyproject.toml", manifest);
        assert_eq!(host.call("find_dead_code", json!({}))["certainTotal"], certain, "{manifest}");
    }
}
