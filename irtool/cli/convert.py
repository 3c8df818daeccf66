import os

import click

from irtool import formats
from irtool.api.convert import convert, op_count
from irtool.cli.parameters import function_option, model_argument, per_argument, spell_bytes


@click.command("convert")
@model_argument
@click.option("-o", "--output", required=True, metavar="OUT", help="A .tflite or .mlir file.")
@per_argument("--input", "inputs", "DIMS", "Give an argument this shape, such as 0=1x224x224x3.")
@function_option
@click.option("--validate", is_flag=True, help="Run the model before and after each pass, and compare.")
def command(
    file: str, output_nodes: tuple[str, ...], output: str, inputs: dict[str, str], function: str | None, validate: bool
) -> None:
    """Convert FILE to the format of OUT.

    On the way to .tflite, tf and StableHLO ops are lowered and optimized. Between .tflite and .mlir nothing is lost.
    """
    formats.check_writable(output)
    module = formats.load(file, outputs=output_nodes)
    before = f"{op_count(module)}{_size(file)}"
    convert(module, output, inputs, function=function, validate=validate)
    click.echo(f"{output}: {before} -> {op_count(module)}{_size(output)}", err=output == "-")


def _size(path: str) -> str:
    return f", {spell_bytes(os.path.getsize(path))}" if path != "-" and os.path.isfile(path) else ""
