"""Time hover and completion while typing, through `glovebox lsp` and on the bare server."""

import argparse
import random
import re
import time
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from . import bare, corpora, product, verdicts
from .lsp import LanguageServer
from .project import Project, split_lines
from .sampling import NOT_LIBRARY
from .shell import BenchError, note
from .timing import Samples

PROJECTS = ("zod", "effect", "flask", "django")
HEADER = ("Project", "Request", "Count", "Items", "Bare", "glovebox", "Added", "Added, p95")
ADDED_MS = 3
# glovebox gives ty more import roots than it finds by itself, so a few suggestions may differ.
LABELS_APART = 0.1
FORMATS = ["markdown", "plaintext"]
# What glovebox declares to its providers, so that both sides compute the same answers.
CAPABILITIES = {
    "workspace": {"configuration": True},
    "textDocument": {
        "diagnostic": {},
        "hover": {"contentFormat": FORMATS},
        "completion": {
            "contextSupport": True,
            "completionItem": {"documentationFormat": FORMATS, "labelDetailsSupport": True},
        },
    },
}
# A whole statement that calls a method, in plain ASCII and without a string.
CALL = re.compile(r" +(?:return |(?:const )?\w+ = )?[\w.]+\.(\w+)\([\w., ]*\);?", re.ASCII)
HOVER, MEMBER, NAME = "hover", "completion of a member", "completion of a name"


class Line(NamedTuple):
    file: str
    number: int
    text: str
    method_column: int


class Typist(LanguageServer):
    """Keeps the last answer, for comparing it with the other side's."""

    answered: Any = None
    _version = 1

    def replace(self, file: str, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        self._version += 1
        ends = [{"line": line, "character": column} for line, column in (start, end)]
        change = {"range": {"start": ends[0], "end": ends[1]}, "text": text}
        document = {"uri": (self._root / file).as_uri(), "version": self._version}
        params = {"textDocument": document, "contentChanges": [change]}
        self.notify("textDocument/didChange", params)

    def press(self, line: Line, column: int, request: str) -> float:
        """Milliseconds from typing one character of a line's copy to the whole answer."""
        cursor = (line.number + 1, column)
        params: dict[str, object] = {"textDocument": {"uri": (self._root / line.file).as_uri()}}
        if request == HOVER:
            params["position"] = {"line": line.number, "character": line.method_column}
        else:
            params["position"] = {"line": line.number + 1, "character": column + 1}
            params["context"] = {"triggerKind": 1}
        start = time.perf_counter()
        self.replace(line.file, cursor, cursor, line.text[column])
        method = "textDocument/hover" if request == HOVER else "textDocument/completion"
        self.answered = self.request(method, params)
        return (self.last_reply_time - start) * 1000

    def gist(self, request: str) -> list[str]:
        if request == HOVER:
            return [HOVER] if self.answered else []
        items = self.answered["items"] if isinstance(self.answered, dict) else self.answered
        return sorted(item["label"] for item in items or [])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lines", type=int, default=8, help="how many are typed in each project")


def _draw(project: Project, seed: int, count: int) -> list[Line]:
    lines = [
        Line(file, number, text, call.start(1))
        for file, source in project.sources.items()
        if not NOT_LIBRARY.search(file) and (project.language != "python" or file.endswith(".py"))
        for number, text in enumerate(split_lines(source))
        if (call := CALL.fullmatch(text))
    ]
    return random.Random(seed).sample(lines, count)


def _keys(line: Line) -> Iterator[tuple[int, str]]:
    """The column of each key after the indentation, and what is asked after it."""
    for column in range(len(line.text) - len(line.text.lstrip()), len(line.text)):
        typed = line.text[: column + 1]
        if typed.endswith(".") or (column % 2 and re.search(r"\.\w+$", typed)):
            yield column, MEMBER
        else:
            yield column, NAME if column % 2 and re.search(r"\w$", typed) else HOVER


def _type(
    line: Line, sides: tuple[Typist, Typist], samples: dict[str, Samples]
) -> Iterator[tuple[str, int]]:
    """Types a line's copy and takes it out again. Gives each request and the size of its answer."""
    below = (line.number + 1, 0)
    for side in sides:
        side.open([line.file])
        side.replace(line.file, below, below, line.text.removesuffix(line.text.lstrip()) + "\n")
    for column, request in _keys(line):
        on_bare, on_glovebox = (partial(side.press, line, column, request) for side in sides)
        samples[request].take(on_bare, on_glovebox)
        expected, given = (side.gist(request) for side in sides)
        if len(set(expected) ^ set(given)) > LABELS_APART * len(expected):
            place = f"{line.file}:{line.number + 2}:{column + 2}"
            raise BenchError(f"the {request} at {place} differs: {set(expected) ^ set(given)}")
        yield request, len(given)
    for side in sides:
        side.replace(line.file, below, (line.number + 2, 0), "")


def _measure(glovebox: product.Glovebox, project: Project, lines: list[Line]) -> list[verdicts.Row]:
    note(f"typing in {project.name}")
    samples = {request: Samples() for request in (HOVER, MEMBER, NAME)}
    sizes: list[tuple[str, int]] = []
    with (
        Typist(bare.launch_for(glovebox, project), project) as server,
        Typist(glovebox.for_editor(), project) as editor,
    ):
        server.initialize(CAPABILITIES)
        editor.initialize(CAPABILITIES, asks_for_settings=False)
        # Until an editor has pulled diagnostics once, glovebox pushes them.
        for side in (server, editor):
            side.open([lines[0].file])
            document = {"uri": (project.root / lines[0].file).as_uri()}
            side.request("textDocument/diagnostic", {"textDocument": document})
        for line in lines:
            list(_type(line, (server, editor), {request: Samples() for request in samples}))
            sizes += _type(line, (server, editor), samples)
    glovebox.stop_daemon()
    rows: list[verdicts.Row] = []
    for request, times in samples.items():
        own = [size for asked, size in sizes if asked == request]
        if len(own) < 2 or not any(own):
            raise BenchError(f"{project.name} gave too few answers to a {request}: raise --lines")
        added = [ours - theirs for ours, theirs in zip(times.glovebox, times.bare, strict=True)]
        figures = (median(times.bare), median(times.glovebox), median(added), verdicts.p95(added))
        cells = (project.name, request, len(own), f"{median(own):,.0f}")
        rows.append(((*cells, *(f"{ms:.1f} ms" for ms in figures)), median(added) <= ADDED_MS))
    return rows


def run(args: argparse.Namespace) -> bool:
    projects = [corpora.prepare(name) for name in args.only or PROJECTS]
    with product.installed(args.binary) as glovebox:
        rows = [
            row
            for project in projects
            for row in _measure(glovebox, project, _draw(project, args.seed, args.lines))
        ]
    method = (
        f"Medians over the keys of {args.lines} lines. Added is the median of the paired "
        f"differences, and its target is {ADDED_MS} ms."
    )
    return verdicts.show(HEADER, rows, method)
