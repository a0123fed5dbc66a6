"""What a task is made of, and the checks of its outcome."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..applications import oracle
from ..project import Project, git
from ..shell import BenchError

# An MCP tool with its arguments, or a shell command.
Step = tuple[str, dict[str, object]] | str
# Takes the project as a contender left it, and all that it was told. Says what is wrong.
Check = Callable[[Project, str], list[str]]


class Task(NamedTuple):
    name: str
    application: str
    glovebox: tuple[Step, ...]
    serena: tuple[Step, ...]
    grep: tuple[Step, ...]
    check: Check
    # An uncommitted edit that comes first: a file, a text in it, and what replaces that.
    edit: tuple[str, str, str] | None = None


def says(expected: Callable[[Project], list[str]]) -> Check:
    """The answers hold each text, as often as it is expected."""

    def check(project: Project, told: str) -> list[str]:
        wanted = Counter(expected(project))
        if not wanted:
            raise BenchError("a task expects nothing")
        return [f"lacks {text!r}" for text, times in wanted.items() if told.count(text) < times]

    return check


def matches(project: Project, pattern: str) -> list[tuple[str, str, str]]:
    """The file, number and text of each committed line that matches."""
    rows = git(project.root, "grep", "-nE", pattern, "HEAD", "--", "*.py", "*.ts").splitlines()
    parts = (row.split(":", 3) for row in rows)
    return [(file, line, text.strip()) for _, file, line, text in parts]


def lines_of(project: Project, place: str, pattern: str) -> list[str]:
    """The lines that a pattern spans in a file, which is named as `REVISION:FILE`."""
    found = re.search(pattern, git(project.root, "show", place), re.M | re.S)
    if not found:
        raise BenchError(f"{place} holds no {pattern}")
    return [line.strip() for line in found[0].splitlines() if line.strip()]


def compiles_with(changed: int) -> Check:
    """`tsc` finds no error, and so many paths differ from the commit."""

    def check(project: Project, _: str) -> list[str]:
        errors = [str(error) for error in oracle.errors_of(project, project.root / "tsconfig.json")]
        status = git(project.root, "status", "--porcelain", "--no-renames", "--", ":!.serena")
        paths = len(status.splitlines())
        return errors + ([] if paths == changed else [f"{paths} paths differ, not {changed}"])

    return check


def python_becomes(rewrite: Callable[[str], str]) -> Check:
    """Each Python file is the committed one so rewritten, but for white space."""

    def check(project: Project, _: str) -> list[str]:
        return [
            f"{file} is not as expected"
            for file, text in project.sources.items()
            if (project.root / file).read_text().split() != rewrite(text).split()
        ]

    return check
