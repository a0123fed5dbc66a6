"""Count how often the gate stops ordinary repositories, and list what a reader must label."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import product, verdicts
from .shell import BenchError, note, output

PROJECTS = ()
COMMITS = 15
MIN_PASSING = 0.98
HEADER = ("Repository", "Commit", "Verdict", "Block", "Review", "Unexamined", "Warn", "Commits")


@dataclass(frozen=True)
class Judged:
    name: str
    commit: str
    tree: Any
    changes: dict[str, Any]

    def count(self, severity: str) -> int:
        return sum(finding["severity"] == severity for finding in self.tree["findings"])

    def passing(self) -> int:
        return sum(report["verdict"] == "pass" for report in self.changes.values())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="a folder of clones"
    )


def _judge(glovebox: product.Glovebox, clone: Path) -> Judged:
    def gate(*flags: str) -> Any:
        printed = glovebox.run("gate", clone, "--format", "json", *flags, exits=(0, 1, 2, 3))
        return json.loads(printed)

    note(f"judging {clone.name}")
    listing = ("rev-list", "--first-parent", "--min-parents=1", f"--max-count={COMMITS}", "HEAD")
    commits = output("git", *listing, cwd=clone).split()
    changes = {commit[:8]: gate("--base", f"{commit}^", "--head", commit) for commit in commits}
    head = output("git", "rev-parse", "--short=8", "HEAD", cwd=clone).strip()
    return Judged(clone.name, head, gate(), changes)


def _stops(report: Any) -> list[str]:
    grave = (it for it in report["findings"] if it["severity"] in ("block", "review"))
    return [
        *(
            f"{it['severity']} {it['file']}:{it['line']} [{it['rule']}] {it['message']}"
            for it in grave
        ),
        *(
            f"unexamined {it['file']}: {it['reason']}"
            for it in report["skipped"]
            if it["untrusted"]
        ),
        *([f"blocked: {report['error']['message']}"] if "error" in report else []),
    ]


def _row(it: Judged) -> verdicts.Row:
    unexamined = sum(skip["untrusted"] for skip in it.tree["skipped"])
    counts = (it.count("block"), it.count("review"), unexamined, it.count("warning"))
    commits = f"{it.passing()} of {len(it.changes)}"
    return (it.name, it.commit, it.tree["verdict"], *counts, commits), None


def run(args: argparse.Namespace) -> bool:
    clones = sorted(found.parent.resolve() for found in args.checkouts.glob("*/.git"))
    if not clones:
        raise BenchError(f"{args.checkouts} holds no clone")
    with product.installed(args.binary) as glovebox:
        judged = [_judge(glovebox, clone) for clone in clones]
    passing, commits = sum(it.passing() for it in judged), sum(len(it.changes) for it in judged)
    if not commits:
        raise BenchError("the clones have no history. Clone them without --depth")
    for it in judged:
        for where, report in {"tree": it.tree, **it.changes}.items():
            for stop in _stops(report):
                print(f"{it.name} {where}: {stop}")
    total: verdicts.Row = (
        ("all", *[""] * (len(HEADER) - 2), f"{passing} of {commits}"),
        passing >= MIN_PASSING * commits,
    )
    method = f"Each whole tree, and its newest {COMMITS} commits on the first-parent line."
    print()
    return verdicts.show(HEADER, [*map(_row, judged), total], method)
