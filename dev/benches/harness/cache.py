"""What is slow to make and safe to reuse, kept outside the repository."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .shell import note

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "glovebox-bench"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def directory(name: str, key: str, build: Callable[[Path], None]) -> Path:
    """A directory that `build` fills, again whenever `key` changes."""
    path = HOME / name
    # Built in place, as a virtual environment cannot move; the stamp marks a finished build.
    stamp = path.with_name(path.name + ".ready")
    if not (path.is_dir() and stamp.is_file() and stamp.read_text() == key):
        note(f"preparing {path}")
        stamp.unlink(missing_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        build(path)
        stamp.write_text(key)
    return path


def store(path: Path, content: object) -> None:
    """Writes JSON so that no reader finds half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_text(json.dumps(content))
    partial.replace(path)


def value(name: str, compute: Callable[[], object]) -> Any:
    """The JSON form of what `compute` returns; `name` must cover all that it depends on."""
    path = HOME / f"{name}.json"
    if not path.is_file():
        note(f"computing {path}")
        store(path, compute())
    return json.loads(path.read_text())
