//! A commit's text, in the encoding that its header names.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The names that iconv has, and the web's standard lacks or spells otherwise.
const LABELS: [(&str, &str); 9] = [
    ("latin-1", "iso-8859-1"),
    ("eucjp", "euc-jp"),
    ("euckr", "euc-kr"),
    ("euccn", "gbk"),
    ("cp932", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
    ("cp874", "windows-874"),
];

/// The text, and whether it is only like what was written.
pub fn decode(bytes: &[u8], label: Option<&[u8]>) -> (String, bool) {
    let label = label.map_or("utf-8".into(), |label| String::from_utf8_lossy(label).to_lowercase());
    let label = LABELS.iter().find(|(theirs, _)| *theirs == label).map_or(&*label, |(_, ours)| ours);
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        // The web reads Latin-1 as Windows does, and git does not.
        Some(encoding) if encoding == WINDOWS_1252 && !label.contains("1252") => {
            (encoding_rs::mem::decode_latin1(bytes).into_owned(), false)
        }
        // Git allows no NUL in a commit, so a header that names UTF-16 is wrong.
        Some(encoding) if encoding.output_encoding() == encoding => {
            let (text, is_garbled) = encoding.decode_without_bom_handling(bytes);
            (text.into_owned(), is_garbled)
        }
        _ => (UTF_8.decode_without_bom_handling(bytes).0.into_owned(), !bytes.is_ascii()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_is_read_as_its_header_says() {
        for (bytes, label, text, is_garbled) in [
            (&b"Gr\xf6\xdfe \x80"[..], Some("ISO-8859-1"), "Größe \u{80}", false),
            (b"\x80", Some("CP1252"), "€", false),
            (b"\xc9\xbd", Some("eucJP"), "表", false),
            (b"\x95\x5c", Some("SJIS"), "表", false),
            ("é".as_bytes(), None, "é", false),
            (b"\xe9", None, "\u{fffd}", true),
            (b"\xe9", Some("nonsense"), "\u{fffd}", true),
            (b"plain", Some("UTF-16"), "plain", false),
        ] {
            assert_eq!(super::decode(bytes, label.map(str::as_bytes)), (text.into(), is_garbled));
        }
    }
}
