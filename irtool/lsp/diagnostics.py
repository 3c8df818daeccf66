"""The parser's and the verifier's complaints, as an editor shows them."""

import re
from collections.abc import Iterator

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from irtool.ir import Diagnostic, IRError
from irtool.ir.locations import Place
from irtool.lsp.document import Part
from irtool.syntax.expectations import unmet_expectations

_SEVERITIES = {"error": Severity.Error, "warning": Severity.Warning}
_WORD = re.compile(r'"[^"\n]{0,200}"|[%@^#!]?[\w$.#]+|.?')


def diagnostics(part: Part) -> Iterator[types.Diagnostic]:
    """One that an `expected-error` comment announces is only a hint."""
    found = part.analysis.checked[1]
    try:
        unexpected = {each.location for each in unmet_expectations(part.analysis.source, found)} if found else set()
    except IRError as error:
        found = found + error.diagnostics
        unexpected = {each.location for each in found}
    for each in found:
        severity = _SEVERITIES.get(each.severity, Severity.Information)
        severity = severity if each.location in unexpected else Severity.Hint
        yield types.Diagnostic(_range(part, each), each.message, severity, source="irtool")


def _range(part: Part, diagnostic: Diagnostic) -> types.Range:
    place = diagnostic.location
    start = min(place.offset, len(part.text)) if isinstance(place, Place) else 0
    return part.range(*_WORD.match(part.text, start).span())  # type: ignore[union-attr]
