"""Runs the Windows binary under Wine, which has jobs and named pipes but enforces no container.

Usage: wine.py GLOVEBOX.EXE ESCAPE.EXE WINEPREFIX [TEST]...; `.ci/cross wine` makes all three.
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path
from typing import Any

BINARY, ESCAPE, PREFIX = (Path(argument).resolve() for argument in sys.argv[1:4])
ENVIRONMENT = {**os.environ, "WINEPREFIX": str(PREFIX), "WINEDEBUG": "-all"}
ROOT = PREFIX / "drive_c" / "My Projects" / "café"
WEAK = "--accept-weak-jail"
# Only turns a hang into a failure.
PATIENCE_SECONDS = 120
# After this long without a request, a provider has been suspended.
REST_SECONDS = 3
FILES = {
    "src/cart.rb": "def total_price\n  1\nend\n",
    "src/deep/use.rb": "puts total_price\n",
    ".env": "KEY=total_price\n",
    ".git/description": "",
    "../outside.txt": "",
}

Json = Any


def wine(*args: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["wine", *args],
        env=ENVIRONMENT,
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def glovebox(*args: str) -> Json:
    return json.loads(wine(BINARY, *args, "--json").stdout)


def providers() -> set[int]:
    return {provider["pid"] for provider in glovebox("daemon", "status")["providers"]}


def running() -> set[int]:
    """The Windows ids of the processes of glovebox in this prefix."""
    # It writes UTF-16.
    table = wine("wmic", "process", "get", "name,processid").stdout.replace("\0", "")
    rows = (line.split() for line in table.splitlines())
    return {int(row[1]) for row in rows if row[:1] == [BINARY.name]}


class Host:
    """An MCP host."""

    def __init__(self, *flags: str) -> None:
        self.server = subprocess.Popen(
            ["wine", BINARY, "serve", "--structured", *flags],
            env=ENVIRONMENT,
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()
        client = {"name": "test", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def listen(self) -> None:
        for line in self.server.stdout or ():
            self.lines.put(line)

    def send(self, **message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, **params: Json) -> Json:
        self.send(id=1, method=method, params=params)
        while "id" not in (reply := json.loads(self.lines.get(timeout=PATIENCE_SECONDS))):
            pass
        return reply["result"]

    def call(self, tool: str, **arguments: Json) -> Json:
        return self.request("tools/call", name=tool, arguments=arguments)["structuredContent"]

    def close(self) -> None:
        self.server.communicate(timeout=PATIENCE_SECONDS)


class UnderWine(unittest.TestCase):
    def setUp(self) -> None:
        shutil.rmtree(ROOT.parent, ignore_errors=True)
        for name, text in FILES.items():
            (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            (ROOT / name).write_text(text)
        self.addCleanup(glovebox, "daemon", "stop")

    def serve(self, *flags: str) -> Host:
        host = Host(*flags)
        self.addCleanup(host.close)
        return host

    def matches(self, host: Host) -> list[str]:
        found = host.call("search_text", pattern="total_price")
        self.assertIn("locations", found)
        self.assertIn("AppContainer", json.dumps(found), "an answer names what its jail lacks")
        return [f"{place['file']}:{place['line']}" for place in found["locations"]]

    def test_nothing_runs_in_a_weak_jail_unless_it_is_accepted(self) -> None:
        error = self.serve().call("search_text", pattern="total_price")["error"]
        self.assertEqual(error["code"], "JAIL_UNAVAILABLE")
        self.assertRegex(error["message"], f"AppContainer.*{WEAK}")
        self.assertEqual(glovebox("daemon", "status")["providers"], [])

        report = glovebox("doctor")
        outcomes = {probe["name"]: probe["outcome"] for probe in report["probes"]}
        self.assertFalse(report["ok"])
        for name in ("read a secret in the root", "connect to a named pipe", "end another process"):
            self.assertEqual(outcomes[name], "allowed", name)

    def test_hosts_share_a_daemon_whose_answers_follow_the_files(self) -> None:
        first, second = self.serve(WEAK), self.serve(WEAK)
        self.assertEqual(self.matches(first), ["src/cart.rb:1", "src/deep/use.rb:1"])
        (ROOT / "src/deep/use.rb").write_text("\nputs total_price\n")
        self.assertEqual(self.matches(second), ["src/cart.rb:1", "src/deep/use.rb:2"])
        status = glovebox("daemon", "status")
        self.assertEqual(status["connections"], 2)
        self.assertEqual([provider["name"] for provider in status["providers"]].count("inspect"), 1)

    def test_a_provider_that_was_suspended_answers_again(self) -> None:
        host = self.serve(WEAK)
        before = self.matches(host), providers()
        time.sleep(REST_SECONDS)
        self.assertEqual((self.matches(host), providers()), before)

    def test_killing_the_daemon_ends_its_jobs(self) -> None:
        self.matches(self.serve(WEAK))
        # A suspended provider cannot notice that its input has closed: only the job can end it.
        time.sleep(REST_SECONDS)
        jailed, daemon = providers(), glovebox("daemon", "status")["pid"]
        self.assertTrue(jailed and jailed <= running())
        self.assertEqual(wine("taskkill", "/f", "/pid", str(daemon)).returncode, 0)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while jailed & running():
            self.assertLess(time.monotonic(), deadline)

    def test_paths_are_judged_by_the_file_that_they_open(self) -> None:
        host = self.serve(WEAK)
        for file in (
            r"SRC\Cart.RB",
            "c:/my projects/café/src/cart.rb",
            r"\\?\C:\My Projects\café\src\cart.rb",
        ):
            self.assertEqual(host.call("read_code", file=file).get("file"), "src/cart.rb", file)
        short_name = wine("winepath", "--short", ".env").stdout.strip()
        self.assertIn("~", short_name)
        refused = {
            "PATH_IS_SECRET": [".ENV", short_name, r".GIT\description"],
            "PATH_OUTSIDE_WORKSPACE_BOUNDARY": [
                r"..\outside.txt",
                ".env.",
                ".env::$DATA",
                "NUL",
                "D:.env",
            ],
        }
        for code, files in refused.items():
            for file in files:
                self.assertEqual(host.call("read_code", file=file)["error"]["code"], code, file)

    def test_a_provider_gets_no_handle_or_variable_of_its_caller(self) -> None:
        suite = wine(ESCAPE, WEAK, BINARY)
        self.assertEqual(suite.returncode, 0, suite.stdout + suite.stderr)

    def test_consent_is_recorded_and_withdrawn(self) -> None:
        self.assertIn("--yes", wine(BINARY, "grants", "allow", ".").stderr)
        self.assertEqual(wine(BINARY, "grants", "allow", "--yes", ".").returncode, 0)
        self.assertIn(r"allowed in C:\My Projects", wine(BINARY, "grants", "list").stdout)
        self.assertEqual(wine(BINARY, "grants", "revoke", ".").returncode, 0)
        self.assertIn("no grants", wine(BINARY, "grants", "list").stdout)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
