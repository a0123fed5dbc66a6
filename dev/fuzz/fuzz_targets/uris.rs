//! A provider's URI gives an absolute path or none, and a path survives the trip through a URI.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use protocol::uri;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for uri in [text.to_string(), format!("file://{text}")] {
        assert!(uri::to_path(&uri).is_none_or(|path| path.is_absolute()));
    }
    let path = Path::new("/root").join(OsStr::from_bytes(bytes));
    if path.components().all(|part| part != Component::ParentDir) {
        assert_eq!(uri::to_path(&uri::from_path(&path)), Some(path));
    }
});
