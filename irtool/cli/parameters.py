"""The arguments and options that several commands take."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import click

from irtool.plugins import load_plugin


class LLVMCommand(click.Command):
    """Reads flags as LLVM's tools do: with one dash or two, and switches with an optional `=true` or `=false`."""

    def unknown_flag(self, word: str) -> str:
        return word

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: each for each in self.get_params(ctx) for name in each.opts if name.startswith("-")}
        spelled, remaining = [], iter(args)
        for word in remaining:
            name, equals, value = word.lstrip("-").partition("=")
            flag = f"-{name}" if len(name) == 1 else f"--{name}"
            if word == "--" or not word.startswith("-") or not name:
                spelled += [word, *(remaining if word == "--" else ())]
            elif flag not in options:
                spelled.append(self.unknown_flag(word))
            elif getattr(options[flag], "is_flag", False):
                spelled += [] if value.lower() in ("false", "0") else [flag]
            else:
                spelled += [flag, *([value] if equals else islice(remaining, 1))]
        return super().parse_args(ctx, spelled)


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


def _load_plugins(ctx: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        load_plugin(path)


file_argument = click.argument("file", default="-", callback=_remember_file)
load_option = click.option(
    "--load", multiple=True, metavar="FILE.py", callback=_load_plugins, expose_value=False, help="Load a plug-in."
)
_output_nodes_option = click.option(
    "--output-node", "output_nodes", multiple=True, metavar="NAME", help="A result of a GraphDef; else its last nodes."
)
function_option = click.option("--function", metavar="NAME", help="The function; @main or the only public one.")


def model_argument(command: Any) -> Any:
    """FILE, with the options that say how to read it. The command gets `file` and `output_nodes`."""
    return file_argument(_output_nodes_option(load_option(command)))


def spell_bytes(count: int) -> str:
    unit = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**unit:.1f} {'kMGT'[unit - 1]}B" if unit else f"{count} B"


def per_argument(flag: str, name: str, value: str, help: str) -> Callable[[Any], Any]:
    """A repeatable `WHICH=VALUE` option. WHICH is an argument's position, SSA name or signature name."""
    return click.option(flag, name, multiple=True, metavar=f"WHICH={value}", callback=_as_mapping, help=help)
