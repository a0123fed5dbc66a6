"""Change a file and ask at once, and count the stale answers."""

import argparse
import random
import time
from statistics import median

from . import changing, product, verdicts
from .shell import BenchError, note
from .timing import since

PROJECTS = tuple(changing.SOURCES)
HEADER = ("Server", "Layout", "Stale", "Relaunches", "After a save", "Median", "95th percentile")
# Whether the root holds `.git` and `.env`, and the configuration.
LAYOUTS = {
    "plain": (False, ""),
    "secrets": (True, ""),
    "unwatched": (True, "files.max_watches = 1"),
    "fixed-grants": (True, "jail.broker = false"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="(repeatable)")


def _server(glovebox: product.Glovebox, language: str) -> int:
    for provider in glovebox.status()["providers"]:
        if provider["name"] == language:
            return int(provider["pid"])
    raise BenchError(f"no {language} server is running")


def _measure(
    glovebox: product.Glovebox, language: str, layout: str, args: argparse.Namespace
) -> verdicts.Row:
    note(f"changing {language}, {layout}")
    with_secrets, config = LAYOUTS[layout]
    (glovebox.scratch / "config/config.toml").write_text(config)
    project = changing.Project(glovebox.scratch / f"{language}-{layout}", language, with_secrets)
    dice, saves = random.Random(args.seed), project.saves()
    changes, times = saves + project.other_changes(), []
    relaunches = after_saves = 0
    with glovebox.serve(project.root, "--structured") as host:
        host.initialize()
        stale = int(not project.is_fresh(host))
        server = _server(glovebox, language)
        for change in dice.choices(changes, k=args.rounds):
            change()
            start = time.perf_counter()
            stale += not project.is_fresh(host)
            times.append(since(start))
            before, server = server, _server(glovebox, language)
            relaunches += server != before
            after_saves += server != before and change in saves
    glovebox.stop_daemon()
    figures = (f"{ms:,.0f} ms" for ms in (median(times), verdicts.p95(times)))
    return (language, layout, stale, relaunches, after_saves, *figures), stale + after_saves == 0


def run(args: argparse.Namespace) -> bool:
    with product.installed(args.binary) as glovebox:
        rows = [
            _measure(glovebox, language, layout, args)
            for language in args.only or PROJECTS
            for layout in args.layout or LAYOUTS
        ]
    method = f"{args.rounds:,} rounds a row, each timed over both calls; seed {args.seed}."
    return verdicts.show(HEADER, rows, method)
