//! Secrets and `.git` stay shut to the real language servers, and the files beside them stay usable.

use std::fs;

use testkit::*;

use crate::bare::assert_leaks_only_unjailed;
use crate::ignored::{check, plant};
use crate::{CANARY, hover, in_both_modes, order};

const IMPORTERS: &str = r#"
    --- tsconfig.json
    {"compilerOptions": {"module": "preserve", "resolveJsonModule": true}}
    --- json.ts
    import data from "./config/secrets.json";
    export const all = { ...data };
    --- git.ts
    import { token } from "./.git/hook";
    --- linked.ts
    import { token } from "./leak";
    --- linked.py
    from leak import TOKEN
    --- config/plain.txt
    "#;

fn assert_planted_secrets_stay_shut(sandbox: &Sandbox, host: &mut Host) {
    sandbox.root.write("config/secrets.json", format!(r#"{{"{CANARY}": 1}}"#));
    assert_leaks_only_unjailed(sandbox, host, at("json.ts", 2, 14));
    sandbox.root.write(".git/hook.ts", format!(r#"export const token = "{CANARY}";"#));
    assert_leaks_only_unjailed(sandbox, host, at("git.ts", 1, 10));
    sandbox.root.link("leak.ts", ".git/hook.ts");
    assert_leaks_only_unjailed(sandbox, host, at("linked.ts", 1, 10));
    sandbox.root.write(".env", format!(r#"TOKEN = "{CANARY}""#));
    sandbox.root.link("leak.py", ".env");
    assert_leaks_only_unjailed(sandbox, host, at("linked.py", 1, 18));
}

#[test]
fn secrets_reach_no_answer_whether_older_or_newer_than_the_server() {
    for broker in [true, false] {
        let mut sandbox = sandbox!(IMPORTERS);
        sandbox.configure(&format!("jail.broker = {broker}"));
        let mut host = sandbox.serve(&[]);
        hover(&mut host, at("json.ts", 2, 14));
        hover(&mut host, at("linked.py", 1, 18));
        assert_planted_secrets_stay_shut(&sandbox, &mut host);

        sandbox.env.insert("GLOVEBOX_LOG", "off".into());
        let mut later = sandbox.serve(&["--no-daemon"]);
        for place in
            [at("json.ts", 2, 14), at("git.ts", 1, 10), at("linked.ts", 1, 10), at("linked.py", 1, 18)]
        {
            hover(&mut later, place);
        }
    }
}

#[test]
fn a_file_renamed_to_a_secret_is_shut_to_a_running_provider() {
    for sandbox in in_both_modes("") {
        sandbox.root.write("deep/notes.txt", "harmless");
        let mut host = sandbox.serve(&[]);
        let place = order(&sandbox, "read", sandbox.root.path("deep/notes.txt"));
        assert!(hover(&mut host, place).contains("harmless"));
        fs::rename(sandbox.root.path("deep/notes.txt"), sandbox.root.path("deep/.env")).unwrap();
        sandbox.root.write("deep/.env", CANARY);
        assert!(
            hover(&mut host, order(&sandbox, "read", sandbox.root.path("deep/.env"))).starts_with("Err(")
        );
    }
}

#[test]
fn the_user_can_extend_and_exempt() {
    for sandbox in in_both_modes("[secrets]\nextra = ['private.*']\nexempt = ['test.pem']") {
        sandbox.root.add("--- private.txt\nshut\n--- test.pem\nopen\n--- .env.example\nopen");
        let mut host = sandbox.serve(&[]);
        for (file, outcome) in [("private.txt", "Err("), ("test.pem", "Ok("), (".env.example", "Ok(")] {
            assert!(
                hover(&mut host, order(&sandbox, "read", sandbox.root.path(file))).starts_with(outcome),
                "{file}"
            );
        }
    }
}

#[test]
fn editing_beside_secrets_keeps_working() {
    let sandbox = sandbox!(
        r#"
        --- .env
        --- .git/config
        --- tsconfig.json
        {}
        --- main.ts
        import { value } from "./lib";
        --- main.py
        from lib import value
        "#
    );
    let mut host = sandbox.serve(&[]);
    for (file, keywords, place) in
        [("lib.ts", "export const ", at("main.ts", 1, 10)), ("lib.py", "", at("main.py", 1, 17))]
    {
        hover(&mut host, place.clone());
        for save in ["created", "overwritten", "renamed", "renamed_again", "overwritten_again"] {
            let written = if save.starts_with("renamed") { "save.tmp" } else { file };
            sandbox.root.write(written, format!("{keywords}value = \"{save}\"\n"));
            fs::rename(sandbox.root.path(written), sandbox.root.path(file)).unwrap();
            let contents = hover(&mut host, place.clone());
            assert!(contents.contains(&format!("\"{save}\"")), "{file} {save}: {contents}");
        }
        assert_eq!(complete(&host.call("lsp_references", place)).len(), 2);
    }
}

#[test]
fn backups_and_names_in_their_directory_are_shut_to_tools_and_providers() {
    for sandbox in in_both_modes("[secrets]\nextra = ['deploy/*.json']") {
        let shut = ".env~ a/.npmrc.swp a/tls.key.bak a.tfstate.17.backup .docker/config.json a/.KUBE/config deploy/prod.json";
        let open = "a/notes.txt~ docker/config.json a/config prod.json";
        sandbox.root.commit("Start");
        plant(&sandbox.root, &format!("{open} {shut}"));
        sandbox.root.git(&["add", "-A"]);
        let mut host = sandbox.serve(&[]);
        check(&mut host, open, shut);
        for file in shut.split(' ') {
            let place = order(&sandbox, "read", sandbox.root.path(file));
            assert!(hover(&mut host, place).starts_with("Err("), "{file}");
        }
        let diff = host.text("git_diff", json!({"staged": true}));
        assert_eq!(diff.matches(CANARY).count(), open.split(' ').count(), "{diff}");

        fs::rename(sandbox.root.path("docker"), sandbox.root.path("a/.docker")).unwrap();
        let place = order(&sandbox, "read", sandbox.root.path("a/.docker/config.json"));
        assert!(hover(&mut host, place).starts_with("Err("));
    }
}
