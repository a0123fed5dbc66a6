#!/usr/bin/env python3
"""Measure glovebox on pinned real packages. Exits 1 when a target is missed, 2 on a failure."""

import argparse
import sys
from pathlib import Path

from harness import (
    accuracy,
    adoption,
    applications,
    behaviour,
    blame,
    busy,
    dead_code,
    editor,
    faults,
    freshness,
    gate,
    impact,
    java,
    java_speed,
    languages,
    load,
    new_errors,
    notebooks,
    peers,
    rename,
    scale,
    search,
    second_host,
    skills,
    speed,
    stops,
    tasks,
    vue,
    web,
)
from harness.behaviour import moves
from harness.shell import BenchError

# A subcommand is a module with PROJECTS, add_arguments(parser) and run(args) -> targets met.
COMMANDS = {
    "speed": speed,
    "editor": editor,
    "accuracy": accuracy,
    "applications": applications,
    "languages": languages,
    "java": java,
    "java-speed": java_speed,
    "peers": peers,
    "tasks": tasks,
    "search": search,
    "blame": blame,
    "impact": impact,
    "new-errors": new_errors,
    "dead-code": dead_code,
    "rename": rename,
    "behaviour": behaviour,
    "moves": moves,
    "second-host": second_host,
    "load": load,
    "freshness": freshness,
    "busy": busy,
    "faults": faults,
    "stops": stops,
    "scale": scale,
    "gate": gate,
    "adoption": adoption,
    "skills": skills,
    "vue": vue,
    "notebooks": notebooks,
    "web": web,
}
DEFAULT_COMMAND = "speed"
DEFAULT_BINARY = Path(__file__).resolve().parents[2] / "target" / "release" / "glovebox"


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument(
            "--only", action="append", choices=module.PROJECTS, help="one project (repeatable)"
        )
        command.add_argument("--binary", type=Path, default=DEFAULT_BINARY, metavar="PATH")
        command.add_argument("--seed", type=int, default=1, help="seeds every choice")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help")):
        argv = [DEFAULT_COMMAND, *argv]
    return parser.parse_args(argv)


def main() -> int:
    args = parse(sys.argv[1:])
    try:
        return 0 if args.run(args) else 1
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
