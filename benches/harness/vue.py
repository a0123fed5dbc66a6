"""Compare glovebox's answers and times on a Vue project with those of tsserver and Vue's plugin."""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from . import corpora, product, report
from .product import Glovebox, Host
from .project import Place, Project, split_lines
from .shell import BenchError, note
from .timing import Samples
from .tsserver import Tsserver

PROJECTS = ("vue-theme",)
SYMBOLS = 20
MUST_AGREE = 18
COLD_STARTS = 3
DECLARATION = re.compile(r"(?:export )?(?:async )?(?:function|const|let|interface) (\w+)")
# tsserver's names for the questions that are timed.
COMMANDS = {
    "definition": "definitionAndBoundSpan",
    "hover": "quickinfo",
    "references": "references",
}


class Drawn(NamedTuple):
    name: str
    declaration: Place
    # The last in a component if there is one, which is in its template more often than not.
    use: Place


class Comparison(NamedTuple):
    bare: object
    ours: object
    answer: Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agreement-only", action="store_true", help="take no times")


def _start(glovebox: Glovebox, project: Project) -> Tsserver:
    return Tsserver(glovebox.provider("vue", "node_modules").parent, project)


def _draw(server: Tsserver, project: Project, seed: int) -> Iterator[Drawn]:
    """Top-level declarations of scripts and components, each name once."""
    declared = {
        found[1]: Place(file, number, found.start(1) + 1)
        for file, text in project.sources.items()
        for number, line in enumerate(split_lines(text), 1)
        if not file.endswith((".js", ".d.ts")) and (found := DECLARATION.match(line))
    }
    for name in random.Random(seed).sample(sorted(declared), SYMBOLS):
        server.open(project.files_holding(name))
        uses = server.places(server.ask("references", declared[name])["refs"])
        use = max(uses, key=lambda at: (at.file.endswith(".vue"), at), default=declared[name])
        yield Drawn(name, declared[name], use)


def _places(rows: Any) -> set[Place]:
    return {Place(row["file"], row["line"], row["column"]) for row in rows}


