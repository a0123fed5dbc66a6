"""Apply the file moves called complete, and run the projects' own type checkers and tests."""

import argparse
import bisect
import itertools
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from .. import cache, product
from ..project import Project, git
from ..report import table
from ..shell import BenchError, note
from . import drawing, projects
from .renaming import PARTICULARS
from .suite import TAIL_CHARACTERS, Outcome, Suite

PROJECTS = tuple(projects.RECIPES)
MOVES = 50
KINDS = ("new name", "new directory", "other directory")
SHOWN_REASONS = 12


@dataclass
class Move:
    project: Project
    kind: str
    file: str
    target: str
    answer: Any = None
    # None when it was not tried.
    outcome: Outcome | None = None

    @property
    def trusted(self) -> bool:
        """Complete, with no new diagnostic."""
        answer = self.answer
        return "error" not in answer and answer["complete"] and not answer["diagnostics"]

    @property
    def broken(self) -> bool:
        return self.outcome is not None and bool(self.outcome.failed)

    @property
    def reasons(self) -> set[str]:
        """Why it is not trusted, without the particulars."""
        if error := self.answer.get("error"):
            found = [f"{error['code']}: {error['message']}"]
        else:
            found = [gap["reason"].split(": ")[0] for gap in self.answer["gaps"]]
            found += ["a new diagnostic"] * bool(self.answer["diagnostics"])
        return {PARTICULARS.sub("…", it).replace("places", "place")[:110] for it in found}

    def detail(self) -> dict[str, object]:
        return {
            "project": self.project.name,
            "kind": self.kind,
            "file": self.file,
            "targetFile": self.target,
            "complete": self.trusted,
            **(self.outcome or Outcome())._asdict(),
            **{
                key: self.answer.get(key)
                for key in ("error", "gaps", "diagnostics", "left", "diff")
            },
        }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--held-out", action="store_true", help="add the two projects kept out of development")
    add("--moves", type=int, default=MOVES, metavar="N", help="drawn for each language")
    add("--no-tests", action="store_true", help="check only the unchanged projects")
    add("--jobs", type=int, default=2, metavar="N", help="projects at a time")
    details = cache.HOME / "behaviour" / "moves.jsonl"
    add("--details", type=Path, default=details, metavar="PATH", help="a JSON line for each answer")


def _draw(project: Project, seed: int, count: int) -> list[list[Move]]:
    """Rounds of moves. No file moves twice in a round."""
    chance = random.Random(f"{seed} {project.name} moves")
    sources = sorted(map(PurePosixPath, drawing.own_sources(project)))
    files = [file for file in sources if file.name != "__init__.py"]
    folders = sorted({file.parent for file in sources})
    kinds = itertools.cycle(KINDS)
    rounds: list[list[Move]] = []
    while (left := count - sum(map(len, rounds))) > 0:
        rounds.append([])
        taken = set(sources)
        for file in chance.sample(files, min(left, len(files))):
            kind, word = next(kinds), drawing.made_up_word(chance)
            others = [folder for folder in folders if folder / file.name not in taken]
            if kind == "other directory" and others:
                target = chance.choice(others) / file.name
            elif kind == "new name":
                target = file.with_stem(word)
            else:
                kind, target = "new directory", file.parent / word / file.name
            taken.add(target)
            rounds[-1].append(Move(project, kind, str(file), str(target)))
    return rounds


class Checkout(Suite):
    """The suite's copy, in which each move is a commit."""

    def _judge(self, old_names: dict[str, str]) -> Outcome:
        if self._recipe.type_checker:
            errors = {
                line: (old_names.get(file, file), code)
                for line, (file, code) in self._type_errors().items()
            }
            added = Counter(errors.values()) - self.known_type_errors
            if added:
                lines = [line for line, error in errors.items() if error in added]
                return Outcome("types", "\n".join(lines)[-TAIL_CHARACTERS:])
        return self._check_tests({})

    def commit(self) -> str:
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--message=Move a file")
        return git(self.root, "rev-parse", "HEAD").strip()

    def go_to(self, commit: str) -> None:
        git(self.root, "reset", "--quiet", "--hard", commit)

    def outcome(self, commit: str, moves: list[Move]) -> Outcome:
        tree = (
            "moves",
            git(self.root, "rev-parse", f"{commit}^{{tree}}"),
            Path(__file__).read_text(),
        )
        if known := self._recall(tree):
            return known
        # This is measured once, on the files as they were.
        if "known_type_errors" not in vars(self):
            self.go_to(self.start)
            note(f"{self.root.name}: {self.known_type_errors.total()} type errors when unchanged")
        self.go_to(commit)
        return self._remember(tree, self._judge({move.target: move.file for move in moves}))

    @property
    def start(self) -> str:
        return git(self._project.root, "rev-parse", "HEAD").strip()


