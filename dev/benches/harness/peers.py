"""Ask glovebox, Serena and cclsp for the same references."""

import argparse
import os
import re
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

from . import chart, corpora, processes, product, questions, rivals, verdicts
from .project import Project
from .questions import Question
from .shell import BenchError, note
from .timing import since

PROJECTS = ("zod", "flask", "monorepo")
MAX_SHARE_OF_SERENA = 0.1
HEADER = ("Project", "Server", "Calls found", "Cold", "Warm", "Memory", "Answer", "`tools/list`")


class Answer(NamedTuple):
    ms: float
    size: int
    found: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--symbols", type=int, default=12)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the cold starts as SVG")


def _calls(project: Project, question: Question) -> set[rivals.Line]:
    """Servers differ on whether imports and declarations are references, but not on calls."""
    call = re.compile(rf"(?<!function )(?<!def )(?<!class )\b{re.escape(question.name)}\(")
    return {(use.file, use.line) for use in question.uses if call.search(project.line_at(use))}


@contextmanager
def _copy_of(project: Project) -> Iterator[Path]:
    """Serena keeps a cache in the project, which would make its next start a warm one."""
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(project.root, Path(scratch).resolve() / project.name, symlinks=True)


def _session(
    glovebox: product.Glovebox, rival: rivals.Rival, project: Project, asked: list[Question]
) -> tuple[list[Answer], float, int]:
    """The answers, of which the first is timed from the start; the memory; the list's size."""
    answers = []
    with _copy_of(project) as root:
        start = time.perf_counter()
        with rival.start(root, project.language) as host:
            host.initialize()
            for question in asked:
                name, arguments = rival.call(question)
                result = host.request("tools/call", {"name": name, "arguments": arguments})
                elapsed, text = since(start), result["content"][0]["text"]
                if result.get("isError"):
                    note(f"{rival.name} on {question.name}: {text[:200]}")
                found = _calls(project, question) & set(rival.lines(text, root))
                answers.append(Answer(elapsed, len(text.encode()), len(found)))
                start = time.perf_counter()
            host.request("tools/list", {})
            pids = processes.with_descendants(host.pid)
            if glovebox.status()["running"]:
                pids |= processes.with_descendants(glovebox.status()["pid"])
            memory = sum(map(processes.pss_mb, pids))
        glovebox.stop_daemon()
        # cclsp leaves its language server running, which would slow the next measurement.
        for pid in filter(processes.is_alive, pids):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    return answers, memory, host.last_message_bytes


def _rows(
    glovebox: product.Glovebox, project: Project, args: argparse.Namespace
) -> Iterator[tuple[verdicts.Row, chart.Bar]]:
    drawn = questions.for_project(project, args.seed)
    plain = (q for q in drawn if q.group == "seeded" and q.kind in ("function", "class"))
    asked = [question for question in plain if _calls(project, question)][: args.symbols]
    calls = sum(len(_calls(project, question)) for question in asked)
    serena_ms = 0.0
    for rival in (rivals.Serena(), rivals.Cclsp(), rivals.Ours(glovebox)):
        note(f"{rival.name} on {project.name}")
        # Untimed, since a first run may download a language server.
        _session(glovebox, rival, project, asked[:1])
        answers, memory, listed = _session(glovebox, rival, project, asked)
        if not any(answer.found for answer in answers):
            raise BenchError(f"{rival.name} found no call in {project.name}, so it is not working")
        cold, warm = answers[0].ms, median(answer.ms for answer in answers[1:])
        serena_ms = serena_ms or cold
        found = f"{sum(answer.found for answer in answers)} of {calls}"
        size = f"{median(answer.size for answer in answers):,.0f} B"
        figures = (f"{cold:,.0f} ms", f"{warm:,.0f} ms", f"{memory:,.0f} MB", size, f"{listed:,} B")
        is_ours = isinstance(rival, rivals.Ours)
        met = cold <= MAX_SHARE_OF_SERENA * serena_ms if is_ours else None
        caption = f"{cold / 1000:.1f} s; finds {found} calls"
        bar = chart.Bar(f"{project.name}: {rival.name}", cold, caption, is_ours)
        yield ((project.name, rival.name, found, *figures), met), bar


def run(args: argparse.Namespace) -> bool:
    projects = [corpora.prepare(name) for name in args.only or PROJECTS]
    with product.installed(args.binary) as glovebox:
        groups = [list(_rows(glovebox, project, args)) for project in projects]
    if args.chart:
        bars = [[bar for _, bar in group] for group in groups]
        args.chart.write_text(chart.bars("From a cold start to the first references", bars))
    rows = [row for group in groups for row, _ in group]
    method = f"Up to {args.symbols} symbols. Target: a cold start in a tenth of Serena's."
    return verdicts.show(HEADER, rows, method)
