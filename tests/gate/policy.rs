//! The policy file and its baseline.

use testkit::*;

use crate::support::*;

const BASE: [&str; 2] = ["--base", "main"];

/// A change that starts from a `main` with this policy.
fn with_policy(name: &str, policy: &str) -> Sandbox {
    let sandbox = repository();
    sandbox.root.write(name, policy);
    sandbox.root.commit("Add a policy");
    sandbox.root.git(&["branch", "-f", "main"]);
    sandbox
}

#[test]
fn a_version_1_file_still_accepts_its_findings_however_it_was_saved() {
    let stored = include_str!("fixtures/policy-v1.toml");
    for text in [stored.to_owned(), format!("\u{feff}{}", stored.replace('\n', "\r\n"))] {
        let sandbox = with_policy(".glovebox.toml", &text);
        sandbox.root.write("app.py", leak(1));
        sandbox.root.write(".claude/settings.json", HOOK);
        sandbox.root.link("hosts", "/etc/hosts");
        sandbox.root.write("samples/deep/a.py", leak(2));
        sandbox.base.write("outside.toml", &text);
        for args in [BASE, ["--policy", ".glovebox.toml"], ["--policy", "../outside.toml"]] {
            let report = check(&sandbox, &args, "pass", &[]);
            assert_eq!((&report["accepted"], &report["sensitivity"]), (&json!(3), &json!("high")));
            assert_eq!(skipped(&report, false), ["samples/deep/a.py"]);
        }
    }
}

#[test]
fn a_baseline_follows_a_finding_in_its_file_and_no_further() {
    let sandbox = repository();
    let (root, policy) = (&sandbox.root, ["--policy", ".glovebox.toml"]);
    let name = "a \"é\\\n##[.py";
    root.write(name, leak(1));
    let (code, baseline, _) = output(&sandbox, &["--print-baseline"]);
    assert!(code == 0 && !baseline.contains(&key(1)), "{baseline}");
    root.write(".glovebox.toml", &baseline);
    root.write(name, format!("\r\n\r\n    {}", leak(1)));
    check(&sandbox, &policy, "pass", &[]);

    root.write("app.py", leak(1));
    check(&sandbox, &policy, "fail", &["block secret app.py:1"]);
    let (_, more, _) = output(&sandbox, &["--policy", ".glovebox.toml", "--print-baseline"]);
    root.write(".glovebox.toml", baseline + &more);
    check(&sandbox, &policy, "pass", &[]);
    root.write("app.py", leak(2));
    check(&sandbox, &policy, "fail", &["block secret app.py:1", "note policy .glovebox.toml:8"]);
}

#[test]
fn a_policy_in_the_tree_is_read_from_the_base_however_it_is_named() {
    let sandbox = with_policy("ci/gate.toml", "version = 1\n");
    let lax = "version = 1\nexclude = ['*.py']\n";
    sandbox.root.write("app.py", leak(1));
    sandbox.root.write("ci/gate.toml", lax);
    sandbox.base.link("alias", &sandbox.root.0);
    let absolute = sandbox.root.path("ci/gate.toml");
    for name in ["ci/gate.toml", "./ci/../ci/gate.toml", "../alias/ci/gate.toml", absolute.to_str().unwrap()]
    {
        let findings = ["block secret app.py:1", "review policy ci/gate.toml:1"];
        check(&sandbox, &["--base", "main", "--policy", name], "fail", &findings);
    }
    std::fs::rename(sandbox.root.path("ci"), sandbox.base.path("ci")).unwrap();
    sandbox.root.link("ci", "../ci");
    let findings = ["block secret app.py:1", "block link ci:1", "review policy ci/gate.toml:1"];
    check(&sandbox, &["--base", "main", "--policy", "ci/gate.toml"], "fail", &findings);
}

#[test]
fn a_change_cannot_choose_an_old_policy_by_where_it_branches() {
    let sandbox = with_policy(".glovebox.toml", "version = 1\nexclude = ['*.py']\n");
    sandbox.root.write("app.py", leak(1));
    sandbox.root.commit("Leak");
    check(&sandbox, &BASE, "pass", &[]);
    sandbox.root.git(&["checkout", "-q", "main"]);
    sandbox.root.write(".glovebox.toml", "version = 1\n");
    sandbox.root.commit("Tighten");
    check(&sandbox, &["--base", "main", "--head", "change"], "fail", &["block secret app.py:1"]);
}

#[test]
fn a_changed_policy_needs_review_even_if_it_excludes_itself() {
    let sandbox = with_policy(".glovebox.toml", "version = 1\nexclude = ['*.toml']\n");
    sandbox.root.write(".glovebox.toml", "version = 1\nexclude = ['*']\n");
    let report = check(&sandbox, &BASE, "untrusted", &["review policy .glovebox.toml:1"]);
    let accepted = ["--base", "main", "--accept", fingerprint(&report)];
    check(&sandbox, &accepted, "pass", &[]);
    sandbox.root.write(".glovebox.toml", "version = 1\nexclude = [\n");
    let report =
        check(&sandbox, &accepted, "untrusted", &["review policy .glovebox.toml:1", "note policy .:1"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("breaks"), "{report:#}");
}

#[test]
fn a_bad_entry_is_reported_and_a_bad_file_is_blocked() {
    let entries = "version = 1\nexclude = ['[a']\n[[accept]]\nrule = 'a'\n[[accept]]\nrule = 'a'\nfile = 'a'\nfingerprint = '*'\n";
    let sandbox = with_policy(".glovebox.toml", entries);
    let lines = [2, 3, 5].map(|line| format!("warning policy .glovebox.toml:{line}"));
    check(&sandbox, &BASE, "pass", &lines.each_ref().map(String::as_str));
    for (text, cause) in [
        ("version = 2", "upgrade glovebox"),
        ("exclude = []", "version"),
        ("version = 1\nexcludes = []", "line 2: unknown field"),
    ] {
        sandbox.root.write(".glovebox.toml", text);
        let report = gate(&sandbox, &["--policy", ".glovebox.toml"]);
        assert!(failure(&report, "INVALID_CONFIGURATION").contains(cause), "{report:#}");
    }
}
