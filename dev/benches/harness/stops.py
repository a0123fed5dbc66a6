"""Stop glovebox in each orderly way during a large rename, and look for a half-written tree."""

import argparse
import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from . import marked, product, verdicts
from .rpc import TIMEOUT_SECONDS
from .shell import BenchError, note

PROJECTS = marked.LANGUAGES
HEADER = ("Means", "Stops", "Inside the write", "All old", "All new", "Half written", "Untold")
MEANS = ("daemon stop", "SIGTERM", "Ctrl-C")
FILES = 300
NAMES = ("greet", "welcome")
POLL_SECONDS = 0.001
# The share of stops that fall anywhere in the call. The others are aimed at its write.
UNAIMED = 0.1

Process = subprocess.Popen[bytes]


@dataclass
class Tally:
    stops: int = 0
    inside: int = 0
    old: int = 0
    new: int = 0
    mixed: int = 0
    # The files changed, and the call did not say so.
    untold: int = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stops", type=int, default=200, help="by each means")


def _wait(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not done():
        if time.monotonic() > deadline:
            raise BenchError(f"glovebox made no progress in {TIMEOUT_SECONDS} s")
        time.sleep(POLL_SECONDS)


class Scene:
    """A project whose one function is renamed back and forth."""

    def __init__(self, glovebox: product.Glovebox, language: str) -> None:
        self._glovebox = glovebox
        self._root = glovebox.scratch / "root"
        self._journals = glovebox.scratch / "data/writes/journals"
        self._daemon: Process | None = None
        suffix, module, user = marked.SOURCES[language]
        self._module = f"lib.{suffix}"
        self._texts = {self._module: module} | {
            f"use{n:03}.{suffix}": user for n in range(1, FILES)
        }
        self._root.mkdir()
        (self._root / "tsconfig.json").write_text("{}")
        self.reset()

    def reset(self) -> None:
        self.name = NAMES[0]
        for journal in self._journals.glob("*"):
            journal.unlink()
        for file, text in self._texts.items():
            (self._root / file).write_text(text.format(name=self.name, module="lib"))

    def sole_name(self) -> str | None:
        """The name that every file has. The last to be written is read first."""
        if self.is_writing():
            return None
        found = {file: (self._root / file).read_text() for file in reversed(self._texts)}
        for name in NAMES:
            if all(
                found[file] == text.format(name=name, module="lib")
                for file, text in self._texts.items()
            ):
                return name
        return None

    def is_writing(self) -> bool:
        return any(self._journals.glob("*.json"))

    def is_listening(self) -> bool:
        return any(self._glovebox.scratch.glob("runtime/*.sock"))

    def daemon(self) -> Process:
        if self._daemon is None or self._daemon.poll() is not None:
            # A call that lost its daemon before the write starts another.
            if self.is_listening():
                self._glovebox.stop_daemon()
            self._daemon = self._glovebox.start("daemon", "start", "--foreground")
            _wait(self.is_listening)
        return self._daemon

    def rename(self, *flags: str) -> Process:
        new_name = NAMES[1 - NAMES.index(self.name)]
        arguments = {"file": self._module, "symbol": self.name, "newName": new_name, "apply": True}
        flags += ("--root", str(self._root), "--allow-writes", "--json")
        return self._glovebox.start("call", "refactor_rename", json.dumps(arguments), *flags)

    def await_write(self, call: Process) -> None:
        _wait(lambda: self.is_writing() or call.poll() is not None)

    def time_rename(self) -> tuple[float, float]:
        """The seconds before the write, and those that it takes."""
        start, call = time.monotonic(), self.rename("--no-daemon")
        self.await_write(call)
        began = time.monotonic()
        _wait(lambda: not self.is_writing())
        ended, printed = time.monotonic(), call.communicate()[0]
        if self.sole_name() in (None, self.name):
            raise BenchError(f"the rename failed: {printed[:500]!r}")
        self.reset()
        return began - start, ended - began

    def stop(self, means: str, victim: Process) -> bool:
        """Returns once the process has gone, with whether the stop arrived inside the write."""
        if means == "daemon stop":
            command = self._glovebox.start("daemon", "stop")
            _wait(lambda: not self.is_listening() or command.poll() is not None)
            is_inside = self.is_writing()
            command.communicate(timeout=TIMEOUT_SECONDS)
            return is_inside
        if victim.poll() is None:
            # A terminal signals the whole process group.
            os.kill(
                *(
                    (-victim.pid, signal.SIGINT)
                    if means == "Ctrl-C"
                    else (victim.pid, signal.SIGTERM)
                )
            )
        is_inside = self.is_writing()
        _wait(lambda: victim.poll() is not None)
        return is_inside


def _trial(scene: Scene, means: str, delay: float, is_aimed: bool, tally: Tally) -> None:
    # Each signal goes by turns to a call that holds its own supervisor,
    # and to the daemon or its caller.
    daemon = scene.daemon() if means == "daemon stop" or tally.stops % 2 else None
    call = scene.rename() if daemon else scene.rename("--no-daemon")
    victim = daemon if daemon and means != "Ctrl-C" else call
    if is_aimed:
        scene.await_write(call)
    time.sleep(delay)
    # A caller that outlives its daemon would start another,
    # and write while the files are being judged.
    is_paused = victim is not call and call.poll() is None
    if is_paused:
        os.kill(call.pid, signal.SIGSTOP)
    tally.inside += scene.stop(means, victim)
    name = scene.sole_name()
    tally.stops += 1
    tally.mixed += name is None
    tally.old += name == scene.name
    tally.new += name not in (None, scene.name)
    if is_paused:
        os.kill(call.pid, signal.SIGCONT)
    printed = call.communicate(timeout=TIMEOUT_SECONDS)[0]
    if victim is not call:
        _wait(lambda: victim.poll() is not None)
    tally.untold += name not in (None, scene.name) and b'"applied":true' not in printed
    if name is not None and (now := scene.sole_name()):
        scene.name = now
    else:
        scene.reset()


def run(args: argparse.Namespace) -> bool:
    dice = random.Random(args.seed)
    tallies = {means: Tally() for means in MEANS}
    language = (args.only or PROJECTS)[0]
    with product.installed(args.binary) as glovebox:
        scene = Scene(glovebox, language)
        planning, writing = min(scene.time_rename() for _ in range(2))
        for means, tally in tallies.items():
            note(f"stopping by {means}")
            for _ in range(args.stops):
                is_aimed = dice.random() >= UNAIMED
                delay = dice.uniform(0, writing if is_aimed else planning + writing)
                _trial(scene, means, delay, is_aimed, tally)
    rows: list[verdicts.Row] = [
        (
            (means, tally.stops, tally.inside, tally.old, tally.new, tally.mixed, tally.untold),
            tally.mixed + tally.untold == 0 and tally.inside > 0,
        )
        for means, tally in tallies.items()
    ]
    method = (
        f"A rename in {FILES} {language} files plans for {planning * 1000:,.0f} ms and writes for "
        f"{writing * 1000:,.0f} ms. {UNAIMED:.0%} of the stops fall anywhere in that time, "
        "and the others are aimed at the write. Untold counts the changes that the call did not "
        f"report; seed {args.seed}."
    )
    return verdicts.show(HEADER, rows, method)
