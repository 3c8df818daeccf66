import click

import irtool.api  # noqa: F401  (announces the passes)
from irtool.cli.parameters import load_option
from irtool.rewrite.passes import find_pass, pass_names


@click.command("passes")
@load_option
@click.argument("names", nargs=-1, metavar="[NAME]...")
def command(names: tuple[str, ...]) -> None:
    """List the passes and their options, or describe those named."""
    for each in map(find_pass, names or pass_names()):
        click.echo(click.style(each.name, bold=True))
        for line in (each.help if names else each.help.partition("\n")[0]).splitlines():
            click.echo(f"    {line}".rstrip())
        for option in each.options.values():
            default = option.default_text
            click.echo(f"      {option.name}={option.form}{default and f'  (default: {default})'}")
