//! The one way in which a file's bytes become text, so that every tool agrees about a file.

use std::borrow::Cow;

use encoding_rs::UTF_8;

/// Like git, this looks for a NUL only near the start.
const BINARY_SIGN_BYTES: usize = 8000;

pub struct Decoded<'a> {
    /// Without a byte order mark.
    pub text: Cow<'a, str>,
    /// Bytes that encode no character were replaced.
    pub is_lossy: bool,
    /// Otherwise it is UTF-16, which can be read but is never written.
    pub is_utf8: bool,
}

/// Takes the bytes for UTF-8, unless a byte order mark says UTF-16.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, is_lossy) = UTF_8.decode(bytes);
    Decoded { text, is_lossy, is_utf8: encoding == UTF_8 }
}

/// Judges a file that is not source code by its decoded text. Source code is never binary, or one NUL
/// would hide a file from every search.
pub fn is_binary(text: &str) -> bool {
    text.bytes().take(BINARY_SIGN_BYTES).any(|byte| byte == 0)
}
