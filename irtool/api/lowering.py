"""The part of `convert` that takes a program to ops which a .tflite file can hold."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy

from irtool.api.opt import opt
from irtool.dialects import tfl
from irtool.errors import Error
from irtool.formats.tflite import custom_ops
from irtool.formats.tflite.exporter import is_exportable
from irtool.ir import Op, clone, collect_diagnostics
from irtool.passes.pipelines import lowering_steps
from irtool.targets import litert


def prepare_foreign_ops(module: Op, *, flex: bool) -> None:
    """Wrap the ops that the lowering must leave alone."""
    custom_ops.wrap_ops_that_litert_runs(module)
    if flex:
        for op in _past_the_kernels(module):
            with suppress(Error):  # the kernel's limit is then the fault to tell of
                custom_ops.wrap_as_flex(op)


def lower(module: Op, run: Callable[..., object], *, custom: bool, flex: bool, quantize: str | None) -> None:
    """`run` runs its arguments as passes on `module`."""
    if passes := lowering_steps(module, is_exportable, quantizes=quantize in ("int8", "int16x8")):
        run(*passes)
    custom_ops.wrap_foreign_ops(module, custom=custom, flex=flex)
    if quantize and module.walk(tfl.Custom):
        run("tfl-lower-custom-ops")


def _past_the_kernels(module: Op) -> list[Op]:
    """The tf ops that would become builtin operators, but of types or ranks that LiteRT does not run."""
    if not (passes := lowering_steps(module, is_exportable)):
        return []
    opt(module, "tf-shape-inference")  # a Flex operator tells nothing of its results
    trial, sources = clone(module), {}
    for op, twin in zip(module.walk(), trial.walk(), strict=True):
        twin.location = copy(twin.location)  # what is made of an op inherits this very object
        sources[id(twin.location)] = op, twin.location
    with collect_diagnostics():
        opt(trial, *passes)
    faulty = (id(op.location) for op in trial.walk(tfl.TFLOp) if not litert.runs(op))
    return [
        op for op in dict.fromkeys(sources[key][0] for key in faulty if key in sources) if custom_ops.can_be_flex(op)
    ]
