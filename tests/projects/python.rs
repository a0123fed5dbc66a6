//! Python as it runs. Each project's own interpreter is the control.

use std::process::Command;

use testkit::*;

use crate::{assert_clean, errors, uses};

/// Makes `.venv`, and returns its `site-packages`.
fn environment(root: &Tree) -> Tree {
    succeed(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(root.path(".venv")));
    Tree(run(root, &["-c", "import site; print(site.getsitepackages()[0])"]).into())
}

fn run(root: &Tree, args: &[&str]) -> String {
    succeed(Command::new(root.path(".venv/bin/python")).arg("-B").args(args).current_dir(&root.0))
        .trim()
        .into()
}

#[test]
fn a_script_imports_its_sibling_before_a_namesake_at_the_top() {
    let sandbox = sandbox!(
        "
        --- pyproject.toml
        --- config.py
        def load(): return 'top'
        --- start.py
        import config
        config.load()
        --- shared.py
        def log(): ...
        --- views/page.py
        import config
        config.load()
        --- views/config.py
        "
    );
    let root = &sandbox.root;
    environment(root);
    assert_eq!(uses(&sandbox, "config.py", "load"), ["config.py:1", "start.py:2", "views/page.py:2"]);
    for (dir, script, more) in
        [("mail [é] x", "main.py", ""), ("cron", "job.py", "#!python\n"), ("pkg", "app.py", "")]
    {
        root.write(&format!("{dir}/config.py"), format!("def load(): return '{dir}'\n"));
        root.write(&format!("{dir}/own.py"), "");
        let script = format!("{dir}/{script}");
        root.write(&script, format!("{more}import own, config\nprint(config.load())\n"));
        if dir == "pkg" {
            root.write("pkg/__init__.py", "");
        }
        assert_eq!(run(root, &[&script]), dir);
        let mut expected = [format!("{dir}/config.py:1"), format!("{script}:{}", 2 + more.lines().count())];
        expected.sort();
        assert_eq!(uses(&sandbox, &format!("{dir}/config.py"), "load"), expected);
    }
    assert_eq!(uses(&sandbox, "config.py", "load"), ["config.py:1", "start.py:2", "views/page.py:2"]);
    assert_clean(&sandbox);

    root.write("cron/use.py", "from shared import log\nlog()\n");
    let preview =
        sandbox.call("refactor_rename", json!({"file": "shared.py", "symbol": "log", "newName": "say"}));
    assert!(preview["diff"].as_str().unwrap().contains("+from shared import say\n+say()"), "{preview:#}");
    assert_eq!((gaps(&preview), &preview["diagnostics"]), ("".into(), &json!([])));
    assert_clean(&sandbox);
    root.write("shared.py", "def say(): ...\n");
    assert_eq!(errors(&sandbox).0, ["cron/use.py:1 missing-module-member"]);
}

#[test]
fn each_service_has_its_own_import_roots() {
    let sandbox = sandbox!(
        "
        --- api/pyproject.toml
        --- api/src/app/__init__.py
        def start(): ...
        --- api/tests/test_it.py
        from app import start
        from common import retry
        --- jobs/pyproject.toml
        [tool.pytest.ini_options]
        pythonpath = ['code']
        --- jobs/code/app/__init__.py
        def start(): ...
        --- jobs/tests/test_it.py
        from app import start
        from common import retry
        --- libs/common/setup.cfg
        --- libs/common/src/common/__init__.py
        def retry(): ...
        "
    );
    environment(&sandbox.root);
    assert_clean(&sandbox);
    for (service, sources) in [("api", "src"), ("jobs", "code")] {
        let file = format!("{service}/{sources}/app/__init__.py");
        assert_eq!(
            uses(&sandbox, &file, "start"),
            [format!("{file}:1"), format!("{service}/tests/test_it.py:1")]
        );
    }
    assert_eq!(uses(&sandbox, "libs/common/src/common/__init__.py", "retry").len(), 3);
}

#[test]
fn an_editable_install_resolves_and_its_hook_is_not_run() {
    for (module, line) in [
        ("__editable___tools_0_finder", "MAPPING: dict[str, str] = {'toolbelt': 'DIR'}"),
        ("_editable_impl_tools", "F.map_module('toolbelt', 'DIR/__init__.py')"),
    ] {
        let sandbox = sandbox!(
            "
            --- libs/tools/toolbelt/__init__.py
            def slug(): ...
            --- libs/tools/tests/__init__.py
            --- tests/__init__.py
            helper = 1
            --- app/main.py
            from toolbelt import slug
            from tests import helper
            "
        );
        let (packages, dir) = (environment(&sandbox.root), sandbox.root.path("libs/tools/toolbelt"));
        packages.write("tools.pth", format!("import {module}; {module}.install()\r\n"));
        let line = line.replace("DIR", dir.to_str().unwrap());
        packages
            .write(&format!("{module}.py"), format!("open({:?}, 'w')\n{line}\n", sandbox.root.path("ran")));
        assert_clean(&sandbox);
        let file = "libs/tools/toolbelt/__init__.py";
        assert_eq!(uses(&sandbox, file, "slug"), ["app/main.py:1".into(), format!("{file}:1")]);
        assert!(!sandbox.root.path("ran").exists());
    }
}

#[test]
fn what_is_installed_is_not_called_missing() {
    let sandbox =
        sandbox!("--- a.py\nimport lxml.etree\nimport lxml.gone\nimport google.cloud\nimport absent");
    environment(&sandbox.root)
        .add("--- lxml/__init__.py\n--- lxml/etree.cpython-311.so\n--- google/auth/__init__.py");
    let (found, result) = errors(&sandbox);
    assert!(matches!(&found[..], [only] if only.starts_with("a.py:2")), "{result:#}");
    let said = gaps(&result);
    assert!(said.contains("Dependencies are missing: absent, google.cloud."), "{said}");
    assert!(said.contains(
        "No types were found for lxml.etree, so what comes from there is unknown. Install types-lxml."
    ));
}

#[test]
fn one_line_names_the_stubs_that_would_remove_a_class_of_errors() {
    let sandbox = sandbox!(
        "
        --- a.py
        from django.db import Model
        class Tag(Model): ...
        Tag.objects.all()
        Tag.objects.none()
        count: int = ''
        "
    );
    let packages = environment(&sandbox.root);
    packages.add("--- django/__init__.py\n--- django/db.py\nclass Model: ...");
    let (found, result) = errors(&sandbox);
    assert_eq!(found.len(), 3);
    assert_eq!(gaps(&result), "2 errors may come from django, which has no types. Install django-stubs.");

    packages.add("--- django-stubs/__init__.pyi\n--- django-stubs/db.pyi\nfrom typing import Any\nclass Model:\n  objects: Any");
    let (found, result) = errors(&sandbox);
    assert_eq!((found.len(), gaps(&result)), (1, "".into()));
}