def _definition(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    bare = server.ask("definitionAndBoundSpan", symbol.use)["definitions"]
    answer = host.call("lsp_definition", symbol.use._asdict())
    return Comparison(server.places(bare), _places(answer.get("locations", [])), answer)


def _references(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    bare = server.ask("references", symbol.declaration)["refs"]
    answer = host.call("lsp_references", symbol.use._asdict() | {"limit": 1000})
    return Comparison(server.places(bare), _places(answer.get("locations", [])), answer)


def _hover(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    answer = host.call("lsp_hover", symbol.use._asdict())
    code = answer.get("contents", "").removeprefix("```typescript\n").partition("\n```")[0]
    return Comparison(server.ask("quickinfo", symbol.use)["displayString"], code, answer)


def _symbols(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    file = symbol.declaration.file
    answer = host.call("lsp_document_symbols", {"file": file, "limit": 1000})
    ours = _places(answer.get("symbols", []))
    if file.endswith(".vue"):
        # The plugin gives no outline of a component, so ours must hold the declaration.
        return Comparison({symbol.declaration}, ours & {symbol.declaration}, answer)
    bare, pending = set(), server.ask("navtree", symbol.declaration)["childItems"]
    while pending:
        item = pending.pop()
        pending += item.get("childItems", [])
        if item["kind"] != "alias":
            bare.add(server.place(file, item.get("nameSpan", item["spans"][0])["start"]))
    return Comparison(bare, ours, answer)


def _diagnostics(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    file = symbol.use.file
    bare = {
        server.place(file, found["start"])
        for command in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync")
        for found in server.ask(command, symbol.use)
    }
    answer = host.call("lsp_diagnostics", {"file": file, "limit": 1000})
    return Comparison(bare, _places(answer.get("diagnostics", [])), answer)


def _changed_lines(diff: str) -> Iterator[tuple[str, int]]:
    file, number = "", 0
    for line in diff.split("\n"):
        if line.startswith("--- a/"):
            file = line.removeprefix("--- a/")
        elif hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif line.startswith(("-", " ")):
            if line.startswith("-"):
                yield file, number
            number += 1


def _rename(server: Tsserver, host: Host, symbol: Drawn) -> Comparison:
    groups = server.ask("rename", symbol.declaration)["locs"]
    bare = {server.place(one["file"], at["start"])[:2] for one in groups for at in one["locs"]}
    arguments = symbol.declaration._asdict() | {"newName": f"{symbol.name}Renamed"}
    answer = host.call("refactor_rename", arguments)
    return Comparison(bare, set(_changed_lines(answer.get("diff", ""))), answer)


QUESTIONS: dict[str, Callable[[Tsserver, Host, Drawn], Comparison]] = {
    "definition": _definition,
    "references": _references,
    "hover": _hover,
    "symbols": _symbols,
    "diagnostics": _diagnostics,
    "rename": _rename,
}


def _agreement(server: Tsserver, host: Host, symbols: list[Drawn]) -> bool:
    rows = []
    for question, compare in QUESTIONS.items():
        equal, silent = 0, 0
        for symbol in symbols:
            bare, ours, answer = compare(server, host, symbol)
            is_semantic = "error" not in answer and answer.get("precision") != "syntactic"
            if bare == ours and is_semantic:
                equal += 1
                continue
            said = answer.get("error") or answer.get("gaps")
            silent += not said
            note(f"{question} of {symbol}:\n  bare {bare}\n  ours {ours}\n  gaps {said}")
        is_met = equal >= MUST_AGREE and silent == 0
        rows.append((question, f"{equal} of {len(symbols)}", silent, "met" if is_met else "missed"))
    print(report.table(("Question", "Equal", "Different, with no gap", "Result"), rows))
    return all(row[-1] == "met" for row in rows)


def _timed(work: Callable[..., Any], *args: object) -> float:
    start = time.perf_counter()
    answer = work(*args)
    elapsed = (time.perf_counter() - start) * 1000
    if not answer or "error" in answer:
        raise BenchError(f"no answer to {args}: {answer}")
    return elapsed


def _warm(server: Tsserver, host: Host, question: str, symbols: list[Drawn]) -> Samples:
    samples = Samples()
    for symbol in symbols:
        samples.take(
            partial(_timed, server.ask, COMMANDS[question], symbol.use),
            partial(_timed, host.call, f"lsp_{question}", symbol.use._asdict()),
        )
    return samples


def _cold(glovebox: Glovebox, project: Project, symbols: list[Drawn]) -> Samples:
    def on_bare(symbol: Drawn, files: list[str]) -> float:
        start = time.perf_counter()
        with _start(glovebox, project) as server:
            server.open(files)
            _timed(server.ask, "references", symbol.declaration)
            return (time.perf_counter() - start) * 1000

    def on_glovebox(symbol: Drawn) -> float:
        start = time.perf_counter()
        with glovebox.serve(project.root, "--structured") as host:
            host.initialize()
            _timed(host.call, "lsp_references", symbol.declaration._asdict())
            return (time.perf_counter() - start) * 1000

    samples = Samples()
    for symbol in symbols:
        glovebox.stop_daemon()
        files = project.files_holding(symbol.name)
        samples.take(partial(on_bare, symbol, files), partial(on_glovebox, symbol))
    return samples


def _time_row(work: str, samples: Samples) -> tuple[str, ...]:
    bare, ours = median(samples.bare), median(samples.glovebox)
    return work, f"{bare:,.1f} ms", f"{ours:,.1f} ms", f"{ours / bare:.2f}"


def run(args: argparse.Namespace) -> bool:
    project = corpora.prepare(PROJECTS[0])
    with product.installed(args.binary) as glovebox:
        with (
            _start(glovebox, project) as server,
            glovebox.serve(project.root, "--structured") as host,
        ):
            host.initialize()
            # An editor's default, and glovebox's.
            preferences = {"providePrefixAndSuffixTextForRename": True}
            server.request("configure", {"preferences": preferences})
            symbols = list(_draw(server, project, args.seed))
            agrees = _agreement(server, host, symbols)
            if args.agreement_only:
                return agrees
            rows = [_time_row(f"warm {q}", _warm(server, host, q, symbols)) for q in COMMANDS]
        cold = _cold(glovebox, project, symbols[:COLD_STARTS])
    rows.append(_time_row("cold start to references", cold))
    print(f"\n{report.table(('Work', 'Bare', 'glovebox', 'Ratio'), rows)}")
    print(
        f"\nMedians of {SYMBOLS} symbols and {COLD_STARTS} cold starts; seed {args.seed}."
        f"\nHardware: {report.hardware()}."
    )
    return agrees
