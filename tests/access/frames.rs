//! The frames of a message.

use proptest::prelude::*;

use protocol::frame::*;
use std::io;

fn kind(mut input: &[u8]) -> io::ErrorKind {
    read_blocking(&mut input, 100).unwrap_err().kind()
}

#[test]
fn bad_frames_are_told_apart() {
    assert_eq!(kind(b"Content-Length: 101\r\n\r\n"), io::ErrorKind::FileTooLarge);
    assert_eq!(kind(b"Content-Length: 5\r\n\r\nab"), io::ErrorKind::UnexpectedEof);
    assert_eq!(kind(b"Content-Length: -1\r\n\r\n"), io::ErrorKind::InvalidData);
    assert_eq!(kind(&[b'x'; 5000]), io::ErrorKind::InvalidData);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn frames_survive_the_trip(messages in prop::collection::vec(".*", 0..5)) {
        let stream: Vec<u8> = messages.iter().flat_map(|m| encode(m).unwrap()).collect();
        let mut input = stream.as_slice();
        for message in &messages {
            let body = read_blocking(&mut input, 1 << 20).unwrap().unwrap();
            prop_assert_eq!(&serde_json::from_slice::<String>(&body).unwrap(), message);
        }
        prop_assert!(read_blocking(&mut input, 1 << 20).unwrap().is_none());
    }

    #[test]
    fn both_readers_agree_within_the_limit(input in "(Content-Length: ?[0-9]{1,2}|\r\n|\n|[a:]{0,9}){0,9}") {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let blocking = read_blocking(&mut input.as_bytes(), 8).map_err(|e| e.kind());
        let other = runtime.block_on(read(&mut input.as_bytes(), 8)).map_err(|e| e.kind());
        prop_assert_eq!(&blocking, &other);
        prop_assert!(blocking.ok().flatten().is_none_or(|body| body.len() <= 8));
    }
}
