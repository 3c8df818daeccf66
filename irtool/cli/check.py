from typing import Any

import click

from irtool.cli.parameters import LLVMCommand
from irtool.files import read_text
from irtool.testing.filecheck import Options, check


def _split(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [prefix for each in given for prefix in each.split(",")]


@click.command("check", cls=LLVMCommand)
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
@click.option(
    "--dump-input", type=click.Choice(["always", "fail", "never"]), default="fail", help="When to show the input."
)
@click.option("--dump-input-context", type=click.IntRange(0), default=5, help="Lines to show around a failure.")
@click.option("--dump-input-filter", hidden=True, expose_value=False)
@click.option("--color", "-v", "--vv", is_flag=True, hidden=True, expose_value=False)
def command(checks: str, input_file: str, **options: Any) -> None:
    """Check standard input against the directives in CHECKS, as LLVM's FileCheck does."""
    input_name = "<stdin>" if input_file == "-" else input_file
    check(read_text(checks), read_text(input_file), Options(**options), checks, input_name)
