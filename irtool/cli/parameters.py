"""The arguments and options that several commands take."""

import re
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from irtool.plugins import load_plugin

if TYPE_CHECKING:
    from irtool.ir import Op

_LONG_FLAG = re.compile(r"-[a-z][a-z_-][\w-]*(=.*)?", re.DOTALL)
_SWITCHES = {"": True, "true": True, "1": True, "false": False, "0": False}


def with_two_dashes(command: click.Command, args: list[str]) -> list[str]:
    """click would read `-output-arrays=a` as `-o utput-arrays=a`, so a word of that form is made a long flag."""
    with_value = {name for each in command.params if not getattr(each, "is_flag", True) for name in each.opts}
    spelled, remaining = [], iter(args)
    for word in remaining:
        spelled.append(word := f"-{word}" if _LONG_FLAG.fullmatch(word) else word)
        spelled += remaining if word == "--" else islice(remaining, word in with_value)
    return spelled


class LLVMCommand(click.Command):
    """Reads flags as LLVM's tools do: with one dash or two, and switches with an optional `=true` or `=false`."""

    def unknown_flag(self, word: str) -> str:
        return f"-{word}" if _LONG_FLAG.fullmatch(word) else word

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
                if value.lower() not in _SWITCHES:
                    raise click.BadParameter(f"'{value}' is neither true nor false", ctx, options[flag])
                spelled += [flag] if _SWITCHES[value.lower()] else options[flag].secondary_opts[:1]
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
function_option = click.option("--function", metavar="NAME", help="The function; @main or the only public one.")


def _reading_option(flag: str, keyword: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that `load_model` hands to `formats.load` as `keyword`, if it is given."""

    def remember(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value:
            ctx.meta.setdefault("reading", {})[keyword] = value

    return click.option(flag, f"reading_{keyword}", callback=remember, expose_value=False, **settings)


_output_nodes_option = _reading_option(
    "--output-node", "outputs", multiple=True, metavar="NAME", help="A result of a GraphDef; else its last nodes."
)
_signatures_option = _reading_option(
    "--signature", "signatures", multiple=True, metavar="NAME", help="A signature of a SavedModel; else all."
)
_tags_option = _reading_option(
    "--tags", "tags", multiple=True, metavar="TAG,...", help="Which graph of a SavedModel; else the one to serve."
)


def model_argument(command: Any) -> Any:
    """FILE, with the options that say how to read it. The command gets `file`, and gives it to `load_model`."""
    return file_argument(_output_nodes_option(_signatures_option(_tags_option(load_option(command)))))


def reading_options() -> dict[str, Any]:
    return dict(click.get_current_context().meta.get("reading", {}))


def load_model(file: str) -> "Op":
    from irtool import formats

    return formats.load(file, **reading_options())


def spell_bytes(count: int) -> str:
    unit = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**unit:.1f} {'kMGT'[unit - 1]}B" if unit else f"{count} B"


def renaming(flag: str, name: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, name, multiple=True, metavar="OLD=NEW", callback=_as_mapping, help=help)


def per_argument(flag: str, name: str, value: str, help: str) -> Callable[[Any], Any]:
    """A repeatable `WHICH=VALUE` option. WHICH is an argument's position, SSA name or signature name."""
    return click.option(flag, name, multiple=True, metavar=f"WHICH={value}", callback=_as_mapping, help=help)
