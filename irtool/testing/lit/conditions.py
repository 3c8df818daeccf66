"""Features, and the expressions over them in `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`. Raises ValueError."""

import ast
import platform
import re
import shutil
from collections.abc import Collection
from importlib.util import find_spec

_FEATURE = r"(?:[-+=.\w]|\{\{.+?\}\}(?!\}))+"
_TOKEN = re.compile(rf"&&|\|\||[!()]|({_FEATURE}|\*)|\S")
_LISTED = re.compile(r"(?:\{\{.+?\}\}|[^,])+")
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "(": "(", ")": ")"}
_MODULES = {"tflite": "ai_edge_litert", "graphdef": "google", "lsp": "pygls", "tensorflow": "tensorflow"}


def available_features() -> set[str]:
    found = {feature for feature, module in _MODULES.items() if find_spec(module)}
    return found | {"shell", f"system-{platform.system().lower()}"} | ({"graphviz"} if shutil.which("dot") else set())


def listed(text: str) -> list[str]:
    """The conditions between commas."""
    return [each.strip() for each in _LISTED.findall(text) if each.strip()]


def holds(condition: str, features: Collection[str]) -> bool:
    def value(node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op, operands):
                values = list(map(value, operands))  # all of them, so that a fault shows on every machine
                return all(values) if isinstance(op, ast.And) else any(values)
            case ast.UnaryOp(ast.Not(), operand):
                return not value(operand)
            case ast.List([ast.Constant(str(feature))]):
                return _is_present(feature, features)
        raise SyntaxError

    # In brackets, since Python would join two strings that lack an operator between them.
    words = (f"[{each[1]!r}]" if each[1] else _OPERATORS.get(each[0], "?") for each in _TOKEN.finditer(condition))
    try:
        return value(ast.parse(" ".join(words), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"'{condition}' is no condition of features, {{{{regexes}}}}, '&&', '||' and '!'") from None


def _is_present(feature: str, features: Collection[str]) -> bool:
    parts = re.split(r"\{\{(.+?)\}\}(?!\})", feature)
    try:
        pattern = re.compile("".join(f"(?:{part})" if at % 2 else re.escape(part) for at, part in enumerate(parts)))
    except re.error as error:
        raise ValueError(f"'{feature}' has a faulty regular expression: {error}") from None
    return feature in ("*", "true") or any(map(pattern.fullmatch, features))
