"""Compare lsp_references with the TypeScript 5 compiler API and with pyright."""

import argparse
from collections.abc import Iterator
from typing import Any

from . import corpora, oracles, product, questions, report
from .grading import Grade, Totals, grade
from .project import Project
from .questions import Question
from .shell import BenchError, note

PROJECTS = ("zod", "flask", "monorepo")
NO_PAGING = 100_000
HEADER = (
    "Project",
    "Oracle",
    "Questions",
    "Uses verified",
    "Unresolved",
    "Missed",
    "Not in the oracle",
    "Functions and classes complete",
    "Methods complete",
    "Wrong yet complete",
    "Result",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--warm", action="store_true", help="ask through one server per project")
    parser.add_argument("--verbose", action="store_true", help="list every difference")
    parser.add_argument("--symbol", metavar="NAME", help="ask only the questions about this name")
    parser.add_argument("--oracle-only", action="store_true", help="fill the cache, then stop")


def _answers(
    glovebox: product.Glovebox, project: Project, asked: list[Question], *, warm: bool
) -> Iterator[Any]:
    calls = [{**question.place._asdict(), "limit": NO_PAGING} for question in asked]
    if warm:
        with glovebox.serve(project.root, "--structured", "--no-daemon") as host:
            host.initialize()
            yield from (host.call("lsp_references", call) for call in calls)
    else:
        yield from (glovebox.call_cold(project.root, "lsp_references", call) for call in calls)


def print_differences(project: Project, result: Grade) -> None:
    if result.complete and not result.wrong_yet_complete and not result.error:
        return
    asked = result.question
    state = result.error or ("WRONG YET COMPLETE" if result.complete else "incomplete")
    print(f"{project.name}: {asked.name} ({asked.group}, {asked.kind}) at {asked.place}: {state}")
    for gap in result.gaps:
        print(f"  gap: {gap}")
    for label, places in (
        ("missed", result.missed),
        ("not in the oracle", result.extra),
        ("unresolved, a use to the oracle", result.unresolved),
        ("unresolved, no use to the oracle", result.doubted),
    ):
        for place in sorted(places):
            print(f"  {label}: {place}: {project.line_at(place)[:160]}")


def _row(project: Project, count: int, totals: Totals) -> tuple[object, ...]:
    failures = totals.failures()
    return (
        project.name,
        oracles.NAMES[project.language],
        count,
        totals.verified,
        totals.unresolved,
        totals.missed,
        totals.extra,
        totals.complete,
        totals.complete_methods,
        totals.wrong_yet_complete,
        f"missed: {', '.join(failures)}" if failures else "met",
    )


def run(args: argparse.Namespace) -> bool:
    exams = []
    for name in args.only or PROJECTS:
        project = corpora.prepare(name)
        drawn = questions.for_project(project, args.seed)
        if asked := [question for question in drawn if args.symbol in (None, question.name)]:
            exams.append((project, asked))
            note(f"{name}: {len(asked)} questions, {sum(len(q.uses) for q in asked)} uses")
    if not exams:
        raise BenchError(f"seed {args.seed} draws no question about {args.symbol}")
    if args.oracle_only:
        return True

    rows, met = [], True
    with product.installed(args.binary) as glovebox:
        for project, asked in exams:
            note(f"asking about {project.name}")
            answers = _answers(glovebox, project, asked, warm=args.warm)
            grades = [grade(*pair, project.sources) for pair in zip(asked, answers, strict=True)]
            for result in grades if args.verbose else ():
                print_differences(project, result)
            totals = Totals(grades)
            rows.append(_row(project, len(asked), totals))
            met = met and not totals.failures()
    how = "through one warm server" if args.warm else "first after a cold start"
    print(f"\n{report.table(HEADER, rows)}\n\nSeed {args.seed}; each question asked {how}.")
    return met
