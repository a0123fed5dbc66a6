"""Compare the gate's CPU time with Kingfisher's, and with its own on ten times the files."""

import argparse
import json
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import cache, corpora, packages, product, scale, verdicts
from .shell import BenchError, note, output

PROJECTS = ("django",)
KINGFISHER = "kingfisher-bin==2.14.0"
# Files alone, as the gate reads them, and nothing online.
KINGFISHER_FLAGS = (
    *("--no-validate", "--no-update-check", "--git-history", "none", "--no-ignore", "--redact"),
    *("--exclude", "**/.git/**", "--format", "sarif"),
)
KINGFISHER_EXITS = (0, 200)
MAX_SHARE = 0.25


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=5)


def _cost(work: Callable[[], object]) -> Cost:
    """The gate reaps its inspector, so the children's time covers both processes."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, start = cpu(), time.perf_counter()
    work()
    return Cost(cpu() - before, time.perf_counter() - start)


def _kingfisher(root: Path, scratch: Path) -> None:
    venv = cache.directory(
        "tools/kingfisher", KINGFISHER, lambda path: packages.make_venv(path, (KINGFISHER,))
    )
    files: tuple[str | Path, ...] = (
        "--rule-cache-dir",
        scratch / "rules",
        "--output",
        scratch / "k.sarif",
    )
    output(
        venv / "bin" / "kingfisher", "scan", root, *KINGFISHER_FLAGS, *files, exits=KINGFISHER_EXITS
    )


def _gate(glovebox: product.Glovebox, root: Path) -> str:
    report = json.loads(glovebox.run("gate", root, "--format", "json", exits=(0, 1, 2)))
    if not report["files"]:
        raise BenchError(f"the gate examined nothing in {root}")
    return f"{report['files']:,} files, {report['bytes'] / 2**20:.0f} MB"


def run(args: argparse.Namespace) -> bool:
    django = corpora.prepare("django")
    large = scale.copies(django, args.copies)
    with product.installed(args.binary) as glovebox:
        works: list[Callable[[], str | None]] = [
            lambda: _kingfisher(django.root, glovebox.scratch),
            lambda: _gate(glovebox, django.root),
            lambda: _gate(glovebox, large),
        ]
        note("warming the file cache and Kingfisher's rule cache")
        examined = [work() for work in works]
        note("timing")
        rounds = [[_cost(work) for work in works] for _ in range(args.repeats)]
    rival, one, many = (
        Cost(median(cost.cpu for cost in costs), median(cost.wall for cost in costs))
        for costs in zip(*rounds, strict=True)
    )

    def times(cost: Cost) -> tuple[str, str]:
        return f"{cost.cpu * 1000:,.0f} ms", f"{cost.wall * 1000:,.0f} ms"

    share, growth, limit = one.cpu / rival.cpu, many.cpu / one.cpu, scale.SLACK * args.copies
    rows: list[verdicts.Row] = [
        (
            (f"django ({examined[1]})", *times(one), f"{share:.2f} of Kingfisher's"),
            share <= MAX_SHARE,
        ),
        (
            (f"{args.copies} copies ({examined[2]})", *times(many), f"{growth:.1f} times django's"),
            growth <= limit,
        ),
    ]
    method = (
        f"Medians of {args.repeats} alternating runs. On django, {KINGFISHER} took "
        f"{' of CPU and '.join(times(rival))} of wall time. Targets: {MAX_SHARE:g} and {limit:g}."
    )
    return verdicts.show(("Tree", "CPU", "Wall", "CPU ratio"), rows, method)
