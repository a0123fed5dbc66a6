"""Delete all that `find_dead_code` calls certain, and see whether anything breaks."""

import argparse
import random
import shutil
import time
from pathlib import Path
from typing import Any

from . import checks, corpora, product, verdicts
from .project import Project
from .shell import BenchError, note

LIBRARIES = {"zod": "src/v4/core/", "flask": "src/flask/", "django": "django/utils/"}
PROJECTS = tuple(LIBRARIES)
PLANTED = 20
MIN_FOUND = 18
# Each leaves NAME unused, though most spell it again: in itself, a comment or a namesake.
PLANTS = {
    "typescript": (
        "function NAME(): void {}",
        "function NAME(n: number): number {\n  return n && NAME(n - 1);\n}",
        "// NAME is mentioned here.\nconst NAME = 1;",
        "class NAME {}\nexport const otherNAME = (NAME: number) => NAME;",
        "export class OwnerNAME {\n  private NAME(): void {}\n}",
    ),
    "python": (
        "def NAME():\n    pass",
        "def NAME(n):\n    return n and NAME(n - 1)",
        "# NAME is mentioned here.\nNAME = 1",
        "class NAME:\n    pass\n\n\ndef other_NAME(NAME):\n    return NAME",
        "class OwnerNAME:\n    def kept(self):\n        pass\n\n    def NAME(self):\n        pass",
    ),
}
HEADER = ("Project", "Symbols", "Time", "Certain", "Planted found", "New errors", "Tests")


def add_arguments(_: argparse.ArgumentParser) -> None:
    pass


def _plant(project: Project, root: Path, seed: int) -> set[str]:
    files = [
        file
        for file, text in sorted(project.sources.items())
        if file.startswith(LIBRARIES[project.name]) and "test" not in file and text.strip()
    ]
    plants = PLANTS[project.language]
    names = [f"_planted{index}" for index in range(PLANTED)]
    chosen = random.Random(seed).choices(files, k=PLANTED)
    for index, (name, file) in enumerate(zip(names, chosen, strict=True)):
        with (root / file).open("a") as source:
            source.write(f"\n\n{plants[index % len(plants)].replace('NAME', name)}\n")
    return set(names)


def delete(root: Path, symbols: list[Any]) -> None:
    for symbol in sorted(symbols, key=lambda symbol: -symbol["startLine"]):
        path = root / symbol["file"]
        lines = path.read_bytes().splitlines(keepends=True)
        # Blank lines keep the place of each remaining error, and of symbols inside this one.
        span = slice(symbol["startLine"] - 1, symbol["endLine"])
        lines[span] = [b"\n"] * len(lines[span])
        path.write_bytes(b"".join(lines))


def _measure(glovebox: product.Glovebox, project: Project, seed: int) -> verdicts.Row:
    root = glovebox.scratch / project.name
    shutil.copytree(project.root, root, symlinks=True)
    planted = _plant(project, root, seed)
    errors, tests = checks.type_errors(glovebox, project, root), checks.test_outcome(root)
    start = time.perf_counter()
    answer = glovebox.call_cold(root, "find_dead_code", {"limit": 1_000_000})
    elapsed = time.perf_counter() - start
    if "certain" not in answer:
        raise BenchError(f"find_dead_code failed on {project.name}: {answer}")
    certain = answer["certain"]
    for symbol in certain:
        if symbol["name"] not in planted:
            note(f"deleting {symbol['name']} from {symbol['file']}")
    sure, doubted = (
        len(planted & {symbol["name"] for symbol in answer[key]})
        for key in ("certain", "uncertain")
    )
    found = f"{sure} certain, {doubted} in doubt"
    delete(root, certain)
    added = checks.type_errors(glovebox, project, root) - errors
    tests_after = checks.test_outcome(root)
    for line in [*added, *(gap["reason"] for gap in answer["gaps"])]:
        note(line)
    outcome = tests if tests == tests_after else f"{tests}, then {tests_after}"
    figures = (f"{answer['examined']:,}", f"{elapsed:.1f} s", len(certain), found, added.total())
    met = sure + doubted >= MIN_FOUND and not added and tests == tests_after
    return (project.name, *figures, outcome), met


def run(args: argparse.Namespace) -> bool:
    projects = [corpora.prepare(name) for name in args.only or PROJECTS]
    with product.installed(args.binary) as glovebox:
        (glovebox.scratch / "config" / "config.toml").write_text("limits.answer_seconds = 170\n")
        rows = [_measure(glovebox, project, args.seed) for project in projects]
    method = f"Target: {MIN_FOUND} of {PLANTED} planted, no new type error, the same test tally."
    return verdicts.show(HEADER, rows, method)
