"""Rename seeded symbols and back again, then run the project's tests after a batch."""

import argparse
import shutil
from pathlib import Path
from typing import Any

from . import checks, corpora, product, sampling, verdicts
from .project import Project, git
from .shell import note
from .symbol import Symbol

PROJECTS = ("zod", "flask")
RENAMES = 25
SUFFIX = "Renamed"
HEADER = (
    "Project",
    "Refused",
    "Incomplete",
    "Applied by git",
    "No new diagnostic",
    "Restored",
    "Tests after the batch",
)


def add_arguments(_: argparse.ArgumentParser) -> None:
    pass


def _rename(host: product.Host, symbol: Symbol, old: str, new: str, **more: object) -> Any:
    # A batch moves columns, but no rename moves a line.
    place = {"file": symbol.place.file, "line": symbol.place.line, "symbol": old}
    return host.call("refactor_rename", place | {"newName": new} | more)


def _git_apply(root: Path, diff: str) -> None:
    patch = root.parent / "change.diff"
    patch.write_bytes(diff.encode())
    git(root, "apply", "--whitespace=nowarn", str(patch))


def _measure(glovebox: product.Glovebox, project: Project, seed: int) -> verdicts.Row:
    root = glovebox.scratch / project.name
    shutil.copytree(project.root, root, symlinks=True)
    errors, tests = checks.type_errors(glovebox, project, root), checks.test_outcome(root)
    refused = incomplete = clean = restored = 0
    done: list[Symbol] = []
    with glovebox.serve(root, "--structured", "--allow-writes") as host:
        host.initialize()
        for symbol in sampling.declarations(sampling.all_symbols(project), seed, RENAMES * 4):
            if len(done) == RENAMES:
                break
            old, new = symbol.name, symbol.name + SUFFIX
            preview = _rename(host, symbol, old, new)
            if not preview.get("complete"):
                refused += "error" in preview
                incomplete += "error" not in preview
                note(f"passing over {old}: {preview.get('error') or preview['gaps'][0]}")
                continue
            _git_apply(root, preview["diff"])
            done.append(symbol)
            added = checks.type_errors(glovebox, project, root).total() - errors.total()
            clean += added <= 0 and not preview["diagnostics"]
            back = _rename(host, symbol, new, old)
            if "diff" in back:
                _git_apply(root, back["diff"])
            changed = git(root, "status", "--porcelain")
            restored += not changed
            if added > 0 or preview["diagnostics"] or changed:
                note(f"{old} at {symbol.place}: {added} {preview['diagnostics']} {changed}")
                note(f"back: {back.get('error')}")
            git(root, "checkout", "--", ".")
        for symbol in done if tests else []:
            answer = _rename(host, symbol, symbol.name, symbol.name + SUFFIX, apply=True)
            if "error" in answer:
                note(f"the writer left {symbol.name} to git: {answer['error']['message']}")
                _git_apply(root, _rename(host, symbol, symbol.name, symbol.name + SUFFIX)["diff"])
    tests_after = checks.test_outcome(root)
    outcome = tests if tests == tests_after else f"{tests}, then {tests_after}"
    met = len(done) == clean == restored == RENAMES and tests == tests_after
    return (project.name, refused, incomplete, len(done), clean, restored, outcome), met


def run(args: argparse.Namespace) -> bool:
    projects = [corpora.prepare(name) for name in args.only or PROJECTS]
    with product.installed(args.binary) as glovebox:
        rows = [_measure(glovebox, project, args.seed) for project in projects]
    method = f"Target: {RENAMES} complete renames, each clean and restored; the same test tally."
    return verdicts.show(HEADER, rows, method)
