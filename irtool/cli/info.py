import json
from collections.abc import Sequence

import click

from irtool.api.info import End, info
from irtool.cli.parameters import file_argument, spell_bytes
from irtool.cli.tables import echo_table
from irtool.errors import counted


@click.command("info")
@file_argument
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object instead of tables.")
def command(file: str, as_json: bool) -> None:
    """Show the signatures, operators, metadata and attached files of a .tflite FILE."""
    found = info(file)
    if as_json:
        click.echo(json.dumps(found.as_json(), indent=1))
        return
    parts = [spell_bytes(found.bytes), counted(found.subgraphs, "subgraph"), _shown(found.description)]
    click.echo(f"{file}: {', '.join(filter(None, parts))}")
    for entry in found.signatures:
        title = "no signature" if entry.key is None else f"signature {_shown(entry.key)}"
        echo_table(
            title,
            [*(_cells("input", each) for each in entry.inputs), *(_cells("output", each) for each in entry.outputs)],
        )
    rows = [
        (str(each.count), _shown(each.name), f"version {each.version}", "custom" * each.is_custom)
        for each in found.operators
    ]
    echo_table("operators", rows, flush_right=[0])
    for title, group in (("metadata", found.metadata), ("attached files", found.attached_files)):
        if group:
            echo_table(
                title,
                [(_shown(each.name), spell_bytes(each.bytes), each.text or "") for each in group],
                flush_right=[1],
            )


def _cells(kind: str, end: End) -> Sequence[str]:
    shape = "*" if end.shape is None else ", ".join("?" if size is None else str(size) for size in end.shape)
    grid = counted(len(end.scales), "scale") if end.scales else ""
    if len(end.scales) == 1:
        grid = f"scale {end.scales[0]:.9g}, zero point {end.zero_points[0]}"
    return (
        kind,
        _shown(end.name),
        f"{end.type}[{shape}]",
        grid,
        "" if end.tensor == end.name else f"tensor {_shown(end.tensor)}",
    )


def _shown(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return text if text.isprintable() else ascii(text)
