"""Compare one copy of django with many in one repository."""

import argparse
import inspect
import re
import time
from pathlib import Path
from statistics import median

from . import cache, corpora, processes, product, verdicts
from .project import Project, git
from .shell import BenchError, note
from .timing import since

PROJECTS = ("django",)
SLACK = 1.2
MEASURES = (
    ("Cold start to references", "ms"),
    ("References to another symbol", "ms"),
    ("The same after a save", "ms"),
    ("Memory of all processes", "MB"),
    ("Memory of the daemon", "MB"),
)
FILE = "django0/utils/text.py"
SYMBOLS = ("get_text_list", "capfirst", "capfirst")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)


def copies(django: Project, count: int) -> Path:
    """Each copy imports its own package, so every name has `count` unrelated declarations."""

    def build(root: Path) -> None:
        for file in git(django.root, "ls-files", "-z").split("\0")[:-1]:
            content = (django.root / file).read_bytes()
            for copy in range(count):
                inner = file.removeprefix("django/")
                path = root / f"{'rest' if inner == file else 'django'}{copy}" / inner
                path.parent.mkdir(parents=True, exist_ok=True)
                renamed = rb"\1 django%d" % copy if file.endswith(".py") else rb"\g<0>"
                path.write_bytes(re.sub(rb"(from|import) django\b", renamed, content))
        git(root, "init", "--quiet")
        git(root, "add", "--all")

    key = cache.digest(django.fingerprint, inspect.getsource(copies))
    return cache.directory(f"corpora/django-x{count}", key, build)


def _sample(glovebox: product.Glovebox, root: Path) -> tuple[list[float], list[object]]:
    """The figures in the order of MEASURES, and the answers."""
    figures: list[float] = []
    answers: list[object] = []
    start = time.perf_counter()
    with glovebox.serve(root, "--structured") as host:
        host.initialize()
        for turn, symbol in enumerate(SYMBOLS):
            if symbol in SYMBOLS[:turn]:
                (root / FILE).write_bytes((root / FILE).read_bytes())
            answer = host.call("lsp_references", {"file": FILE, "symbol": symbol})
            figures.append(since(start))
            if not answer.get("locations"):
                raise BenchError(f"no references to {symbol} in {root}: {answer}")
            answers.append((answer["total"], answer["complete"]))
            start = time.perf_counter()
        figures.append(processes.total_pss_mb(glovebox, [host]))
        figures.append(processes.pss_mb(glovebox.status()["pid"]))
    glovebox.stop_daemon()
    return figures, answers


def run(args: argparse.Namespace) -> bool:
    django = corpora.prepare("django")
    roots = [copies(django, count) for count in (1, args.copies)]
    with product.installed(args.binary) as glovebox:
        note("timing")
        pairs = [[_sample(glovebox, root) for root in roots] for _ in range(args.repeats)]
    limit = SLACK * args.copies
    rows: list[verdicts.Row] = []
    for index, (measure, unit) in enumerate(MEASURES):
        one, many = (median(pair[side][0][index] for pair in pairs) for side in (0, 1))
        cells = (measure, f"{one:,.0f} {unit}", f"{many:,.0f} {unit}", f"{many / one:.1f}")
        rows.append((cells, many <= limit * one))
    same = all(small[1] == large[1] for small, large in pairs)
    rows.append((("References found, and complete", pairs[0][0][1], pairs[0][1][1], ""), same))
    method = f"Medians of {args.repeats} runs. Target: a ratio of at most {limit:g}."
    return verdicts.show(("Measure", "1 copy", f"{args.copies} copies", "Ratio"), rows, method)
