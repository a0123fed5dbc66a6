"""Try changes on a copy of a project, with its own type checker and tests."""

import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from .. import cache
from ..project import Project, git
from ..shell import BenchError, note
from . import edits, syntax
from .drawing import TEST_FILE, Rename
from .edits import Change
from .projects import RECIPES

TIMEOUT_SECONDS = 180
TIMED_OUT = f"no end after {TIMEOUT_SECONDS} s"
TAIL_CHARACTERS = 2500
# The file and the code, of mypy and then of tsc. Messages hold names, which a rename changes.
TYPE_ERRORS = (
    re.compile(r"(.+?):\d+: error: .*?(\[[\w-]+\])?$"),
    re.compile(r"(?:(.+?)\(\d+,\d+\): )?error (TS\d+)"),
)
# These would crowd a failure's cause out of its tail.
NODE_FRAME = re.compile(r"^ +at .*\bnode:.*\n", re.MULTILINE)
JUDGES = (__file__, edits.__file__, syntax.__file__, syntax.SCRIPT)


class Outcome(NamedTuple):
    # What failed: "text" is a test that only expects the old name as text.
    failed: Literal["", "diff", "types", "tests", "text"] = ""
    tail: str = ""


class Suite:
    def __init__(self, project: Project, scratch: Path) -> None:
        self._project = project
        self._recipe = RECIPES[project.name]
        self._scratch = scratch
        self._pin = cache.digest(project.fingerprint, [Path(file).read_text() for file in JUDGES])

    @cached_property
    def root(self) -> Path:
        """A copy, made when it is first needed, whose tests are known to pass."""
        root = self._scratch / self._project.name
        shutil.copytree(self._project.root, root, symlinks=True)
        passed, printed = self._run(root, self._recipe.tests)
        if not passed:
            raise BenchError(
                f"{root.name} fails its tests unchanged:\n{printed[-TAIL_CHARACTERS:]}"
            )
        return root

    def _run(self, root: Path, argv: Sequence[str]) -> tuple[bool, str]:
        # Bytecode is checked by size and whole seconds, which two renames can share.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1", "CI": "true"}
        start = time.monotonic()
        try:
            done = subprocess.run(
                ("nice", *argv),
                cwd=root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return False, TIMED_OUT
        what = "tests" if argv == self._recipe.tests else "type checker"
        note(f"{root.name}: {what}, exit {done.returncode}, {time.monotonic() - start:.1f} s")
        return done.returncode == 0, NODE_FRAME.sub("", done.stdout.decode(errors="replace"))

    def _type_errors(self) -> dict[str, tuple[str, str]]:
        passed, printed = self._run(self.root, self._recipe.type_checker)
        found = {
            line: (error[1], error[2])
            for line in printed.splitlines()
            for pattern in TYPE_ERRORS
            if (error := pattern.match(line))
        }
        if not passed and not found:
            raise BenchError(f"{self.root.name}'s type checker did not run:\n{printed}")
        return found

    @cached_property
    def known_type_errors(self) -> Counter[tuple[str, str]]:
        return Counter(self._type_errors().values() if self._recipe.type_checker else ())

    def _check_types(self, texts: dict[str, str]) -> Outcome:
        if not self._recipe.type_checker:
            return Outcome()
        known = self.known_type_errors
        with edits.written(self.root, texts):
            errors = self._type_errors()
        added = Counter(errors.values()) - known
        lines = [line for line, error in errors.items() if error in added]
        return Outcome("types", "\n".join(lines)[-TAIL_CHARACTERS:]) if added else Outcome()

    def _check_tests(self, texts: dict[str, str]) -> Outcome:
        with edits.written(self.root, texts):
            passed, printed = self._run(self.root, self._recipe.tests)
        return Outcome() if passed else Outcome("tests", printed[-TAIL_CHARACTERS:])

    def _failures(
        self, check: Callable[[dict[str, str]], Outcome], batch: list[Change], fails: bool = False
    ) -> dict[Change, Outcome]:
        """Halves a batch until each failure stands alone. `fails` spares a run of the whole."""
        if not batch:
            return {}
        if len(batch) == 1 or not fails:
            outcome = check(edits.texts_after(self.root, batch))
            if not outcome.failed:
                return {}
            if len(batch) == 1:
                return {batch[0]: outcome}
        half = len(batch) // 2
        first = self._failures(check, batch[:half])
        return first | self._failures(check, batch[half:], fails=not first)

    def _passes_with_new_text(self, rename: Rename, change: Change) -> bool:
        """Whether the tests pass once their assertions expect the new name."""
        word = re.compile(rf"(?<![\w$]){re.escape(rename.old)}(?![\w$])")
        changed = edits.texts_after(self.root, [change])
        tests = {
            file: text
            for file, text in (self._project.sources | changed).items()
            if file in self._project.sources and TEST_FILE.search(file) and word.search(text)
        }
        updated = {}
        for file, spans in syntax.expectations(self._project.language, tests).items():
            text = tests[file]
            for start, end in sorted(spans, reverse=True):
                text = text[:start] + word.sub(rename.new, text[start:end]) + text[end:]
            if text != tests[file]:
                updated[file] = text
        return bool(updated) and not self._check_tests(changed | updated).failed

    def _record(self, change: object) -> Path:
        folder = cache.HOME / "behaviour" / "outcomes" / self._project.name
        return folder / f"{cache.digest(self._pin, change)}.json"

    def _recall(self, change: object) -> Outcome | None:
        record = self._record(change)
        return Outcome(*json.loads(record.read_text())) if record.is_file() else None

    def _remember(self, change: object, outcome: Outcome) -> Outcome:
        # A busy machine can cause a timeout too, so the next run tries again.
        if outcome.tail != TIMED_OUT:
            cache.store(self._record(change), outcome)
        return outcome

    def _refusal_by_git(self, diff: str) -> Outcome | None:
        patch = self._scratch / f"{self._project.name}.diff"
        patch.write_bytes(diff.encode())
        try:
            git(self._project.root, "apply", "--check", "--whitespace=nowarn", str(patch))
        except BenchError as error:
            return Outcome("diff", str(error))
        return None

    def try_renames(self, diffs: dict[Rename, str]) -> dict[Rename, Outcome]:
        outcomes = {}
        untried: dict[Change, Rename] = {}
        for rename, diff in diffs.items():
            if known := self._recall(diff) or self._refusal_by_git(diff):
                outcomes[rename] = known
            else:
                untried[edits.from_diff(diff)] = rename
        for batch in edits.batches(untried):
            failures = self._failures(self._check_types, batch)
            well_typed = [change for change in batch if change not in failures]
            failures |= self._failures(self._check_tests, well_typed)
            for change in batch:
                rename, outcome = untried[change], failures.get(change, Outcome())
                if outcome.failed == "tests" and self._passes_with_new_text(rename, change):
                    outcome = outcome._replace(failed="text")
                outcomes[rename] = self._remember(diffs[rename], outcome)
        return outcomes

    def try_texts(self, texts: dict[str, str]) -> list[Outcome]:
        """What the type checker and the tests each make of these files."""
        outcomes = []
        for check in (self._check_types, self._check_tests):
            change = (check.__name__, sorted(texts.items()))
            outcomes.append(self._recall(change) or self._remember(change, check(texts)))
        return outcomes
