//! Paths and their URIs.

use proptest::prelude::*;

use protocol::uri::*;
use std::path::{Path, PathBuf};

#[test]
fn only_local_files_are_paths() {
    assert_eq!(to_path("file://server/share/a.ts"), None);
    assert_eq!(to_path("untitled:/a.ts"), None);
    assert_eq!(to_path("file:///a/%5Bid%5D/b c.ts"), Some("/a/[id]/b c.ts".into()));
}

#[test]
fn no_character_ends_a_path() {
    for path in ["/a/#b/c", "/a/b?/c", "/a/b\\..\\c", "/a/b\tc", "/a/b ", "/a/100%"] {
        assert_eq!(to_path(&format!("file://{path}")), Some(path.into()));
    }
}

#[test]
fn a_root_is_read_as_encoded_and_as_it_stands() {
    for (uri, expected) in [
        ("file:///a/#b?c d", &["/a/#b?c d"][..]),
        ("FILE://localhost/a%20b", &["/a b", "/a%20b"]),
        ("file:/a/100%", &["/a/100%"]),
        ("file:///a/%FF", &["/a/%FF"]),
        ("file:///a/b/%2e%2E", &["/a/b/%2e%2E"]),
        ("file:///a/b%2F..", &["/a/b%2F.."]),
        ("file:///a/%2F", &["/a/%2F"]),
        ("file://server/a", &[]),
        ("file://localhost.example/a", &[]),
        ("file:a", &[]),
        ("vscode-remote://wsl/a", &[]),
    ] {
        assert_eq!(readings(uri), expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{uri}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn paths_survive_the_trip(names in prop::collection::vec("[a%#?\\[\\] é😀\\\\:|\t\n20.]{0,6}x", 1..5)) {
        let path = Path::new("/").join(names.join("/"));
        prop_assert_eq!(&readings(&from_path(&path))[0], &path);
        prop_assert_eq!(to_path(&from_path(&path)), Some(path));
    }

    #[test]
    fn no_reading_of_an_unencoded_path_is_shorter(names in prop::collection::vec("(%2e|%2F|%20|[a%#? ]){1,3}", 1..4)) {
        let path = Path::new("/").join(names.join("/"));
        let found = readings(&format!("file://{}", path.display()));
        prop_assert_eq!(found.last(), Some(&path));
        let is_deep = |found: &PathBuf| found.iter().count() > names.len() && found.iter().all(|name| name != "..");
        prop_assert!(found.iter().all(is_deep));
    }
}
