"""Compare glovebox's answers and times on a Vue project with those of tsserver and Vue's plugin."""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from . import agreement, corpora, product, report, verdicts
from .agreement import COLD_STARTS, SYMBOLS, Comparison, Drawn, Tally, cold_references, time_cells
from .product import Glovebox, Host
from .project import Place, Project, split_lines
from .shell import BenchError
from .timing import Samples, since
from .tsserver import Tsserver

PROJECTS = ("vue-theme",)
DECLARATION = re.compile(r"(?:export )?(?:async )?(?:function|const|let|interface) (\w+)")
# tsserver's names for the questions that are timed.
COMMANDS = {
    "definition": "definitionAndBoundSpan",
    "hover": "quickinfo",
    "references": "references",
}


add_arguments = agreement.add_arguments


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
        # The last in a component if there is one, which is in its template more often than not.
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
    # Ours leaves out what is local. It must hold the top level, and nothing that the server lacks.
    top = server.ask("navtree", symbol.declaration)["childItems"]
    needed, known, pending = set(), set(), list(top)
    while pending:
        item = pending.pop()
        pending += item.get("childItems", [])
        if item["kind"] != "alias":
            place = server.place(file, item.get("nameSpan", item["spans"][0])["start"])
            known.add(place)
            if "nameSpan" in item and item["kind"] != "property" and item in top:
                needed.add(place)
    return Comparison(needed | (ours & known), ours, answer)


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
    tally, rows = Tally(), []
    for question, compare in QUESTIONS.items():
        for symbol in symbols:
            bare, ours, answer = compare(server, host, symbol)
            tally.add(
                question, symbol, Comparison(bare, None if "error" in answer else ours, answer)
            )
        equal, result = (
            f"{tally.equal[question]} of {len(symbols)}",
            verdicts.RESULTS[tally.is_met(question)],
        )
        rows.append((question, equal, tally.silent[question], result))
    print(report.table(("Question", "Equal", "Different, with no gap", "Result"), rows))
    return all(map(tally.is_met, QUESTIONS))


def _timed(work: Callable[..., Any], *args: object) -> float:
    start = time.perf_counter()
    answer = work(*args)
    elapsed = since(start)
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
            return since(start)

    samples = Samples()
    for symbol in symbols:
        glovebox.stop_daemon()
        files = project.files_holding(symbol.name)
        on_glovebox = partial(cold_references, glovebox, project, symbol.declaration)
        samples.take(partial(on_bare, symbol, files), on_glovebox)
    return samples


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
            rows = [(f"warm {q}", *time_cells(_warm(server, host, q, symbols))) for q in COMMANDS]
        cold = _cold(glovebox, project, symbols[:COLD_STARTS])
    rows.append(("cold start to references", *time_cells(cold)))
    print(f"\n{report.table(('Work', 'Bare', 'glovebox', 'Ratio'), rows)}")
    print(
        f"\nMedians of {SYMBOLS} symbols and {COLD_STARTS} cold starts; seed {args.seed}."
        f"\nHardware: {report.hardware()}."
    )
    return agrees
