import os
import shlex
import sys
from collections.abc import Callable
from typing import Any

import click

from irtool.cli.parameters import LLVMCommand
from irtool.files import read_text
from irtool.testing.filecheck import Options, check


def _split(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [prefix for each in given for prefix in each.split(",")]


def _strongest(flag: str, choices: list[str], help: str) -> Callable[[Any], Any]:
    """Of several values the earliest in `choices` wins, so FILECHECK_OPTS can show more than a test asks for."""

    def pick(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> str | None:
        return min(given, key=choices.index, default=None)

    return click.option(flag, type=click.Choice(choices), multiple=True, callback=pick, help=help)


class _ReadsEnvironment(LLVMCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            standing = shlex.split(os.environ.get("FILECHECK_OPTS", ""))
        except ValueError as error:
            raise click.UsageError(f"FILECHECK_OPTS cannot be read: {error}", ctx) from None
        return super().parse_args(ctx, [*standing, *args])


@click.command("check", cls=_ReadsEnvironment)
@click.argument("checks")
@click.option("--input-file", default="-", metavar="FILE", help="What to check; standard input by default.")
@click.option(
    "--check-prefix", "--check-prefixes", "prefixes", multiple=True, callback=_split, help="Prefixes instead of CHECK."
)
@click.option("--comment-prefixes", multiple=True, callback=_split, help="Prefixes instead of COM and RUN.")
@click.option("-D", "definitions", multiple=True, metavar="[#]NAME=VALUE", help="Define a variable.")
@click.option("--implicit-check-not", multiple=True, metavar="PATTERN", help="Forbid this between all matches.")
@click.option("--match-full-lines", is_flag=True, help="A match must cover its whole line.")
@click.option("--strict-whitespace", is_flag=True, help="Tell runs of spaces and tabs apart.")
@click.option("--enable-var-scope", is_flag=True, help="Forget variables without '$' at each label.")
@click.option("--ignore-case", is_flag=True, help="Match letters of either case.")
@click.option("--allow-empty", is_flag=True, help="Accept an empty input.")
@click.option("--allow-unused-prefixes", is_flag=True, help="Accept a prefix that no directive has.")
@click.option("--allow-deprecated-dag-overlap", is_flag=True, help="Let CHECK-DAG matches overlap.")
@_strongest("--dump-input", ["always", "fail", "never"], "When to show the input; on a failure by default.")
@_strongest("--dump-input-filter", ["all", "annotation-full", "annotation", "error"], "Which of its lines to show.")
@click.option(
    "--dump-input-context",
    type=click.IntRange(0),
    multiple=True,
    callback=lambda ctx, parameter, given: max(given, default=None),
    help="Lines to show around those; 5 by default.",
)
@click.option("-v", "verbose", is_flag=True, help="Tell where each directive matched.")
@click.option("--vv", "very_verbose", is_flag=True, help="Also tell of CHECK-NOT, and of matches passed over.")
@click.option("--color/--no-color", default=None, help="Colour the messages; by default only on a terminal.")
@click.version_option(package_name="irtool", message="FileCheck of irtool, version %(version)s")
def command(checks: str, input_file: str, verbose: bool, very_verbose: bool, color: bool | None, **given: Any) -> None:
    """Check standard input against the directives in CHECKS, as LLVM's FileCheck does.

    Flags are also read from the environment variable FILECHECK_OPTS.
    """
    input_name = "<stdin>" if input_file == "-" else input_file
    color = click.get_current_context().find_root().color = sys.stderr.isatty() if color is None else color
    settings = {name: value for name, value in given.items() if value is not None}
    options = Options(**settings, verbosity=2 if very_verbose else int(verbose), color=color)
    check(read_text(checks), read_text(input_file), options, checks, input_name)
