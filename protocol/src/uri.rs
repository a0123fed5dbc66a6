//! Paths as `file:` URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use url::Url;

use crate::drive_path::DrivePath;

/// Everything but unreserved characters: lsp-types rejects some that `url` leaves, such as `[`.
pub(crate) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn from_path(absolute: &Path) -> String {
    if cfg!(windows)
        && let Some(path) = absolute.to_str().and_then(|text| DrivePath::parse(text).ok())
    {
        return path.to_uri();
    }
    format!("file://{}", percent_encode(absolute.as_os_str().as_encoded_bytes(), ESCAPED))
}

/// The local path that a URI names, if it names one.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        return DrivePath::from_uri(uri).map(|path| path.to_string().into());
    }
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_local_files_are_paths() {
        assert_eq!(to_path("file://server/share/a.ts"), None);
        assert_eq!(to_path("untitled:/a.ts"), None);
        assert_eq!(to_path("file:///a/%5Bid%5D/b c.ts"), Some("/a/[id]/b c.ts".into()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn paths_survive_the_trip(names in prop::collection::vec("[a%#?\\[\\] é😀\\\\:|\t\n20.]{0,6}x", 1..5)) {
            let path = Path::new("/").join(names.join("/"));
            prop_assert_eq!(to_path(&from_path(&path)), Some(path));
        }
    }
}
