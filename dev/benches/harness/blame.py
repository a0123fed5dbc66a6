"""Compare `git_blame` with `git blame`, line by line, on seeded files of real histories."""

import argparse
import os
import random
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from . import product, verdicts
from .shell import BenchError, note, output
from .timing import since

PROJECTS: tuple[str, ...] = ()
FILES = 100
HEADER = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)
# No setting of the user's may choose another diff, or revisions to pass over.
PLAIN = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkout",
        type=Path,
        action="append",
        required=True,
        metavar="DIR",
        help="a clean checkout with its whole history (repeatable)",
    )


def _text_files(root: Path) -> list[str]:
    """The regular files that git takes for text, and that have a line."""
    listed = output("git", "grep", "-I", "-l", "-z", "-e", "", cwd=root, env=PLAIN)
    return sorted(listed.split("\0")[:-1])


def _theirs(root: Path, file: str) -> dict[int, str]:
    argv = ("git", "blame", "--porcelain", "--", file)
    done = subprocess.run(argv, cwd=root, env=PLAIN, capture_output=True, check=False)
    if done.returncode:
        raise BenchError(f"git blame failed on {file}: {done.stderr!r}")
    return {int(line): commit.decode() for commit, line in HEADER.findall(done.stdout)}


def _compare(glovebox: product.Glovebox, root: Path, seed: int) -> verdicts.Row:
    if output("git", "status", "--porcelain", "-uno", cwd=root, env=PLAIN):
        raise BenchError(f"{root} has changes that are not committed")
    files = _text_files(root)
    random.Random(seed).shuffle(files)
    lines = wrong_lines = wrong_files = incomplete = secrets = 0
    git_ms: list[float] = []
    own_ms: list[float] = []
    with glovebox.serve(root, "--structured") as host:
        host.initialize()
        while files and len(own_ms) < FILES:
            file = files.pop()
            start = time.perf_counter()
            answer = host.call("git_blame", {"file": file, "limit": 1_000_000})
            if answer.get("error", {}).get("code") == "PATH_IS_SECRET":
                note(f"{file} is a secret, so another file is drawn")
                secrets += 1
                continue
            own_ms.append(since(start))
            start = time.perf_counter()
            theirs = _theirs(root, file)
            git_ms.append(since(start))
            ours = {
                line: (run["commit"] or {}).get("id")
                for run in answer.get("runs", [])
                for line in range(run["startLine"], run["endLine"] + 1)
            }
            wrong = sorted(n for n in theirs.keys() | ours.keys() if theirs.get(n) != ours.get(n))
            if wrong or not answer.get("complete"):
                note(f"{file}: lines {wrong[:10]} differ; {answer.get('error') or answer['gaps']}")
            lines += len(theirs)
            wrong_lines += len(wrong)
            wrong_files += bool(wrong)
            incomplete += not answer.get("complete")
    if len(own_ms) < FILES:
        raise BenchError(f"{root} has fewer than {FILES} text files")
    commits = int(output("git", "rev-list", "--count", "HEAD", cwd=root))
    sizes = (f"`{root.name}`", f"{commits:,}", f"{lines:,}", secrets)
    times = (f"{median(git_ms):.0f} ms", f"{median(own_ms):.0f} ms")
    return (*sizes, wrong_files, wrong_lines, incomplete, *times), wrong_lines == 0


def run(args: argparse.Namespace) -> bool:
    with product.installed(args.binary) as glovebox:
        rows = [_compare(glovebox, root.resolve(), args.seed) for root in args.checkout]
    method = (
        f"{FILES} files of each checkout, drawn with seed {args.seed}, beside "
        f"{output('git', '--version').strip()}. Times are medians. Target: no line differs."
    )
    header = ("Checkout", "Commits", "Lines", "Secrets passed over", "Files that differ")
    return verdicts.show(
        (*header, "Lines that differ", "Incomplete", "git", "glovebox"), rows, method
    )
