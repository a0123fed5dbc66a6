#!/usr/bin/env python3
"""Install each built package in an empty home, ask it for references, and gate a repository."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bare
from inventory import ROOT
from system import FLOOR, MACHINE, OS

QUERIES = {"Cart.add": 2, "with_tax": 4}
Command = list[str | Path]


class Packages:
    """Those of one system, as their list of checksums names them."""

    def __init__(self, checksums: Path) -> None:
        self.name, self.is_musl = checksums.stem, checksums.stem.endswith("-musl")
        self._files = []
        for line in checksums.read_text(encoding="utf-8").splitlines():
            digest, name = line.split()
            self._files.append(checksums.with_name(name))
            if hashlib.sha256(self._files[-1].read_bytes()).hexdigest() != digest:
                sys.exit(f"{name} does not have the SHA-256 that {checksums.name} gives")

    def file(self, ending: str) -> Path:
        return next(file for file in self._files if file.name.endswith(ending))


def _archive(packages: Packages, home: Path) -> Command:
    shutil.unpack_archive(packages.file(".tar.gz"), home, filter="data")
    return [next(home.glob("glovebox-*/glovebox*"))]


def _program(name: str) -> str:
    """Windows starts a script, as npm's are, only by its whole name."""
    return shutil.which(name) or sys.exit(f"{name} is not on PATH")


def _pipx(packages: Packages, _: Path) -> Command:
    return [_program("pipx"), "run", "--spec", packages.file(".whl"), "glovebox"]


def _uvx(packages: Packages, _: Path) -> Command:
    return [_program("uvx"), "--offline", "--from", packages.file(".whl"), "glovebox"]


def _npx(packages: Packages, _: Path) -> Command:
    package = packages.file(".npm.tgz")
    return [_program("npx"), "--offline", "--yes", "--package", package, "glovebox"]


def _wheel_for_bare_root(packages: Packages, home: Path) -> Command:
    """uv judges the wheel's tag as it would on that system."""
    libc = "unknown-linux-musl" if packages.is_musl else f"manylinux_{FLOOR.replace('.', '_')}"
    install = (_program("uv"), "pip", "install", "--quiet", "--offline", "--no-cache")
    options = ("--python", sys.executable, "--python-platform", f"{MACHINE}-{libc}")
    subprocess.run([*install, *options, "--prefix", home, packages.file(".whl")], check=True)
    return [home / "bin/glovebox"]


def _npm_for_bare_root(packages: Packages, home: Path) -> Command:
    install = (_program("npm"), "install", "--silent", "--offline", "--no-audit", "--global")
    # npm rightly refuses a package for another C library than this machine's.
    options = ("--cache", home / "cache", "--prefix", home, f"--force={packages.is_musl}".lower())
    subprocess.run([*install, *options, packages.file(".npm.tgz")], check=True)
    return [home / "bin/glovebox"]


Way = Callable[[Packages, Path], Command]
HERE: dict[str, Way] = {"archive": _archive, "pipx": _pipx, "uvx": _uvx, "npx": _npx}
# These are installed here, and run where there is only the oldest glibc, or only musl.
BARE: dict[str, Way] = {
    "bare-archive": _archive,
    "bare-wheel": _wheel_for_bare_root,
    "bare-npm": _npm_for_bare_root,
}


def ways(packages: Packages) -> list[str]:
    if packages.is_musl:
        return ["archive", *BARE]
    return [*HERE, *BARE] if OS == "linux" else [*HERE]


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


def works(way: str, packages: Packages) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "shop")
        home.mkdir()
        shutil.copytree(ROOT / "examples" / "shop", project)
        env = {name: value for name, value in os.environ.items() if "GLOVEBOX" not in name}
        env |= {"HOME": str(home), "GLOVEBOX_RUNTIME_DIR": str(Path(scratch, "run"))}
        glovebox = (HERE | BARE)[way](packages, home)
        if way in BARE:
            glovebox = [*bare.entering(packages.is_musl, Path(scratch)), *glovebox]
        if OS == "windows":
            allow = [*glovebox, "grants", "allow", scratch, "--yes"]
            subprocess.run(allow, cwd=home, env=env, check=True)
        try:
            counts = _reference_counts(glovebox, project, env)
            gate = subprocess.run([*glovebox, "gate"], cwd=project, env=env, check=False)
        finally:
            # Revoking stops the daemon too.
            stop = ("grants", "revoke", scratch) if OS == "windows" else ("daemon", "stop")
            subprocess.run([*glovebox, *stop], cwd=home, env=env, check=False)
    print(f"{packages.name} {way}: references {counts}, gate exit {gate.returncode}")
    return counts == QUERIES and gate.returncode == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dist", type=Path, default=ROOT / "target" / "dist", metavar="DIR")
    parser.add_argument("--only", action="append", choices=HERE | BARE)
    args = parser.parse_args()
    built = map(Packages, sorted(args.dist.resolve().glob("*.sha256")))
    trials = [(way, it) for it in built for way in ways(it) if way in (args.only or [way])]
    if not trials:
        sys.exit(f"{args.dist} holds no package to try. Run dev/release/build.py")
    outcomes = [works(*trial) for trial in trials]
    sys.exit(0 if all(outcomes) else 1)
