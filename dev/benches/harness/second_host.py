"""Measure what one more host costs on a warm root."""

import argparse
import time
from contextlib import ExitStack
from statistics import median

from . import corpora, processes, product, verdicts
from .project import Project
from .shell import BenchError
from .timing import since

QUESTIONS = {
    "zod": {"file": "src/v4/core/errors.ts", "symbol": "treeifyError"},
    "effect": {"file": "src/Option.ts", "symbol": "getOrThrow"},
    "flask": {"file": "src/flask/helpers.py", "symbol": "send_file"},
    "django": {"file": "django/utils/text.py", "symbol": "get_text_list"},
}
PROJECTS = tuple(QUESTIONS)
HEADER = ("Project", "First host", "Next host", "Slowest", "Added memory", "New providers")
ANSWER_MS = 100
ADDED_MB = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hosts", type=int, default=9, help="how many join, one at a time")


def _join(
    glovebox: product.Glovebox, project: Project, stack: ExitStack
) -> tuple[product.Host, float]:
    start = time.perf_counter()
    host = stack.enter_context(glovebox.serve(project.root, "--structured"))
    host.initialize()
    answer = host.call("lsp_references", QUESTIONS[project.name])
    if not answer.get("locations"):
        raise BenchError(f"{project.name} gave no references: {answer}")
    return host, since(start)


def _measure(glovebox: product.Glovebox, project: Project, hosts: int) -> verdicts.Row:
    times, added = [], []
    with ExitStack() as outer:
        first, cold = _join(glovebox, project, outer)
        providers = processes.provider_pids(glovebox)
        for _ in range(hosts):
            before = processes.total_pss_mb(glovebox, [first])
            with ExitStack() as inner:
                second, elapsed = _join(glovebox, project, inner)
                times.append(elapsed)
                added.append(processes.total_pss_mb(glovebox, [first, second]) - before)
        new = len(processes.provider_pids(glovebox) - providers)
    glovebox.stop_daemon()
    figures = (f"{ms:,.0f} ms" for ms in (cold, median(times), max(times)))
    met = median(times) <= ANSWER_MS and median(added) <= ADDED_MB and new == 0
    return (project.name, *figures, f"{median(added):.1f} MB", new), met


def run(args: argparse.Namespace) -> bool:
    projects = [corpora.prepare(name) for name in args.only or PROJECTS]
    with product.installed(args.binary) as glovebox:
        rows = [_measure(glovebox, project, args.hosts) for project in projects]
    method = f"Medians of {args.hosts} hosts. Target: {ANSWER_MS} ms, {ADDED_MB} MB, no provider."
    return verdicts.show(HEADER, rows, method)
