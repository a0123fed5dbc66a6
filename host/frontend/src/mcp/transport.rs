//! Lines of JSON on standard input and output. rmcp's own reader passes over a line that it cannot
//! parse, and the host then waits for ever. This one mends the line or answers it.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, Empty};

use super::malformed::{Envelope, mended};

const MAX_LINE_BYTES: usize = DEFAULT_MAX_LINE_LENGTH;

struct Lines<R, W: AsyncWrite> {
    input: BufReader<R>,
    output: AsyncRwTransport<RoleServer, Empty, W>,
    /// rmcp drops `receive` whenever it has something else to do, so the line so far is kept here.
    line: Vec<u8>,
    /// Set once the line is too long to keep.
    overlong: Option<Envelope>,
}

pub fn stdio() -> impl Transport<RoleServer, Error = io::Error> + 'static {
    let (input, output) = rmcp::transport::stdio();
    let output = AsyncRwTransport::new(tokio::io::empty(), output);
    Lines { input: BufReader::new(input), output, line: Vec::new(), overlong: None }
}

impl<R: AsyncRead + Unpin, W: AsyncWrite> Lines<R, W> {
    /// Reads to the end of a line. `None` is the end of the input.
    async fn read_line(&mut self) -> Option<()> {
        loop {
            let bytes = self.input.fill_buf().await.ok()?;
            if bytes.is_empty() {
                return (!self.line.is_empty() || self.overlong.is_some()).then_some(());
            }
            let end = bytes.iter().position(|&byte| byte == b'\n');
            let length = end.map_or(bytes.len(), |end| end + 1);
            self.line.extend_from_slice(&bytes[..length]);
            self.input.consume(length);
            if self.overlong.is_some() || self.line.len() > MAX_LINE_BYTES {
                self.overlong.get_or_insert_default().read(&std::mem::take(&mut self.line));
            }
            if end.is_some() {
                return Some(());
            }
        }
    }
}

/// A line's message, or else the reply that is due, if one is.
fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Option<Box<ServerJsonRpcMessage>>> {
    let text = mended(line);
    serde_json::from_str(&text).map_err(|error| {
        let error = match error.is_data() {
            true => {
                ErrorData::invalid_request("the message is no JSON-RPC request. Send one object a line", None)
            }
            false => ErrorData::parse_error(format!("the message is not valid JSON: {error}"), None),
        };
        let mut envelope = Envelope::default();
        envelope.read(text.as_bytes());
        envelope.reply(error).filter(|_| !text.trim().is_empty()).map(Box::new)
    })
}

impl<R, W> Transport<RoleServer> for Lines<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.read_line().await?;
            let reply = match self.overlong.take() {
                Some(envelope) => {
                    let cause =
                        format!("the message is longer than {} MiB. Send less at once", MAX_LINE_BYTES >> 20);
                    envelope.reply(ErrorData::invalid_request(cause, None))
                }
                None => match parse(&std::mem::take(&mut self.line)) {
                    Ok(message) => return Some(message),
                    Err(reply) => reply.map(|reply| *reply),
                },
            };
            if let Some(reply) = reply {
                // As a task, it is sent even if this future is dropped.
                tokio::spawn(self.output.send(reply)).await.ok()?.ok()?;
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.output.close()
    }
}
