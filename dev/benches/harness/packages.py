"""Fetch pinned packages through npm and pip, so that the user's mirrors apply."""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from . import cache
from .shell import output


def unpack_npm(spec: str, target: Path) -> None:
    _unpack(target, "npm", "pack", "--ignore-scripts", spec)


def unpack_sdist(spec: str, target: Path) -> None:
    name = spec.partition("==")[0]
    _unpack(target, sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, spec)


def _unpack(target: Path, *download: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output(*download, cwd=Path(scratch))
        (archive,) = Path(scratch).iterdir()
        unpacked = Path(scratch, "unpacked")
        with tarfile.open(archive) as tar:
            tar.extractall(unpacked, filter="data")
        (top,) = unpacked.iterdir()
        shutil.copytree(top, target, dirs_exist_ok=True)


def make_venv(path: Path, specs: tuple[str, ...]) -> None:
    output(sys.executable, "-m", "venv", "--without-pip", path)
    pip = (sys.executable, "-m", "pip", "--python", path / "bin" / "python")
    output(*pip, "install", "--no-deps", "--only-binary", ":all:", *specs)


def npm_tool(name: str, version: str) -> Path:
    """The directory of a package that has no dependencies."""
    spec = f"{name}@{version}"
    return cache.directory(f"tools/{name}", spec, lambda path: unpack_npm(spec, path))
