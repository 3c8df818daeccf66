import json
import math
import sys
from dataclasses import asdict
from itertools import groupby

import click

from irtool import formats
from irtool.analysis.difference.structure import Change
from irtool.analysis.difference.values import Gap
from irtool.api.diff import diff, diff_values
from irtool.cli.inputs import read_inputs
from irtool.cli.parameters import function_option, load_option, per_argument
from irtool.errors import counted
from irtool.ir import Op

_MARKS = {"removed": ("-", "red"), "added": ("+", "green"), "changed": ("~", "yellow")}
_MOST_ROWS = 30
_WIDEST_NAME = 60


@click.command("diff")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@load_option
@click.option("--values", is_flag=True, help="Run both on the same inputs, and compare their tensors.")
@per_argument("--input", "inputs", "FILE.npy|DIMS", "The value of an argument of A, or the sizes of a random one.")
@function_option
@click.option("--seed", type=click.IntRange(0), help="Of the random inputs; 0 by default.")
@click.option("--tolerance", type=click.FloatRange(0), help="The relative RMS error that is the same; 1e-4 by default.")
@click.option(
    "--runtime", metavar="litert", help="Run B in LiteRT. litert,irtool runs A there, and litert,litert both."
)
@click.option("--all", "shows_all", is_flag=True, help=f"Show more than {_MOST_ROWS} rows.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def command(
    first: str,
    second: str,
    values: bool,
    inputs: dict[str, str],
    function: str | None,
    seed: int | None,
    tolerance: float | None,
    runtime: str | None,
    shows_all: bool,
    as_json: bool,
) -> None:
    """Show how two programs or models differ.

    The exit status is 0 if they are the same, 1 if not, and 2 if they could not be compared.
    """
    click.get_current_context().meta["error_status"] = 2
    if not values and (inputs or any(each is not None for each in (function, seed, tolerance, runtime))):
        raise click.UsageError("--input, --function, --seed, --tolerance and --runtime need --values")
    if first == second == "-":
        raise click.UsageError("only one of A and B can be standard input")
    modules, most = [_load(first), _load(second)], sys.maxsize if shows_all else _MOST_ROWS
    click.get_current_context().meta["file"] = "irtool"  # what fails from here on may be either's fault
    if not values:
        changes = diff(*modules)
        _print_json(changes) if as_json else _print_changes(changes, most)
        sys.exit(bool(changes))
    arrays, shapes = read_inputs(inputs)
    runtimes = ["irtool", *(runtime or "irtool").split(",")][-2:] if (runtime or "").count(",") < 2 else []
    gaps = diff_values(
        modules[0],
        modules[1],
        arrays,
        function=function,
        shapes=shapes,
        seed=seed or 0,
        tolerance=1e-4 if tolerance is None else tolerance,
        runtimes=runtimes,
    )
    differs = any(each.differs for each in gaps if each.is_result)
    _print_json(gaps) if as_json else _print_gaps(gaps, differs, most)
    sys.exit(differs)


def _load(path: str) -> Op:
    click.get_current_context().meta["file"] = path
    return formats.load(path)


def _print_json(rows: list[Change] | list[Gap]) -> None:
    """JSON has no infinity, so that is null."""
    plain = [{key: None if value == math.inf else value for key, value in asdict(row).items()} for row in rows]
    click.echo(json.dumps(plain, indent=2))


def _print_changes(changes: list[Change], most: int) -> None:
    for scope, within in groupby(changes[:most], key=lambda change: change.scope):
        click.secho(scope, bold=True)
        for change in within:
            mark, colour = _MARKS[change.kind]
            click.secho(f"{mark} {change.subject}", fg=colour)
            for detail in change.details:
                click.echo(f"    {detail}")
    if len(changes) > most:
        click.echo(f"and {counted(len(changes) - most, 'more difference')}; --all shows them")


def _brief(name: str) -> str:
    """A converter joins the names of the ops that it fused, the last op's first."""
    name = name.partition(";")[0]
    return name if len(name) <= _WIDEST_NAME else f"...{name[-_WIDEST_NAME:]}"


def _print_gaps(gaps: list[Gap], differs: bool, most: int) -> None:
    inner, results = ([each for each in gaps if each.is_result == wanted] for wanted in (False, True))
    start = next((position for position, each in enumerate(inner) if each.differs), len(inner))
    shown = inner if most > _MOST_ROWS else inner[start:] * differs
    if len(shown) > most:  # evenly, to show how the error grows
        shown = [shown[position * len(shown) // most] for position in range(most)]
    click.secho(f"{'error':>9} {'largest':>9}  op and tensor", bold=True)
    for each in (*shown, *results):
        ops = " / ".join(dict.fromkeys(each.ops))
        row = f"{each.error:9.2g} {each.largest:9.2g}  {'result: ' * each.is_result}{ops} {_brief(each.name)}"
        click.secho(row, fg="red" if each.differs else None)
    if differs and start < len(inner):
        where = f"{inner[start].ops[1]} {_brief(inner[start].name)}"
        click.echo(f"They first part at {where}, after {counted(start, 'equal tensor')}.")
    else:
        click.echo(f"The results {'differ' if differs else 'agree'}.")
