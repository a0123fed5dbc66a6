use messages::inspect::Role;
use proptest::prelude::*;
use protocol::Position;

use super::*;
use crate::testing::Fixture;
use crate::workspace::ChangedPath;

fn find_x(fixture: &mut Fixture, language: &str) -> Found<FileMatches> {
    let request = FindWord { scope: fixture.scope(language), word: "x".into() };
    word(&mut fixture.workspace, &request).unwrap().unwrap()
}

/// The Python files that hold `x`, then those skipped, each after a `!`.
fn holders(fixture: &mut Fixture) -> String {
    let found = find_x(fixture, "python");
    let skipped = found.skipped.iter().map(|skipped| format!("!{}", fixture.relative(&skipped.file)));
    found.items.iter().map(|item| fixture.relative(&item.file)).chain(skipped).collect::<Vec<_>>().join(" ")
}

#[test]
fn tracked_files_are_searched_whatever_ignores_them() {
    let names =
        "a.PY .hidden/b.py gen/c.py gen/d.py lib/e.g.py lib/keep.g.py node_modules/f.py env/g.py sub/h.py";
    let mut fixture =
        Fixture::new(&[(".gitignore", "/gen\n*.g.py"), ("lib/.gitignore", "!/keep.*"), (".ignore", "*")]);
    names.split(' ').chain(["env/pyvenv.cfg", "sub/.git"]).for_each(|name| fixture.write(name, "x"));
    assert_eq!(holders(&mut fixture), ".hidden/b.py a.PY lib/keep.g.py");

    let mut request = ListFiles { scope: fixture.scope("python"), under: fixture.dir.join("gen") };
    request.scope.projects[0].stamp = Some("1".into());
    assert!(files(&mut fixture.workspace, &request).unwrap().is_none());
    let tracked = ["gen/c.py", "gen/gone.py", "gen/../gen/d.py", "/gen/d.py"].map(String::from);
    fixture.workspace.set_tracked(request.scope.projects[0].clone(), tracked.into());
    let found = files(&mut fixture.workspace, &request).unwrap().unwrap();
    assert_eq!((found.items, found.skipped), (vec![fixture.dir.join("gen/c.py")], vec![]));
}

#[test]
#[cfg(target_os = "linux")]
fn what_cannot_be_searched_is_named() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    let outside = Fixture::new(&[("a.py", "x")]);
    let mut fixture = Fixture::new(&[("a.py", "x"), ("holds.pxd", "x"), ("lacks.pyx", "xx")]);
    fixture.write("big.py", vec![b' '; 3 << 20]);
    fixture.write("latin.py", b"x \xe9");
    fixture.write("other.py", b"y \xe9");
    fixture.write("marked.py", b"\xff\xfex\0");
    fixture.write("wide.py", b"y\0");
    fixture.write(OsStr::from_bytes(b"\xff.py"), "x");
    fixture.fifo(".gitignore");
    fixture.fifo("pipe.py");
    for (target, link) in [("a.py", "in.py"), (".", "here"), ("loop.py", "loop.py")] {
        symlink(target, fixture.dir.join(link)).unwrap();
    }
    symlink(outside.dir.join("a.py"), fixture.dir.join("out.py")).unwrap();
    let expected =
        "a.py marked.py !big.py !holds.pxd !latin.py !loop.py !out.py !pipe.py !wide.py !\u{fffd}.py";
    // Later searches go through the word filters.
    for _ in 0..6 {
        assert_eq!(holders(&mut fixture), expected);
    }
}

#[test]
fn reported_changes_are_in_the_next_answer() {
    let mut fixture = Fixture::new(&[("a.py", "y"), ("lib/b.py", "x"), (".gitignore", "")]);
    let after = |fixture: &mut Fixture, name: &str, in_place| {
        fixture.workspace.apply(&[ChangedPath { path: fixture.dir.join(name), in_place }]);
        holders(fixture)
    };
    assert_eq!(holders(&mut fixture), "lib/b.py");
    fixture.write("a.py", "x");
    assert_eq!(after(&mut fixture, "a.py", true), "a.py lib/b.py");
    fixture.write("c.py", "x");
    assert_eq!(after(&mut fixture, "c.py", false), "a.py c.py lib/b.py");
    fixture.write(".gitignore", "c.py");
    assert_eq!(after(&mut fixture, ".gitignore", true), "a.py lib/b.py");
    std::fs::remove_dir_all(fixture.dir.join("lib")).unwrap();
    fixture.write("lib/b.py", "y");
    assert_eq!(after(&mut fixture, "lib", false), "a.py");
}

#[test]
fn long_lines_and_deep_nesting_are_survived() {
    let deep = format!("{}x{}", "[".repeat(50_000), "]".repeat(50_000));
    let mut fixture = Fixture::new(&[("deep.ts", &deep), ("long.ts", &"é;x;".repeat(200_000))]);
    let found = find_x(&mut fixture, "typescript").items;
    assert_eq!(found[1].positions.last(), Some(&Position { line: 0, character: 799_998 }));
    let request = Classify { files: vec![(found[0].file.clone(), found[0].positions.clone())] };
    assert_eq!(classify(&mut fixture.workspace, &request)[0][0].role, Role::Name);
}

#[test]
fn declarations_are_found_by_name_or_by_part() {
    let mut fixture =
        Fixture::new(&[("a.py", "class Cart: pass\ndef new_cart(): Cart()"), ("b.py", "Cart()")]);
    let mut names = |name: &str, substring| {
        let request = FindDeclarations { scope: fixture.scope("python"), name: name.into(), substring };
        let found = declarations(&mut fixture.workspace, &request).unwrap().unwrap();
        found.items.into_iter().map(|declared| declared.name).collect::<Vec<_>>()
    };
    assert_eq!(names("Cart", false), ["Cart"]);
    assert_eq!(names("CAR", true), ["Cart", "new_cart"]);
}

