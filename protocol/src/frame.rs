//! `Content-Length` framing, shared by LSP, the inspector and the daemon's socket.

use std::io::{self, BufRead, Read};

use serde::Serialize;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// All headers of a frame together.
const MAX_HEADER_BYTES: u64 = 1024;

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = serde_json::to_vec(message)?;
    let mut frame = format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes();
    frame.extend(body);
    Ok(frame)
}

/// Reads one frame's body, or `None` where the stream ends between frames.
pub async fn read(input: &mut (impl AsyncBufRead + Unpin), limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut header = Vec::new();
    let mut bounded = AsyncReadExt::take(&mut *input, MAX_HEADER_BYTES);
    while !is_whole(&header) && bounded.read_until(b'\n', &mut header).await? > 0 {}
    let Some(length) = body_length(&header, limit)? else { return Ok(None) };
    // The buffer grows with what arrives, not with what the header claims.
    let mut body = Vec::new();
    AsyncReadExt::take(input, length).read_to_end(&mut body).await?;
    whole_body(body, length)
}

/// [`read`], for a blocking stream.
pub fn read_blocking(input: &mut impl BufRead, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut header = Vec::new();
    let mut bounded = Read::take(&mut *input, MAX_HEADER_BYTES);
    while !is_whole(&header) && bounded.read_until(b'\n', &mut header)? > 0 {}
    let Some(length) = body_length(&header, limit)? else { return Ok(None) };
    let mut body = Vec::new();
    Read::take(input, length).read_to_end(&mut body)?;
    whole_body(body, length)
}

fn is_whole(header: &[u8]) -> bool {
    header.ends_with(b"\r\n\r\n")
}

fn body_length(header: &[u8], limit: u64) -> io::Result<Option<u64>> {
    if header.is_empty() {
        return Ok(None);
    }
    let length = String::from_utf8_lossy(header)
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.eq_ignore_ascii_case("content-length"))
        .and_then(|(_, value)| value.trim().parse::<u64>().ok())
        .filter(|_| is_whole(header))
        .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "a malformed frame header"))?;
    if length > limit {
        let cause = format!("a frame of {length} bytes, over the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(Some(length))
}

fn whole_body(body: Vec<u8>, length: u64) -> io::Result<Option<Vec<u8>>> {
    if body.len() as u64 != length {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "a frame that ends early"));
    }
    Ok(Some(body))
}
