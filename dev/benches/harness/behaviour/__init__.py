"""Apply the renames called complete, delete the code called dead, and run projects' own tests."""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import cache, product
from ..project import Project
from ..shell import note
from . import deleting, drawing, projects, renaming, syntax, tables
from .deleting import Deletion
from .renaming import Trial
from .suite import Suite

PROJECTS = tuple(projects.RECIPES)
RENAMES = 102
DEAD_CODE = "dead-code"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--held-out", action="store_true", help="add the two projects kept out of development")
    kinds = (*syntax.KINDS, DEAD_CODE)
    add("--kind", action="append", choices=kinds, help="one part of the draw (repeatable)")
    add("--renames", type=int, default=RENAMES, metavar="N", help="drawn from each project")
    testing = parser.add_mutually_exclusive_group().add_argument
    testing("--no-tests", action="store_true", help="only ask glovebox")
    testing("--test-incomplete", action="store_true", help="count needless doubts too")
    testing("--prepare", action="store_true", help="only check the projects, without glovebox")
    add("--jobs", type=int, default=2, metavar="N", help="projects at a time")
    details = cache.HOME / "behaviour" / "details.jsonl"
    add("--details", type=Path, default=details, metavar="PATH", help="a JSON line for each answer")


def _check(project: Project, seed: int) -> None:
    sizes = ", ".join(f"{kind} {len(pool)}" for kind, pool in drawing.pools(project).items())
    note(f"{project.name}: in {project.root}; to draw from: {sizes}")
    with tempfile.TemporaryDirectory() as scratch:
        suite = Suite(project, Path(scratch).resolve())
        note(f"{project.name}: {suite.known_type_errors.total()} type errors when unchanged")
        renaming.control(suite, project, seed)


def _measure(
    glovebox: product.Glovebox,
    project: Project,
    drawn: list[drawing.Rename],
    args: argparse.Namespace,
) -> tuple[list[Trial], list[Deletion]]:
    start = time.monotonic()
    trials = renaming.preview(glovebox, project, drawn)
    note(f"{project.name}: {len(trials)} previews, {time.monotonic() - start:.0f} s")
    suite = None if args.no_tests else Suite(project, glovebox.scratch)
    if suite:
        renaming.control(suite, project, args.seed)
        renaming.test(suite, [trial for trial in trials if trial.trusted])
        if args.test_incomplete:
            renaming.test(suite, [trial for trial in trials if not trial.trusted])
    deletions = []
    if not args.kind or DEAD_CODE in args.kind:
        deletions.append(deleting.measure(glovebox, project, suite, args.seed))
    note(f"{project.name}: done, {time.monotonic() - start:.0f} s")
    return trials, deletions


def run(args: argparse.Namespace) -> bool:
    usual = [name for name in PROJECTS if args.held_out or not projects.RECIPES[name].held_out]
    prepared = [projects.prepare(name) for name in dict.fromkeys(args.only or usual)]
    if args.prepare:
        for project in prepared:
            _check(project, args.seed)
        return True
    kinds = args.kind or syntax.KINDS
    draws = [
        [each for each in drawing.renames(project, args.seed, args.renames) if each.kind in kinds]
        for project in prepared
    ]
    with product.installed(args.binary) as glovebox, ThreadPoolExecutor(args.jobs) as pool:
        # A busy machine must not turn an answer into a refusal.
        (glovebox.scratch / "config" / "config.toml").write_text("limits.answer_seconds = 170\n")
        results = list(
            pool.map(lambda one, draw: _measure(glovebox, one, draw, args), prepared, draws)
        )
    trials = [trial for own, _ in results for trial in own]
    deletions = [deletion for _, own in results for deletion in own]
    details = [trial.detail() for trial in trials] + [each.detail() for each in deletions]
    args.details.write_text("".join(json.dumps(detail) + "\n" for detail in details))
    note(f"details: {args.details}")
    met = not trials or tables.show_renames(trials)
    if deletions:
        print()
        met &= tables.show_deletions(deletions)
    return met
