#!/usr/bin/env python3
"""Install each built package in an empty home, ask it for references, and gate a repository."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from inventory import ROOT

QUERIES = {"Cart.add": 2, "with_tax": 4}
Command = list[str | Path]


def _archive(dist: Path, home: Path) -> Command:
    shutil.unpack_archive(next(dist.glob("*.tar.gz")), home, filter="data")
    return [next(home.glob("glovebox-*/glovebox*"))]


def _pipx(dist: Path, _: Path) -> Command:
    return ["pipx", "run", "--spec", next(dist.glob("*.whl")), "glovebox"]


def _uvx(dist: Path, _: Path) -> Command:
    return ["uvx", "--offline", "--from", next(dist.glob("*.whl")), "glovebox"]


def _npx(dist: Path, _: Path) -> Command:
    return ["npx", "--offline", "--yes", "--package", next(dist.glob("*.npm.tgz")), "glovebox"]


WAYS: dict[str, Callable[[Path, Path], Command]] = {
    "archive": _archive,
    "pipx": _pipx,
    "uvx": _uvx,
    "npx": _npx,
}


def _reference_counts(glovebox: Command, project: Path, env: dict[str, str]) -> dict[str, object]:
    serve = [*glovebox, "serve", "--offline", "--structured"]
    pipe = subprocess.PIPE
    with subprocess.Popen(serve, cwd=project, env=env, stdin=pipe, stdout=pipe, text=True) as host:

        def send(message: dict[str, object]) -> None:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=host.stdin, flush=True)

        def count(symbol: str) -> object:
            call = {"name": "lsp_references", "arguments": {"symbol": symbol}}
            send({"id": symbol, "method": "tools/call", "params": call})
            answer = json.loads(next(replies))["result"]["structuredContent"]
            return answer["total"] if answer.get("complete") else answer

        replies = iter(host.stdout or ())
        client = {"name": "smoke", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        send({"id": 0, "method": "initialize", "params": hello})
        next(replies)
        send({"method": "notifications/initialized"})
        return {symbol: count(symbol) for symbol in QUERIES}


def works(way: str, dist: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "shop")
        home.mkdir()
        shutil.copytree(ROOT / "examples" / "shop", project)
        env = {name: value for name, value in os.environ.items() if "GLOVEBOX" not in name}
        env |= {"HOME": str(home), "GLOVEBOX_RUNTIME_DIR": str(Path(scratch, "run"))}
        glovebox = WAYS[way](dist, home)
        try:
            counts = _reference_counts(glovebox, project, env)
            gate = subprocess.run([*glovebox, "gate"], cwd=project, env=env, check=False)
        finally:
            subprocess.run([*glovebox, "daemon", "stop"], cwd=home, env=env, check=False)
    print(f"{way}: references {counts}, gate exit {gate.returncode}")
    return counts == QUERIES and gate.returncode == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dist", type=Path, default=ROOT / "target" / "dist", metavar="DIR")
    parser.add_argument("--only", action="append", choices=WAYS)
    args = parser.parse_args()
    outcomes = [works(way, args.dist.resolve()) for way in args.only or WAYS]
    sys.exit(0 if all(outcomes) else 1)
