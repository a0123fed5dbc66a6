"""Go, Rust, C and C++: glovebox's answers and times beside those of the same server, unjailed."""

import argparse
import random
import re
import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from . import agreement, product, toolchain_corpora, verdicts
from .agreement import COLD_STARTS, SYMBOLS, Comparison, Drawn, Tally, cold_references, time_cells
from .project import Place, Project, split_lines
from .shell import BenchError, note
from .timing import Samples, since, timed
from .toolchain_servers import ToolchainServer, launch_for

PROJECTS = tuple(toolchain_corpora.RECIPES)
QUESTIONS = ("definition", "references", "hover", "symbols", "diagnostics", "rename")
# LSP's class, method, field, enum, interface, function and struct.
KINDS = (5, 6, 8, 10, 11, 12, 23)
HINT = 4


add_arguments = agreement.add_arguments


def _start(item: Any, key: str = "range") -> tuple[int, int]:
    return item[key]["start"]["line"] + 1, item[key]["start"]["character"] + 1


def _outline(server: ToolchainServer, file: str) -> Iterator[Any]:
    pending = list(server.about("documentSymbol", file) or [])
    while pending:
        symbol = pending.pop()
        pending += symbol.get("children") or []
        yield symbol


def _draw(server: ToolchainServer, project: Project, seed: int) -> list[Drawn]:
    """Declarations that the bare server lists and finds a use of, each name once."""
    declared = [
        Place(file, *_start(symbol, "selectionRange"))
        for file in sorted(project.sources)
        if not re.search(r"test|example", file)
        for symbol in _outline(server, file)
        if symbol["kind"] in KINDS
    ]
    random.Random(seed).shuffle(declared)
    drawn: dict[str, Drawn] = {}
    for place in declared:
        name = _word(project, place)
        if name and name not in drawn and len(drawn) < SYMBOLS:
            uses = server.places(server.ask("references", place))
            uses = [use for use in uses if use != place and _word(project, use) == name]
            if uses:
                drawn[name] = Drawn(name, place, uses[-1])
    if len(drawn) < SYMBOLS:
        raise BenchError(f"{project.name} has only {len(drawn)} symbols with a use")
    return list(drawn.values())


def _word(project: Project, place: Place) -> str:
    line = split_lines(project.sources[place.file])[place.line - 1]
    found = re.match(r"\w+", line[place.column - 1 :])
    return found[0] if found else ""


def _renamed_lines(server: ToolchainServer, project: Project, symbol: Drawn) -> list[str] | None:
    """The lines that the bare server's rename changes; None if it refuses or edits a library."""
    at = {"line": symbol.declaration.line - 1, "character": symbol.declaration.column - 1}
    try:
        edit = server.about(
            "rename", symbol.declaration.file, position=at, newName=f"{symbol.name}2"
        )
    except BenchError:
        return None
    files = {it["textDocument"]["uri"]: it["edits"] for it in edit.get("documentChanges", [])}
    changed: list[str] = []
    for uri, edits in (files or edit["changes"]).items():
        file = unquote(urlsplit(uri).path).removeprefix(f"{project.root}/")
        if file not in project.sources:
            return None
        lines = split_lines(project.sources[file])
        for one in sorted(edits, key=_start, reverse=True):
            (line, column), end = _start(one), one["range"]["end"]["character"]
            lines[line - 1] = lines[line - 1][: column - 1] + one["newText"] + lines[line - 1][end:]
        changed += (lines[line - 1] for line in {_start(one)[0] for one in edits})
    return sorted(changed)


