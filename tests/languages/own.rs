//! The user's own provider, by the guide in `docs/own-provider.md`.

use std::sync::LazyLock;

use testkit::*;

use crate::machine::Machine;
use crate::semantic;

/// These need the guide's server.
pub mod guided {
    use super::*;

    crate::tests![the_guides_policy_works, a_missing_grant_is_named];
}

crate::tests![a_faulty_policy_names_its_file_and_its_fault, a_policy_in_a_root_is_not_used];

pub static GUIDE: LazyLock<&str> = LazyLock::new(|| {
    let (_, rest) = include_str!("../../docs/own-provider.md").split_once("```toml\n").unwrap();
    rest.split_once("```").unwrap().0
});

const PROJECT: &str = "
    --- prices.lua
    local M = {}
    function M.total() return 1 end
    return M
    --- main.lua
    local prices = require('prices')
    print(prices.total())";

fn with_policy(machine: &Machine, policy: &str) -> Sandbox {
    let sandbox = machine.sandbox(PROJECT);
    sandbox.base.write("config/providers/lua.toml", policy);
    sandbox
}

fn the_guides_policy_works(machine: &Machine) {
    let sandbox = with_policy(machine, &format!("\u{feff}{}", GUIDE.replace('\n', "\r\n")));
    let mut host = sandbox.serve(&[]);
    assert_eq!(
        semantic(&host.call("lsp_references", json!({"symbol": "total"}))),
        ["main.lua:2:14", "prices.lua:2:12"]
    );
    assert!(host.text("lsp_hover", at("main.lua", 2, 14)).contains("function M.total()"));
    sandbox.root.write("main.lua", "print(absent)\n");
    assert!(host.text("lsp_diagnostics", json!({"file": "main.lua"})).contains("absent"));

    // The policy belongs to the connection, not to the daemon.
    std::fs::remove_dir_all(sandbox.base.path("config/providers")).unwrap();
    failure(&sandbox.call("lsp_hover", at("main.lua", 1, 1)), "UNSUPPORTED_LANGUAGE");
}

fn a_missing_grant_is_named(machine: &Machine) {
    let (start, end) = (GUIDE.find("[[reads]]").unwrap(), GUIDE.find("[language]").unwrap());
    let sandbox = with_policy(machine, &format!("{}{}", &GUIDE[..start], &GUIDE[end..]));
    let result = sandbox.call("lsp_hover", at("main.lua", 2, 14));
    let lacked = format!("does not grant {}", machine.path("install").display());
    assert!(
        [&lacked, "[[reads]]"].iter().all(|part| failure(&result, "PROVIDER_FAILED").contains(part)),
        "{result:#}"
    );
}

fn a_faulty_policy_names_its_file_and_its_fault(machine: &Machine) {
    let faults = [
        ("version = 1", "version = 2", "upgrade glovebox"),
        ("name = \"lua\"", "name = \"git\"", "inspector's"),
        ("\"sources\"", "\"everything\"", "access"),
        ("path = \"${install}\"", "path = \"${instal}\"", "${instal}"),
        ("path = \"${install}\"", "path = \"${project}/lib\"", "placeholder"),
        ("path = \"${install}\"", "path = \"~/lua\"", "absolute"),
        ("[[reads]]", "[[read]]", "unknown field `read`"),
    ];
    for (right, wrong, cause) in faults {
        assert!(GUIDE.contains(right), "{right}");
        let result =
            with_policy(machine, &GUIDE.replace(right, wrong)).call("lsp_hover", at("main.lua", 1, 1));
        let message = failure(&result, "INVALID_CONFIGURATION");
        assert!(message.contains("providers/lua.toml") && message.contains(cause), "{message}");
    }
}

fn a_policy_in_a_root_is_not_used(machine: &Machine) {
    let mut sandbox = machine.sandbox(PROJECT);
    sandbox.root.write(".glovebox/providers/lua.toml", *GUIDE);
    sandbox.env.insert("GLOVEBOX_CONFIG_DIR", sandbox.root.path(".glovebox").into());
    let result = sandbox.call("lsp_hover", at("main.lua", 1, 1));
    assert!(failure(&result, "UNSUPPORTED_LANGUAGE").contains("none of the known languages"));
}
