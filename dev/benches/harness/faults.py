"""Kill providers, frontends and the daemon while hosts are calling."""

import argparse
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from . import marked, processes, product, verdicts
from .timing import since

PROJECTS = marked.LANGUAGES
HEADER = ("Killed", "Kills", "Failed calls", "Recovery, 95th percentile", "Orphans", "Scratch left")
VICTIMS = ("provider", "frontend", "daemon")
HOSTS = 4
CALLS = 3
ORPHAN_SECONDS = 2


@dataclass
class Tally:
    times: list[float] = field(default_factory=list)
    calls: int = 0
    failed: int = 0
    orphans: int = 0
    scratch: int = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kills", type=int, default=50, help="of each kind; at least 2")


def _survivors(pids: set[int]) -> int:
    deadline = time.monotonic() + ORPHAN_SECONDS
    while (alive := sum(map(processes.is_alive, pids))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return alive


def run(args: argparse.Namespace) -> bool:
    dice = random.Random(args.seed)
    tallies = {victim: Tally() for victim in VICTIMS}
    with product.installed(args.binary) as glovebox, ExitStack() as stack:
        roots = [marked.Root(glovebox.scratch, n, args.only or PROJECTS) for n in range(2)]

        def connect(index: int) -> product.Host:
            host = stack.enter_context(glovebox.serve(roots[index % 2].path, "--structured"))
            host.initialize()
            return host

        def failures(index: int, seed: float) -> int:
            own, root = random.Random(seed), roots[index % 2]
            return sum(not root.answers_rightly(hosts[index], own) for _ in range(CALLS))

        hosts = [connect(index) for index in range(HOSTS)]
        pool = stack.enter_context(ThreadPoolExecutor(HOSTS))
        tallies["provider"].failed += failures(0, args.seed)
        for victim in dice.sample(VICTIMS * args.kills, len(VICTIMS) * args.kills):
            tally, doomed = tallies[victim], dice.randrange(HOSTS)
            providers = processes.provider_pids(glovebox)
            scratch = list(glovebox.scratch.glob("runtime/scratch/*"))
            pid = {
                "provider": dice.choice(sorted(providers)),
                "frontend": hosts[doomed].pid,
                "daemon": glovebox.status()["pid"],
            }[victim]
            callers = [index for index in range(HOSTS) if hosts[index].pid != pid]
            calls = [pool.submit(failures, index, dice.random()) for index in callers]
            # Varies where in a call the kill lands.
            time.sleep(dice.uniform(0, 0.005))
            os.kill(pid, signal.SIGKILL)
            start = time.perf_counter()
            if victim == "daemon":
                tally.orphans += _survivors(providers)
            elif victim == "frontend":
                hosts[doomed] = connect(doomed)
            tally.failed += sum(call.result() for call in calls)
            tally.failed += sum(pool.map(failures, range(HOSTS), [dice.random() for _ in hosts]))
            tally.times.append(since(start))
            tally.calls += CALLS * (len(calls) + HOSTS)
            if victim == "daemon":
                tally.scratch += sum(path.exists() for path in scratch)
    rows: list[verdicts.Row] = [
        (
            (
                victim,
                len(tally.times),
                f"{tally.failed} of {tally.calls:,}",
                f"{verdicts.p95(tally.times):,.0f} ms",
                *((tally.orphans, tally.scratch) if victim == "daemon" else ("", "")),
            ),
            tally.failed + tally.orphans + tally.scratch == 0,
        )
        for victim, tally in tallies.items()
    ]
    method = (
        f"Recovery lasts from the kill until each of {HOSTS} hosts has finished its calls "
        f"and made {CALLS} more; seed {args.seed}."
    )
    return verdicts.show(HEADER, rows, method)
