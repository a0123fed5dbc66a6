"""The glovebox binary, with providers, configuration and a daemon of its own."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .lsp import Launch
from .rpc import TIMEOUT_SECONDS, Connection
from .shell import BenchError, note, output

# Each would add a root or an environment that the bare server does not get.
WITHHELD = (
    "GLOVEBOX_ROOTS",
    "SEMANTIC_JS_MCP_WORKSPACE_ROOTS",
    "TREE_SITTER_PROJECT_ROOT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
)
STOP_SECONDS = 10


class Host(Connection):
    """An MCP host's end of `glovebox serve`."""

    def initialize(self) -> None:
        client = {"name": "glovebox-bench", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.request("initialize", params)
        self.notify("notifications/initialized", {})

    def call(self, tool: str, arguments: Mapping[str, object]) -> Any:
        """The structured result; a tool's failure has an `error` field."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if "structuredContent" not in result:
            raise BenchError(f"{tool} {arguments} gave no structured result: {result}")
        return result["structuredContent"]


class Glovebox:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.scratch = scratch
        self._binary = binary
        self._env = {key: value for key, value in os.environ.items() if key not in WITHHELD}
        for name in ("data", "config", "runtime"):
            (scratch / name).mkdir(mode=0o700)
            self._env[f"GLOVEBOX_{name.upper()}_DIR"] = str(scratch / name)

    def run(self, *args: str | Path, exits: tuple[int, ...] = (0,)) -> str:
        return output(
            self._binary,
            *args,
            cwd=self.scratch,
            env=self._env,
            exits=exits,
            timeout=TIMEOUT_SECONDS,
        )

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """In a process group of its own, as a shell starts a job."""
        argv, pipe = (str(self._binary), *args), subprocess.PIPE
        return subprocess.Popen(argv, cwd=self.scratch, env=self._env, stdout=pipe, process_group=0)

    def provider(self, name: str, program: str) -> Path:
        pattern = f"data/providers/{name}-*/{program}"
        found = list(self.scratch.glob(pattern))
        if len(found) != 1:
            raise BenchError(f"`glovebox install` left {len(found)} matches for {pattern}")
        return found[0]

    def serve(self, root: Path, *flags: str) -> Host:
        return Host((self._binary, "serve", "--root", root, *flags), "lines", root, self._env)

    def for_editor(self) -> Launch:
        return Launch((self._binary, "lsp"), {}, {}, self._env)

    def call_cold(self, root: Path, tool: str, arguments: Mapping[str, object]) -> Any:
        """The first answer of processes that start for this call alone."""
        flags = ("--root", root, "--json", "--no-daemon")
        return self._json("call", tool, json.dumps(arguments), *flags)

    def status(self) -> Any:
        return self._json("daemon", "status", "--json")

    def stop_daemon(self) -> None:
        # Stopping a daemon that is not running may count as a failure; the status decides.
        self.run("daemon", "stop", exits=(0, 1))
        deadline = time.monotonic() + STOP_SECONDS
        while self.status()["running"]:
            if time.monotonic() > deadline:
                raise BenchError("the daemon is still running after `glovebox daemon stop`")
            time.sleep(0.02)

    def _json(self, *args: str | Path) -> Any:
        printed = self.run(*args, exits=(0, 1))
        try:
            return json.loads(printed)
        except ValueError:
            raise BenchError(f"glovebox {args} printed no JSON: {printed[:200]!r}") from None


@contextmanager
def installed(binary: Path) -> Iterator[Glovebox]:
    if not binary.is_file():
        raise BenchError(f"{binary} is missing: run `cargo build --release`, or pass --binary")
    # Not in the cache: a socket's path has to be short.
    with tempfile.TemporaryDirectory(prefix="gbb-", ignore_cleanup_errors=True) as scratch:
        glovebox = Glovebox(binary.resolve(), Path(scratch).resolve())
        try:
            note("installing providers")
            glovebox.run("install")
            yield glovebox
        finally:
            glovebox.stop_daemon()
