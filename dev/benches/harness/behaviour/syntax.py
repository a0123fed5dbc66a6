"""Declarations and expected texts, by Python's own parser and TypeScript's."""

import ast
import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .. import oracles, packages
from ..project import Place, split_lines
from ..python_symbols import FUNCTIONS, KEYWORDS
from ..shell import output

KINDS = ("function", "class", "method", "field", "parameter")
SCRIPT = Path(__file__).with_name("syntax.mjs")
ASSERTION = re.compile(r"assert\w*|raises|warns")
# From and to, in characters.
Span = tuple[int, int]


class Declaration(NamedTuple):
    kind: str
    name: str
    place: Place


def _ask_typescript(task: str, sources: Mapping[str, str]) -> Any:
    compiler = packages.npm_tool("typescript", oracles.TYPESCRIPT_VERSION)
    with tempfile.TemporaryDirectory() as scratch:
        given = Path(scratch, "sources.json")
        given.write_text(json.dumps(sources))
        return json.loads(output("node", SCRIPT, compiler, task, given))


def _python_declarations(file: str, text: str) -> Iterator[Declaration]:
    lines = [line.encode() for line in split_lines(text)]

    def at(kind: str, name: str, line: int, offset: int) -> Declaration:
        # ast counts UTF-8 bytes.
        units = len(lines[line - 1][:offset].decode().encode("utf-16-le")) // 2
        return Declaration(kind, name, Place(file, line, units + 1))

    def walk(
        node: ast.AST, scope: ast.AST, holder: ast.AST
    ) -> Iterator[tuple[ast.AST, Declaration]]:
        """Each with its owner. `scope` is the nearest scope, and `holder` the nearest class."""
        in_class = isinstance(scope, ast.ClassDef)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            keywords = KEYWORDS.match(lines[node.lineno - 1], node.col_offset)
            assert keywords is not None
            kind = "method" if in_class else "function"
            if isinstance(node, ast.ClassDef):
                kind, holder = "class", node
            yield scope, at(kind, node.name, node.lineno, keywords.end())
        elif isinstance(node, ast.arg) and node.arg not in ("self", "cls"):
            yield scope, at("parameter", node.arg, node.lineno, node.col_offset)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and in_class:
            yield scope, at("field", node.id, node.lineno, node.col_offset)
        elif (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and ast.unparse(node.value) == "self"
        ):
            assert node.end_lineno is not None
            assert node.end_col_offset is not None
            start = node.end_col_offset - len(node.attr.encode())
            yield holder, at("field", node.attr, node.end_lineno, start)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)):
            scope = node
        for child in ast.iter_child_nodes(node):
            # A comprehension's variable is no field of the class around it.
            yield from walk(child, child if isinstance(child, ast.comprehension) else scope, holder)

    module = ast.parse(text)
    # Overloads, setters and repeated assignments count once.
    seen = set()
    for owner, found in walk(module, module, module):
        if (owner, found.name) not in seen and not re.fullmatch(r"__\w+__", found.name):
            seen.add((owner, found.name))
            yield found


def declarations(language: str, sources: Mapping[str, str]) -> list[Declaration]:
    if language == "python":
        return [found for source in sources.items() for found in _python_declarations(*source)]
    rows = _ask_typescript("declarations", sources)
    return [Declaration(kind, name, Place(*place)) for kind, name, place in rows]


def _python_expectations(text: str) -> Iterator[Span]:
    lines = text.encode().splitlines(keepends=True)

    def offset(line: int, column: int) -> int:
        return len(b"".join([*lines[: line - 1], lines[line - 1][:column]]).decode())

    def walk(node: ast.AST, expected: bool) -> Iterator[Span]:
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes) and expected:
            assert node.end_lineno is not None
            assert node.end_col_offset is not None
            yield offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)
        elif isinstance(node, ast.Assert):
            expected = True
        elif isinstance(node, ast.Call):
            expected = bool(ASSERTION.fullmatch(ast.unparse(node.func).rpartition(".")[2]))
        elif isinstance(node, ast.Subscript | ast.JoinedStr):
            expected = False
        for child in ast.iter_child_nodes(node):
            yield from walk(child, expected)

    return walk(ast.parse(text), False)


def expectations(language: str, sources: Mapping[str, str]) -> dict[str, list[Span]]:
    """The strings that an assertion holds itself, and does not hand to other code."""
    if language == "python":
        return {file: list(_python_expectations(text)) for file, text in sources.items()}
    found = _ask_typescript("expectations", sources)
    return {file: [(start, end) for start, end in spans] for file, spans in found.items()}
