"""Preview the drawn renames, and try those that an agent would trust."""

import re
from dataclasses import dataclass
from typing import Any

from .. import product
from ..project import Project
from ..shell import BenchError, note
from . import drawing, edits
from .drawing import Rename
from .projects import RECIPES
from .suite import Outcome, Suite

CONTROLS = 5
# What differs between two tellings of one reason: names, paths and counts.
PARTICULARS = re.compile(r"`[^`]*`|\S*\w[./]\w\S*|\b\d[\d,]*")


@dataclass
class Trial:
    project: str
    rename: Rename
    arguments: dict[str, object]
    answer: Any
    # None when it was not tried.
    outcome: Outcome | None = None

    @property
    def trusted(self) -> bool:
        """Complete, with no new diagnostic."""
        answer = self.answer
        return "error" not in answer and answer["complete"] and not answer["diagnostics"]

    @property
    def broken(self) -> bool:
        return self.outcome is not None and self.outcome.failed not in ("", "text")

    @property
    def reasons(self) -> set[str]:
        """Why it is not trusted, without the particulars."""
        if error := self.answer.get("error"):
            found = [f"{error['code']}: {error['message']}"]
        else:
            found = [f"gap: {gap['reason']}" for gap in self.answer["gaps"]]
            found += [f"left: {match['reason']}" for match in self.unresolved]
            found += ["a new diagnostic"] * bool(self.answer["diagnostics"])
        return {PARTICULARS.sub("…", re.split(r"\. |\n", reason)[0])[:110] for reason in found}

    @property
    def unresolved(self) -> list[Any]:
        left = [*self.answer.get("unresolved", ()), *self.answer.get("left", ())]
        return [match for match in left if not re.search("comment|prose", match["reason"])]

    def detail(self) -> dict[str, object]:
        kept = ("error", "gaps", "diagnostics", "diff")
        return {
            "project": self.project,
            "symbol": self.rename.old,
            "kind": self.rename.kind,
            "place": str(self.rename.place),
            "arguments": self.arguments,
            "complete": self.trusted,
            "tested": self.outcome is not None,
            **(self.outcome or Outcome())._asdict(),
            "unresolved": self.unresolved,
            **{key: self.answer.get(key) for key in kept},
        }


def preview(glovebox: product.Glovebox, project: Project, renames: list[Rename]) -> list[Trial]:
    trials = []
    with glovebox.serve(project.root, "--structured") as host:
        host.initialize()
        for rename in renames:
            arguments = {**rename.place._asdict(), "newName": rename.new}
            answer = host.call("refactor_rename", arguments)
            trials.append(Trial(project.name, rename, arguments, answer))
    return trials


def test(suite: Suite, trials: list[Trial]) -> None:
    diffs = {trial.rename: trial.answer["diff"] for trial in trials if "diff" in trial.answer}
    outcomes = suite.try_renames(diffs)
    for trial in trials:
        trial.outcome = outcomes.get(trial.rename)


def control(suite: Suite, project: Project, seed: int) -> None:
    """Shows that the tests run the changed copy: they must notice declarations renamed alone."""
    drawn = drawing.renames(project, seed, CONTROLS * 5)
    wrong = []
    for rename in [rename for rename in drawn if rename.kind == "function"][:CONTROLS]:
        file, line, column = rename.place
        text = edits.lines_of(project.sources[file])[line - 1]
        text = text[: column - 1] + text[column - 1 :].replace(rename.old, rename.new, 1)
        wrong.append((edits.Edit(file, line - 1, line, text),))
    types, tests = suite.try_texts(edits.texts_after(project.root, edits.batches(wrong)[0]))
    if not tests.failed:
        raise BenchError(f"{project.name}'s tests pass after wrong renames; try another --seed")
    # JavaScript's type tests read its declaration files alone.
    is_typed = not all(file.endswith(".js") for file in drawing.own_sources(project))
    if RECIPES[project.name].type_checker and is_typed and not types.failed:
        raise BenchError(f"{project.name}'s type checker does not notice wrong renames")
    also = " and its type checker" if types.failed else ""
    note(f"{project.name}: wrong renames are caught by its tests{also}")
