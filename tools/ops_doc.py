"""Generate docs/ops.md from the ops' definitions: `python -m tools.ops_doc > docs/ops.md`."""

import pkgutil
import textwrap
from enum import StrEnum
from itertools import accumulate

from irtool import dialects
from irtool.ir import Op, Terminator, op_class
from irtool.ir.registry import load_dialect
from irtool.semantics import ControlFlow
from irtool.syntax import Wraps

_HEAD = """\
# Ops

`python -m tools.ops_doc > docs/ops.md` generates this page from the definitions.

| Level | What irtool does with the op |
|---|---|
| Verified | Checks its operands, results and attributes against its signature and any rules of its own |
| Inferred | That, and gives its results' shapes, static or symbolic |
| Runnable | That, and computes its results, for `irtool run`, `--validate` and constant folding |

Any other op is parsed and printed in the generic form, and is taken to have side effects. A runnable op may still
decline some operands, such as an integer divisor of zero; the error names the op and the cause.

`python -m tools.differential` compares the runnable tf and tfl ops with TensorFlow and with LiteRT's reference kernels
on random instances, where those are installed.
"""
_MOST_LISTED = 200
# These dialects are defined by the module of another.
_SHARING = ("mhlo", "quantfork", "stablehlo")


class Level(StrEnum):
    RUNNABLE = "Runnable"
    INFERRED = "Inferred"
    VERIFIED = "Verified"


def level_of(op: type[Op]) -> Level:
    if issubclass(op, ControlFlow | Terminator | Wraps):
        return Level.RUNNABLE
    if getattr(op, "meaning", None) is None:
        return Level.VERIFIED
    return Level.INFERRED if getattr(op, "only_shapes", False) else Level.RUNNABLE


def ops_by_level(dialect: str) -> dict[Level, list[str]]:
    found: dict[Level, list[str]] = {level: [] for level in Level}
    for name in load_dialect(dialect).op_names():
        found[level_of(op_class(name) or Op)].append(name.partition(".")[2])
    return found


def _paragraph(level: Level, names: list[str]) -> str:
    title = level if level is Level.RUNNABLE else f"{level} only"
    if level is Level.VERIFIED and len(names) > _MOST_LISTED:
        return f"**{title}:** the other {len(names)}."
    return textwrap.fill(f"**{title}:** {', '.join(f'`{name}`' for name in names)}.", 120)


def page() -> str:
    names = sorted({*(module.name for module in pkgutil.iter_modules(dialects.__path__)), *_SHARING})
    surveys = {name: survey for name in names if any((survey := ops_by_level(name)).values())}
    table, sections = ["| Dialect | Verified | Inferred | Runnable |", "|---|--:|--:|--:|"], []
    for name, survey in surveys.items():
        runnable, inferred, verified = accumulate(len(survey[level]) for level in Level)
        table.append(f"| [{name}](#{name}) | {verified} | {inferred} | {runnable} |")
        sections += [f"## {name}", *(_paragraph(level, ops) for level, ops in survey.items() if ops)]
    return "\n\n".join([_HEAD.rstrip(), "\n".join(table), *sections])


if __name__ == "__main__":
    print(page())
