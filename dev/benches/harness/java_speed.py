"""Time Java beside the same JDT LS with no jail, and measure the jailed server's memory."""

import argparse
import random
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from . import product, verdicts
from .java import CONFIGURATION, PINS
from .lsp import CAPABILITIES, LanguageServer, Launch
from .project import Place, Project, git
from .shell import BenchError, note, output
from .speed import WARM, Target
from .timing import ANSWER_FIELDS, Samples, since, timed

PROJECTS = tuple(PINS)
HEADER = ("Project", "Work", "Bare", "glovebox", "Target")
COLD = Target(1, 0)
MAX_MEMORY_MB = 1024
REPEATS = 3
DECLARATION = re.compile(r"^\s*public\s[^=(]*?\b(?:(?:class|interface|enum) (\w+)|([a-z]\w*)\()")
SETTINGS = {
    "import": {"maven": {"enabled": False}, "gradle": {"enabled": False}},
    "autobuild": {"enabled": False},
    "project": {"resourceFilters": []},
    "references": {"includeAccessors": False, "includeDecompiledSources": False},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="holds a clone of each project"
    )
    parser.add_argument("--symbols", type=int, default=20, help="how many to time warm")
    parser.add_argument("--cold-starts", type=int, default=3)


def _server_pid(glovebox: product.Glovebox) -> int:
    return int(next(it["pid"] for it in glovebox.status()["providers"] if it["name"] == "java"))


def _peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


class Twin:
    """The jailed server's command line and Eclipse projects, without the index that is kept."""

    def __init__(self, glovebox: product.Glovebox) -> None:
        argv = Path(f"/proc/{_server_pid(glovebox)}/cmdline").read_text().split("\0")[:-1]
        self._argv = [word for word in argv if "sharedIndexLocation" not in word]
        self._scratch = Path(argv[argv.index("-data") + 1]).parent
        self._home = Path(tempfile.mkdtemp(dir=glovebox.scratch))
        shutil.copytree(self._scratch / "projects", self._home / "projects")

    def launch(self) -> Launch:
        own = Path(tempfile.mkdtemp(dir=self._home))
        shutil.copytree(self._home / "projects", own / "projects")
        argv = [word.replace(str(self._scratch), str(own)) for word in self._argv]
        options = {
            "workspaceFolders": [(own / "projects").as_uri()],
            "settings": {"java": SETTINGS},
        }
        # As it starts, the server would download Gradle's list of versions.
        return Launch(("unshare", "--map-root-user", "--net", *argv), options, {})


class Bare(LanguageServer):
    def initialize_without_root(self) -> None:
        params = {"capabilities": CAPABILITIES, "initializationOptions": self._launch.options}
        self.request("initialize", params)
        self.notify("initialized", {})


def _declarations(project: Project, seed: int) -> list[Place]:
    found = [
        Place(file, number, match.start(match.lastindex or 0) + 1)
        for file, text in sorted(project.sources.items())
        if "/src/main/java/" in file
        for number, line in enumerate(text.splitlines(), 1)
        if (match := DECLARATION.match(line))
    ]
    random.Random(seed).shuffle(found)
    return found


def _ask(host: product.Host, question: str, place: Place) -> Any:
    answer = host.call(f"lsp_{question}", place._asdict())
    if not answer.get(ANSWER_FIELDS[question]) or answer.get("precision") == "syntactic":
        raise BenchError(f"glovebox's server has no {question} at {place}: {answer}")
    return answer


def _warm(server: Bare, host: product.Host, places: list[Place], count: int) -> dict[str, Samples]:
    """The first symbol only warms both servers up."""
    samples = {work: Samples() for work in WARM}

    def compare(into: Samples, question: str, place: Place) -> None:
        into.take(
            partial(timed, server.ask, question, place), partial(timed, _ask, host, question, place)
        )

    for number, place in enumerate(places[: count + 1]):
        into = samples if number else {work: Samples() for work in WARM}
        compare(into["first"], "references", place)
        for _ in range(REPEATS):
            compare(into["repeated"], "references", place)
        found = server.places(server.ask("references", place))
        uses = sorted(found, key=lambda use: (use.file == place.file, -use.line))
        answered = (it for it in uses if server.places(server.ask("definition", it)))
        use = next((it for it in answered if server.ask("hover", it)["contents"]), place)
        for question in ("definition", "hover"):
            compare(Samples(), question, use)
            for _ in range(REPEATS):
                compare(into[question], question, use)
    return samples


def _cold(glovebox: product.Glovebox, twin: Twin, project: Project, places: list[Place]) -> Samples:
    def on_bare(place: Place) -> float:
        launch, start = twin.launch(), time.perf_counter()
        with Bare(launch, project) as server:
            server.initialize_without_root()
            if not server.ask("references", place):
                raise BenchError(f"the bare server has no references at {place}")
            return since(start)

    def on_glovebox(place: Place) -> float:
        start = time.perf_counter()
        with glovebox.serve(project.root, "--structured") as host:
            host.initialize()
            _ask(host, "references", place)
            elapsed = since(start)
        glovebox.stop_daemon()
        return elapsed

    samples = Samples()
    for place in places:
        samples.take(partial(on_bare, place), partial(on_glovebox, place))
    return samples


def _row(project: Project, work: str, samples: Samples, target: Target) -> verdicts.Row:
    bare, ours = median(samples.bare), median(samples.glovebox)
    cells = (project.name, work, f"{bare:,.1f} ms", f"{ours:,.1f} ms", str(target))
    return cells, ours <= target.factor * bare + target.slack_ms


def _rows(
    glovebox: product.Glovebox, project: Project, args: argparse.Namespace
) -> Iterator[verdicts.Row]:
    places = _declarations(project, args.seed)
    with glovebox.serve(project.root, "--structured") as host:
        host.initialize()
        # The first call on a machine makes the index that is kept.
        _ask(host, "references", places[0])
        twin = Twin(glovebox)
        with Bare(twin.launch(), project) as server:
            server.initialize_without_root()
            warm = _warm(server, host, places, args.symbols)
            bare_mb = _peak_mb(server.pid)
        ours_mb = _peak_mb(_server_pid(glovebox))
    glovebox.stop_daemon()
    for key, (work, target) in WARM.items():
        yield _row(project, work, warm[key], target)
    sizes = (f"{size:,.0f} MB" for size in (bare_mb, ours_mb, MAX_MEMORY_MB))
    yield (project.name, "the server's peak memory", *sizes), ours_mb < MAX_MEMORY_MB
    cold = _cold(glovebox, twin, project, places[: args.cold_starts])
    yield _row(project, "cold start to references", cold, COLD)


def run(args: argparse.Namespace) -> bool:
    rows: list[verdicts.Row] = []
    with product.installed(args.binary) as glovebox:
        (glovebox.scratch / "config" / "config.toml").write_text(CONFIGURATION)
        for name in args.only or PROJECTS:
            note(f"timing {name}")
            clone, root = args.checkouts / name, glovebox.scratch / name
            if not clone.is_dir():
                raise BenchError(f"clone {PINS[name].repository} into {clone}")
            output("git", "clone", "--quiet", "--shared", "--no-checkout", clone, root)
            git(root, "checkout", "--quiet", PINS[name].tag)
            rows += _rows(glovebox, Project(name, "java", root, PINS[name].tag), args)
    method = (
        f"Medians of {args.symbols} warm symbols and {args.cold_starts} cold starts; "
        f"seed {args.seed}."
    )
    return verdicts.show(HEADER, rows, method)
