"""Time glovebox beside the same language servers with no jail, daemon or audit."""

import argparse
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from . import corpora, product, report, sampling, timing, widely_used
from .project import Project
from .shell import note

WIDELY_USED = "widely-used"
PROJECTS = ("zod", "effect", "flask", "django", WIDELY_USED)
HEADER = ("Work", "Project", "Bare", "glovebox", "Ratio", "Target", "Result")
TOOL_LIST_MS = 20
TOOL_LIST_BYTES = 17_000


class Rounds(NamedTuple):
    starts: int
    cold: int
    symbols: int
    repeats: int


FULL = Rounds(starts=21, cold=7, symbols=24, repeats=3)
QUICK = Rounds(starts=7, cold=3, symbols=6, repeats=1)


class Target(NamedTuple):
    factor: float
    slack_ms: int

    def __str__(self) -> str:
        return f"{'' if self.factor == 1 else f'{self.factor} × '}bare + {self.slack_ms} ms"


COLD = Target(1.3, 50)
WARM = {
    "definition": ("warm definition", Target(1, 2)),
    "hover": ("warm hover", Target(1, 2)),
    "first": ("warm references, new symbol", Target(2, 10)),
    "repeated": ("warm references, repeated", Target(2, 10)),
}


class Row(NamedTuple):
    cells: tuple[str, ...]
    met: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="fewer rounds")


def _ms(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 0}f} ms"


def _compared(work: str, project: Project, samples: timing.Samples, target: Target) -> Row:
    bare, ours = median(samples.bare), median(samples.glovebox)
    limit = target.factor * bare + target.slack_ms
    figures = (_ms(bare), _ms(ours), f"{ours / bare:.2f}", f"{target} = {_ms(limit)}")
    return Row((work, project.name, *figures), ours <= limit)


def _start_rows(glovebox: product.Glovebox, project: Project, rounds: Rounds) -> Iterator[Row]:
    starts = [timing.tool_list(glovebox, project) for _ in range(rounds.starts)]
    elapsed, size = median(ms for ms, _ in starts), max(size for _, size in starts)
    cells = ("start to `tools/list`", "", "", _ms(elapsed), "", f"{TOOL_LIST_MS} ms")
    yield Row(cells, elapsed <= TOOL_LIST_MS)
    cells = ("size of `tools/list`", "", "", f"{size:,} B", "", f"{TOOL_LIST_BYTES:,} B")
    yield Row(cells, size <= TOOL_LIST_BYTES)


def _project_rows(
    glovebox: product.Glovebox, project: Project, rounds: Rounds, seed: int
) -> Iterator[Row]:
    symbols = sampling.declarations(sampling.all_symbols(project), seed, rounds.symbols + 1)
    note(f"timing {project.name}")
    cold, complete = timing.cold(glovebox, project, symbols[: rounds.cold])
    work = f"cold start to references ({complete} of {rounds.cold} complete)"
    yield _compared(work, project, cold, COLD)
    warm = timing.warm(glovebox, project, symbols, rounds.repeats)
    for key, (work, target) in WARM.items():
        yield _compared(work, project, warm[key], target)


def _widely_used_rows(glovebox: product.Glovebox, rounds: Rounds) -> Iterator[Row]:
    for language in ("typescript", "python"):
        for count, project, samples in widely_used.rows(glovebox, language, rounds.cold):
            work = f"warm references, a name in {count:,} files"
            yield _compared(work, project, samples, WARM["repeated"][1])


def run(args: argparse.Namespace) -> bool:
    rounds = QUICK if args.quick else FULL
    names = args.only or PROJECTS
    projects = [corpora.prepare(name) for name in names if name != WIDELY_USED]
    with product.installed(args.binary) as glovebox:
        rows = [row for first in projects[:1] for row in _start_rows(glovebox, first, rounds)]
        for project in projects:
            rows += _project_rows(glovebox, project, rounds, args.seed)
        if WIDELY_USED in names:
            rows += _widely_used_rows(glovebox, rounds)
    print(report.table(HEADER, [(*row.cells, "met" if row.met else "missed") for row in rows]))
    print(
        f"\nMedians of {rounds.starts} starts, and per project of {rounds.cold} cold starts and "
        f"{rounds.symbols} warm symbols (repeats: {rounds.repeats}); seed {args.seed}."
        f"\nHardware: {report.hardware()}."
    )
    return all(row.met for row in rows)
