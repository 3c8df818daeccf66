import click

from irtool.api.graph import graph
from irtool.cli.parameters import load_model, model_argument


@click.command("graph")
@model_argument
@click.option("-o", "--output", default="-", metavar="OUT", help="A .dot file, or with Graphviz a .svg, .png or .pdf.")
@click.option("--function", metavar="NAME", help="Draw only this function.")
def command(file: str, output: str, function: str | None) -> None:
    """Draw the dataflow of FILE, with shapes on the edges and constants inside their users."""
    graph(load_model(file), output, function=function)
