import os

import click

from irtool.cli.parameters import load_option
from irtool.errors import UsageError
from irtool.files import write_text


@click.command("composites")
@load_option
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--register-op", is_flag=True, help="Print the C++ that registers each op, instead of its tfr.func.")
@click.option("-o", "output", default="-", metavar="OUT", help="The file to write; else standard output.")
def command(names: tuple[str, ...], register_op: bool, output: str) -> None:
    """Print the compositions of the ops that plug-ins define with @Composite."""
    from irtool.api.composites import composites

    if os.path.splitext(output)[1].lower() not in (".mlir", ".cc", ".cpp", ".h", ".inc", ".txt", ""):
        raise UsageError(f"'{output}' must end in .mlir, or in .cc for --register-op")
    write_text(output, composites(names, register_op=register_op))