def _apply(host: product.Host, checkout: Checkout, move: Move) -> str:
    """By glovebox's own writer, unless the preview says that it would refuse."""
    if move.answer["autoRun"] or move.answer["notSource"]:
        patch = checkout.root.with_suffix(".diff")
        patch.write_bytes(move.answer["diff"].encode())
        git(checkout.root, "apply", "--whitespace=nowarn", str(patch))
    else:
        signed = {"apply": True, "digest": move.answer["digest"]}
        answer = host.call("refactor_move_file", {**_arguments(move), **signed})
        if not answer.get("applied"):
            raise BenchError(f"the complete move of {move.file} was not applied: {answer}")
    return checkout.commit()


def _arguments(move: Move) -> dict[str, str]:
    return {"file": move.file, "targetFile": move.target}


def _play(
    host: product.Host, checkout: Checkout, moves: list[Move], with_tests: bool
) -> list[Move]:
    """Makes one complete move after another, and checks the result once. If that fails, it finds
    the first move to blame, and returns those after it for another round."""
    checkout.go_to(checkout.start)
    made, commits = [], []
    for move in moves:
        move.answer = host.call("refactor_move_file", _arguments(move))
        if move.trusted:
            made.append(move)
            commits.append(_apply(host, checkout, move))
    if not made or not with_tests:
        return []

    def fails(commit: str) -> bool:
        return bool(checkout.outcome(commit, made).failed)

    passed = len(made)
    if fails(commits[-1]):
        passed = bisect.bisect_left(commits, True, hi=len(made) - 1, key=fails)
    for move in made[:passed]:
        move.outcome = Outcome()
    if passed == len(made):
        return []
    made[passed].outcome = checkout.outcome(commits[passed], made)
    return moves[moves.index(made[passed]) + 1 :]


def _control(checkout: Checkout, project: Project, moves: list[Move]) -> None:
    """Shows that the checks see the copy: they must notice the same files moved without edits."""
    checkout.go_to(checkout.start)
    for move in moves:
        (checkout.root / move.target).parent.mkdir(exist_ok=True)
        git(checkout.root, "mv", move.file, move.target)
    if not checkout.outcome(checkout.commit(), moves).failed:
        raise BenchError(f"{project.name} passes after moves without edits; try another --seed")


def _measure(
    glovebox: product.Glovebox, project: Project, count: int, args: argparse.Namespace
) -> list[Move]:
    start, rounds = time.monotonic(), _draw(project, args.seed, count)
    checkout = Checkout(project, glovebox.scratch)
    if rounds and not args.no_tests:
        _control(checkout, project, rounds[0])
    with glovebox.serve(checkout.root, "--structured", "--allow-writes") as host:
        host.initialize()
        for moves in rounds:
            left = moves
            while left:
                left = _play(host, checkout, left, not args.no_tests)
    note(f"{project.name}: {count} moves, {time.monotonic() - start:.0f} s")
    return [move for moves in rounds for move in moves]


def _row(name: str, moves: list[Move]) -> tuple[object, ...]:
    complete = sum(move.trusted for move in moves)
    tested = sum(move.outcome is not None for move in moves)
    broken = sum(move.broken for move in moves) if tested else "not tested"
    return name, len(moves), f"{complete} ({complete / max(len(moves), 1):.0%})", tested, broken


def _show(moves: list[Move], with_tests: bool) -> bool:
    rows, met = [], True
    for language in dict.fromkeys(move.project.language for move in moves):
        own = [move for move in moves if move.project.language == language]
        for name in dict.fromkeys(move.project.name for move in own):
            rows.append(_row(name, [move for move in own if move.project.name == name]))
        rows.append(_row(f"**{language}**", own))
        # A tool that calls nothing complete breaks nothing.
        met &= any(move.trusted for move in own) and not any(move.broken for move in own)
    print(table(("Project", "Moves", "Complete", "Tested", "Complete yet broken"), rows))
    reasons = Counter(reason for move in moves for reason in move.reasons)
    print("\n" + table(("Why not complete", "Moves"), reasons.most_common(SHOWN_REASONS)))
    for move in moves:
        if move.broken and move.outcome:
            print(f"\n{move.project.name}: {move.file} to {move.target}:\n{move.outcome.tail}")
    if not with_tests:
        note("no test was run, so this shows nothing about behaviour")
    return met


def run(args: argparse.Namespace) -> bool:
    usual = [name for name in PROJECTS if args.held_out or not projects.RECIPES[name].held_out]
    prepared = [projects.prepare(name) for name in dict.fromkeys(args.only or usual)]

    def share(project: Project) -> int:
        peers = [other for other in prepared if other.language == project.language]
        return len(range(peers.index(project), args.moves, len(peers)))

    with product.installed(args.binary) as glovebox, ThreadPoolExecutor(args.jobs) as pool:
        # A busy machine must not turn an answer into a refusal.
        (glovebox.scratch / "config" / "config.toml").write_text("limits.answer_seconds = 170\n")
        results = pool.map(lambda one: _measure(glovebox, one, share(one), args), prepared)
        moves = [move for own in results for move in own]
    args.details.write_text("".join(json.dumps(move.detail()) + "\n" for move in moves))
    note(f"details: {args.details}")
    return _show(moves, not args.no_tests)
