"""A Python function's syntax tree, with the places of its nodes and the names that it sees."""

import ast
import builtins
import linecache
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from types import FunctionType
from typing import Any

from irtool.errors import Error
from irtool.ir import Source
from irtool.ir.locations import Place


class PythonFunction:
    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        linecache.checkcache(code.co_filename)
        self._lines = linecache.getlines(code.co_filename, function.__globals__)
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._source = Source(code.co_filename, "".join(self._lines))
        if (tree := _definitions(self._source.text).get((code.co_name, code.co_firstlineno))) is None:
            raise Error(f"cannot find the source of '{code.co_name}'; a composition is made with `def`, in a file")
        self.tree = tree
        self.local_names = {*code.co_varnames, *code.co_cellvars}
        captured = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                captured[name] = cell.cell_contents
        self.outer_names: Mapping[str, Any] = ChainMap(captured, function.__globals__, vars(builtins))

    def place(self, node: ast.stmt | ast.expr) -> Place:
        before = self._lines[node.lineno - 1].encode()[: node.col_offset].decode()
        return Place(self._source, self._starts[node.lineno - 1] + len(before))


@lru_cache(maxsize=8)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """By name and first line, which is that of the first decorator."""
    found = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return {(node.name, min([node.lineno, *(x.lineno for x in node.decorator_list)])): node for node in found}
