//! Git's conversion of line endings on the way into the index.

use gix::bstr::ByteSlice;
use messages::git::Endings;

/// `None` if the bytes stay as they are. `in_index` gives the content that the index has.
pub fn normalized(
    bytes: &[u8],
    endings: Endings,
    in_index: impl FnOnce() -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let converts = match endings {
        Endings::Kept => false,
        Endings::Normalized => bytes.contains_str("\r\n"),
        Endings::Auto => is_crlf_text(bytes) && !in_index().is_some_and(|staged| is_crlf_text(&staged)),
    };
    converts.then(|| bytes.replace("\r\n", "\n"))
}

fn is_crlf_text(bytes: &[u8]) -> bool {
    let pairs = bytes.find_iter("\r\n").count();
    if pairs == 0 || bytes.contains(&0) || bytes.find_iter("\r").count() > pairs {
        return false;
    }
    // DOS ends a text file with this byte.
    let text = bytes.strip_suffix(b"\x1a").unwrap_or(bytes).iter().filter(|byte| !b"\r\n".contains(byte));
    let odd =
        text.clone().filter(|byte| byte.is_ascii_control() && !b"\x08\t\x0c\x1b".contains(byte)).count();
    odd <= (text.count() - odd) / 128
}
