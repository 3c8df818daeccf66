"""Converting a model."""

from collections.abc import Mapping
from typing import Any

from irtool import formats
from irtool.api.opt import opt
from irtool.errors import counted
from irtool.files import StrPath
from irtool.ir import Constant, Op, Symbol, Terminator

_HLO = ("stablehlo", "mhlo")


def convert(
    module: Op,
    output: StrPath,
    inputs: Mapping[Any, str] | None = None,
    *,
    function: str | None = None,
    validate: bool = False,
) -> None:
    """Write `module` in the format of `output`. For a .tflite file it is first lowered, in place, if it needs that.

    `inputs` gives arguments other shapes, as in `{0: "1x224x224x3"}`. With `validate`, each pass is checked by running
    the model. If ops are left that TFLite lacks, the error lists them all and nothing is written.
    """
    formats.check_writable(output)
    if inputs:
        from irtool.passes.resize import resize

        resize(module, inputs, function)
    if formats.is_tflite(output) and (passes := _lowering(module)):
        opt(module, *passes, validate=validate)
    formats.save(module, output)


def _lowering(module: Op) -> list[str]:
    """None for a model that was read from a .tflite file or is all tfl ops, so that it is written as it is."""
    from irtool.formats.tflite.exporter import is_exportable

    ops = module.walk()[1:]
    dialects = {op.op_name.partition(".")[0] for op in ops}
    if ("tfl.schema_version" in module.attributes or dialects.isdisjoint((*_HLO, "tf"))) and all(
        map(is_exportable, ops)
    ):
        return []
    from_hlo = [] if dialects.isdisjoint(_HLO) else ["composite-lowering", "inline", "tf-legalize-hlo"]
    return [*from_hlo, "tf-to-tfl", "tfl-minimize-transposes", "tfl-optimize", "cse"]


def op_count(module: Op) -> str:
    """How many ops compute something."""
    ops = (op for op in module.walk()[1:] if not isinstance(op, Constant | Symbol | Terminator))
    structure = ("tf_executor.graph", "tf_executor.island", "tfl.control_node")
    return counted(sum(op.op_name not in structure and not _only_forwards(op) for op in ops), "op")


def _only_forwards(op: Op) -> bool:
    return op.op_name == "func.call" and getattr(op.parent_op, "op_name", None) == "tfl.while"
