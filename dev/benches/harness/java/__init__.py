"""Compare Java's references with javac's attribution, and compile its complete renames."""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from .. import product, verdicts
from ..accuracy import NO_PAGING
from ..project import git
from ..shell import BenchError, note, output
from .oracle import Attribution, Place, Symbol, attribute


class Pin(NamedTuple):
    repository: str
    tag: str
    build: str
    jars: tuple[str, ...]


PINS = {
    "gson": Pin("google/gson", "gson-parent-2.10.1", "Maven", ("junit4", "hamcrest")),
    "JavaHamcrest": Pin("hamcrest/JavaHamcrest", "v3.0", "Gradle", ("junit4",)),
}
PROJECTS = tuple(PINS)
JAR_DIR = Path("/usr/share/java")
QUESTIONS = 20
MIN_RIGHT = 19
RENAMES = 20
SUFFIX = "Zq"
# The first call starts the server, and may outlast a host's patience.
CONFIGURATION = "[limits]\nanswer_seconds = 170\n"
HEADER = (
    "Project",
    "Build",
    "javac's errors",
    "References right",
    "Uses",
    "Complete",
    "Wrong yet complete",
    "Renames tried",
    "Complete and applied",
    "New errors",
    "Symbols split or joined",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts", type=Path, required=True, metavar="DIR", help="holds a clone of each project"
    )
    parser.add_argument(
        "--java", type=Path, help="of a JDK 21 or later; by default the one on PATH"
    )
    parser.add_argument("--no-renames", action="store_true", help="compare only references")


def _place(declaration: Place) -> dict[str, object]:
    return dict(zip(("file", "line", "column"), declaration, strict=True))


def _gaps(answer: dict[str, Any]) -> str:
    return str(answer.get("error") or answer.get("gaps") or answer.get("diagnostics"))[:300]


def _references(host: product.Host, truth: Attribution, symbol: Symbol) -> tuple[bool, bool]:
    """Whether the answer is right, and whether it is complete."""
    answer = host.call("lsp_references", _place(symbol.declaration) | {"limit": NO_PAGING})
    listed = {(it["file"], it["line"], it["column"]) for it in answer.get("locations", [])}
    missed, extra = symbol.places - listed, (listed & truth.resolved) - symbol.places
    is_complete = answer.get("complete") is True
    note(
        f"{symbol.name}: {len(symbol.places)} uses, {'complete' if is_complete else _gaps(answer)}"
    )
    if missed or extra:
        note(f"  WRONG: missed {sorted(missed)[:5]}, extra {sorted(extra)[:5]}")
    return not missed and not extra, is_complete


def _rename(host: product.Host, root: Path, symbol: Symbol, done: list[Symbol]) -> bool:
    """Applies the rename if its preview is complete. Earlier ones have moved columns and files."""
    file, line, column = symbol.declaration
    for earlier in done:
        column += len(SUFFIX) * sum(
            place[:2] == symbol.declaration[:2] and place[2] < symbol.declaration[2]
            for place in earlier.places
        )
    if not (root / file).exists():
        file = file.removesuffix(".java") + f"{SUFFIX}.java"
    request = _place((file, line, column)) | {"newName": symbol.name + SUFFIX}
    preview = host.call("refactor_rename", request)
    if preview.get("complete") is not True:
        note(f"rename {symbol.name}: {_gaps(preview)}")
        return False
    # A complete rename is applied even if it shows errors, so that javac is the judge.
    applying = {"apply": True, "force": True, "digest": preview["digest"]}
    applied = host.call("refactor_rename", request | applying)
    if "error" in applied:
        raise BenchError(f"the rename of {symbol.name} was not applied: {applied}"[:500])
    note(f"rename {symbol.name}: applied, with {len(preview['diagnostics'])} diagnostics")
    return True


def _shape(attribution: Attribution) -> Counter[tuple[str, int]]:
    """A rename that misses an override may still compile, but it changes this."""
    return Counter((it.name.removesuffix(SUFFIX), len(it.places)) for it in attribution.symbols)


def _measure(
    glovebox: product.Glovebox, args: argparse.Namespace, name: str, root: Path
) -> verdicts.Row:
    pin, java = PINS[name], args.java or shutil.which("java")
    jars = [JAR_DIR / f"{jar}.jar" for jar in pin.jars]
    if not java or not all(jar.exists() for jar in jars):
        raise BenchError("this needs a JDK 21 or later, and Debian's package junit4")
    if not (args.checkouts / name).is_dir():
        raise BenchError(f"clone {pin.repository} into {args.checkouts / name}")
    output("git", "clone", "--quiet", "--shared", "--no-checkout", args.checkouts / name, root)
    git(root, "checkout", "--quiet", pin.tag)
    truth = attribute(Path(java), root, jars)
    drawn = truth.draw(args.seed)
    done: list[Symbol] = []
    tried = 0
    with glovebox.serve(root, "--structured", "--allow-writes") as host:
        host.initialize()
        grades = [_references(host, truth, symbol) for symbol in drawn[:QUESTIONS]]
        for symbol in [] if args.no_renames else drawn:
            if len(done) < RENAMES:
                tried += 1
                done += [symbol] if _rename(host, root, symbol, done) else []
    glovebox.stop_daemon()
    after = attribute(Path(java), root, jars) if done else truth
    broken, changed = after.errors - truth.errors, _shape(after) - _shape(truth)
    for fault in (*broken, *changed):
        note(f"after the renames: {fault}")
    right = sum(is_right for is_right, _ in grades)
    wrong_yet_complete = sum(is_complete and not is_right for is_right, is_complete in grades)
    cells = (
        f"{name} {pin.tag}",
        pin.build,
        truth.errors.total(),
        f"{right} of {len(grades)}",
        sum(len(symbol.places) for symbol in drawn[:QUESTIONS]),
        sum(is_complete for _, is_complete in grades),
        wrong_yet_complete,
        tried,
        len(done),
        broken.total(),
        changed.total(),
    )
    are_renames_sound = (args.no_renames or len(done) == RENAMES) and not broken and not changed
    return cells, right >= MIN_RIGHT and not wrong_yet_complete and are_renames_sound


def run(args: argparse.Namespace) -> bool:
    with product.installed(args.binary) as glovebox, tempfile.TemporaryDirectory() as scratch:
        (glovebox.scratch / "config" / "config.toml").write_text(CONFIGURATION)
        copies = Path(scratch).resolve()
        rows = [_measure(glovebox, args, name, copies / name) for name in args.only or PROJECTS]
    return verdicts.show(HEADER, rows, f"Seed {args.seed}. The oracle is javac's attribution.")
