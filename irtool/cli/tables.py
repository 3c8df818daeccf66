"""The tables that reports are printed as."""

from collections.abc import Container, Iterable, Sequence

import click

WIDEST_COLUMN = 40


def echo_table(
    title: str, rows: Iterable[Sequence[str]], *, flush_right: Container[int] = (), err: bool = False
) -> None:
    """A cell that is wider than a column may be pushes the rest of its row along."""
    rows = list(rows)
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    specs = [f"{'>' if at in flush_right else '<'}{width or ''}" for at, width in enumerate(widths)]
    lines = (("  " + "  ".join(map(format, row, specs))).rstrip() for row in rows)
    click.echo("\n".join([click.style(title, bold=True), *lines]), err=err)
