//! A provider of many packages is installed whole or not at all.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use testkit::*;

fn archives() -> Vec<PathBuf> {
    let package = policies::named("vue").unwrap().package.as_ref().unwrap();
    let dir = once(&format!("vue-archives-{}", package.version), |dir| {
        let specs = package.parts.iter().map(|part| format!("{}@{}", part.name, part.version));
        succeed(
            Command::new("npm").args(["pack", "--ignore-scripts", "--prefix=."]).args(specs).current_dir(dir),
        );
    });
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn one_part_that_is_absent_or_altered_stops_the_install() {
    let mut sandbox = sandbox!("");
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into());
    let (altered, others): (Vec<_>, Vec<_>) =
        archives().into_iter().partition(|file| file.to_str().unwrap().contains("picomatch"));
    let quoted: Vec<_> = others.iter().map(|file| format!("'{}'", file.display())).collect();
    sandbox.base.write(
        "bin/npm",
        format!("#!/bin/sh\n/bin/cp {} . && echo altered > picomatch.tgz\n", quoted.join(" ")),
    );
    sandbox.base.set_mode("bin/npm", 0o755);
    sandbox.env.insert("PATH", sandbox.base.path("bin").into());
    let install = |files: &[PathBuf]| {
        let mut command = sandbox.command(&["install", "vue"]);
        command.args(files.iter().map(|file| format!("--from={}", file.display()))).output().unwrap()
    };

    for output in [install(&[]), install(&others)] {
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && said.contains("picomatch") && said.contains("Nothing was installed"),
            "{said}"
        );
        assert_eq!(Tree(sandbox.base.path("data/providers")).contents().len(), 0);
    }
    assert!(install(&[altered, others].concat()).status.success());
    let installed =
        policies::named("vue").unwrap().installed_dir(&[sandbox.base.path("data/providers")]).unwrap();
    assert!(installed.join("node_modules/@vue/language-core/types/template-helpers.d.ts").is_file());
}
