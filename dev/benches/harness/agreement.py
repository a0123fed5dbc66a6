"""What is common to the benchmarks that put six questions to glovebox and to a bare server."""

import argparse
import time
from collections import Counter
from statistics import median
from typing import Any, NamedTuple

from .product import Glovebox
from .project import Place, Project
from .shell import BenchError, note
from .timing import Samples, since

SYMBOLS = 20
MUST_AGREE = 18
COLD_STARTS = 3


class Drawn(NamedTuple):
    name: str
    declaration: Place
    use: Place


class Comparison(NamedTuple):
    """The bare answer, glovebox's in the same form, and its whole result."""

    bare: object
    ours: object
    answer: Any


class Tally:
    """By question: the equal answers, and those that differ with no gap or error to say so."""

    def __init__(self) -> None:
        self.equal: Counter[str] = Counter()
        self.silent: Counter[str] = Counter()

    def add(self, question: str, symbol: Drawn, comparison: Comparison) -> bool:
        bare, ours, answer = comparison
        if bare == ours and answer.get("precision") != "syntactic":
            self.equal[question] += 1
            return True
        said = answer.get("error") or answer.get("gaps")
        self.silent[question] += not said
        note(f"{question} of {symbol}:\n  bare: {bare}\n  ours: {ours}\n  gaps: {said}")
        return False

    def is_met(self, question: str) -> bool:
        return self.equal[question] >= MUST_AGREE and not self.silent[question]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agreement-only", action="store_true", help="take no times")


def cold_references(glovebox: Glovebox, project: Project, place: Place) -> float:
    """Milliseconds from the start of `serve` to its first answer."""
    start = time.perf_counter()
    with glovebox.serve(project.root, "--structured") as host:
        host.initialize()
        if not host.call("lsp_references", place._asdict()).get("locations"):
            raise BenchError(f"glovebox has no references at {place}")
        return since(start)


def time_cells(samples: Samples) -> tuple[str, ...]:
    bare, ours = median(samples.bare), median(samples.glovebox)
    return f"{bare:,.1f} ms", f"{ours:,.1f} ms", f"{ours / bare:.2f}"
