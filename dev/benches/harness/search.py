"""Compare `search_text` with ripgrep: the lines that they find, and their warm time."""

import argparse
import json
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from . import corpora, product, verdicts
from .shell import BenchError, note, output
from .timing import Samples, since, timed

PROJECTS = ("django",)
MAX_RATIO = 1.5
MAX_CATASTROPHIC_MS = 1000
# glovebox searches hidden files and takes CRLF for a line break, but never opens git's data.
RIPGREP = ("rg", "--no-config", "--hidden", "--crlf", "--glob=!.git")
# The arguments of search_text, and ripgrep's flags for the same.
SEARCHES: tuple[tuple[dict[str, Any], tuple[str, ...]], ...] = (
    ({"pattern": "get_text_list"}, ("-F",)),
    ({"pattern": "self"}, ("-F",)),
    ({"pattern": "--verbosity"}, ("-F",)),
    ({"pattern": "queryset", "ignoreCase": True}, ("-F", "-i")),
    ({"pattern": "Model", "wholeWord": True}, ("-F", "-w")),
    ({"pattern": r"def \w+_view\(", "regex": True}, ()),
    ({"pattern": r"^class \w+Error.*:$", "regex": True}, ()),
    ({"pattern": "csrf", "glob": ["*.html"]}, ("-F", "--glob=*.html")),
)
CATASTROPHIC = (r"^(\w+\s?)+=$", r"(.*a){20}x", r"(a|aa)*b{30}", r"((a{1000}){1000}){1000}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeats", type=int, default=15)


def _ripgrep_lines(root: Path, argv: tuple[str, ...]) -> set[tuple[str, int]]:
    printed = output(*argv, "--json", cwd=root, exits=(0, 1))
    events = (json.loads(line) for line in printed.split("\n") if line)
    matches = (event["data"] for event in events if event["type"] == "match")
    return {(match["path"]["text"].removeprefix("./"), match["line_number"]) for match in matches}


def _glovebox_lines(host: product.Host, arguments: dict[str, Any]) -> set[tuple[str, int]]:
    lines: set[tuple[str, int]] = set()
    paging: dict[str, object] = {"limit": 20_000}
    while True:
        page = host.call("search_text", arguments | paging)
        if not page.get("complete"):
            raise BenchError(f"search_text {arguments} is not complete: {str(page)[:500]}")
        lines |= {(found["file"], found["line"]) for found in page["locations"]}
        if not page["cursor"]:
            return lines
        paging["cursor"] = page["cursor"]


def _run_ripgrep(root: Path, argv: tuple[str, ...]) -> None:
    # A pipe, since ripgrep stops at the first match when it sees that its output is discarded.
    subprocess.run((*argv, "--line-number"), cwd=root, stdout=subprocess.PIPE, check=True)


def _compare(
    host: product.Host, root: Path, arguments: dict[str, Any], flags: tuple[str, ...], repeats: int
) -> verdicts.Row:
    argv = (*RIPGREP, *flags, f"--regexp={arguments['pattern']}", ".")
    theirs, ours = _ripgrep_lines(root, argv), _glovebox_lines(host, arguments)
    for file, line in sorted(theirs ^ ours)[:10]:
        note(f"only {'ripgrep' if (file, line) in theirs else 'glovebox'} finds {file}:{line}")
    samples = Samples()
    for _ in range(repeats):
        samples.take(
            partial(timed, _run_ripgrep, root, argv),
            partial(timed, host.call, "search_text", arguments),
        )
    ripgrep, glovebox = median(samples.bare), median(samples.glovebox)
    search = " ".join((*flags, arguments["pattern"]))
    times = (f"{ripgrep:.0f} ms", f"{glovebox:.0f} ms", f"{glovebox / ripgrep:.2f}")
    cells = (f"`{search}`", f"{len(theirs):,}", len(theirs ^ ours), *times)
    return cells, theirs == ours and glovebox <= MAX_RATIO * ripgrep


def _catastrophic(host: product.Host, pattern: str) -> verdicts.Row:
    start = time.perf_counter()
    answer = host.call("search_text", {"pattern": pattern, "regex": True})
    elapsed = since(start)
    is_refused = answer.get("error", {}).get("code") == "LIMIT_EXCEEDED"
    if not is_refused and "total" not in answer:
        raise BenchError(f"search_text failed on {pattern}: {answer}")
    shown = pattern.replace("|", r"\|")
    cells = (f"`{shown}`", answer.get("total", "refused"), "", "", f"{elapsed:.0f} ms", "")
    return cells, elapsed <= MAX_CATASTROPHIC_MS


def run(args: argparse.Namespace) -> bool:
    version = output("rg", "--version").splitlines()[0]
    root = corpora.prepare("django").root
    with product.installed(args.binary) as glovebox, glovebox.serve(root, "--structured") as host:
        host.initialize()
        rows = [_compare(host, root, *search, args.repeats) for search in SEARCHES]
        rows += [_catastrophic(host, pattern) for pattern in CATASTROPHIC]
    method = (
        f"Medians of {args.repeats} runs, beside {version}. Targets: no line differs, a ratio of "
        f"at most {MAX_RATIO}, and a catastrophic pattern within {MAX_CATASTROPHIC_MS} ms."
    )
    header = ("Search", "Lines", "Differ", "ripgrep", "glovebox", "Ratio")
    return verdicts.show(header, rows, method)
