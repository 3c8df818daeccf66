import json
from collections.abc import Sequence
from itertools import groupby

import click

from irtool.api.stats import Figure, OpStats, Place, Remark, Stats, stats
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument, spell_bytes
from irtool.cli.tables import echo_table

_HEADINGS = ("value", "op", "MACs", "parameters", "weight bytes", "live bytes")
_LISTED_VALUES = 4
_TARGETS = {"cpu": "the CPU", "xnnpack": "XNNPACK", "gpu": "the GPU", "micro": "TFLite Micro"}


@click.command("stats")
@model_argument
@per_argument("--input", "inputs", "DIMS", "An argument's sizes, as numbers or names: 0=Bx224x224x3.")
@function_option
@click.option(
    "--target", type=click.Choice(list(_TARGETS), case_sensitive=False), help="List what keeps the model off it."
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object instead of tables.")
def command(
    file: str,
    inputs: dict[str, str],
    function: str | None,
    target: str | None,
    as_json: bool,
) -> None:
    """Count multiply-accumulates, parameters, weight bytes and live activation memory, per op and in total."""
    found = stats(load_model(file), inputs, function=function, target=target)
    if as_json:
        click.echo(json.dumps(found.as_json(), indent=1))
        return
    for name, ops in groupby(found.ops, lambda op: op.function):
        echo_table(f"@{name}", [_HEADINGS, *map(_cells, ops)], flush_right=range(2, len(_HEADINGS)))
    echo_table("total", _totals(found))
    if found.uncounted:
        echo_table("not counted", _grouped(found.uncounted))
    if target:
        echo_table(f"not on {_TARGETS[target.lower()]}", _grouped(found.unsupported or []) or [["nothing"]])


def _cells(op: OpStats) -> Sequence[str]:
    figures = op.multiply_accumulates, op.parameters, op.weight_bytes, op.live_bytes
    return op.value or "", "  " * op.depth + op.op, *(_spelled(each) if each else "" for each in figures)


def _totals(found: Stats) -> list[tuple[str, str]]:
    return [
        ("multiply-accumulates", _spelled(found.multiply_accumulates)),
        ("parameters", _spelled(found.parameters)),
        ("weight bytes", _with_unit(found.weight_bytes)),
        ("peak live bytes", _with_unit(found.peak_live_bytes)),
        *([("arena bytes", _with_unit(found.arena_bytes))] if found.arena_bytes else []),
        *((name, f"the iterations of '{loop.op}' {_where(loop)}") for name, loop in found.iterations.items()),
    ]


def _grouped(remarks: Sequence[Remark]) -> list[Sequence[str]]:
    """One row for the ops of a name that have the same reason."""
    groups: dict[tuple[str, str], list[str]] = {}
    for remark in remarks:
        groups.setdefault((remark.op, remark.reason), []).append(_where(remark))
    return [(op, reason, _some(places)) for (op, reason), places in groups.items()]


def _some(places: Sequence[str]) -> str:
    more = len(places) - _LISTED_VALUES
    return ", ".join(places[:_LISTED_VALUES]) + (f" and {more} more" if more > 0 else "")


def _where(place: Place) -> str:
    return place.value if place.value and place.function == "main" else f"@{place.function} {place.value or ''}".strip()


def _spelled(figure: Figure) -> str:
    return f"{figure:,}" if isinstance(figure, int) else figure


def _with_unit(figure: Figure) -> str:
    return f"{figure:,} ({spell_bytes(figure)})" if isinstance(figure, int) and figure >= 1000 else str(figure)
