use testkit::*;

use crate::{gate, model};

#[test]
fn asking_for_it_without_a_model_names_the_flag() {
    let sandbox = sandbox!("--- README.md");
    for (tool, mut arguments) in [
        ("detect_prompt_injection", json!({"content": "Hello"})),
        ("validate_input", json!({"input": "Hello"})),
        ("scan_file_for_threats", json!({"content": "Hello"})),
        ("scan_repo_for_threats", json!({})),
    ] {
        arguments["useGuardModel"] = json!(true);
        let result = sandbox.call(tool, arguments.clone());
        assert!(failure(&result, "INVALID_ARGUMENT").contains("--guard-model DIR"));
        arguments["useGuardModel"] = json!(false);
        assert_eq!(sandbox.call(tool, arguments)["findings"], json!([]));
    }
}

#[test]
fn a_repository_cannot_supply_the_model() {
    let sandbox = sandbox!("--- README.md");
    let refusal =
        |dir: &str| failure(&gate(&sandbox, &["--guard-model", dir]), "INVALID_ARGUMENT").to_owned();
    assert!(refusal(&model::flagging_section_signs(&sandbox.root, "own")).contains("lies under the root"));

    let outside = model::flagging_section_signs(&sandbox.base, "model");
    sandbox.root.link("linked", &outside);
    assert!(refusal("linked").contains("through a symlink"));

    std::fs::remove_file(sandbox.base.path("model/tokenizer.json")).unwrap();
    assert!(refusal(&outside).contains("has no tokenizer.json"));
    sandbox.base.link("model/tokenizer.json", sandbox.root.path("own/tokenizer.json"));
    assert!(refusal(&outside).contains("lies under the root"));
}

#[test]
fn only_the_models_files_are_granted_and_only_to_the_scanner() {
    let sandbox = sandbox!("--- README.md");
    let dir = model::flagging_section_signs(&sandbox.base, "model");
    sandbox.base.write("model/token", "private");
    let reads = |policy, name| {
        let mut jail = sandbox.command(&["jail", "--policy", policy, "--guard-model", &dir, "--", "cat"]);
        jail.arg(format!("{dir}/{name}")).output().unwrap().status.success()
    };
    assert!(reads("scan", "config.json"));
    assert!(!reads("scan", "token") && !reads("typescript", "config.json"));
}

#[test]
fn the_token_is_never_shown_or_stored() {
    const TOKEN: &str = "a-token-for-a-remote-model";
    let mut sandbox = sandbox!("--- README.md");
    sandbox.env.insert("GLOVEBOX_LOG", "trace".into());
    let log = std::fs::File::create(sandbox.base.path("serve.log")).unwrap();
    let mut host = Host::start(sandbox.command(&["serve", "--structured"]).stderr(log));
    host.initialize(json!({}));
    let mut shown = String::new();
    for (content, wanted) in [(json!("Hello"), false), (json!("Hello"), true), (json!(1), false)] {
        let arguments = json!({"content": content, "useGuardModel": wanted, "huggingfaceToken": TOKEN});
        let result = host.call("detect_prompt_injection", arguments.clone());
        assert_eq!(result["safe"] == true, content.is_string() && !wanted, "{result}");
        let mut call = sandbox.command(&["call", "detect_prompt_injection", &arguments.to_string()]);
        shown += &format!("{result} {:?}", call.output().unwrap());
    }
    drop(host);
    shown.extend(sandbox.base.contents().values().map(|bytes| String::from_utf8_lossy(bytes)));
    assert!(shown.contains("started") && !shown.contains(TOKEN), "{shown}");
}

#[cfg(not(feature = "guard-model"))]
#[test]
fn a_build_without_the_feature_says_so() {
    let sandbox = sandbox!("--- README.md");
    let report = gate(&sandbox, &["--guard-model", &model::flagging_section_signs(&sandbox.base, "model")]);
    assert!(failure(&report, "INVALID_CONFIGURATION").contains("--features guard-model"));
}
