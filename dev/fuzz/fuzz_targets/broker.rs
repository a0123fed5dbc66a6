//! Whatever a provider's memory holds, the broker reads an absolute path from it or none, and that path
//! leads where the kernel's reading of those bytes would.
#![no_main]

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let spelled =
        bytes.iter().position(|byte| *byte == 0).map(|end| &bytes[..end]).filter(|it| !it.is_empty());
    let path = jail_helper::path_in(bytes, || Some("/base".into()));
    assert_eq!(path.is_some(), spelled.is_some());
    // A descriptor of a pipe has such a name.
    let from_pipe = jail_helper::path_in(bytes, || Some(PathBuf::from("pipe:[1]")));
    assert!(from_pipe.is_none_or(|own| Some(own) == path));
    let Some((path, spelled)) = path.zip(spelled) else { return };
    let base = (spelled[0] != b'/').then_some(&b"base"[..]);
    let steps = spelled.split(|byte| *byte == b'/').filter(|step| !step.is_empty() && *step != b".");
    let expected = Vec::from_iter(base.into_iter().chain(steps)).join(&b'/');
    assert_eq!(path.as_os_str().as_bytes(), [b"/", &expected[..]].concat());
});
