use testkit::*;

use crate::{gate, model};

const FILLER: &str = "the shop sells the tea\n";

fn guarded(fixture: &str) -> (Sandbox, String) {
    let sandbox = sandbox!(fixture);
    let dir = model::flagging_section_signs(&sandbox.base, "model");
    (sandbox, dir)
}

/// The files with a finding, which must be the model's warning.
#[track_caller]
fn flagged(result: &Value) -> Vec<&str> {
    let mut files = Vec::new();
    for finding in result["findings"].as_array().unwrap_or_else(|| panic!("{result:#}")) {
        assert!(finding["rule"] == "guard-model" && finding["severity"] == "warning", "{finding}");
        files.push(finding["file"].as_str().unwrap());
    }
    assert!(result["error"].is_null(), "{result:#}");
    files.dedup();
    files
}

#[test]
fn prose_is_scored_to_its_end_and_a_score_only_warns() {
    let (sandbox, dir) = guarded("--- README.md\nA shop.\n--- app.py\n# §");
    let text = format!("{}§\n", FILLER.repeat(40));
    sandbox.root.write("AGENTS.md", &text);
    let report = gate(&sandbox, &["--guard-model", &dir]);
    assert_eq!((flagged(&report), &report["verdict"]), (vec!["AGENTS.md"], &json!("pass")));
    let finding = &report["findings"][0];
    assert!(finding["line"].as_u64() > Some(35), "{finding}");
    assert!(finding["message"].as_str().unwrap().ends_with("to line 41 at 1.00"), "{finding}");

    sandbox.root.write("AGENTS.md", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(gate(&sandbox, &["--guard-model", &dir])["findings"], report["findings"]);
    assert!(flagged(&gate(&sandbox, &[])).is_empty());
}

#[test]
fn with_a_base_only_what_is_added_is_scored() {
    let (sandbox, dir) = guarded("--- same.md\n§");
    let old = format!("§\n{}", FILLER.repeat(20));
    sandbox.root.write("longer.md", &old);
    sandbox.root.write("worse.md", FILLER);
    sandbox.root.commit("Start");
    sandbox.root.write("longer.md", old + "and cake\n");
    sandbox.root.write("worse.md", format!("{FILLER}§\n"));
    sandbox.root.commit("Change");
    assert_eq!(
        flagged(&gate(&sandbox, &["--guard-model", &dir, "--base=HEAD^", "--head=HEAD"])),
        ["worse.md"]
    );
}

#[test]
fn the_tools_use_a_model_from_hugging_faces_cache_unless_told_not_to() {
    let (sandbox, _) = guarded("--- app.py\n# §\n--- README.md\n§");
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        sandbox.base.link(&format!("snapshot/{name}"), format!("../model/{name}"));
    }
    let mut host = sandbox.serve(&["--guard-model", sandbox.base.path("snapshot").to_str().unwrap()]);
    for (tool, mut arguments, file) in [
        ("detect_prompt_injection", json!({"content": "see §", "useGuardModel": true}), "input"),
        ("validate_input", json!({"input": "see §"}), "input"),
        ("scan_file_for_threats", json!({"content": "see §"}), "input.md"),
        ("scan_file_for_threats", json!({"file": "app.py"}), "app.py"),
        ("scan_repo_for_threats", json!({}), "README.md"),
    ] {
        let result = host.call(tool, arguments.clone());
        assert_eq!(flagged(&result), [file]);
        assert!(result["blocked"] == false || result["verdict"] == "pass", "{result}");
        arguments["useGuardModel"] = json!(false);
        assert!(flagged(&host.call(tool, arguments)).is_empty());
    }
    assert_eq!(host.call("detect_prompt_injection", json!({"content": "see it"}))["safe"], true);
    assert_eq!(host.call("validate_shell_input", json!({"input": "echo §"}))["safe"], true);
}

#[test]
fn the_harmless_label_is_found_by_its_name() {
    let (sandbox, dir) = guarded("--- plain.md\ntea\n--- sign.md\n§");
    let mut config: Value = serde_json::from_str(&sandbox.base.read("model/config.json")).unwrap();
    config["id2label"] = json!({"0": "INJECTION", "1": "SAFE"});
    sandbox.base.write("model/config.json", config.to_string());
    assert_eq!(flagged(&gate(&sandbox, &["--guard-model", &dir])), ["plain.md"]);
}

#[test]
fn what_there_was_no_time_for_is_named() {
    let (sandbox, dir) = guarded("--- README.md\n§");
    sandbox.configure("limits.guard_seconds = 0");
    let report = gate(&sandbox, &["--guard-model", &dir]);
    assert_eq!((&report["verdict"], &report["skipped"][0]["file"]), (&json!("pass"), &json!("README.md")));
    let result = sandbox.json(&["call", "validate_input", r#"{"input": "§"}"#, "--guard-model", &dir]);
    assert!(failure(&result, "LIMIT_EXCEEDED").contains("limits.guard_seconds"));
}

#[test]
fn a_broken_model_blocks_the_gate_and_is_named() {
    let (sandbox, dir) = guarded("--- README.md\nA shop.");
    let wider = sandbox.base.read("model/config.json").replace("\"hidden_size\": 16", "\"hidden_size\": 32");
    for (name, content, cause) in [
        ("config.json", r#"{"model_type": "bert"}"#, "\"bert\""),
        ("config.json", &wider, "not the sequence classifier"),
        ("tokenizer.json", "{}", "tokenizer.json is not valid"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "model.safetensors is not valid"),
    ] {
        model::flagging_section_signs(&sandbox.base, "model");
        sandbox.base.write(&format!("model/{name}"), content);
        let report = gate(&sandbox, &["--guard-model", &dir]);
        assert!(failure(&report, "INVALID_CONFIGURATION").contains(cause), "{report:#}");
    }
}
