"""Small real projects in the languages whose servers come from the user's toolchain."""

import inspect
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import cache
from .project import Language, Project, git
from .shell import output

MUX = "golang-github-gorilla-mux-dev"
CRATES = {"walkdir": "2.5.0", "bzip2-sys": "0.1.13", "meshopt": "0.4.1"}


def _mux(root: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output("apt-get", "download", MUX, cwd=Path(scratch))
        (archive,) = Path(scratch).iterdir()
        output("dpkg-deb", "--extract", archive, scratch)
        source = Path(scratch, "usr/share/gocode/src/github.com/gorilla/mux")
        shutil.copytree(source, root, dirs_exist_ok=True)


def _crate(name: str, part: str, root: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        manifest = '[package]\nname = "a"\nedition = "2021"\n[lib]\npath = "a.rs"\n[dependencies]\n'
        Path(scratch, "Cargo.toml").write_text(f'{manifest}{name} = "={CRATES[name]}"\n')
        output("cargo", "vendor", cwd=Path(scratch))
        shutil.copytree(Path(scratch, "vendor", name, part), root, dirs_exist_ok=True)
    (root / ".cargo-checksum.json").unlink(missing_ok=True)


def _walkdir(root: Path) -> None:
    _crate("walkdir", "", root)
    # Unlike `fetch`, this also unpacks them.
    output("cargo", "metadata", "--format-version=1", cwd=root)


def write_database(root: Path, directory: Path) -> None:
    sources = sorted(path.name for path in root.iterdir() if path.suffix in (".c", ".cpp"))
    commands = [
        {"directory": str(root), "file": name, "arguments": ["cc", "-c", name]} for name in sources
    ]
    (directory / "compile_commands.json").write_text(json.dumps(commands))


def _bzip2(root: Path) -> None:
    _crate("bzip2-sys", "bzip2-1.0.8", root)
    write_database(root, root)


RECIPES: dict[str, tuple[Language, Callable[[Path], None]]] = {
    "mux": ("go", _mux),
    "walkdir": ("rust", _walkdir),
    "bzip2": ("cpp", _bzip2),
    "meshoptimizer": ("cpp", lambda root: _crate("meshopt", "vendor/src", root)),
}


def prepare(name: str) -> Project:
    language, fill = RECIPES[name]

    def build(root: Path) -> None:
        fill(root)
        git(root, "init", "--quiet", "--initial-branch=main")
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", f"Import {name}")

    recipe = cache.digest(inspect.getsource(sys.modules[__name__]))
    return Project(name, language, cache.directory(f"corpora/{name}", recipe, build), recipe)
