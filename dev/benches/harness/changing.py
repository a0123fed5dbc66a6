"""A generated project, the changes that it undergoes, and the answers that must follow."""

import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .product import Host
from .project import git
from .shell import note


class Sources(NamedTuple):
    """In each text, `#` stands for a version."""

    suffix: str
    main: str
    module: str
    user: str
    config: tuple[str, str]
    package: str


# What `main` imports. One hover over `seen` shows the version of each.
IMPORTS = ("inner", "outer", "fleeting", "branch", "aliased", "dep")
SEEN = ", ".join(("'v#'", *IMPORTS))
SPECIFIERS = ("./inner", "../outer", "./fleeting", "./branch", "aliased", "dep")
SOURCES = {
    "typescript": Sources(
        "ts",
        "".join(
            f"import {{ value as {name} }} from '{specifier}';\n"
            for name, specifier in zip(IMPORTS, SPECIFIERS, strict=True)
        )
        + f"export const seen = [{SEEN}] as const;\nexport function target() {{}}\n",
        "export declare const value: 'v#';\n",
        "import { target } from '@main';\n",
        (
            "tsconfig.json",
            '{"compilerOptions": {"paths": '
            '{"aliased": ["./alt#/aliased.ts"], "@main": ["./src/main.ts"]}}}',
        ),
        "node_modules/dep/index.d.ts",
    ),
    "python": Sources(
        "py",
        "".join(f"from {name} import value as {name}\n" for name in IMPORTS)
        + f"seen = ({SEEN})\ndef target(): ...\n",
        "from typing import Literal\nvalue: Literal['v#'] = 'v#'\n",
        "from main import target\n",
        ("ty.toml", "[environment]\nextra-paths = ['alt#']\n"),
        ".venv/lib/python3.11/site-packages/dep/__init__.py",
    ),
}
SAVED = ("src/main", "src/inner", "outer")
USERS = ("src/user", "user", "new/user")


class Project:
    def __init__(self, root: Path, language: str, with_secrets: bool) -> None:
        self.root = root
        self._sources = SOURCES[language]
        self._git_dir = root / ".git" if with_secrets else root.with_suffix(".git")
        self._versions: dict[str, int] = {}
        self._users: set[str] = set()
        self._clock = 10_000
        (root / self._sources.package).parent.parent.mkdir(parents=True)
        if with_secrets:
            self._write(".env", "KEY=1\n")
        if language == "python":
            self._write(".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.0\n")
        self._git("init", "-q")
        for version in (1, 2):
            for stem in (f"alt{version}/aliased", "src/branch"):
                self._write(self._file(stem), self._sources.module, version)
            self._git("checkout", "-qb", f"b{version}")
            self._git("add", "src")
            self._git("commit", "-qm", "version")
        for stem in SAVED:
            self._save(stem, "in place")
        self._switch_branch()
        self._configure()

    def saves(self) -> list[Callable[[], None]]:
        ways = ("in place", "rename over", "keep time")
        return [partial(self._save, stem, way) for stem in SAVED for way in ways]

    def other_changes(self) -> list[Callable[[], None]]:
        users = [partial(self._toggle_user, stem) for stem in USERS]
        return [*users, self._toggle_module, self._switch_branch, self._configure, self._install]

    def is_fresh(self, host: Host) -> bool:
        main = self._file("src/main")
        hover = host.call("lsp_hover", {"file": main, "symbol": "seen"})
        references = host.call("lsp_references", {"file": main, "symbol": "target"})
        seen = list(map(int, re.findall(r'"v(\d+)"', hover.get("contents", ""))))
        versions = [self._versions[name] for name in ("main", *IMPORTS) if name in self._versions]
        files = {at["file"] for at in references.get("locations", ())}
        fresh = seen == versions and files == {main, *self._users} and references["complete"]
        if not fresh:
            note(f"stale: expected {versions} and {self._users}; got {hover} and {references}")
        return bool(fresh)

    def _git(self, *args: str) -> None:
        git(self.root, "--git-dir", str(self._git_dir), "--work-tree", ".", *args)

    def _file(self, stem: str) -> str:
        return f"{stem}.{self._sources.suffix}"

    def _write(self, file: str, text: str, version: int = 0) -> None:
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).write_text(text.replace("#", str(version)))

    def _advance(self, name: str) -> int:
        self._clock += 1
        self._versions[name] = self._clock
        return self._clock

    def _alternate(self, name: str) -> int:
        self._versions[name] = 2 if self._versions.get(name) == 1 else 1
        return self._versions[name]

    def _save(self, stem: str, way: str) -> None:
        file = self._file(stem)
        path = self.root / file
        text = self._sources.main if path.stem == "main" else self._sources.module
        before = path.stat() if way == "keep time" else None
        written = f"{file}.tmp" if way == "rename over" else file
        self._write(written, text, self._advance(path.stem))
        if written != file:
            (self.root / written).replace(path)
        if before:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def _toggle_module(self) -> None:
        file = self._file("src/fleeting")
        if self._versions.pop("fleeting", None):
            (self.root / file).unlink()
        else:
            self._write(file, self._sources.module, self._advance("fleeting"))

    def _toggle_user(self, stem: str) -> None:
        file = self._file(stem)
        self._users ^= {file}
        if file in self._users:
            self._write(file, self._sources.user)
        elif stem.startswith("new/"):
            shutil.rmtree(self.root / "new")
        else:
            (self.root / file).unlink()

    def _switch_branch(self) -> None:
        self._git("checkout", "-q", f"b{self._alternate('branch')}")

    def _configure(self) -> None:
        self._write(*self._sources.config, self._alternate("aliased"))

    def _install(self) -> None:
        if "dep" in self._versions:
            shutil.rmtree((self.root / self._sources.package).parent)
        self._write(self._sources.package, self._sources.module, self._advance("dep"))
