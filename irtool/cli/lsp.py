import sys

import click

from irtool.errors import needing_extra


@click.command("lsp")
@click.option("--load", "plugins", multiple=True, metavar="FILE.py", help="Load a plug-in.")
@click.option("--pass", "passes", multiple=True, metavar="NAME[=OPTIONS]", help="Offer this pass or pipeline too.")
@click.option("--stdio", is_flag=True, expose_value=False, help="Use standard input and output, which is the default.")
def command(plugins: tuple[str, ...], passes: tuple[str, ...]) -> None:
    """Serve an editor, by the Language Server Protocol on standard input and output."""
    with needing_extra("lsp", "editors"):
        from irtool.lsp.server import serve

    sys.exit(serve(passes, plugins))
