//! Lines lose only their endings, and no column splits a character.
#![no_main]

use protocol::position::{byte_offset, lines, utf16_len};

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (column, text) = (u32::from(input.0), input.1);
    assert_eq!(lines(text).collect::<Vec<_>>().join("\n"), text.replace("\r\n", "\n").replace('\r', "\n"));
    for line in lines(text) {
        let before = &line[..byte_offset(line, column)];
        assert!(utf16_len(before) <= column);
        assert_eq!(byte_offset(line, utf16_len(before)), before.len());
    }
});
