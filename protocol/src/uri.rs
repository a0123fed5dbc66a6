//! Paths as `file:` URIs.

use std::path::{Path, PathBuf, is_separator};

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode,
};
use url::Url;

use crate::drive_path::DrivePath;

/// Everything but unreserved characters: lsp-types rejects some that `url` leaves, such as `[`.
pub(crate) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What a URL's parser would drop, or take for the end of the path.
pub(crate) const MISREAD: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?');
/// It also takes a backslash for a slash, as only Windows does.
const MISREAD_ON_UNIX: &AsciiSet = &MISREAD.add(b'\\');

/// A file has no query and no fragment, so all that follows the host is its path.
pub(crate) fn parse(uri: &str, misread: &'static AsciiSet) -> Option<Url> {
    Url::parse(&utf8_percent_encode(uri, misread).to_string()).ok().filter(|url| url.scheme() == "file")
}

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
    // An answer holds thousands of URIs, and nearly all need no parser.
    let is_plain = |path: &&str| {
        path.starts_with('/')
            && !path.contains("./")
            && !path.ends_with('.')
            && !path.contains("//")
            && path.bytes().all(|it| it.is_ascii_alphanumeric() || b"/._-".contains(&it))
    };
    uri.strip_prefix("file://")
        .filter(is_plain)
        .map(PathBuf::from)
        .or_else(|| parse(uri, MISREAD_ON_UNIX)?.to_file_path().ok())
}

/// The local paths that an MCP host may mean by a root's URI. Some hosts put `file://` before the path as
/// it is, so `%20` is either a space or those three characters. No reading lies above another.
pub fn readings(uri: &str) -> Vec<PathBuf> {
    let Some(literal) = after_host(uri) else { return Vec::new() };
    let climbs = |name: &str| {
        let decoded = percent_decode_str(name).decode_utf8_lossy();
        decoded != name && decoded.split(is_separator).any(|step| ["", ".", ".."].contains(&step))
    };
    let decoded = percent_decode_str(literal).decode_utf8().ok();
    let decoded = decoded.filter(|decoded| decoded != literal && !literal.split(is_separator).any(climbs));
    decoded.as_deref().into_iter().chain([literal]).filter_map(absolute).collect()
}

fn after_host(uri: &str) -> Option<&str> {
    fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
        text.split_at_checked(start.len())
            .filter(|(head, _)| head.eq_ignore_ascii_case(start))
            .map(|split| split.1)
    }
    let local = after(uri, "file://localhost").filter(|path| path.starts_with('/'));
    local.or(after(uri, "file://")).or(after(uri, "file:"))
}

/// `None` also for what starts with another machine's name.
fn absolute(text: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        let path = DrivePath::parse(text.strip_prefix('/').unwrap_or(text)).ok()?;
        return Some(path.to_string().into());
    }
    text.starts_with('/').then(|| text.into())
}

#[cfg(all(test, unix))]
proptest::proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_short_way_agrees_with_the_parser(uri in r"file://(/(a|\.){0,3}){1,4}") {
        let parsed = parse(&uri, MISREAD_ON_UNIX).and_then(|url| url.to_file_path().ok());
        proptest::prop_assert_eq!(to_path(&uri).map(PathBuf::into_os_string), parsed.map(PathBuf::into_os_string));
    }
}
