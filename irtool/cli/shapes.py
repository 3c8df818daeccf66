import json
from collections.abc import Sequence
from itertools import groupby

import click

from irtool.api.shapes import Sizes, ValueShape, shapes
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument
from irtool.cli.tables import WIDEST_COLUMN, echo_table
from irtool.dialects.func import Func
from irtool.ir import Diagnostic, Op, TensorType


@click.command("shapes")
@model_argument
@per_argument("--input", "inputs", "DIMS", "An argument's sizes, as numbers or names: 0=BxTx32.")
@function_option
@click.option("--value", metavar="VALUE", help="Show only this value, such as %5, or this tensor of the model.")
@click.option("--why", metavar="VALUE", help="Trace this value's shape from the inputs, and say where sizes were lost.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list instead of a table.")
@click.option("--strict", is_flag=True, help="Fail if shapes do not add up.")
@click.pass_context
def command(
    ctx: click.Context,
    file: str,
    inputs: dict[str, str],
    function: str | None,
    value: str | None,
    why: str | None,
    as_json: bool,
    strict: bool,
) -> None:
    """Print the shape of each value, in terms of the inputs' sizes."""
    if value and why:
        raise click.UsageError("give --value or --why, not both")
    found = shapes(load_model(file), inputs, function=function, strict=strict)
    rows = found.why(why) if why else [(row, None) for row in ([found[value]] if value else found)]
    for warning in found.contradictions:
        click.echo(warning.render(ctx.meta["file"]), err=True)
    if as_json:
        entries = (json.dumps(row.as_json() | ({"reason": reason} if why else {})) for row, reason in rows)
        click.echo("[" + ",\n ".join(entries) + "]")
    else:
        shown = rows if value or why else [pair for pair in rows if str(pair[0].type) != "!tf_executor.control"]
        for name, group in groupby(shown, lambda pair: pair[0].function):
            echo_table(f"@{name}", (_cells(*pair) for pair in group))
    if found.requirements and not why:
        echo_table("requires", ((text, _place(op)) for text, op in found.requirements.items()), err=as_json)


def _cells(row: ValueShape, reason: str | None) -> Sequence[str]:
    shape = "" if not isinstance(row.type, TensorType) else "*" if row.shape is None else f"[{_listed(row.shape)}]"
    if row.elements:
        shape += f" = [{_listed(row.elements)}]" if row.shape else f" = {_listed(row.elements)}"
    element = str(row.type.element)
    element = element if len(element) <= WIDEST_COLUMN else f"{element.partition(':')[0]}:...>"
    return row.value, row.op or "argument", element, shape, f"<- lost here: {reason}" if reason else ""


def _listed(sizes: Sizes) -> str:
    return ", ".join("?" if size is None else str(size) for size in sizes)


def _place(op: Op) -> str:
    if isinstance(op, Func):
        return f"for the arguments of {op.reference}"
    at = Diagnostic("note", "", op.location).position
    where = f" at {at.file}:{at.line}:{at.column}" if at else op.location.label and f" at '{op.location.label}'"
    return f"for '{op.op_name}'{where or ''}"
