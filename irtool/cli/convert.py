from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from irtool import formats
from irtool.api.convert import IO_TYPES, MODES, check_quantization, convert, op_count
from irtool.cli.debugging import offering_reduction
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument, renaming, spell_bytes

if TYPE_CHECKING:
    from irtool.analysis.layer_errors import LayerError
    from irtool.ir import Op

_NAME_WIDTH = 60


@click.command("convert")
@model_argument
@click.option("-o", "--output", required=True, metavar="OUT", help="A .tflite or .mlir file.")
@per_argument("--input", "inputs", "DIMS", "Give an argument this shape, such as 0=1x224x224x3.")
@function_option
@click.option("--validate", is_flag=True, help="Run the model around each pass and in LiteRT, and compare.")
@per_argument("--sample", "sample_files", "FILE.npy", "Validate on these values of an argument too, one in each row.")
@click.option("--quantize", type=click.Choice(MODES), help="int8 for all values; the others for weights alone.")
@per_argument("--calibration", "calibration", "FILE.npy", "Samples of an argument, one in each row. int8 needs them.")
@click.option(
    "--io-type", type=click.Choice(IO_TYPES), help="Of an int8 model's inputs and outputs; float for a new one."
)
@click.option("--report", is_flag=True, help="List each layer's error against the float model, worst first.")
@click.option("--allow-custom-ops", is_flag=True, help="Write an op that TFLite lacks as a custom operator.")
@click.option("--allow-flex-ops", is_flag=True, help="Write a tf op that TFLite lacks as a Flex operator.")
@renaming("--rename-signature", "rename_signatures", "Give a signature another name.")
@renaming("--rename-input", "rename_inputs", "Rename an input of each signature, or with SIGNATURE/OLD of one.")
@renaming("--rename-output", "rename_outputs", "Rename an output likewise.")
def command(
    file: str,
    output: str,
    inputs: dict[str, str],
    function: str | None,
    validate: bool,
    sample_files: dict[str, str],
    quantize: str | None,
    calibration: dict[str, str],
    io_type: str | None,
    report: bool,
    **options: Any,
) -> None:
    """Convert FILE to the format of OUT, and quantize it if asked.

    On the way to .tflite, tf and StableHLO ops are lowered and optimized. Between .tflite and .mlir nothing is lost.
    """
    from irtool.analysis.arrays import load_array

    formats.check_writable(output)
    check_quantization(quantize, bool(calibration), io_type, report)
    samples = {which: load_array(path) for which, path in calibration.items()}
    module = load_model(file)
    before = f"{op_count(module)}{_size(file)}"
    with nullcontext() if quantize else offering_reduction("--convert"):
        errors = convert(
            module,
            output,
            inputs,
            function=function,
            validate=validate,
            samples={which: load_array(path) for which, path in sample_files.items()},
            quantize=quantize,
            calibration=samples,
            io_type=io_type,
            report=report,
            **options,
        )
    lines = [f"{output}: {before} -> {op_count(module)}{_size(output)}"]
    if io_type not in (None, "float"):
        lines += _scales_of_ends(module, function)
    if report:
        lines += ["", f"Errors against the float model, on {'calibration' if samples else 'random'} inputs:"]
        lines += _table(errors)
    click.echo("\n".join(lines), err=output == "-")


def _size(path: str) -> str:
    return f", {spell_bytes(os.path.getsize(path))}" if path != "-" and os.path.isfile(path) else ""


def _scales_of_ends(module: Op, function: str | None) -> Iterator[str]:
    from irtool.analysis.symbols import entry_function
    from irtool.dialects.quant import UniformType

    signature = entry_function(module, function).function_type
    for kind, types in (("input", signature.inputs), ("output", signature.results)):
        for position, type in enumerate(types):
            if isinstance(element := type.element, UniformType):
                yield f"{kind} {position}: scale {element.scales[0]:.9g}, zero point {element.zero_points[0]}"


def _table(errors: Sequence[LayerError]) -> Iterator[str]:
    width = max((len(each.op) for each in errors), default=0)
    yield f"{'relative':>9} {'own':>9} {'rms':>9} {'greatest':>9}  {'type':4}  {'op':{width}}  tensor"
    for each in errors:
        own = "-" if each.own is None else f"{each.own:.2%}"
        name = each.name.partition(";")[0] if len(each.name) > _NAME_WIDTH else each.name
        numbers = f"{each.relative:9.2%} {own:>9} {each.rms:9.3g} {each.greatest:9.3g}"
        yield f"{numbers}  {each.element:4}  {each.op:{width}}  {name}"
