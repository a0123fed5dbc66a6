"""Time `analyze_impact` on common method names, and look for namesakes in its answers."""

import argparse
from statistics import median

from . import corpora, product, questions, verdicts
from .project import Place
from .shell import BenchError
from .timing import timed

PROJECTS = ("zod",)
MAX_MS = 200
HEADER = ("Method", "References", "Namesakes", "First call", "Warm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeats", type=int, default=5)


def _measure(host: product.Host, question: questions.Question, repeats: int) -> verdicts.Row:
    arguments = question.place._asdict()
    times = [timed(host.call, "analyze_impact", arguments) for _ in range(1 + repeats)]
    answer = host.call("analyze_impact", arguments | {"limit": 1_000_000})
    if "locations" not in answer:
        raise BenchError(f"analyze_impact failed at {question.place}: {answer}")
    found = {Place(at["file"], at["line"], at["column"]) for at in answer["locations"]}
    namesakes, warm = len(found - set(question.uses)), median(times[1:])
    cells = (f"`{question.name}`", len(found), namesakes, f"{times[0]:.0f} ms", f"{warm:.0f} ms")
    return cells, namesakes == 0 and warm <= MAX_MS


def run(args: argparse.Namespace) -> bool:
    project = corpora.prepare("zod")
    asked = [q for q in questions.for_project(project, args.seed) if q.group == "common method"]
    with (
        product.installed(args.binary) as glovebox,
        glovebox.serve(project.root, "--structured") as host,
    ):
        host.initialize()
        rows = [_measure(host, question, args.repeats) for question in asked]
    method = f"Medians of {args.repeats} calls. Target: no use that the oracle lacks, {MAX_MS} ms."
    return verdicts.show(HEADER, rows, method)
