from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from irtool import formats
from irtool.api.convert import convert, op_count
from irtool.cli.debugging import offering_reduction
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument, renaming, spell_bytes
from irtool.errors import counted
from irtool.quantizer.request import IO_TYPES, MODES, Request

if TYPE_CHECKING:
    from irtool.ir import Op
    from irtool.quantizer.layer_errors import LayerError
    from irtool.quantizer.outcome import Outcome

_NAME_WIDTH = 60
_TUNING = ("keep_float", "integer_only", "block_size", "max_error", "recipe", "save_recipe")


@click.command("convert")
@model_argument
@click.option("-o", "--output", required=True, metavar="OUT", help="A .tflite or .mlir file.")
@per_argument("--input", "inputs", "DIMS", "Give an argument this shape, such as 0=1x224x224x3.")
@function_option
@click.option("--validate", is_flag=True, help="Run the model around each pass and in LiteRT, and compare.")
@per_argument("--sample", "sample_files", "FILE.npy", "Validate on these values of an argument too, one in each row.")
@click.option("--quantize", type=click.Choice(MODES), help="int8 and int16x8 for all values; the others for weights.")
@per_argument(
    "--calibration", "calibration", "FILE.npy", "Samples of an argument, one in each row, to fit and measure on."
)
@click.option("--max-error", type=float, metavar="ERROR", help="The relative RMS error that the outputs may have.")
@click.option("--keep-float", multiple=True, metavar="REGEX", help="Leave ops and tensors of such names in floats.")
@click.option("--integer-only", is_flag=True, help="Fail, naming the ops, if any would compute in floats.")
@click.option("--block-size", type=int, metavar="N", help="How many 4-bit weights share a scale; 32 unless given.")
@click.option("--recipe", metavar="FILE.json", help="Take the precisions of --quantize auto from this file.")
@click.option("--save-recipe", metavar="FILE.json", help="Write the precisions that --quantize auto chose.")
@click.option(
    "--io-type", type=click.Choice(IO_TYPES), help="Of an integer model's inputs and outputs; float for a new one."
)
@click.option("--report", is_flag=True, help="List each layer's error against the float model, the most harmful first.")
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
    tuning = {name: options[name] for name in _TUNING}
    (request := Request(quantize, calibration, io_type, report, **tuning)).check()
    samples = {which: load_array(path) for which, path in calibration.items()}
    module = load_model(file)
    before = f"{op_count(module)}{_size(file)}"
    with nullcontext() if quantize else offering_reduction("--convert"):
        outcome = convert(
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
    lines += _summary(outcome)
    if request.ends != "float":
        lines += _scales_of_ends(module, function)
    if outcome.choices:
        lines += ["", *_choices(outcome)]
    if report:
        lines += ["", f"Errors against the float model, on {'calibration' if samples else 'random'} inputs:"]
        lines += _table(outcome)
    click.echo("\n".join(lines), err=output == "-")


def _size(path: str) -> str:
    return f", {spell_bytes(os.path.getsize(path))}" if path != "-" and os.path.isfile(path) else ""


def _summary(outcome: Outcome) -> Iterator[str]:
    is_one = len({each.signature for each in outcome.outputs}) == 1
    for each in outcome.outputs:
        where = f"output {each.position}{'' if is_one else f' of {each.signature}'}"
        samples = counted(each.samples, "held-out sample" if each.is_held_out else "sample")
        error = (
            f"{each.error:.2%} of the elements differ" if each.is_discrete else f"relative RMS error {each.error:.3g}"
        )
        yield f"{where}: {error}, on {samples}"
    if kinds := Counter(outcome.float_ops).most_common():
        listed = ", ".join(f"{count} {name}" for name, count in kinds)
        yield f"{counted(len(outcome.float_ops), 'op')} in floats: {listed}"


def _choices(outcome: Outcome) -> Iterator[str]:
    width = max(len(each.op) for each in outcome.choices)
    yield f"{'precision':13} {'size':>9}  {'op':{width}}  layer"
    for each in outcome.choices:
        yield f"{each.precision:13} {spell_bytes(each.size):>9}  {each.op:{width}}  {_shortened(each.name)}"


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
    yield f"{'harm':>9} {'relative':>9} {'own':>9} {'rms':>9} {'greatest':>9}  {'type':4}  {'op':{width}}  tensor"
    for each in errors:
        harm, own = ("-" if share is None else f"{share:.2%}" for share in (each.harm, each.own))
        numbers = f"{harm:>9} {each.relative:9.2%} {own:>9} {each.rms:9.3g} {each.greatest:9.3g}"
        yield f"{numbers}  {each.element:4}  {each.op:{width}}  {_shortened(each.name)}"


def _shortened(name: str) -> str:
    """A fused op has all its parts' names. One from PyTorch is a path of modules, each after its class in full."""
    if len(name) > _NAME_WIDTH:
        name = name.rstrip(";").rpartition(";")[2]
    return re.sub(r"(?:\w+\.)+", "", name) if len(name) > _NAME_WIDTH else name
