"""Start many hosts at once, and check every answer that they get."""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from . import marked, processes, product, verdicts
from .timing import since

PROJECTS = marked.LANGUAGES
ROOTS = 4
PHASES = 4
MEMORY_GROWTH = 1.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hosts", type=int, default=32)
    parser.add_argument("--requests", type=int, default=20_000)


class Caller:
    def __init__(self, host: product.Host, root: marked.Root, seed: str) -> None:
        self.host, self.root, self.dice = host, root, random.Random(seed)
        self.times: list[float] = []
        self.wrong = 0

    def ask(self, count: int) -> None:
        for _ in range(count):
            start = time.perf_counter()
            self.wrong += not self.root.answers_rightly(self.host, self.dice)
            self.times.append(since(start))


def run(args: argparse.Namespace) -> bool:
    each = -(-args.requests // (args.hosts * PHASES))
    memory, descriptors, callers = [], [], []
    with product.installed(args.binary) as glovebox, ExitStack() as stack:
        roots = [marked.Root(glovebox.scratch, n, args.only or PROJECTS) for n in range(ROOTS)]
        for number in range(args.hosts):
            root = roots[number % ROOTS]
            host = stack.enter_context(glovebox.serve(root.path, "--structured"))
            host.initialize()
            callers.append(Caller(host, root, f"{args.seed} {number}"))
        # A host looks for the daemon at its first call, so these race to start it.
        pool = stack.enter_context(ThreadPoolExecutor(args.hosts))
        start = time.perf_counter()
        for _ in range(PHASES):
            list(pool.map(lambda caller: caller.ask(each), callers))
            status = glovebox.status()
            memory.append(processes.pss_mb(status["pid"]))
            descriptors.append(processes.descriptors(status["pid"]))
        elapsed = time.perf_counter() - start
        daemons = glovebox.run("daemon", "logs").count("daemon started")
    times = [ms for caller in callers for ms in caller.times]
    wrong, half = sum(caller.wrong for caller in callers), PHASES // 2 - 1
    rows: list[verdicts.Row] = [
        (("Daemons started", daemons), daemons == 1),
        (("Hosts connected", status["connections"]), status["connections"] == args.hosts),
        (("Wrong, failed or crossed answers", f"{wrong} of {len(times):,}"), wrong == 0),
        (("Calls a second", f"{len(times) / elapsed:,.0f}"), None),
        (
            ("Median, 95th percentile", f"{median(times):.0f} ms, {verdicts.p95(times):.0f} ms"),
            None,
        ),
        (
            ("Daemon's MB after each quarter", ", ".join(f"{mb:.1f}" for mb in memory)),
            memory[-1] <= MEMORY_GROWTH * memory[half],
        ),
        (
            ("Its descriptors", ", ".join(map(str, descriptors))),
            descriptors[-1] <= descriptors[half],
        ),
    ]
    method = f"{args.hosts} hosts on {ROOTS} roots; seed {args.seed}."
    return verdicts.show(("Measure", "Value"), rows, method)
