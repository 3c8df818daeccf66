"""Generate docs/ops.md from the ops' definitions: `python -m tools.ops_doc > docs/ops.md`."""

import pkgutil
import textwrap
from enum import StrEnum
from itertools import accumulate

from irtool import dialects
from irtool.analysis.shapes.rules import RULES
from irtool.analysis.shapes.tabulated import is_tabulated
from irtool.composite.registration import CompositeOp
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
| Inferred | That, and gives its results' shapes, static or symbolic; for some tf ops only the rank or a few sizes |
| Runnable | That, and computes its results, for `irtool run`, `--validate` and constant folding |

Any other op is parsed and printed in the generic form, and is taken to have side effects. A runnable op may still
decline some operands, such as an integer divisor of zero; the error names the op and the cause.
"""
_COMPARISON = """\
## Comparison with TensorFlow and LiteRT

`python -m tools.differential [PATTERN]...` draws random instances of each tf and tfl op, and compares results and
inferred shapes with those of TensorFlow and of LiteRT's reference kernels, where they are installed. XLA stands in
where TensorFlow has no CPU kernel, as for most ops in NCHW. Of an op whose meaning gives only shapes, it compares
those. The shape rules of ops with no meaning are not compared.

With TensorFlow 2.22.0 and LiteRT 2.4.1 on x86-64, `python -m tools.differential --trials 50` finds no disagreement in
34,949 trials of 596 ops. It also lists the ops that it has no generator for, chiefly those that only the dialects have
and those that need several devices. TensorFlow has no CPU kernel for `Conv2DBackpropInputV2` and
`Conv2DBackpropFilterV2`, so those are not compared either.

Where a reference contradicts itself, irtool follows the op's definition, and the tool steers around the case:

| Reference | Fault |
|---|---|
| TensorFlow | The CPU kernels for the gradients of a depthwise convolution ignore `dilations` |
| TensorFlow | Its 3D kernels shift a window that is smaller than its stride under SAME padding |
| XLA | `MaxPool3DGradGrad` may pick another element than the maximum |
| LiteRT | An ellipsis in `strided_slice` takes an axis even where none is left for it |
| LiteRT | A batch-major `bidirectional_sequence_rnn` ignores an auxiliary input that has no weights |
| LiteRT | `while` overwrites an argument that its body returns in another position |
| LiteRT | The reference kernel of `local_response_normalization` disagrees with the optimized one |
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
        return Level.INFERRED if op.op_name in RULES or is_tabulated(op.op_name) else Level.VERIFIED
    return Level.INFERRED if getattr(op, "only_shapes", False) else Level.RUNNABLE


def ops_by_level(dialect: str) -> dict[Level, list[str]]:
    """irtool's own, whatever composites a program has registered."""
    found: dict[Level, list[str]] = {level: [] for level in Level}
    for name in load_dialect(dialect).op_names():
        if not issubclass(op := op_class(name) or Op, CompositeOp):
            found[level_of(op)].append(name.partition(".")[2])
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
    return "\n\n".join([_HEAD.rstrip(), "\n".join(table), *sections, _COMPARISON.rstrip()])


if __name__ == "__main__":
    print(page())
