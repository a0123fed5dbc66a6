use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glovebox_reshape::{Files, Move, Refusal, Result, Source, relocate};
use languages::typescript_project::{Resolved, Resolver};

use crate::{parse, refused};

struct Memory(BTreeMap<PathBuf, String>, Resolver);

impl Files for Memory {
    fn exists(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    fn read(&self, path: &Path) -> Result<Source> {
        parse(path, self.0.get(path).ok_or(Refusal("no such file".into()))?)
    }

    fn resolve(&self, importer: &Path, specifier: &str) -> Option<PathBuf> {
        match self.1.resolve(importer.parent()?, specifier) {
            Resolved::Own(file) => Some(file),
            _ => None,
        }
    }

    fn parse(&self, path: &Path, text: String) -> Result<Source> {
        parse(path, &text)
    }
}

/// Moves `mover` out of the first file. Returns the files that change, each after a line `--- name`.
fn moved(files: &[(&str, &str)], to: &str) -> Result<String> {
    let path = |name: &str| Path::new("/r").join(name);
    let places = |text: &str| Vec::from_iter(text.match_indices("mover").map(|(offset, _)| offset));
    let request = Move {
        from: path(files[0].0),
        offset: places(files[0].1)[0],
        to: path(to),
        references: files
            .iter()
            .map(|(name, text)| (path(name), places(text)))
            .filter(|(_, places)| !places.is_empty())
            .collect(),
        is_complete: true,
        bystanders: files.iter().map(|(name, _)| path(name)).collect(),
    };
    let moved = relocate(
        &request,
        &Memory(
            files.iter().map(|(name, text)| (path(name), text.to_string())).collect(),
            Resolver::with_planned(
                files.iter().map(|(name, _)| path(name)).chain([path(to)]).collect(),
                [].into(),
            ),
        ),
    )?;
    Ok(moved
        .files
        .iter()
        .map(|file| format!("--- {}\n{}", file.path.strip_prefix("/r").unwrap().display(), file.after))
        .collect())
}

#[test]
fn imports_follow_on_both_sides() {
    let files = [
        (
            "a.ts",
            "import d, { b, type T } from './b.js'\n\nconst K = d\n\n/** Doc. */\nexport function mover(t: T) {\n  return b(K)\n}\n\nexport const other = 1\n",
        ),
        ("b.ts", "export const b = 1\n"),
        ("c.ts", "import { mover as m, other } from \"./a.js\";\n"),
        ("d/e.ts", "export { mover } from \"../a.js\";\n"),
    ];
    assert_eq!(
        moved(&files, "d/n.ts").unwrap(),
        "--- a.ts\nimport d from './b.js'\n\nexport const K = d\n\nexport const other = 1\n\
         --- c.ts\nimport { other } from \"./a.js\";\nimport { mover as m } from \"./d/n.js\";\n\
         --- d/e.ts\nexport { mover } from \"./n.js\";\n\
         --- d/n.ts\nimport { b, type T } from '../b.js'\nimport { K } from '../a.js'\n\n/** Doc. */\nexport function mover(t: T) {\n  return b(K)\n}\n"
    );
}

#[test]
fn the_old_file_exports_what_others_reach_through_it() {
    for user in [
        "import * as a from './a';\na.mover();\n",
        "export * from './a';\n",
        "import { mover } from '@/a';\n",
    ] {
        assert_eq!(
            moved(&[("a.ts", "export function mover() {}\n"), ("c.ts", user)], "n.ts").unwrap(),
            "--- a.ts\nexport { mover } from \"./n\";\n--- n.ts\nexport function mover() {}\n"
        );
    }
}

#[test]
fn a_file_that_imported_it_now_declares_it() {
    let files = [
        ("a.ts", "export class mover {}\n"),
        ("b.ts", "import { mover } from './a';\n\nexport const b = new mover();\n"),
    ];
    assert_eq!(
        moved(&files, "b.ts").unwrap(),
        "--- a.ts\nexport {};\n--- b.ts\nexport class mover {}\n\nexport const b = new mover();\n"
    );
}

#[test]
fn commonjs_stays_commonjs() {
    let files = [
        (
            "a.js",
            "const fs = require('fs');\n\nfunction mover() {\n  return fs;\n}\n\nmodule.exports = { mover };\n",
        ),
        ("c.js", "const { mover } = require('./a');\n"),
    ];
    assert_eq!(
        moved(&files, "n.js").unwrap(),
        "--- a.js\nconst { mover } = require('./n');\n\nmodule.exports = { mover };\n\
         --- c.js\nconst { mover } = require('./n');\n\
         --- n.js\nconst fs = require('fs');\n\nfunction mover() {\n  return fs;\n}\n\nmodule.exports = { mover };\n"
    );
}

#[test]
fn python_keeps_relative_and_absolute_imports_as_they_were() {
    let files = [
        (
            "p/a.py",
            "from __future__ import annotations\n\nimport os, sys\nfrom typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from .b import B\n\n\ndef mover(b: B):\n    return os.sep\n\n\ndef other():\n    return mover(sys)\n",
        ),
        ("p/__init__.py", "from .a import mover as mover\n"),
        ("p/b.py", "class B: ...\n"),
        ("t.py", "def f():\n    from p.a import other, mover\n"),
    ];
    assert_eq!(
        moved(&files, "p/n.py").unwrap(),
        "--- p/__init__.py\nfrom .n import mover as mover\n\
         --- p/a.py\nfrom __future__ import annotations\n\nimport sys\nfrom typing import TYPE_CHECKING\nfrom .n import mover\n\n\ndef other():\n    return mover(sys)\n\
         --- p/n.py\nfrom __future__ import annotations\n\nimport os\nfrom typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from .b import B\n\n\ndef mover(b: B):\n    return os.sep\n\
         --- t.py\ndef f():\n    from p.a import other\n    from p.n import mover\n"
    );
}

#[test]
fn what_would_change_behaviour_is_refused() {
    for (source, target, words) in [
        (("a.py", "def mover():\n    return K\nK = 1\ndef f():\n    mover()\n"), "", "import each other"),
        (("a.py", "def mover():\n    global K\n    K = 2\nK = 1\n"), "", "assigns `K`"),
        (("a.py", "@app.route('/')\ndef mover(): ...\n"), "", "runs `app.route`"),
        (("a.py", "def mover():\n    return __file__\n"), "", "would mean the new file"),
        (("a.py", "def mover(): ...\n"), "mover_ = 1\nprint(1)\n", "runs its line 2"),
        (("a.py", "def mover():\n    return len\n"), "len = 1\n", "`len` already means"),
        (("a.py", "class A:\n    def mover(self): ...\n"), "", "top level"),
        (("a.ts", "export let mover = 1;\nmover = 2;\n"), "", "line 2 assigns"),
        (("a.ts", "export const mover = 1, b = 2;\n"), "", "statement of its own"),
        (("a.ts", "export default function mover() {}\n"), "", "default export"),
        (("a.ts", "export function mover() {}\n"), "export const mover = 1;\n", "already means"),
        (("a.ts", "export class mover extends B {}\nclass B {}\nexport const f = () => mover;\n"), "", "`B`"),
        (("a.js", "function mover() {}\n"), "", "globals of a script"),
    ] {
        let to = source.0.replace("a.", "n.");
        refused(moved(&[source, (&to, target)], &to), words);
    }
}

#[test]
fn a_new_file_gets_the_modes_that_apply_to_the_declaration() {
    for (file, text, wanted) in [
        (
            "a.tsx",
            "'use client';\nimport { b } from 'b';\nexport const mover = () => b;\n",
            "'use client';\n\nimport { b } from 'b';\n\nexport const mover = () => b;\n",
        ),
        (
            "a.ts",
            "'use server'\r\nexport async function mover() {}\r\n",
            "'use server'\r\n\r\nexport async function mover() {}\r\n",
        ),
        (
            "a.ts",
            "'use server';\nfunction mover() {}\nexport async function f() { mover(); }\n",
            "export function mover() {}\n",
        ),
        ("a.ts", "'use client';\nexport type mover = 1;\n", "export type mover = 1;\n"),
        (
            "a.js",
            "#!/bin/node\n'use strict';\n/** Doc. */\nfunction mover() {}\nexports.a = 1;\n",
            "'use strict';\n\n/** Doc. */\nfunction mover() {}\n\nmodule.exports = { mover };\n",
        ),
        (
            "a.py",
            "from __future__ import annotations, division\ndef mover(): ...\n",
            "from __future__ import division\n\n\ndef mover(): ...\n",
        ),
    ] {
        let to = file.replace("a.", "n.");
        let changes = moved(&[(file, text)], &to).unwrap();
        assert_eq!(changes.split_once(&format!("--- {to}\n")).unwrap().1, wanted);
    }
}

#[test]
fn a_file_in_another_mode_is_refused() {
    let (plain, common) = ("export const b = 1;\n", "exports.b = 1;\n");
    let (action, loose) = ("export async function mover() {}\n", "function mover() {}\nexports.a = 1;\n");
    for (file, opening, text, other, words) in [
        ("a.ts", "'use client';\n", action, plain, "use client"),
        ("a.ts", "'use server';\n", action, plain, "use server"),
        ("a.js", "'use strict';\n", loose, common, "use strict"),
        (
            "a.py",
            "from __future__ import annotations\n",
            "def mover(a: int): ...\n",
            "b = 1\n",
            "annotations",
        ),
    ] {
        let to = file.replace("a.", "n.");
        let between = |ours: &str, theirs: &str| {
            moved(&[(file, &format!("{ours}{text}")), (&to, &format!("{theirs}{other}"))], &to)
        };
        refused(between(opening, ""), words);
        refused(between("", opening), words);
        between(opening, opening).unwrap();
    }
    moved(&[("a.ts", &format!("'use strict';\n{action}")), ("n.ts", plain)], "n.ts").unwrap();
    let exposing = "'use server';\nexport async function mover() { wipe(); }\nasync function wipe() {}\n";
    refused(moved(&[("a.ts", exposing)], "n.ts"), "export `wipe`");
}

#[test]
fn the_old_file_is_still_loaded_where_that_has_effects() {
    let (script, python) = ("export function mover() {}\n", "def mover(): pass\n");
    let (uses_script, uses_python) =
        ("import { mover } from './a'\nmover()\n", "from a import mover\nmover()\n");
    for (ending, first, importer, is_redirected) in [
        ("ts", format!("import './env'\n{script}"), uses_script, false),
        ("ts", format!("const loaded = setup()\n{script}"), uses_script, false),
        ("ts", format!("const all = new Map()\n{script}"), uses_script, true),
        ("py", format!("import fill  # noqa: F401\n{python}"), uses_python, false),
        ("py", format!("loaded = load_env()\n{python}"), uses_python, false),
        ("py", format!("import logging\nlog = logging.getLogger('a')\n{python}"), uses_python, true),
    ] {
        let [from, main, to] = ["a", "main", "b"].map(|stem| format!("{stem}.{ending}"));
        let changed = moved(&[(&from, &first), (&main, importer)], &to).unwrap();
        assert_eq!(changed.contains("--- main"), is_redirected, "{changed}");
    }
    let plugin = moved(&[("a.py", "from base import Plugin\nclass mover(Plugin): pass\n")], "b.py").unwrap();
    assert!(plugin.contains("from b import mover as mover"), "{plugin}");
}

#[test]
fn a_variable_that_another_file_assigns_is_not_copied() {
    let files =
        [("conf.py", "MODE = 1\ndef mover(): return MODE\n"), ("boot.py", "import conf\nconf.MODE = 2\n")];
    assert!(moved(&files, "b.py").unwrap_err().0.contains("boot.py assigns `conf.MODE`"));
    let aliased = [files[0], ("boot.py", "import conf as own\nown.MODE = 2\n")];
    assert!(moved(&aliased, "b.py").unwrap_err().0.contains("boot.py assigns `own.MODE`"));
}
