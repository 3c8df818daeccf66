"""The `expected-error {{...}}` comments by which a test states its diagnostics."""

import re
from collections.abc import Sequence

from irtool.ir import Diagnostic, IRError, Source
from irtool.ir.locations import Place

_EXPECTATION = re.compile(r"expected-(error|warning|remark|note)(-re)? *(?:@([+-]\d+|above|below))? *\{\{(.*)\}\}")


def unmet_expectations(source: Source, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that `source` does not expect, and for each expected one that is missing."""
    found = {Place(source, match.start()): match for match in _EXPECTATION.finditer(source.text)}
    lines = {place.position.line for place in found}
    unclaimed, faults = list(diagnostics), []
    for place, match in found.items():
        severity, is_regex, offset, words = match.groups()
        line, pattern = _target(place.position.line, offset, lines), _pattern(words, bool(is_regex), place)
        for each in unclaimed:
            if (
                each.severity == severity
                and each.position
                and each.position.line == line
                and pattern.search(each.message)
            ):
                unclaimed.remove(each)
                break
        else:
            faults.append(Diagnostic("error", f'the expected {severity} "{words}" was not reported', place))
    return [Diagnostic("error", f"unexpected {d.severity}: {d.message}", d.location) for d in unclaimed] + faults


def _target(line: int, offset: str | None, expectation_lines: set[int]) -> int:
    if offset not in ("above", "below"):
        return line + int(offset or 0)
    while line in expectation_lines:
        line += 1 if offset == "below" else -1
    return line


def _pattern(words: str, is_regex: bool, place: Place) -> re.Pattern[str]:
    parts = re.split(r"\{\{(.*?)\}\}", words) if is_regex else [words]
    try:
        return re.compile("".join(f"(?:{part})" if i % 2 else re.escape(part) for i, part in enumerate(parts)))
    except re.error as error:
        raise IRError(f"the expectation has a faulty regular expression: {error}", place) from None
