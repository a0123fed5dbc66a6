use super::*;
use crate::testing::TempProject;

/// Checks what each specifier means in a directory: a file, `dependency` or `unknown`.
#[track_caller]
fn check(project: &TempProject, dir: &str, cases: &[(&str, &str)]) {
    let resolver = Resolver::default();
    for (specifier, expected) in cases {
        let found = match resolver.resolve(&project.dir.join(dir), specifier) {
            Resolved::Own(file) => project.relative(&file).replace('\\', "/"),
            other => format!("{other:?}").to_lowercase(),
        };
        assert_eq!(found, *expected, "{specifier} in {dir}");
    }
}

#[test]
fn aliases_come_from_the_configuration_that_is_meant_for_the_directory() {
    let project = TempProject::new(&[
        (".git", ""),
        ("package.json", r##"{"imports": {"#b": "./web/b.js"}, "dependencies": {"left-pad": "1"}}"##),
        (
            "tsconfig.json",
            r#"{"files": [], "references": [{"path": "tsconfig.web.json"}, {"path": "n.json"}]}"#,
        ),
        (
            "base/a.json",
            "\u{feff}// A base.\r\n{\"compilerOptions\": {\"paths\": {\"@/*\": [\"../web/*\"],},}}",
        ),
        ("tsconfig.web.json", r#"{"extends": ["./base/a", "gone"], "include": ["web"]}"#),
        ("n.json", r#"{"compilerOptions": {"baseUrl": "${configDir}/é #1"}, "include": ["é #1/**/*"]}"#),
        ("web/b.tsx", ""),
        ("web/c/index.ts", ""),
        ("é #1/util.ts", ""),
    ]);
    let web = [
        ("@/b", "web/b.tsx"),
        ("@/b.js", "web/b.tsx"),
        ("./c", "web/c/index.ts"),
        ("#b", "web/b.tsx"),
        ("@/gone", "unknown"),
        ("util", "dependency"),
        ("left-pad/x", "dependency"),
    ];
    check(&project, "web", &web);
    check(&project, "é #1", &[("util", "é #1/util.ts"), ("@/b", "unknown")]);
}

#[test]
fn a_package_of_the_workspace_leads_to_its_source() {
    for (manifest, files, subpath, expected) in [
        (r#""main": "dist/index.js""#, "src/index.ts", "", "src/index.ts"),
        (r#""main": "dist/index.js""#, "src/index.ts dist/index.js dist/index.d.ts", "", "src/index.ts"),
        (r#""main": "dist/index.js""#, "src/index.ts src/a/b.ts", "/dist/a/b", "src/a/b.ts"),
        (r#""main": "dist/core.cjs.js""#, "src/index.tsx", "", "src/index.tsx"),
        (r#""main": "dist/x.js", "source": "code/y.ts""#, "code/y.ts", "", "code/y.ts"),
        (r#""main": "lib/index.js""#, "lib/index.js src/index.js", "", "lib/index.js"),
        (r#""main": "lib/index.js""#, "lib/index.js src/index.ts", "", "src/index.ts"),
        (r#""version": "1""#, "index.js other.js", "/other", "other.js"),
        (r#""exports": {"types": "./dist/types/a.d.ts"}"#, "src/a.ts", "", "src/a.ts"),
        (r#""exports": {"./*": {"import": "./dist/esm/*.mjs"}}"#, "src/a.tsx", "/a", "src/a.tsx"),
        (r#""exports": {"./a": {"browser": "./b.ts", "default": "./n.ts"}}"#, "b.ts n.ts", "/a", "n.ts"),
    ] {
        let project = TempProject::new(&[
            (".git", ""),
            ("pnpm-workspace.yaml", "packages:\n  - 'pk/**'\n  - '!pk/z'"),
            ("pk/app/package.json", r#"{"name": "app", "dependencies": {"@d/core": "workspace:*"}}"#),
            ("pk/core/package.json", &format!(r#"{{"name": "@d/core", {manifest}}}"#)),
            ("pk/z/package.json", r#"{"name": "@d/core"}"#),
        ]);
        files.split(' ').for_each(|file| project.write(format!("pk/core/{file}"), ""));
        check(&project, "pk/app", &[(&format!("@d/core{subpath}"), &format!("pk/core/{expected}"))]);
    }
}

#[test]
fn a_release_from_the_registry_outranks_a_namesake_in_the_workspace() {
    let project = TempProject::new(&[
        (".git", ""),
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("app/package.json", r#"{"name": "app", "dependencies": {"core": "1"}}"#),
        ("app/node_modules/core/index.js", ""),
        ("core/package.json", r#"{"name": "core"}"#),
        ("core/index.ts", ""),
    ]);
    check(&project, "app", &[("core", "dependency")]);
}

#[test]
fn the_compiler_s_version_is_read_as_data() {
    let declaring = |range: &str| format!(r#"{{"devDependencies": {{"typescript": "{range}"}}}}"#);
    for (range, other, expected) in [
        ("^5.4.0", ("a", ""), Some(Version(5, 4))),
        ("^5.4.0", ("node_modules/typescript/package.json", r#"{"version": "5.9.3"}"#), Some(Version(5, 9))),
        (">=4", ("a", ""), Some(Version(4, 0))),
        ("npm:@typescript/typescript6@~6.0.1", ("a", ""), Some(Version(6, 0))),
        ("catalog:", ("pnpm-workspace.yaml", "catalog:\n  typescript: 5.8"), Some(Version(5, 8))),
        (
            "catalog:old",
            ("pnpm-workspace.yaml", "catalogs: {old: {typescript: ~4.9.5}}"),
            Some(Version(4, 9)),
        ),
        ("latest", ("a", ""), None),
    ] {
        let project = TempProject::new(&[(".git", ""), ("app/package.json", &declaring(range)), other]);
        assert_eq!(Projects::default().compiler_version(&project.dir.join("app")), expected, "{range}");
    }
}

#[test]
fn a_cycle_or_a_fifo_among_the_bases_gives_no_configuration() {
    let project = TempProject::new(&[
        ("a.json", r#"{"extends": ["./a.json", "./a.json"]}"#),
        ("b.json", r#"{"extends": "./pipe.json"}"#),
    ]);
    project.fifo("pipe.json");
    let projects = Projects::default();
    assert!(projects.config(&project.dir.join("a.json")).is_none());
    assert_eq!(projects.config(&project.dir.join("b.json")).unwrap().rest["extends"][0], "./pipe.json");
}
