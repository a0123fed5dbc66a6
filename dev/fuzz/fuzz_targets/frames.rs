//! Any stream gives frames within the limit, or an error.
#![no_main]

use protocol::frame;

const LIMIT: u64 = 64;

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let mut rest = stream;
    while let Ok(Some(body)) = frame::read_blocking(&mut rest, LIMIT) {
        assert!(body.len() as u64 <= LIMIT);
        assert!(stream[..stream.len() - rest.len()].ends_with(&body));
    }
});
