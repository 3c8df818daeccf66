"""The `irtool` command. Each subcommand is the `command` of the module of its name, imported when it is run."""

import errno
import os
import sys
from importlib import import_module
from typing import Any

import click

from irtool.errors import Error, UsageError, did_you_mean

_COMMANDS = [
    *("opt", "shapes", "run", "convert", "info", "stats", "graph", "extract", "diff", "reduce"),
    *("check", "lit", "lsp", "passes", "rules", "composites"),
    *("flatbuffer_to_string", "flatbuffer_translate", "tf-mlir-translate", "tf_tfl_translate"),
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name not in _COMMANDS:
            ctx.fail(f"there is no command '{name}'{did_you_mean(name, _COMMANDS)}")
        command = import_module(f"{__name__}.{name.replace('-', '_')}").command
        command.short_help = command.help.partition("\n")[0]  # wrapped, where click would cut it short
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        from irtool.cli.parameters import LLVMCommand, with_two_dashes

        name, command, rest = super().resolve_command(ctx, args)
        return (
            name,
            command,
            with_two_dashes(command, rest) if command and not isinstance(command, LLVMCommand) else rest,
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(141)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            click.echo(_rendered(error, ctx.meta.get("file", "irtool")), err=True)
            try:
                sys.stdout.flush()
            except OSError:  # it would fail once more as Python ends
                _discard_output()
            ctx.exit(2 if isinstance(error, UsageError) else ctx.meta.get("error_status", 1))


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _rendered(error: Exception, file: str) -> str:
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "irtool: error: standard input or output is closed"
    if isinstance(error, OSError):
        return f"{error.filename or file}: error: {error.strerror or error}"
    if isinstance(error, MemoryError):
        return f"{file}: error: out of memory"
    if not isinstance(error, Error):
        from irtool.ir.crashes import internal_error

        error = internal_error(error, "irtool")
    return error.render(file)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="irtool")
def main() -> None:
    """Parse, transform, run and check TensorFlow and TFLite IR."""
