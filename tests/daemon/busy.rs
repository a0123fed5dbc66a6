//! Installs, builds and test runs go on beside the calls.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use testkit::*;

use crate::support::*;

const PROJECT: &str = r#"
    --- .gitignore
    node_modules
    dist
    tmp
    /stats.json
    --- tsconfig.json
    {"include": ["src"]}
    --- src/lib.ts
    export function greet() {}
    --- src/use.ts
    import { greet } from "./lib";
    greet();
    --- app.py
    def hello(): pass
    hello()
    --- node_modules/unused/deep/index.js
    --- tmp/kept
    "#;

fn project(settings: &str) -> (Sandbox, Host) {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.commit("Start");
    sandbox.configure(settings);
    let host = sandbox.serve(&["--allow-writes"]);
    (sandbox, host)
}

fn greet() -> Value {
    json!({"file": "src/lib.ts", "symbol": "greet"})
}

/// Does some work while keys, packages, build output and reports come and go.
fn during_churn(root: &Tree, work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _stop = Stop(&is_done);
        scope.spawn(|| {
            for turn in (0u64..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                root.write(&format!("tmp/run{turn}/test.key"), "key");
                root.write(&format!("node_modules/new{}/index.js", turn % 50), turn.to_string());
                let _ = fs::remove_dir_all(root.path("dist"));
                root.write("dist/use.js", "import { greet } from '../src/lib';\ngreet();\n");
                root.write("dist/manifest.json", "{}");
                root.write("tmp/stats", turn.to_string());
                fs::rename(root.path("tmp/stats"), root.path("stats.json")).unwrap();
                let _ = fs::remove_dir_all(root.path(&format!("tmp/run{}", turn.wrapping_sub(3))));
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        });
        work();
    });
}

fn churn_disturbs_no_call(settings: &str) -> Sandbox {
    let (sandbox, mut host) = project(settings);
    let calls = [
        ("lsp_references", greet()),
        ("lsp_references", json!({"file": "app.py", "symbol": "hello"})),
        ("search_text", json!({"pattern": "greet"})),
        ("read_code", json!({"file": "src/lib.ts"})),
        ("git_status", json!({})),
    ];
    let mut ask = || calls.clone().map(|(tool, arguments)| host.call(tool, arguments));
    let quiet = ask();
    assert!(quiet.iter().all(|answer| answer["complete"] == true), "{quiet:#?}");
    during_churn(&sandbox.root, || (0..4).for_each(|_| assert_eq!(ask(), quiet)));
    during_churn(&sandbox.root, || {
        let rename = json!({"file": "src/lib.ts", "symbol": "greet", "newName": "wave", "apply": true});
        let result = host.call("refactor_rename", rename);
        assert!(sandbox.root.read("src/use.ts").contains("wave()"), "{result:#}");
        assert!(!result.to_string().contains("dist/"), "{result:#}");
    });
    sandbox
}

#[test]
#[cfg(target_os = "linux")]
fn churn_in_ignored_files_disturbs_no_call_and_relaunches_nothing() {
    for settings in ["", "files.max_watches = 1"] {
        let providers = providers(&churn_disturbs_no_call(settings));
        assert!(providers.iter().all(|it| it["relaunches"] == 0 && it["restarts"] == 0), "{providers:#?}");
    }
}

#[test]
fn with_fixed_grants_churn_fails_no_call() {
    churn_disturbs_no_call("jail.broker = false");
}

#[test]
fn a_file_in_an_ignored_directory_is_followed_once_it_is_imported_or_tracked() {
    for settings in ["", "files.max_watches = 1", "jail.broker = false\nfiles.max_watches = 1"] {
        let (sandbox, mut host) = project(settings);
        let (root, generated) = (&sandbox.root, "dist/a/b/c/d/made.ts");
        root.write("src/main.ts", "import { mark } from '../dist/a/b/c/d/made';\n");
        root.write("dist/a/b/c/d/other.txt", "");
        (0..2).for_each(|_| drop(host.call("lsp_hover", at_mark("src/main.ts"))));
        for version in [1, 2] {
            root.write(generated, format!("export const mark = 'v{version}';\n"));
            assert_eq!(mark(&mut host, "src/main.ts"), version, "{settings}");
        }
        root.write("tmp/a/b/c/d/forced.ts", "export function first() {}\n");
        root.git(&["add", "-f", "tmp/a"]);
        for name in ["first", "second"] {
            root.write("tmp/a/b/c/d/forced.ts", format!("export function {name}() {{}}\n"));
            let found = host.call("lsp_workspace_symbols", json!({"query": name}));
            assert_eq!(places(&found["symbols"]), ["tmp/a/b/c/d/forced.ts:1:17"], "{settings}");
        }
    }
}