def _compare(
    server: ToolchainServer, host: product.Host, project: Project, symbol: Drawn
) -> Iterator[tuple[str, Comparison]]:
    file, used = symbol.declaration.file, symbol.use._asdict()
    server.open([symbol.use.file])
    for question in ("definition", "references"):
        result = host.call(f"lsp_{question}", used | {"limit": 10_000})
        own = [it for it in result.get("locations", []) if not it.get("external")]
        ours = sorted(Place(it["file"], it["line"], it["column"]) for it in own)
        theirs = sorted(set(server.places(server.ask(question, symbol.use))))
        yield question, Comparison(theirs, ours, result)
    result = host.call("lsp_hover", used)
    bare = server.ask("hover", symbol.use)["contents"]["value"]
    yield "hover", Comparison(bare.split(), result.get("contents", "").split(), result)
    result = host.call("lsp_document_symbols", {"file": file, "limit": 10_000})
    names = sorted((it["name"], _start(it, "selectionRange")[0]) for it in _outline(server, file))
    listed = sorted((it["name"], it["line"]) for it in result.get("symbols", []))
    yield "symbols", Comparison(names, listed, result)
    result = host.call("lsp_diagnostics", {"file": file, "limit": 10_000})
    faults = {_start(it) for it in server.diagnostics(file) if it.get("severity") != HINT}
    found = {(it["line"], it["column"]) for it in result.get("diagnostics", [])}
    yield "diagnostics", Comparison(faults, None if "error" in result else found, result)
    arguments = symbol.declaration._asdict() | {"newName": f"{symbol.name}2"}
    result = host.call("refactor_rename", arguments)
    added = sorted(re.findall(r"^\+(?!\+\+ )(.*?)\r?$", result.get("diff", ""), re.MULTILINE))
    yield "rename", Comparison(_renamed_lines(server, project, symbol), added or None, result)


def _agreement(
    server: ToolchainServer, host: product.Host, project: Project, symbols: list[Drawn]
) -> verdicts.Row:
    tally, whole = Tally(), 0
    for symbol in symbols:
        compared = _compare(server, host, project, symbol)
        agreed = [tally.add(question, symbol, comparison) for question, comparison in compared]
        whole += all(agreed)
    equal = (tally.equal[question] for question in QUESTIONS)
    return (project.name, *equal, whole, tally.silent.total()), all(map(tally.is_met, QUESTIONS))


def _cold(glovebox: product.Glovebox, project: Project, symbols: list[Drawn]) -> Samples:
    def on_bare(place: Place) -> float:
        launch = launch_for(glovebox, project)
        start = time.perf_counter()
        with ToolchainServer(launch, project) as server:
            server.load(place.file)
            server.ask("references", place)
            return since(start)

    def on_glovebox(place: Place) -> float:
        glovebox.stop_daemon()
        return cold_references(glovebox, project, place)

    samples = Samples()
    for symbol in symbols[:COLD_STARTS]:
        samples.take(partial(on_bare, symbol.use), partial(on_glovebox, symbol.use))
    return samples


def _warm(
    server: ToolchainServer, host: product.Host, question: str, drawn: list[Drawn]
) -> Samples:
    samples = Samples()
    for symbol in drawn:
        bare = partial(server.ask, question, symbol.use)
        ours = partial(host.call, f"lsp_{question}", symbol.use._asdict())
        server.open([symbol.use.file])
        bare()
        ours()
        samples.take(partial(timed, bare), partial(timed, ours))
    return samples


def _time_row(project: Project, work: str, samples: Samples) -> verdicts.Row:
    return (project.name, work, *time_cells(samples)), None


def run(args: argparse.Namespace) -> bool:
    agreements: list[verdicts.Row] = []
    times: list[verdicts.Row] = []
    with product.installed(args.binary) as glovebox:
        for name in args.only or PROJECTS:
            project = toolchain_corpora.prepare(name)
            note(f"comparing on {name}")
            with (
                ToolchainServer(launch_for(glovebox, project), project) as server,
                glovebox.serve(project.root, "--structured") as host,
            ):
                host.initialize()
                server.load(min(project.sources))
                symbols = _draw(server, project, args.seed)
                agreements.append(_agreement(server, host, project, symbols))
                for question in () if args.agreement_only else QUESTIONS[:3]:
                    samples = _warm(server, host, question, symbols)
                    times.append(_time_row(project, f"warm {question}", samples))
            if not args.agreement_only:
                times.append(
                    _time_row(project, "cold references", _cold(glovebox, project, symbols))
                )
    if times:
        method = f"Medians of {SYMBOLS} warm requests, and of {COLD_STARTS} cold starts.\n"
        verdicts.show(("Project", "Work", "Bare", "glovebox", "Ratio"), times, method)
    header = ("Project", *(it.capitalize() for it in QUESTIONS), "All six", "Differs with no gap")
    method = f"Equal answers for {SYMBOLS} symbols drawn with seed {args.seed}."
    return verdicts.show(header, agreements, method)
