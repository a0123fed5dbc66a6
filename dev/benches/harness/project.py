"""A prepared repository, and places in it."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from .shell import output

Language = Literal["typescript", "python", "vue", "web", "go", "rust", "cpp", "java"]
SUFFIXES = {
    "typescript": (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
    "python": (".py", ".pyi"),
    "vue": (".vue", ".ts", ".js"),
    "web": (".svelte", ".astro", ".ts", ".js"),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
    "cpp": (".c", ".h", ".cpp"),
}


class Place(NamedTuple):
    """As glovebox counts: relative to the root, from 1, in UTF-16 units."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def git(root: Path, *args: str) -> str:
    # The user's hooks, ignore rules and signing must not shape a corpus.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    settings = ("user.name=bench", "user.email=bench@example.invalid", "gc.auto=0")
    flags = [flag for setting in settings for flag in ("-c", setting)]
    return output("git", *flags, *args, cwd=root, env=env)


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, breaks only where LSP does."""
    return re.split(r"\r\n|\r|\n", text)


class Project:
    def __init__(self, name: str, language: Language, root: Path, recipe: str) -> None:
        self.name = name
        self.language = language
        self.root = root
        self.recipe = recipe

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of every tracked source file of the project's language."""
        return {
            file: (self.root / file).read_bytes().decode("utf-8-sig", errors="replace")
            for file in git(self.root, "ls-files", "-z").split("\0")
            if file.endswith(SUFFIXES[self.language])
        }

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the tracked files and with the dependencies beside them."""
        return git(self.root, "rev-parse", "HEAD^{tree}").strip() + self.recipe

    def files_holding(self, name: str) -> list[str]:
        word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        return [file for file, text in self.sources.items() if name in text and word.search(text)]

    def line_at(self, place: Place) -> str:
        lines = split_lines(self.sources[place.file])
        return lines[place.line - 1].strip() if 0 < place.line <= len(lines) else "(no such line)"
