import click

from irtool import formats
from irtool.api.extract import extract
from irtool.cli.parameters import function_option, load_model, model_argument
from irtool.files import write_text
from irtool.formats.text import to_text


@click.command("extract")
@model_argument
@click.option("--from", "inputs", multiple=True, metavar="NAME", help="A tensor or value that becomes an input.")
@click.option("--to", "outputs", multiple=True, metavar="NAME", help="One that becomes an output; else the model's.")
@function_option
@click.option("-o", "--output", default="-", metavar="OUT", help="Where to write; the extension picks the format.")
def command(
    file: str,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    function: str | None,
    output: str,
) -> None:
    """Cut out the part of FILE between named tensors or values, as a model of its own.

    A name is a tensor's, or a value's such as %12. `irtool graph` and `irtool shapes` show them.
    """
    formats.check_writable(output)
    part = extract(load_model(file), inputs, outputs, function=function)
    if output == "-":
        write_text(output, to_text(part))
    else:
        formats.save(part, output)
