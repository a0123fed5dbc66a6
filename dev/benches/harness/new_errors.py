"""Compare `lsp_diagnostics` with a base to the difference of two full runs, over seeded edits."""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from . import product, verdicts
from .accuracy import NO_PAGING
from .applications import CONFIGURATION, copies, pins
from .project import Project
from .shell import BenchError, note
from .timing import since

PROJECTS = tuple(name for name, it in pins.APPLICATIONS.items() if not it.held_out)
MAX_RATIO = 2
KINDS = ("parameter", "name", "delete", "move", "add", "shift")
FUNCTION = re.compile(
    r"^(?:def |export (?:async )?function |export const |  async )(\w+)(?: = (?:async )?)?\(", re.M
)
# A comment, a parameter, and a declaration with a type error.
SPELLINGS = {
    "python": ("# moved down\n", "extra: int, ", "extra: int = 'one'\n"),
    "typescript": ("// moved down\n", "extra: number, ", "export const extra: number = 'one';\n"),
}
HEADER = (
    "Application",
    "Old diagnostics",
    "Edits",
    "New diagnostics",
    "Exact",
    "With `base`",
    "Full run",
    "Ratio",
    "Worst edit",
)


class Diagnostic(NamedTuple):
    file: str
    line: int
    code: str
    message: str


class Edit(NamedTuple):
    """It knows where each line goes, so the expected answer needs no comparison of texts."""

    kind: str
    file: str
    # Where the file is afterwards, and what it holds.
    target: str
    text: str | None
    shift: int

    def make(self, root: Path) -> None:
        if self.kind in ("delete", "move"):
            (root / self.file).unlink()
        if self.text is not None:
            (root / self.target).write_bytes(self.text.encode())

    def carried(self, old: Diagnostic) -> Diagnostic:
        if old.file != self.file or self.kind == "add":
            return old
        return old._replace(file=self.target, line=old.line + self.shift)


class Trial(NamedTuple):
    old: int
    new: int
    is_exact: bool
    base_ms: float
    full_ms: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="holds the applications"
    )
    parser.add_argument("--edits", type=int, default=10, help="for each application")


def _draw(project: Project, count: int, seed: int) -> list[Edit]:
    """Each is to a file with a function that a few other files name."""
    functions = [
        (file, found)
        for file, text in project.sources.items()
        if file.endswith((".ts", ".tsx", ".py")) and not text.startswith("#!")
        for found in FUNCTION.finditer(text)
        if 1 < len(project.files_holding(found[1])) <= 20
    ]
    rng = random.Random(f"{seed} {project.name}")
    comment, parameter, faulty = SPELLINGS[project.language]
    first, edits = rng.randrange(len(KINDS)), []
    for index in range(count):
        kind, shift = KINDS[(first + index) % len(KINDS)], rng.randint(1, 5)
        file, found = rng.choice(functions)
        text, beside = found.string, str(Path(file).with_name(f"extra_{Path(file).name}"))
        after = {
            "parameter": text[: found.end()] + parameter + text[found.end() :],
            "name": f"{text[: found.end(1)]}2{text[found.end(1) :]}",
            "add": faulty,
        }.get(kind, text)
        target = beside if kind in ("move", "add") else file
        written = None if kind == "delete" else comment * shift + after
        edits.append(Edit(kind, file, target, written, shift))
    return edits


def _ask(host: product.Host, **arguments: object) -> tuple[Counter[Diagnostic], float]:
    start = time.perf_counter()
    answer: dict[str, Any] = host.call("lsp_diagnostics", {"limit": NO_PAGING, **arguments})
    elapsed = since(start)
    if "error" in answer or any("Time ran out" in gap["reason"] for gap in answer["gaps"]):
        raise BenchError(f"lsp_diagnostics gave no whole list: {answer}"[:500])
    # A message may quote a position, which shifts too.
    return Counter(
        Diagnostic(it["file"], it["line"], it["code"], re.sub(r":\d+:\d+", "", it["message"]))
        for it in answer["diagnostics"]
    ), elapsed


def _try(host: product.Host, project: Project, edit: Edit) -> Trial:
    """Both timed calls follow a full run on the unedited files, and then the edit."""
    answers = []
    for arguments in ({"base": "HEAD"}, {}):
        before, _ = _ask(host)
        edit.make(project.root)
        answers.append(_ask(host, **arguments))
        copies.undo_edits(project)
    (found, base_ms), (after, full_ms) = answers
    expected = after - Counter(map(edit.carried, before.elements()))
    for label, wrong in (("lacks", expected - found), ("adds", found - expected)):
        for diagnostic in wrong:
            note(f"{edit.kind} in {edit.file}: `base` {label} {diagnostic}")
    return Trial(before.total(), expected.total(), found == expected, base_ms, full_ms)


def _measure(glovebox: product.Glovebox, project: Project, edits: list[Edit]) -> verdicts.Row:
    with glovebox.serve(project.root, "--structured", "--no-daemon") as host:
        host.initialize()
        # Untimed, since it starts the providers that read git's data.
        _ask(host, base="HEAD")
        trials = [_try(host, project, edit) for edit in edits]
    base_ms, full_ms = sum(it.base_ms for it in trials), sum(it.full_ms for it in trials)
    exact = sum(it.is_exact for it in trials)
    cells = (
        project.name,
        trials[0].old,
        len(trials),
        sum(it.new for it in trials),
        exact,
        f"{base_ms / len(trials):,.0f} ms",
        f"{full_ms / len(trials):,.0f} ms",
        f"{base_ms / full_ms:.2f}",
        f"{max(it.base_ms / it.full_ms for it in trials):.2f}",
    )
    return cells, exact == len(trials) and base_ms <= MAX_RATIO * full_ms


def run(args: argparse.Namespace) -> bool:
    names = args.only or PROJECTS
    projects = [pins.checkout(pins.APPLICATIONS[name], args.checkouts) for name in names]
    rows = []
    with product.installed(args.binary) as glovebox:
        (glovebox.scratch / "config" / "config.toml").write_text(CONFIGURATION)
        for project in projects:
            note(f"editing {project.name}")
            with copies.of(project) as copy:
                rows.append(_measure(glovebox, copy, _draw(copy, args.edits, args.seed)))
    method = (
        f"Seed {args.seed}; means. Target: every edit exact, and a ratio of at most {MAX_RATIO}."
    )
    return verdicts.show(HEADER, rows, method)
