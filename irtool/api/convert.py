"""Converting a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

from irtool import formats
from irtool.analysis.symbols import entry_function
from irtool.api.opt import opt, validation
from irtool.errors import UsageError, counted
from irtool.files import StrPath, replacing
from irtool.formats import signatures
from irtool.formats.extras import is_from_model_file, update_extras
from irtool.ir import Constant, Diagnostic, IRError, Op, Symbol, Terminator, clone
from irtool.quantizer.outcome import Outcome
from irtool.quantizer.request import Request


def convert(
    module: Op,
    output: StrPath,
    inputs: Mapping[Any, str] | None = None,
    *,
    function: str | None = None,
    validate: bool = False,
    samples: Mapping[Any, Any] | None = None,
    quantize: str | None = None,
    calibration: Mapping[Any, Any] | None = None,
    io_type: str | None = None,
    report: bool = False,
    keep_float: str | Sequence[str] = (),
    integer_only: bool = False,
    block_size: int | None = None,
    max_error: float | None = None,
    recipe: StrPath | None = None,
    save_recipe: StrPath | None = None,
    allow_custom_ops: bool = False,
    allow_flex_ops: bool = False,
    rename_signatures: Mapping[str, str] | None = None,
    rename_inputs: Mapping[str, str] | None = None,
    rename_outputs: Mapping[str, str] | None = None,
) -> Outcome:
    """Write `module` in the format of `output`. For a .tflite file it is first lowered, in place, if it needs that.

    `inputs` gives arguments other shapes, as in `{0: "1x224x224x3"}`. With `validate`, each pass is checked by running
    the model, on `samples` too, and a .tflite file is run in LiteRT before it is put in place. If ops are left that
    TFLite lacks, the error lists them all and nothing is written, unless they may be custom or Flex operators.

    `quantize` is a mode of `convert --quantize`, and the arguments after it are that command's options. `calibration`
    has an array for each argument, with a sample in each row. The result tells the error that was measured at the
    outputs; with `report`, it is also a list of each layer's error, the most harmful first. Without `quantize`,
    `io_type` changes the ends of a model that is quantized.

    The `rename_` arguments map old names in the model's signatures to new ones.
    """
    formats.check_writable(output)
    patterns = [keep_float] if isinstance(keep_float, str) else keep_float
    request = Request(
        quantize, calibration, io_type, report, patterns, integer_only, block_size, max_error, recipe, save_recipe
    )
    request.check()
    if samples and not validate:
        raise UsageError("--sample needs --validate")
    is_model = bool(quantize) or formats.is_tflite(output)
    if (allow_custom_ops or allow_flex_ops) and not is_model:
        raise UsageError("--allow-custom-ops and --allow-flex-ops need a .tflite file as the output")
    if function is not None:
        entry_function(module, function)
    is_renamed = rename_signatures or rename_inputs or rename_outputs
    if is_renamed or quantize or (is_model and not is_from_model_file(module)):
        signatures.add_default_signatures(module)  # now, while the values have the source's names
    if is_renamed:
        signatures.rename(module, rename_signatures or {}, rename_inputs or {}, rename_outputs or {})
    if inputs:
        from irtool.passes.shapes.resize import resize

        resize(module, inputs, function)
    run, outcome = partial(opt, module), Outcome()
    source = clone(module) if validate else None
    if is_model:
        from irtool.api.lowering import lower, prepare_foreign_ops

        prepare_foreign_ops(module, flex=allow_flex_ops)
    with (
        _offering_flags(allow_custom_ops),
        validation(module, validate, samples, function),
        for_output(module, output, run),
    ):
        if is_model:
            lower(module, run, custom=allow_custom_ops, flex=allow_flex_ops, quantize=quantize)
        if quantize:
            from irtool.api.quantize import quantize_model

            if is_from_model_file(module):
                update_extras(module, quantized=True)
            outcome = quantize_model(module, request, function)
        elif io_type:
            from irtool.passes.tfl.io_type import set_io_type

            set_io_type(module, io_type, function)
    if validate and formats.is_tflite(output):
        _save_if_litert_agrees(module, output, samples if request.ends == "float" else None, function, source)
    else:
        formats.save(module, output)
    if save_recipe and outcome.recipe:
        outcome.recipe.write(save_recipe)
    return outcome


@contextmanager
def _offering_flags(is_given: bool) -> Iterator[None]:
    try:
        yield
    except IRError as error:
        if not is_given and any(
            re.match(r"'(?!stablehlo|mhlo|chlo|tfl)\S+' has no TFLite operator", each.message)
            for each in error.diagnostics
        ):
            advice = "--allow-flex-ops or --allow-custom-ops writes such ops, for a runtime that brings their kernels"
            error.diagnostics.append(Diagnostic("note", advice))
        raise


def for_output(module: Op, output: StrPath, run: Callable[..., object]) -> AbstractContextManager[None]:
    """Stands around the passes that `run` runs, so that a .tflite file gets only ops that LiteRT has."""
    if not formats.is_tflite(output):
        return nullcontext()
    from irtool.passes.tfl.runnable import made_runnable

    return made_runnable(module, run)


def _save_if_litert_agrees(
    module: Op, output: StrPath, samples: Mapping[Any, Any] | None, function: str | None, source: Op | None
) -> None:
    import shutil
    import tempfile
    from pathlib import Path

    from irtool.analysis.validation.litert import check_in_litert

    with tempfile.TemporaryDirectory() as folder:
        formats.save(module, draft := Path(folder, "model.tflite"))
        check_in_litert(draft, module, samples, function, source)
        with replacing(output) as file, draft.open("rb") as written:
            shutil.copyfileobj(written, file)


def op_count(module: Op) -> str:
    """How many ops compute something."""
    ops = (op for op in module.walk()[1:] if not isinstance(op, Constant | Symbol | Terminator))
    structure = ("tf_executor.graph", "tf_executor.island", "tfl.control_node")
    return counted(sum(op.op_name not in structure and not _only_forwards(op) for op in ops), "op")


def _only_forwards(op: Op) -> bool:
    return op.op_name == "func.call" and getattr(op.parent_op, "op_name", None) == "tfl.while"
