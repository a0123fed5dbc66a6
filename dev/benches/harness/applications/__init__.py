"""Compare errors and references in real applications with their own compiler's, or pyright's."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from .. import product, report
from ..accuracy import NO_PAGING, print_differences
from ..grading import Totals, grade
from ..project import Project
from ..shell import BenchError, note
from . import oracle, pins
from .oracle import Error, Truth

PROJECTS = tuple(pins.APPLICATIONS)
MIN_VERIFIED = 0.99
MIN_EQUAL = 0.8
# One of these must stand in an answer whose errors differ from the compiler's.
REASONS = ("--allow-workspace-typescript", "Dependencies are missing", "No types were found")
# A cold start on a large application takes longer than a host would wait.
CONFIGURATION = "[limits]\nanswer_seconds = 170\n"
HEADER = (
    "Application",
    "Kind",
    "Oracle",
    "Its errors",
    "glovebox's errors",
    "Questions",
    "Uses verified",
    "Unresolved",
    "Missed",
    "Not in the oracle",
    "Complete",
    "Wrong yet complete",
    "Result",
)


class Errors(NamedTuple):
    lacking: set[Error]
    extra: set[Error]
    is_explained: bool

    @property
    def are_equal(self) -> bool:
        return not self.lacking and not self.extra

    def __str__(self) -> str:
        reason = "with a reason" if self.is_explained else "with no reason"
        differences = f"{len(self.extra)} more and {len(self.lacking)} fewer, {reason}"
        return "equal" if self.are_equal else differences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="holds the applications"
    )
    parser.add_argument("--held-out", action="store_true", help="add the three that are held out")
    parser.add_argument("--verbose", action="store_true", help="list every difference")
    parser.add_argument("--oracle-only", action="store_true", help="fill the cache, then stop")


def _compare_errors(project: Project, expected: list[Error], answer: dict[str, Any]) -> Errors:
    if "error" in answer or answer.get("cursor"):
        raise BenchError(f"lsp_diagnostics gave no whole list for {project.name}: {answer}"[:500])
    found = {
        Error(item["file"], item["line"], item["code"])
        for item in answer["diagnostics"]
        if item["severity"] == "error" and item["file"] in project.sources
    }
    said = " ".join([gap["reason"] for gap in answer["gaps"]] + answer.get("notes", []))
    is_explained = any(reason in said for reason in REASONS)
    return Errors(set(expected) - found, found - set(expected), is_explained)


def _measure(
    glovebox: product.Glovebox, project: Project, truth: Truth, *, verbose: bool
) -> tuple[Errors | None, Totals, int]:
    """Also how many answers were complete."""
    errors, sources, grades = None, set(truth.sources), []
    with glovebox.serve(project.root, "--structured", "--no-daemon") as host:
        host.initialize()
        for question in truth.questions:
            answer = host.call("lsp_references", {**question.place._asdict(), "limit": NO_PAGING})
            grades.append(grade(question, answer, sources))
        if truth.errors is not None:
            answer = host.call("lsp_diagnostics", {"limit": NO_PAGING})
            errors = _compare_errors(project, truth.errors, answer)
    if verbose:
        for result in grades:
            print_differences(project, result)
        for label, listed in (("lacks", errors.lacking), ("adds", errors.extra)) if errors else ():
            for error in sorted(listed):
                print(f"{project.name}: glovebox {label} {error.file}:{error.line} {error.code}")
    return errors, Totals(grades), sum(result.complete for result in grades)


def _failures(errors: Errors | None, totals: Totals) -> list[str]:
    checks = {
        "errors differ in silence": bool(
            errors and not errors.are_equal and not errors.is_explained
        ),
        f"verified under {MIN_VERIFIED:.0%}": totals.verified.below(MIN_VERIFIED),
        "uses missed": totals.missed > 0,
        "wrong yet complete": totals.wrong_yet_complete > 0,
        f"{totals.errors} calls failed": totals.errors > 0,
    }
    return [failure for failure, failed in checks.items() if failed]


def run(args: argparse.Namespace) -> bool:
    usual = [name for name, it in pins.APPLICATIONS.items() if args.held_out or not it.held_out]
    applications = [pins.APPLICATIONS[name] for name in args.only or usual]
    projects = [pins.checkout(application, args.checkouts) for application in applications]
    truths = [oracle.truth(project, args.seed) for project in projects]
    if args.oracle_only:
        return True

    rows, compared, met = [], [], True
    with product.installed(args.binary) as glovebox:
        (glovebox.scratch / "config" / "config.toml").write_text(CONFIGURATION)
        for application, project, truth in zip(applications, projects, truths, strict=True):
            note(f"asking about {project.name}")
            errors, totals, complete = _measure(glovebox, project, truth, verbose=args.verbose)
            compared += [errors.are_equal] if errors else []
            failures = _failures(errors, totals)
            met = met and not failures
            rows.append(
                (
                    application.name + (" (held out)" if application.held_out else ""),
                    application.kind,
                    truth.oracle,
                    "" if truth.errors is None else len(truth.errors),
                    errors or "",
                    len(truth.questions),
                    totals.verified,
                    totals.unresolved,
                    totals.missed,
                    totals.extra,
                    complete,
                    totals.wrong_yet_complete,
                    f"missed: {', '.join(failures)}" if failures else "met",
                )
            )
    are_enough_equal = sum(compared) >= MIN_EQUAL * len(compared)
    print(f"\n{report.table(HEADER, rows)}\n\nSeed {args.seed}; asked through one warm server.")
    print(
        f"Errors are equal in {sum(compared)} of {len(compared)} TypeScript applications: "
        f"{'met' if are_enough_equal else 'missed'}."
    )
    return met and are_enough_equal
