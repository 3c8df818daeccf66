"""The arguments and options that several commands take."""

from collections.abc import Callable
from typing import Any

import click


def _remember_file(ctx: click.Context, parameter: click.Parameter, path: str) -> str:
    ctx.meta["file"] = "<stdin>" if path == "-" else path  # the place of an error that has none
    return path


def _as_mapping(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for each in given:
        which, equals, value = each.partition("=")
        if not which or not equals:
            raise click.BadParameter(f"'{each}' is not of the form {parameter.metavar}")
        if mapping.setdefault(which, value) != value:
            raise click.BadParameter(f"'{which}' is given twice")
    return mapping


file_argument = click.argument("file", default="-", callback=_remember_file)
function_option = click.option("--function", metavar="NAME", help="The function; @main or the only public one.")


def per_argument(flag: str, name: str, value: str, help: str) -> Callable[[Any], Any]:
    """A repeatable `WHICH=VALUE` option. WHICH is an argument's position, SSA name or signature name."""
    return click.option(flag, name, multiple=True, metavar=f"WHICH={value}", callback=_as_mapping, help=help)
