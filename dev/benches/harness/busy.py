"""Call on a tree with 200,000 files of dependencies, while an install and a build run."""

import argparse
import inspect
import itertools
import json
import random
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from . import corpora, packages, product, verdicts
from .project import git
from .shell import BenchError, note, output
from .timing import timed

PROJECTS = ("busy",)
MIN_DEPENDENCY_FILES = 200_000
DEPENDENCIES = (
    "@carbon/icons@11.93.0",
    "@fluentui/svg-icons@1.1.343",
    "@heroicons/react@2.2.0",
    "@material-design-icons/svg@0.14.15",
    "@material-symbols/svg-300@0.47.5",
    "@material-symbols/svg-400@0.48.2",
    "@material-symbols/svg-500@0.47.5",
    "@mdi/svg@7.4.47",
    "@mui/icons-material@9.6.0",
    "@tabler/icons-react@3.57.0",
    "date-fns@4.4.0",
    "rxjs@7.8.2",
)
# Installed and removed again, over and over.
COMING_AND_GOING = ("core-js@3.52.0", "lodash@4.18.1")
NPM_FLAGS = ("--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund")
APP = """import { addDays } from "date-fns";
import { of } from "rxjs";
export function dueDates(start: Date) { return of(addDays(start, 7)); }
dueDates(new Date());
"""
PROBE = "web/probe.ts"
CALLS: tuple[tuple[str, dict[str, object]], ...] = (
    ("lsp_references", {"file": "web/app.ts", "symbol": "dueDates"}),
    ("lsp_references", {"file": "web/zod/v4/core/util.ts", "symbol": "cleanRegex"}),
    ("lsp_references", {"file": "src/flask/helpers.py", "symbol": "get_debug_flag"}),
    ("lsp_definition", {"file": "web/app.ts", "line": 3, "column": 51}),
    ("lsp_hover", {"file": "src/flask/app.py", "symbol": "Flask.run"}),
    ("lsp_diagnostics", {"file": "web/app.ts"}),
    ("read_code", {"file": "src/flask/ctx.py", "symbol": "has_app_context"}),
    ("search_text", {"pattern": "stream_with_context"}),
    ("git_status", {}),
)
CALLS_PER_SAVE = 20
TIMED_CALLS = (CALLS[6], CALLS[0])
TIMINGS = 41


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--fixed-grants", action="store_true", help="run without the broker")


def _lay_out(root: Path) -> None:
    """flask and its environment, with zod's sources as a front end."""
    packages.unpack_sdist(corpora.FLASK, root)
    packages.make_venv(root / ".venv", corpora.FLASK_ENVIRONMENT)
    shutil.copytree(corpora.prepare("zod").root / "src", root / "web/zod")
    (root / "web/app.ts").write_text(APP)
    (root / "package.json").write_text('{"private": true, "type": "module"}\n')
    options = corpora.COMPILER_OPTIONS | {"noEmit": False, "outDir": "dist", "rootDir": "web"}
    options["rewriteRelativeImportExtensions"] = True
    settings = {"compilerOptions": options, "include": ["web"]}
    (root / "tsconfig.json").write_text(json.dumps(settings))
    (root / ".env").write_text("TOKEN=made-up\n")
    (root / ".gitignore").write_text(f".env\ndist/\ntmp/\n{PROBE}\n")
    output("npm", "install", "--save-exact", *NPM_FLAGS, *DEPENDENCIES, cwd=root, timeout=3000)


def _install(root: Path) -> None:
    for verb in ("install", "uninstall"):
        specs = (it if verb == "install" else it.partition("@")[0] for it in COMING_AND_GOING)
        output("npm", verb, "--no-save", "--prefer-offline", *NPM_FLAGS, *specs, cwd=root)


def _build(root: Path, compiler: Path) -> None:
    shutil.rmtree(root / "dist", ignore_errors=True)
    # It emits despite the errors of zod's tests, whose runner is not installed.
    output(compiler, "--declaration", "--sourceMap", cwd=root, exits=(0, 1, 2))
    (root / "dist/manifest.json").write_text(json.dumps({"built": time.time()}))
    if not (root / "dist/app.js").is_file():
        raise BenchError("the build wrote nothing")


def _run_tests(root: Path) -> None:
    """As a suite does that makes itself a certificate."""
    folder = root / f"tmp/run-{time.monotonic_ns()}"
    folder.mkdir(parents=True)
    (folder / "test.key").write_text("made up")
    time.sleep(0.05)
    shutil.rmtree(folder)


