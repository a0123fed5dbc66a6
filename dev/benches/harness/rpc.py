"""A minimal JSON-RPC client over a child's stdio. Both sides of a comparison use it."""

import json
import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from .shell import BenchError

TIMEOUT_SECONDS = 180
CHUNK_BYTES = 1 << 20
CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class Connection:
    """One thread and no queue, so that a timing holds little but the server's own work."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        framing: Literal["headers", "lines"],
        cwd: Path,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.last_message_bytes = 0
        # When the last reply had arrived whole, before it was parsed.
        self.last_reply_time = 0.0
        self._name = " ".join(map(str, argv))
        self._framing = framing
        self._inbox = bytearray()
        self._outbox = bytearray()
        self._replies: dict[int, dict[str, Any]] = {}
        self._last_id = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=self._log, bufsize=0
            )
        except OSError as error:
            raise BenchError(f"`{self._name}`: {error}") from error
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self._stdin, self._stdout = self._child.stdin, self._child.stdout
        # A blocking write would deadlock with a server that is itself waiting to write.
        os.set_blocking(self._stdin.fileno(), False)

    @property
    def pid(self) -> int:
        return self._child.pid

    def answer(self, method: str, params: Any) -> object:
        """The result for a request from the server."""
        del method, params
        return None

    def hear(self, method: str, params: Any) -> None:
        """Takes a notification from the server."""
        del method, params

    def notify(self, method: str, params: object) -> None:
        self._queue({"method": method, "params": params})

    def request(self, method: str, params: object) -> Any:
        self._last_id += 1
        self._queue({"id": self._last_id, "method": method, "params": params})
        self.run_until(lambda: self._last_id in self._replies)
        reply = self._replies.pop(self._last_id)
        if "error" in reply:
            raise self._failure(f"refused {method}: {reply['error']}")
        return reply["result"]

    def run_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not done():
            writers = [self._stdin] if self._outbox else []
            wait = max(0, deadline - time.monotonic())
            readable, writable, _ = select.select([self._stdout], writers, [], wait)
            if time.monotonic() > deadline:
                raise self._failure(f"gave no answer in {TIMEOUT_SECONDS} s")
            if readable:
                self._read()
            if writable:
                self._write()

    def close(self) -> None:
        self._stdin.close()
        self._stdout.close()
        try:
            self._child.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def encode(self, message: dict[str, object]) -> bytes:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        if self._framing == "headers":
            return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        return body + b"\n"

    def decode(self, message: Any) -> Any:
        """A message as JSON-RPC has it."""
        return message

    def _queue(self, message: dict[str, object]) -> None:
        self._outbox += self.encode(message)

    def _write(self) -> None:
        try:
            del self._outbox[: os.write(self._stdin.fileno(), self._outbox)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            raise self._failure("closed its input") from None

    def _read(self) -> None:
        chunk = os.read(self._stdout.fileno(), CHUNK_BYTES)
        if not chunk:
            raise self._failure("closed its output")
        arrived = time.perf_counter()
        self._inbox += chunk
        while (body := self._next_body()) is not None:
            self.last_message_bytes = len(body)
            try:
                message = self.decode(json.loads(body))
            except ValueError:
                raise self._failure(f"wrote something other than JSON: {body[:200]!r}") from None
            if "method" not in message:
                self._replies[message["id"]] = message
                self.last_reply_time = arrived
            elif "id" in message:
                result = self.answer(message["method"], message.get("params"))
                self._queue({"id": message["id"], "result": result})
            else:
                self.hear(message["method"], message.get("params"))

    def _next_body(self) -> bytes | None:
        separator = b"\r\n\r\n" if self._framing == "headers" else b"\n"
        found = self._inbox.find(separator)
        if found < 0:
            return None
        start, end = 0, found + len(separator)
        if self._framing == "headers":
            length = CONTENT_LENGTH.search(self._inbox[:found])
            if length is None:
                raise self._failure("sent a frame with no length")
            start, end = end, end + int(length[1])
            if len(self._inbox) < end:
                return None
        body = bytes(self._inbox[start:end])
        del self._inbox[:end]
        return body

    def _failure(self, what: str) -> BenchError:
        self._log.seek(0)
        said = self._log.read()[-2000:].decode(errors="replace")
        return BenchError(f"`{self._name}` {what}\n{said}".rstrip())
