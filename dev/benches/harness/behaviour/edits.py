"""Changes as runs of lines, so that several diffs of one file can be applied together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..shell import BenchError

HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


class Edit(NamedTuple):
    """Replaces the lines from `start` up to `end`, counted from 0."""

    file: str
    start: int
    end: int
    text: str


Change = tuple[Edit, ...]


def lines_of(text: str) -> list[str]:
    """With their ends, and broken only where git breaks them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def from_diff(diff: str) -> Change:
    edits: list[Edit] = []
    file, at, old_left, new_left = "", 0, 0, 0
    # The marker takes the line break from the line before it.
    rows = re.findall(r"([^\n]*)\n(\\[^\n]*\n)?", diff)
    for row in (text if marker else text + "\n" for text, marker in rows):
        if old_left or new_left:
            removed, added = row[0] != "+", row[0] != "-"
            if row[0] != " ":
                joins = bool(edits) and (edits[-1].file, edits[-1].end) == (file, at)
                run = edits.pop() if joins else Edit(file, at, at, "")
                edits.append(run._replace(end=at + removed, text=run.text + row[1:] * added))
            at, old_left, new_left = at + removed, old_left - removed, new_left - added
        elif hunk := HUNK.match(row):
            old_left, new_left = int(hunk[2] or 1), int(hunk[3] or 1)
            at = int(hunk[1]) - bool(old_left)
        elif row.startswith("--- a/"):
            file = row.removeprefix("--- a/").rstrip("\t\n")
        elif row.startswith(("--- ", "+++ ", "rename ")) and row.rstrip() != f"+++ b/{file}":
            raise BenchError(f"only a diff that edits plainly named files can be tested: {row}")
    return tuple(edits)


def batches(changes: Iterable[Change]) -> list[list[Change]]:
    """As few groups as come easily, in each of which no two changes touch one line."""
    groups: list[tuple[set[tuple[str, int]], list[Change]]] = []
    for change in changes:
        lines = {
            (edit.file, line)
            for edit in change
            for line in range(edit.start, max(edit.end, edit.start + 1))
        }
        group = next((group for group in groups if group[0].isdisjoint(lines)), None)
        if group is None:
            groups.append(group := (set(), []))
        group[0].update(lines)
        group[1].append(change)
    return [members for _, members in groups]


@contextmanager
def written(root: Path, texts: dict[str, str]) -> Iterator[None]:
    originals = {file: (root / file).read_bytes() for file in texts}
    try:
        for file, text in texts.items():
            (root / file).write_bytes(text.encode())
        yield
    finally:
        for file, content in originals.items():
            (root / file).write_bytes(content)


def texts_after(root: Path, changes: Sequence[Change]) -> dict[str, str]:
    files: dict[str, list[str]] = {}
    for edit in sorted((edit for change in changes for edit in change), reverse=True):
        if edit.file not in files:
            files[edit.file] = lines_of((root / edit.file).read_bytes().decode())
        files[edit.file][edit.start : edit.end] = [edit.text]
    return {file: "".join(lines) for file, lines in files.items()}