#[test]
fn default_imports_leave_out_only_what_is_clearly_another_module() {
    let importer = "import a from './lib/m.js'; import b, { c } from '@/lib/m'; import { default as d } from 'own'
        export { default as e, default } from './lib/m'; import f = require('./lib/m'); const g = require('./lib/m')
        import h from 'mystery'; import * as n from './lib/m'; n.default; const { default: i } = n
        import p from './other'; import q from 'fs'; import r from 'dep/m'; import s from '@/other'";
    let mut fixture = Fixture::new(&[
        ("package.json", r#"{ "name": "own", "dependencies": { "dep": "1" } }"#),
        ("a.ts", importer),
        ("lib/m.ts", ""),
        ("other.ts", "import t from './a'; t.default"),
    ]);
    fixture.fifo("lib/package.json");
    let request =
        FindDefaultImports { scope: fixture.scope("typescript"), module: fixture.dir.join("lib/m.ts") };
    let found = default_imports(&mut fixture.workspace, &request).unwrap().unwrap().items;
    let show = |import: &DefaultImport| {
        let marks = [if import.binding.exported { "!" } else { "" }, if import.likely { "" } else { "?" }];
        import.binding.name.clone() + &marks.concat()
    };
    assert_eq!(found.iter().map(show).collect::<Vec<_>>().join(" "), "a b d e! default! f g h? default i");
}

#[test]
fn imports_name_their_packages() {
    let mut fixture = Fixture::new(&[
        (".git/HEAD", ""),
        ("src/own/__init__.py", ""),
        ("tests/beside.py", ""),
        ("tests/a.py", "import dep.sub, own.a, beside\nfrom ..b import c"),
        ("a.ts", "import './b'; import '@s/p/q'; export * from 'p/q'; import('@/c'); require('#d')"),
    ]);
    let request = ListImports {
        files: vec![fixture.dir.join("tests/a.py"), fixture.dir.join("a.ts")],
        reads: Vec::new(),
    };
    let found = imports(&mut fixture.workspace, &request);
    let show = |import: &Import| match &import.lack {
        Some(messages::inspect::Lack::Package(package)) => format!("{}={package}", import.module),
        _ => format!("{}=", import.module),
    };
    let shown = Vec::from_iter(found.iter().map(show));
    assert_eq!(shown.join(" "), "dep.sub=dep own.a= beside= ..b= ./b= @s/p/q=@s/p p/q=p @/c= #d=");
    assert_eq!(found[4].position, Position { line: 0, character: 7 });
}

#[test]
fn markup_matches_a_name_in_any_of_its_spellings() {
    let text = "<template>
<my-button :unit-price='unit - price' @price-click.stop v-auto-focus aria-label='label'></my-button>
<MyButton unitPrice />
</template>";
    let mut fixture =
        Fixture::new(&[("a.vue", text), ("b.vue", "<template lang='pug'>\nmy-button</template>")]);
    let mut lines_and_columns = |file: &str, word: &str| {
        let request = FindWordIn { file: fixture.dir.join(file), word: word.into() };
        let found = word_in(&mut fixture.workspace, &request).unwrap();
        found.into_iter().map(|at| (at.line, at.character)).collect::<Vec<_>>()
    };
    assert_eq!(lines_and_columns("a.vue", "MyButton"), [(1, 1), (1, 90), (2, 1)]);
    assert_eq!(lines_and_columns("a.vue", "myButton"), [(1, 1), (1, 90), (2, 1)]);
    assert_eq!(lines_and_columns("a.vue", "unitPrice"), [(1, 12), (2, 10)]);
    assert_eq!(lines_and_columns("a.vue", "onPriceClick"), [(1, 39)]);
    assert_eq!(lines_and_columns("a.vue", "vAutoFocus"), [(1, 56)]);
    assert_eq!(lines_and_columns("a.vue", "price"), [(1, 31)]);
    assert_eq!(lines_and_columns("a.vue", "label"), [(1, 81)]);
    assert_eq!(lines_and_columns("b.vue", "MyButton"), [(1, 0)]);
}

proptest! {
    #![proptest_config(languages::testing::seeded())]

    #[test]
    fn encodings_shift_no_position(bom in "\u{feff}?", ending in "\n|\r\n|\r", line in 0..3u32, emoji in 0..3u32) {
        let text = format!("{bom}{}f('{}', x)", ending.repeat(line as usize), "😀".repeat(emoji as usize));
        let mut fixture = Fixture::new(&[("a.py", &text)]);
        let found = find_x(&mut fixture, "python").items.remove(0);
        prop_assert_eq!(&found.positions, &[Position { line, character: 6 + 2 * emoji }]);
        let request = Classify { files: vec![(found.file, found.positions)] };
        prop_assert_eq!(classify(&mut fixture.workspace, &request)[0][0].role, Role::Name);
    }

    #[test]
    fn broken_source_gets_a_role_for_every_match(
        text in "(x|x|é| |\n|as |class |import |def |/\\*|\\*/|[-(){}\\[\\]<>'\"`#:=,.\\\\/]){0,40}",
    ) {
        let mut fixture = Fixture::new(&[("a.py", &text), ("a.ts", &text), ("a.tsx", &text)]);
        for language in ["python", "typescript"] {
            for found in find_x(&mut fixture, language).items {
                let listed = ListDeclarations { file: found.file.clone() };
                prop_assert!(file_declarations(&mut fixture.workspace, &listed).is_ok());
                let request = Classify { files: vec![(found.file, found.positions.clone())] };
                prop_assert_eq!(classify(&mut fixture.workspace, &request)[0].len(), found.positions.len());
            }
        }
    }
}