@contextmanager
def _repeating(chores: Sequence[Callable[[], None]]) -> Iterator[list[int]]:
    """Gives how often each chore has finished."""
    done, counts = threading.Event(), [0] * len(chores)

    def repeat(index: int) -> None:
        while not done.is_set():
            chores[index]()
            counts[index] += 1

    with ThreadPoolExecutor(len(chores)) as pool:
        running = [pool.submit(repeat, index) for index in range(len(chores))]
        try:
            yield counts
        finally:
            done.set()
        for chore in running:
            chore.result()


def _sees_a_save(host: product.Host, root: Path, version: int) -> bool:
    (root / PROBE).write_text(f"export const probe = 'v{version}';\n")
    hover = host.call("lsp_hover", {"file": PROBE, "symbol": "probe"})
    return f'"v{version}"' in hover.get("contents", "")


def _under_churn(
    glovebox: product.Glovebox, root: Path, args: argparse.Namespace
) -> Iterator[verdicts.Row]:
    build = partial(_build, root, glovebox.provider("typescript", "tsc"))
    tally = dict.fromkeys(("Failed", "Made incomplete", "Different from the quiet answer"), 0)
    stale, times, dice = 0, [], random.Random(args.seed)
    with glovebox.serve(root, "--structured") as host:
        host.initialize()
        _sees_a_save(host, root, 0)
        quiet: list[Any] = [host.call(*call) for call in CALLS]
        if unfit := [answer for answer in quiet if not answer.get("complete")]:
            raise BenchError(f"an answer is incomplete before any churn: {unfit[0]}")
        with _repeating((partial(_install, root), build, partial(_run_tests, root))) as finished:
            # Calls go on until each chore has been through once, so that all of it is seen.
            for count in itertools.count(1):
                index, start = dice.randrange(len(CALLS)), time.perf_counter()
                answer = host.call(*CALLS[index])
                times.append((time.perf_counter() - start) * 1000)
                faults = ("error" in answer, not answer.get("complete"), answer != quiet[index])
                if fault := next(itertools.compress(tally, faults), None):
                    tally[fault] += 1
                    note(f"{fault}: {CALLS[index]}: {str(answer)[:400]}")
                stale += count % CALLS_PER_SAVE == 0 and not _sees_a_save(host, root, count)
                if count >= args.calls and all(finished):
                    break
        status = glovebox.status()
    relaunches = sum(it["relaunches"] + it["restarts"] for it in status["providers"])
    yield ("Installs, builds and test runs meanwhile", ", ".join(map(str, finished))), None
    for fault, number in tally.items():
        yield (fault, f"{number} of {count:,}"), number == 0
    yield ("Stale after a save", f"{stale} of {count // CALLS_PER_SAVE}"), stale == 0
    yield ("Relaunches", relaunches), None if args.fixed_grants else relaunches == 0
    yield ("Median, 95th percentile", f"{median(times):.0f} ms, {verdicts.p95(times):.0f} ms"), None
    yield ("Memory of the daemon", f"{status['memory_bytes'] / 2**20:.0f} MB"), None


def _warm_times(glovebox: product.Glovebox, root: Path) -> list[float]:
    with glovebox.serve(root, "--structured") as host:
        host.initialize()
        for call in CALLS * 2:
            host.call(*call)
        return [median(timed(host.call, *call) for _ in range(TIMINGS)) for call in TIMED_CALLS]


def run(args: argparse.Namespace) -> bool:
    pins = inspect.getsource(_lay_out), DEPENDENCIES, APP, corpora.FLASK_ENVIRONMENT, sys.version
    root = corpora.repository("corpora/busy", "typescript", _lay_out, pins).root
    files = sum(path.is_file() for path in (root / "node_modules").rglob("*"))
    rows: list[verdicts.Row] = [
        (("Files in `node_modules`", f"{files:,}"), files >= MIN_DEPENDENCY_FILES)
    ]
    mode = f"jail.broker = {str(not args.fixed_grants).lower()}\n"
    with product.installed(args.binary) as glovebox:
        config = glovebox.scratch / "config/config.toml"
        config.write_text(mode)
        note("calling during the churn")
        rows += _under_churn(glovebox, root, args)
        note("timing without it")
        with_events = _warm_times(glovebox, root)
        config.write_text(f"{mode}files.max_watches = 1\n")
        without = _warm_times(glovebox, root)
    status = median(timed(git, root, "status", "--porcelain") for _ in range(TIMINGS))
    rows.append((("`git status`", f"{status:.1f} ms"), None))
    for (tool, _), watched, rescanned in zip(TIMED_CALLS, with_events, without, strict=True):
        limit = 2 * status + watched
        figures = f"{watched:.1f} ms, {rescanned:.1f} ms (at most {limit:.1f})"
        rows.append(((f"Warm `{tool}` with file events, and without", figures), rescanned <= limit))
    return verdicts.show(
        ("Measure", "Value"), rows, f"Medians of {TIMINGS} calls; seed {args.seed}."
    )
