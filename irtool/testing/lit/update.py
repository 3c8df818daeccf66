"""Writes a test's CHECK lines from what its commands print. Faults are raised as ValueError."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

from irtool.files import read_text, write_text
from irtool.formats.text import SPLIT_MARKER
from irtool.testing.lit.checks import sections_of
from irtool.testing.lit.script import prefix_of, prefixes_of
from irtool.testing.lit.shell import Recording

_MARKER = re.compile(f"{SPLIT_MARKER}(?!-)")
_RUN_LINE = re.compile(r"\s*(\S*)\s*RUN:")


def update_checks(path: Path, recordings: Sequence[Recording]) -> None:
    outputs = _by_prefix([each for each in recordings if each.output and os.path.abspath(path) in each.arguments])
    if not outputs:
        return
    lines = [line for line in read_text(path).removesuffix("\n").split("\n") if prefix_of(line) not in outputs]
    leader = next((found[1] for line in lines if (found := _RUN_LINE.match(line))), "//")
    added: dict[int, list[str]] = defaultdict(list)
    for prefix, output in outputs.items():
        for line, directives in _placed(output, lines, os.path.abspath(path.parent)):
            indent = re.split(r"\S", lines[line], maxsplit=1)[0] if line < len(lines) else ""
            added[line] += [f"{indent}{leader} {prefix}{suffix}: {pattern}" for suffix, pattern in directives]
    merged = [each for number in range(len(lines) + 1) for each in (*added[number], *lines[number : number + 1])]
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    write_text(path, newline.join([*merged, ""]))


def _by_prefix(recordings: Sequence[Recording]) -> dict[str, str]:
    """Each output under the first of its prefixes that no other output has."""
    runs = [(prefixes_of(shlex.join(each.arguments)), each.output) for each in recordings]
    chosen = {}
    for prefixes, output in runs:
        taken = {prefix for others, other in runs if other != output for prefix in others}
        if (own := next((prefix for prefix in prefixes if prefix not in taken), None)) is None:
            raise ValueError(f"commands that print different text share the prefix {prefixes[0]}; give each its own")
        chosen[own] = output
    return chosen


def _placed(output: str, lines: list[str], folder: str) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Directives, with the line that they go before: that of their function, where the order allows it."""
    chunks, markers = _MARKER.split(output), [number for number, line in enumerate(lines) if _MARKER.search(line)]
    is_split = len(chunks) == len(markers) + 1
    ends = [*markers, len(lines)] if is_split else repeat(len(lines))
    line = 0
    for chunk, end in zip(chunks, ends, strict=False):
        waiting: list[tuple[str, str]] = []
        for section in sections_of(chunk, folder):
            waiting += section.directives
            definition = re.compile(rf"\s*[\w.]+ [\w ]*{re.escape(section.symbol or '@')} *\(")
            if (found := next((at for at in range(line, end) if definition.match(lines[at])), None)) is not None:
                yield (line := found), waiting
                waiting = []
        if waiting or is_split:
            yield (line := end), waiting
