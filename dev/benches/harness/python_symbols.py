"""List the functions, classes, methods, re-exports and import aliases of a Python file."""

import ast
import re
from collections.abc import Iterator

from .project import Place, split_lines
from .symbol import Kind, Symbol

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
KEYWORDS = re.compile(rb"(?:async\s+)?(?:def|class)\s+")


def symbols_of(file: str, text: str) -> Iterator[Symbol]:
    try:
        module = ast.parse(text)
    except SyntaxError:
        return  # Test suites hold broken files on purpose.
    lines = [line.encode() for line in split_lines(text)]

    def place(line: int, offset: int) -> Place:
        # ast counts UTF-8 bytes.
        return Place(
            file, line, len(lines[line - 1][:offset].decode().encode("utf-16-le")) // 2 + 1
        )

    def declared(kind: Kind, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Symbol:
        keywords = KEYWORDS.match(lines[node.lineno - 1], node.col_offset)
        assert keywords is not None
        return Symbol(kind, node.name, place(node.lineno, keywords.end()))

    def aliased(node: ast.alias, name: str) -> Symbol:
        assert node.end_lineno is not None
        assert node.end_col_offset is not None
        names = (other for other in ast.walk(module) if isinstance(other, ast.Name))
        uses = (place(use.lineno, use.col_offset) for use in names if use.id == name)
        alias = place(node.end_lineno, node.end_col_offset - len(name.encode()))
        original = place(node.lineno, node.col_offset)
        return Symbol("alias", name, alias, original, min(uses, default=None))

    for statement in module.body:
        if isinstance(statement, FUNCTIONS):
            yield declared("function", statement)
        elif isinstance(statement, ast.ClassDef):
            yield declared("class", statement)
            for member in statement.body:
                # Special methods are called by syntax, not by name.
                if isinstance(member, FUNCTIONS) and not member.name.endswith("__"):
                    yield declared("method", member)

    for node in ast.walk(module):
        for name in node.names if isinstance(node, ast.ImportFrom) else ():
            if name.asname and name.asname != name.name:
                yield aliased(name, name.asname)
            elif name.asname or (file.endswith("__init__.py") and name.name != "*"):
                yield Symbol("re-export", name.name, place(name.lineno, name.col_offset))
