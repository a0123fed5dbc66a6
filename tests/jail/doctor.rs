//! `glovebox doctor`.

use testkit::*;

use crate::kernel::{LANDLOCK, NAMESPACES, SECCOMP, json_of, with_listener, without, without_call};
use crate::{PROJECT, text};

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

fn without_providers() -> Sandbox {
    let mut sandbox = sandbox!(PROJECT);
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("empty").into());
    sandbox
}

#[test]
fn a_sound_machine_passes() {
    let sandbox = sandbox!(PROJECT);
    let (report, status) = json_of(sandbox.command(&["doctor"]));
    assert_eq!((&report["ok"], status), (&json!(true), Some(0)), "{report:#}");
    for layer in [LANDLOCK, SECCOMP] {
        assert_eq!(named(&report["layers"], layer.name)["enforced"], true);
    }
    let probes = report["probes"].as_array().unwrap();
    assert!(probes.len() >= 13 && probes.iter().all(|probe| probe["outcome"] == "denied"), "{report:#}");
    for name in ["typescript", "python", "inspect", "git", "scan", "write"] {
        assert_eq!(named(&report["providers"], name)["state"], "ready", "{report:#}");
    }
    assert_eq!(report["roots"], json!([sandbox.root.0]));
}

#[test]
fn a_missing_layer_fails_with_its_remedy_and_what_gets_through() {
    let sandbox = without_providers();
    sandbox.configure("[jail]\nnamespaces = false");
    for (layer, probe) in [(LANDLOCK, "read a file outside the root"), (SECCOMP, "open a UDP socket")] {
        let (report, status) = json_of(without(layer, sandbox.command(&["doctor"])));
        assert_eq!((&report["ok"], status), (&json!(false), Some(1)), "{report:#}");
        let missing = named(&report["layers"], layer.name);
        assert_eq!(missing["enforced"], false);
        assert!(missing["remedy"].as_str().unwrap().contains(layer.remedy), "{missing}");
        assert_eq!(named(&report["probes"], probe)["outcome"], "allowed", "{report:#}");
        assert_eq!(named(&report["providers"], "inspect")["state"], "failed");

        let output = without(layer, sandbox.command(&["doctor", "--accept-weak-jail"])).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        for part in ["does NOT hold", "ALLOWED", layer.remedy] {
            assert!(text(&output.stdout).contains(part), "{}", text(&output.stdout));
        }
    }
}

#[test]
fn missing_namespaces_pass_with_a_remedy() {
    let sandbox = without_providers();
    let (report, status) = json_of(without(NAMESPACES, sandbox.command(&["doctor"])));
    assert_eq!((&report["ok"], status), (&json!(true), Some(0)), "{report:#}");
    let layer = named(&report["layers"], NAMESPACES.name);
    assert_eq!((&layer["enforced"], &layer["required"]), (&json!(false), &json!(false)));
    assert!(layer["remedy"].as_str().unwrap().contains(NAMESPACES.remedy), "{layer}");
}

#[test]
fn a_missing_provider_is_named_with_the_command_that_installs_it() {
    let report = succeed(&mut without_providers().command(&["doctor"]));
    assert!(report.starts_with("The jail holds"), "{report}");
    assert!(report.contains("not installed") && report.contains("`glovebox install python`"), "{report}");
}

#[test]
fn a_cap_below_the_minimum_abi_fails() {
    let sandbox = without_providers();
    sandbox.configure("[jail]\nmax_landlock_abi = 0");
    let (report, status) = json_of(sandbox.command(&["doctor"]));
    assert_eq!((&report["ok"], status), (&json!(false), Some(1)), "{report:#}");
    assert!(report["error"].as_str().unwrap().contains("set it to 1 or more"), "{report:#}");
}

#[test]
fn the_mode_in_force_is_named_and_tried() {
    let sandbox = sandbox!(PROJECT);
    let mode = |command| {
        let (report, status) = json_of(command);
        assert_eq!((&report["ok"], status), (&json!(true), Some(0)), "{report:#}");
        assert_eq!(named(&report["providers"], "typescript")["state"], "ready", "{report:#}");
        let broker = named(&report["layers"], "broker");
        (broker["enforced"] == true, broker["detail"].as_str().unwrap().to_owned())
    };
    assert!(mode(sandbox.command(&["doctor"])).0);
    for (command, cause) in [
        (with_listener(sandbox.command(&["doctor"])), "no listener"),
        (without_call(libc::SYS_process_vm_readv, sandbox.command(&["doctor"])), "cannot read"),
    ] {
        let (has_broker, detail) = mode(command);
        assert!(!has_broker && detail.contains(cause), "{detail}");
    }
    sandbox.configure("jail.broker = false");
    assert_eq!(mode(sandbox.command(&["doctor"])), (false, "turned off in config.toml".into()));
}
