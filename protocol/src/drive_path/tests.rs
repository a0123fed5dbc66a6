use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::*;

const ROOT: &str = r"C:\Work Space";

/// Each entry's stored path, its short name, and its target if it is a link.
const DISK: &[(&str, &str, Option<&str>)] = &[
    (ROOT, "WORKSP~1", None),
    (r"C:\Work Space\src", "", None),
    (r"C:\Work Space\src\App.ts", "", None),
    (r"C:\Work Space\.env", "ENV~1", None),
    (r"C:\Work Space\.git", "GIT~1", None),
    (r"C:\Work Space\dotted.", "DOTTED~1", None),
    (r"C:\Work Space\in", "", Some(r"src\..\ENV~1")),
    (r"C:\Work Space\out", "", Some(r"\\?\c:\private")),
    (r"C:\Work Space\up", "", Some("..")),
    (r"C:\Work Space\share", "", Some(r"\\?\UNC\host\share")),
    (r"C:\Work Space\mapped", "", Some(r"N:\")),
    (r"C:\Work Space\loop", "", Some("loop")),
    (r"C:\Work Space 2", "WORKSP~2", None),
    (r"C:\private", "", None),
    (r"C:\private\key", "", None),
];

/// Fails the test where Windows would follow a link or reach a server on the way to the last name.
fn look(path: &DrivePath) -> Found {
    let Some(parent) = path.parent() else {
        return match path.drive {
            'C' => Found::Entry(String::new()),
            'N' => Found::Remote,
            'S' => Found::Link(ROOT.into()),
            'U' => Found::Link(r"\\host\share".into()),
            _ => Found::Nothing,
        };
    };
    let dir = parent.to_string();
    let is_plain = DISK.iter().any(|(stored, _, link)| *stored == dir && link.is_none());
    assert!(is_plain || dir == r"C:\", "looked through {dir}");
    let wanted = path.names.last().unwrap();
    assert_eq!(check_name(wanted), Ok(wanted.as_str()));
    let found = DISK.iter().find_map(|(stored, short, link)| {
        let (stored_dir, name) = stored.rsplit_once('\\')?;
        let is_named = [name, short].iter().any(|name| name.eq_ignore_ascii_case(wanted));
        (stored_dir == dir.trim_end_matches('\\') && is_named)
            .then(|| link.map_or(Found::Entry(name.into()), |target| Found::Link(target.into())))
    });
    found.unwrap_or(Found::Nothing)
}

fn root() -> DrivePath {
    DrivePath::parse(ROOT).unwrap()
}

fn resolve(text: &str) -> Result<DrivePath, Refusal> {
    root().join(text)?.resolve(look)
}

#[test]
fn every_spelling_of_a_file_resolves_to_one() {
    for text in [
        r".env",
        r"c:/work space/.ENV",
        r"\\?\C:\WORKSP~1\env~1",
        r"\Work Space\src\..\.env",
        r"out\..\.env",
        r"up\Work Space\in",
        r"s:\.env",
    ] {
        assert_eq!(resolve(text).unwrap().to_string(), r"C:\Work Space\.env", "{text}");
    }
    assert_eq!(resolve(r"git~1\New\FILE").unwrap().to_string(), r"C:\Work Space\.git\New\FILE");
}

#[test]
fn what_leaves_the_root_is_seen_to() {
    for text in [r"out\key", r"up\private", r"..\WORKSP~2", r"D:\Work Space", r"..\..\..\private"] {
        assert!(!resolve(text).unwrap().starts_with(&root()), "{text}");
    }
}

#[test]
fn each_hazard_is_refused_for_its_own_reason() {
    let cases: [(Refusal, &[&str]); 7] = [
        (
            Refusal::Network,
            &[
                r"\\host\a",
                "//host/a",
                r"\/host/a",
                r"\\?\unc\host\a",
                r"\??\UNC\host\a",
                r"share\a",
                r"mapped\a",
                r"n:\a",
                r"U:\a",
            ],
        ),
        (
            Refusal::Device,
            &[
                r"\\.\pipe\a",
                r"\\.\C:\a",
                r"\??\C:\a",
                r"\\?\GLOBALROOT\Device\Mup\h",
                "NUL",
                r"src\con .ts",
                "COM¹.a.b",
                "conin$",
            ],
        ),
        (Refusal::NotAbsolute, &["C:.env", "C:", r"\\?\C:"]),
        (Refusal::Stream, &[".env::$DATA", r".git:$I30:$INDEX_ALLOCATION\config", r"src\App.ts:x"]),
        (Refusal::Trimmed, &[".env.", ".env ", r".git. \config", "...", "DOTTED~1"]),
        (Refusal::Character, &[".en?", "<", "a\0b", "*"]),
        (Refusal::Loop, &["loop"]),
    ];
    for (refusal, texts) in cases {
        for text in texts {
            assert_eq!(resolve(text), Err(refusal), "{text}");
        }
    }
    assert_eq!(resolve(&"a/".repeat(20_000)), Err(Refusal::TooLong));
    for name in ["console.ts", "com10", "null", "lpt", "a.nul"] {
        assert!(resolve(name).is_ok(), "{name}");
    }
}

#[test]
fn only_uris_of_local_drives_are_paths() {
    for uri in [
        "file:///C:/Work%20Space",
        "file:///c%3A/Work%20Space/",
        "file://localhost/c:/Work Space",
        "file:/C:/Work Space",
    ] {
        assert_eq!(DrivePath::from_uri(uri), Some(root()), "{uri}");
    }
    for uri in [
        "file://host/share/a",
        "file://host/C:/a",
        "file:////host/share/a",
        "file:///%5C%5Chost%5Cshare",
        "file:///C:/a.ts%3Astream",
        "file:///a.ts",
        "untitled:/C:/a.ts",
    ] {
        assert_eq!(DrivePath::from_uri(uri), None, "{uri}");
    }
    assert_eq!(DrivePath::from_uri("file:///C:/a/#b/c"), DrivePath::parse(r"C:\a\#b\c").ok());
    assert_eq!(DrivePath::from_uri("file:///C:/a/?b"), None);
}

fn spelling() -> impl Strategy<Value = String> {
    let starts =
        vec!["", "", "", "", r"\", r"\\", "c:", r"C:\", r"\\?\C:\", r"\\?\UNC\", r"\\.\", "S:/", r"N:\"];
    let names = vec![
        ".",
        "..",
        "",
        "work space",
        "WORKSP~1",
        "WORKSP~2",
        "SRC",
        "app.ts",
        ".Env",
        "env~1",
        "GIT~1",
        "in",
        "out",
        "up",
        "share",
        "mapped",
        "loop",
        "private",
        "key",
        "new",
        ".env.",
        ".env::$DATA",
        "nul",
        "DOTTED~1",
    ];
    let steps = prop::collection::vec((prop::sample::select(names), r"[\\/]"), 0..6);
    (prop::sample::select(starts), steps).prop_map(|(start, steps)| {
        steps.iter().fold(start.to_owned(), |text, (name, separator)| text + name + separator)
    })
}

/// The properties below would also hold of rules that refused everything.
#[test]
fn the_spellings_are_often_accepted_and_often_refused() {
    let mut runner = proptest::test_runner::TestRunner::new(crate::seeded());
    let texts = (0..1000).map(|_| spelling().new_tree(&mut runner).unwrap().current());
    let accepted = texts.filter(|text| resolve(text).is_ok()).count();
    assert!((100..900).contains(&accepted), "{accepted}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..crate::seeded() })]

    /// So a comparison with the root, or of a name with the secret list, judges the file that would open.
    #[test]
    fn a_resolved_path_holds_no_link_and_no_alias(text in spelling()) {
        let Ok(path) = resolve(&text) else { return Ok(()) };
        let mut step = path.root();
        let mut found = look(&step);
        for name in path.names() {
            if !matches!(found, Found::Entry(_)) {
                break;
            }
            step = step.child(name);
            found = look(&step);
            prop_assert!(!matches!(&found, Found::Entry(stored) if stored != name), "{step} is an alias");
        }
        prop_assert!(matches!(found, Found::Entry(_) | Found::Nothing), "{step} leads elsewhere");
        prop_assert_eq!(resolve(&path.to_string()), Ok(path));
    }

    #[test]
    fn letter_case_and_slashes_change_nothing(text in spelling()) {
        let shown = |text: &str| resolve(text).map(|path| (path.starts_with(&root()), path.to_string().to_lowercase()));
        prop_assert_eq!(shown(&text.to_uppercase().replace('/', r"\")), shown(&text));
    }

    #[test]
    fn whatever_is_accepted_is_plain_and_survives_every_form(text in r#"([cC]:[\\/])?[a%#é😀 .:\\/?*~$\[]{0,10}"#) {
        let Ok(path) = root().join(&text) else { return Ok(()) };
        let plain = path.to_string();
        prop_assert!(plain[1..].starts_with(r":\") && !plain[2..].contains([':', '/', '?', '*']));
        prop_assert!(![r"\\", r".\", r" \"].iter().any(|odd| plain.contains(odd)) && !plain.ends_with(['.', ' ']));
        prop_assert_eq!(DrivePath::parse(&path.verbatim()), Ok(path.clone()));
        prop_assert_eq!(DrivePath::from_uri(&path.to_uri()), Some(path));
    }
}
