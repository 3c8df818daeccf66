import click

from irtool import formats
from irtool.api.graph import graph
from irtool.cli.parameters import model_argument


@click.command("graph")
@model_argument
@click.option("-o", "--output", default="-", metavar="OUT", help="A .dot file, or with Graphviz a .svg, .png or .pdf.")
@click.option("--function", metavar="NAME", help="Draw only this function.")
def command(file: str, output_nodes: tuple[str, ...], output: str, function: str | None) -> None:
    """Draw the dataflow of FILE, with shapes on the edges and constants inside their users."""
    graph(formats.load(file, outputs=output_nodes), output, function=function)
