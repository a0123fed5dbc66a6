"""Time the same work on glovebox and on the bare server, turn by turn."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from . import bare
from .lsp import LanguageServer
from .product import Glovebox, Host
from .project import Place, Project
from .shell import BenchError
from .symbol import Symbol

# The field that an answer must fill: a quick failure is no result.
ANSWER_FIELDS = {"references": "locations", "definition": "locations", "hover": "contents"}


@dataclass
class Samples:
    """Milliseconds on each side."""

    bare: list[float] = field(default_factory=list)
    glovebox: list[float] = field(default_factory=list)

    def take(self, on_bare: Callable[[], float], on_glovebox: Callable[[], float]) -> None:
        turns = [(self.bare, on_bare), (self.glovebox, on_glovebox)]
        # Whoever goes second finds the machine's caches warm, so the sides swap each time.
        for times, work in reversed(turns) if len(self.bare) % 2 else turns:
            times.append(work())


def since(start: float) -> float:
    """Milliseconds since a reading of `time.perf_counter`."""
    return (time.perf_counter() - start) * 1000


def timed(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return since(start)


def _ask_bare(server: LanguageServer, question: str, place: Place, files: Sequence[str]) -> Any:
    server.open(files)
    answer = server.ask(question, place)
    if not answer:
        raise BenchError(f"the bare server has no {question} at {place}")
    return answer


def _ask_glovebox(host: Host, question: str, place: Place) -> Any:
    answer = host.call(f"lsp_{question}", place._asdict())
    if not answer.get(ANSWER_FIELDS[question]):
        raise BenchError(f"glovebox has no {question} at {place}: {answer}")
    return answer


def tool_list(glovebox: Glovebox, project: Project) -> tuple[float, int]:
    """Milliseconds from the start of `serve` to the default list, and its bytes."""
    start = time.perf_counter()
    with glovebox.serve(project.root) as host:
        host.initialize()
        if not host.request("tools/list", {})["tools"]:
            raise BenchError("glovebox lists no tools")
        return since(start), host.last_message_bytes


def cold(glovebox: Glovebox, project: Project, symbols: list[Symbol]) -> tuple[Samples, int]:
    """From no process to a first reference list, and how many of the lists were complete."""
    launch = bare.launch_for(glovebox, project)
    complete = []

    def on_bare(symbol: Symbol) -> float:
        # The bare server is handed its files: finding them is part of what glovebox adds.
        files = project.files_holding(symbol.name)
        start = time.perf_counter()
        with LanguageServer(launch, project) as server:
            server.initialize()
            _ask_bare(server, "references", symbol.place, files)
            return since(start)

    def on_glovebox(symbol: Symbol) -> float:
        start = time.perf_counter()
        with glovebox.serve(project.root, "--structured") as host:
            host.initialize()
            complete.append(_ask_glovebox(host, "references", symbol.place)["complete"])
            elapsed = since(start)
        glovebox.stop_daemon()
        return elapsed

    samples = Samples()
    glovebox.stop_daemon()
    for symbol in symbols:
        samples.take(partial(on_bare, symbol), partial(on_glovebox, symbol))
    return samples, sum(complete)


def warm(
    glovebox: Glovebox, project: Project, symbols: list[Symbol], repeats: int
) -> dict[str, Samples]:
    """The first symbol only warms both servers up."""
    samples = {work: Samples() for work in ("definition", "hover", "first", "repeated")}
    with (
        LanguageServer(bare.launch_for(glovebox, project), project) as server,
        glovebox.serve(project.root, "--structured") as host,
    ):

        def compare(into: Samples, question: str, place: Place, files: Sequence[str] = ()) -> None:
            into.take(
                partial(timed, _ask_bare, server, question, place, files),
                partial(timed, _ask_glovebox, host, question, place),
            )

        server.initialize()
        host.initialize()
        warm_up, *measured = symbols
        compare(Samples(), "references", warm_up.place, project.files_holding(warm_up.name))
        for symbol in measured:
            files = project.files_holding(symbol.name)
            compare(samples["first"], "references", symbol.place, files)
            for _ in range(repeats):
                compare(samples["repeated"], "references", symbol.place)
            use = _a_use(server, symbol, files)
            for question in ("definition", "hover"):
                # Untimed once, since the bare server has just been asked at this place.
                compare(Samples(), question, use)
                for _ in range(repeats):
                    compare(samples[question], question, use)
    glovebox.stop_daemon()
    return samples


def _a_use(server: LanguageServer, symbol: Symbol, files: list[str]) -> Place:
    """Where a reader would ask: at a use, in another file if there is one."""
    found = server.places(server.ask("references", symbol.place))
    uses = [use for use in found if use.file in files and use != symbol.place]
    uses.sort(key=lambda use: (use.file == symbol.place.file, -use.line))
    answered = (use for use in uses if server.ask("definition", use) and server.ask("hover", use))
    return next(answered, symbol.place)