#[test]
fn a_worktree_deep_in_an_ignored_directory_answers_for_itself() {
    let (sandbox, mut host) = project("");
    (0..2).for_each(|_| drop(host.call("lsp_references", greet())));
    sandbox.root.git(&["worktree", "add", "-q", "--detach", "tmp/a/b/c/copy"]);
    let found = complete(
        &host.call("lsp_references", json!({"file": "tmp/a/b/c/copy/src/lib.ts", "symbol": "greet"})),
    );
    assert!(found.len() == 3 && found.iter().all(|place| place.starts_with("tmp/")), "{found:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn without_events_a_call_lists_own_directories_once_and_dependencies_never() {
    use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};

    let (sandbox, mut host) = project("files.max_watches = 1");
    sandbox.root.write("docs/a.md", "");
    (0..2).for_each(|_| drop(host.call("lsp_references", greet())));
    let listings = ["docs", "node_modules/unused"].map(|dir| {
        let events = Inotify::init(InitFlags::IN_NONBLOCK).unwrap();
        events
            .add_watch(&sandbox.root.path(dir), AddWatchFlags::IN_OPEN | AddWatchFlags::IN_CLOSE_NOWRITE)
            .unwrap();
        events
    });
    complete(&host.call("lsp_references", greet()));
    let count = |events: Inotify| {
        let all = events.read_events().unwrap_or_default();
        all.iter().filter(|it| it.name.is_none() && it.mask.contains(AddWatchFlags::IN_CLOSE_NOWRITE)).count()
    };
    assert_eq!(listings.map(count), [1, 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn watches_are_spent_on_own_directories_and_given_back_when_they_run_out() {
    let watches = |sandbox: &Sandbox| {
        let descriptors = entries(format!("/proc/{}/fdinfo", pid(&status(sandbox))));
        descriptors
            .iter()
            .flat_map(fs::read_to_string)
            .map(|info| info.matches("inotify wd").count())
            .sum::<usize>()
    };
    let (sandbox, mut host) = project("files.max_watches = 50");
    let mut fill = |dir: &str| {
        (0..100).for_each(|number| sandbox.root.write(&format!("{dir}/{number}/a"), ""));
        host.call("read_code", json!({"file": "src/lib.ts"}));
        watches(&sandbox)
    };
    assert!((4..10).contains(&fill("node_modules")));
    assert!(fill("src") <= 2, "only that of the daemon's socket is left, which two descriptors show");
}

#[test]
fn a_long_search_holds_up_no_other_call_and_stops_when_cancelled() {
    let (sandbox, mut host) = project("");
    let mut dice = Dice(1);
    let line = |_| String::from_iter((0..200).map(|_| ['a', 'b'][dice.below(2)])) + "\n";
    sandbox.root.write("slow/0.txt", String::from_iter((0..5000).map(line)));
    (1..2000).for_each(|it| {
        fs::hard_link(sandbox.root.path("slow/0.txt"), sandbox.root.path(&format!("slow/{it}.txt"))).unwrap()
    });
    host.call("read_code", json!({"file": "src/lib.ts"}));
    let inspector = pid(&provider(&sandbox, "inspect"));
    let search = host.begin_call("search_text", json!({"pattern": r"a[ab]{24}\d", "regex": true}));
    // The search would last until the call's deadline.
    for _ in 0..20 {
        assert_eq!(host.call("search_text", json!({"pattern": "greet", "path": "src"}))["total"], 3);
    }
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": search}}));
    // Only a provider that owes no answer is suspended.
    let began = std::time::Instant::now();
    let state =
        || succeed(std::process::Command::new("ps").args(["-o", "state=", "-p", &inspector.to_string()]));
    eventually("the inspector rests", || state().starts_with('T'));
    assert!(began.elapsed().as_secs() < 30, "it ran on until the deadline");
}

#[test]
fn references_reach_every_project_without_opening_every_file() {
    let (sandbox, mut host) = project("");
    let import = |path: &str| format!("import {{ greet }} from '{path}/lib';\ngreet();\n");
    (0..20).for_each(|it| sandbox.root.write(&format!("src/many/{it}.ts"), import("..")));
    (0..20).for_each(|it| sandbox.root.write(&format!("other/{it}.ts"), import("../src")));
    (0..20).for_each(|it| {
        sandbox.root.write(&format!("src/rivals/{it}.ts"), "export const a = { greet() {} };\na.greet();\n")
    });
    sandbox.root.add("--- other/tsconfig.json\n{}");
    sandbox.root.write("loose/a.ts", format!("\u{feff}{}", import("../src")));
    assert_eq!(host.call("lsp_references", greet())["total"], 3 + 2 * 41);
    let rename = host.call(
        "refactor_rename",
        json!({"file": "src/lib.ts", "symbol": "greet", "newName": "wave", "apply": true}),
    );
    assert_eq!(rename["complete"], true, "{rename:#}");
    assert_eq!(host.call("search_text", json!({"pattern": "wave"}))["total"], 3 + 2 * 41);
}

#[test]
fn a_file_outside_the_own_directories_is_fresh_when_it_is_open_or_linked() {
    for settings in ["", "files.max_watches = 1", "jail.broker = false"] {
        let (sandbox, mut host) = project(settings);
        sandbox.root.link("src/linked.ts", "../dist/target.ts");
        sandbox.root.write("src/main.ts", "import { mark } from './linked';\n");
        for version in 1..5 {
            for file in ["dist/open.ts", "dist/target.ts", "node_modules/unused/open.ts"] {
                // With the line before it, the symbol moves too.
                sandbox
                    .root
                    .write(file, format!("{}export const mark = 'v{version}';\n", "\n".repeat(version)));
            }
            for file in ["dist/open.ts", "src/main.ts", "node_modules/unused/open.ts"] {
                assert_eq!(mark(&mut host, file), version as u64, "{file} {settings}");
            }
        }
    }
}
