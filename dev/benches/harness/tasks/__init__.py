"""Count the calls and bytes that twelve tasks take with glovebox, with Serena, and with grep."""

import argparse
import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .. import oracles, packages, product, report, rivals
from ..applications import CONFIGURATION, copies, pins
from ..project import Project
from ..shell import BenchError, note, output
from .script import Step, Task
from .twelve import TASKS

PROJECTS = tuple(dict.fromkeys(task.application for task in TASKS))
CONTENDERS = ("glovebox", "Serena", "grep")
MAX_SHARE = 0.5


class Cost(NamedTuple):
    calls: int
    size: int
    faults: list[str]

    def __str__(self) -> str:
        return f"{self.calls}; {self.size:,} B{', failed' if self.faults else ''}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="holds the applications"
    )
    parser.add_argument("--verbose", action="store_true", help="print every call and answer")


def _unescaped(text: str) -> str:
    """Serena answers in JSON, whose strings are what its reader sees."""

    def strings(value: object) -> list[str]:
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            return [text for item in value for text in strings(item)]
        return [str(value)]

    try:
        return "\n".join(strings(json.loads(text)))
    except ValueError:
        return text


class Desk:
    """One application's copy, on which each contender does each task in turn."""

    def __init__(self, project: Project, programs: Path, *, verbose: bool) -> None:
        self._project, self._verbose = project, verbose
        path = (programs, project.root / ".venv/bin", os.environ["PATH"])
        self._env = {
            "PATH": os.pathsep.join(map(str, path)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        # The checks compare with the texts as they are before any task.
        _ = project.sources

    def _take(self, host: product.Host | None, step: Step) -> tuple[str, str]:
        """What was sent, and what came back."""
        root = self._project.root
        if isinstance(step, str):
            command = f"exec 2>&1; {step}"
            sent, told = step, output("bash", "-c", command, cwd=root, env=self._env, exits=(0, 1))
        else:
            assert host is not None
            name, arguments = step
            result = host.request("tools/call", {"name": name, "arguments": arguments})
            sent = name + json.dumps(arguments, separators=(",", ":"))
            told = "".join(part["text"] for part in result["content"])
        # Where the copy lies must cost nobody anything.
        return sent, told.replace(f"{root}/", "")

    def attempt(self, task: Task, host: product.Host | None, steps: tuple[Step, ...]) -> Cost:
        if task.edit:
            file, old, new = self._project.root / task.edit[0], *task.edit[1:]
            if file.read_text().count(old) != 1:
                raise BenchError(f"{file} does not hold {old!r} once")
            file.write_text(file.read_text().replace(old, new))
        exchanges = [self._take(host, step) for step in steps]
        faults = task.check(self._project, "\n".join(_unescaped(told) for _, told in exchanges))
        copies.undo_edits(self._project)
        for sent, told in exchanges if self._verbose or faults else ():
            note(f"> {sent}\n{told}")
        for fault in faults:
            note(f"{task.name} failed: {fault}")
        size = sum(len(text.encode()) for exchange in exchanges for text in exchange)
        return Cost(len(steps), size, faults)


def _measure(
    glovebox: product.Glovebox, project: Project, *, verbose: bool
) -> dict[str, tuple[Cost, ...]]:
    desk = Desk(project, glovebox.scratch / "bin", verbose=verbose)
    tasks = [task for task in TASKS if task.application == project.name]
    with glovebox.serve(project.root, "--allow-writes", "--no-daemon") as host:
        host.initialize()
        ours = [desk.attempt(task, host, task.glovebox) for task in tasks]
    greps = [desk.attempt(task, None, task.grep) for task in tasks]
    serena = rivals.Serena()
    serenas: list[Cost] = []
    serena.configure(project.root, project.language)
    for task in tasks:
        if task.serena == task.grep:
            serenas.append(greps[len(serenas)])
            continue
        # Each task gets a new Serena, so that it need not notice how the last one was undone.
        with serena.start(project.root, project.language) as host:
            host.initialize()
            serenas.append(desk.attempt(task, host, task.serena))
    costs = zip(ours, serenas, greps, strict=True)
    return dict(zip((task.name for task in tasks), costs, strict=True))


def _show(costs: Mapping[str, tuple[Cost, ...]]) -> bool:
    ours, *others = totals = [
        Cost(
            sum(it.calls for it in column),
            sum(it.size for it in column),
            [fault for it in column for fault in it.faults],
        )
        for column in zip(*costs.values(), strict=True)
    ]
    rows = [
        (task.name, task.application, *costs[task.name]) for task in TASKS if task.name in costs
    ]
    print(report.table(("Task", "Application", *CONTENDERS), [*rows, ("All", "", *totals)]))
    if any(it.faults for it in others):
        raise BenchError("a rival failed a task, so its bytes are no measure")
    share = ours.size / min(it.size for it in others)
    met = not ours.faults and share <= MAX_SHARE
    print(
        f"\nCalls; bytes sent and received. glovebox takes {share:.0%} of the better rival's. "
        f"Target: every task done, in at most {MAX_SHARE:.0%}: {'met' if met else 'missed'}."
    )
    return met


def run(args: argparse.Namespace) -> bool:
    names = args.only or PROJECTS
    projects = [pins.checkout(pins.APPLICATIONS[name], args.checkouts) for name in names]
    pyright = packages.npm_tool("pyright", oracles.PYRIGHT_VERSION) / "index.js"
    costs: dict[str, tuple[Cost, ...]] = {}
    with product.installed(args.binary) as glovebox:
        (glovebox.scratch / "config" / "config.toml").write_text(CONFIGURATION)
        launcher = glovebox.scratch / "bin" / "pyright"
        launcher.parent.mkdir()
        launcher.write_text(f"#!/bin/sh\nexec node {shlex.quote(str(pyright))}\n")
        launcher.chmod(0o755)
        for project in projects:
            note(f"working on {project.name}")
            with copies.of(project) as copy:
                costs |= _measure(glovebox, copy, verbose=args.verbose)
    return _show(costs)
