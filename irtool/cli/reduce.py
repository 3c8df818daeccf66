from typing import Any

import click

from irtool.analysis.arrays import load_array
from irtool.api.convert import op_count
from irtool.api.reduce import reduce
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument


@click.command("reduce")
@model_argument
@click.option("-o", "--output", default="-", metavar="OUT", help="Where to write; candidates have its format too.")
@click.option("--test", metavar="'COMMAND {}'", help="Exits 0 if the file {} shows the fault.")
@click.option("--pass", "-p", "passes", multiple=True, metavar="NAME[=OPTIONS]", help="The fault is in these passes.")
@click.option("--convert", "converts", is_flag=True, help="The fault is in converting to .tflite.")
@click.option("--validate", is_flag=True, help="The fault is a wrong result.")
@click.option("--error", metavar="REGEX", help="The fault is an error whose message matches.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=60,
    metavar="SECONDS",
    help="For each test; 60 by default.",
)
@per_argument("--input", "inputs", "DIMS", "First give an argument this shape, such as 0=1x224x224x3.")
@per_argument("--sample", "sample_files", "FILE.npy", "Validate on these values of an argument too, one in each row.")
@function_option
@click.option("--allow-custom-ops", is_flag=True, help="Convert with this flag.")
@click.option("--allow-flex-ops", is_flag=True, help="Convert with this flag.")
def command(file: str, test: str | None, sample_files: dict[str, str], **options: Any) -> None:
    """Shrink FILE for as long as it shows a fault.

    Ctrl-C writes the smallest so far.
    """
    module = load_model(file)
    samples = {which: load_array(path) for which, path in sample_files.items()}
    smallest = reduce(module, test, samples=samples, **options)
    click.echo(f"{op_count(module)} -> {op_count(smallest)}", err=True)
