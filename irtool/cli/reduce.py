import click

from irtool.api.convert import op_count
from irtool.api.reduce import reduce
from irtool.cli.parameters import load_model, model_argument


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
def command(
    file: str,
    output: str,
    test: str | None,
    passes: tuple[str, ...],
    converts: bool,
    validate: bool,
    error: str | None,
    timeout: float,
) -> None:
    """Shrink FILE for as long as it shows a fault.

    Ctrl-C writes the smallest so far.
    """
    module = load_model(file)
    smallest = reduce(
        module, test, passes=passes, converts=converts, validate=validate, error=error, timeout=timeout, output=output
    )
    click.echo(f"{op_count(module)} -> {op_count(smallest)}", err=True)
