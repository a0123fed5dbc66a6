// JSON-RPC with LSP's framing, on the standard streams.

/** @param {(message: { id?: number | string, method: string, params: unknown }) => void} receive */
export function listen(receive) {
  /** @type {number | undefined} */
  let length;
  let header = "";
  process.stdin.on("readable", () => {
    for (let chunk; (chunk = process.stdin.read(length ?? 1)) !== null; ) {
      if (length !== undefined) {
        [length, header] = [undefined, ""];
        receive(JSON.parse(chunk.toString()));
      } else if ((header += chunk).endsWith("\r\n\r\n")) {
        length = Number(/Content-Length: *(\d+)/i.exec(header)?.[1]);
      }
    }
  });
}

/** @param {object} message */
export function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}
