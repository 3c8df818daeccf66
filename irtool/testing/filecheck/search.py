"""Matches directives against the input."""

import sys
from bisect import bisect_right, insort
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from irtool.testing.filecheck.directives import Directive, Options
from irtool.testing.filecheck.patterns import Span, Use, Variables, find, search_key, substitution
from irtool.testing.filecheck.report import CheckError, Mark, Place, Text

_MOST_FAILURES = 20


class _Failure(Exception):
    def __init__(
        self, directive: Directive, complaint: str, *notes: tuple[Place | None, str], last_line: int = 0
    ) -> None:
        """`last_line` is where the search ended that found nothing."""
        self.last_line = last_line
        self.directive = directive
        self.complaint = f"{directive.name}: {complaint}"
        self.notes = [(place, note) for place, note in notes if place]


@dataclass
class _Trail:
    """How far the search for one pattern has come in a group of DAG directives."""

    start: int
    exposed: list[tuple[Span, Span]] = field(default_factory=list)
    """Each match that began before the one that it overlapped. A later one may land there, and divert the search."""


class Search:
    def __init__(self, input: Text, variables: Variables, options: Options) -> None:
        self.input = input
        self.variables = variables
        self.options = options
        self.remarks: list[tuple[Directive, Span, str]] = []

    def run(self, directives: Sequence[Directive]) -> None:
        """The labels cut the input into blocks, and each block fails on its own."""
        failures, block, start, size = list[_Failure](), list[Directive](), 0, len(self.input.data)
        for directive in directives:
            block.append(directive)
            if directive.kind != "LABEL" and directive is not directives[-1]:
                continue
            end = None
            try:
                end = self._require(directive, Span(start, size)).end if directive.kind == "LABEL" else size
                if self.options.enable_var_scope and block[0] is not directives[0]:
                    self.variables.forget_local()
                for each in block:
                    start = self._match(each, Span(start, end))
            except _Failure as failure:
                failures.append(failure)
            if end is None or len(failures) == _MOST_FAILURES:
                break
            block, start = [], end
        self._report(failures)

    def _match(self, directive: Directive, within: Span) -> int:
        """Where the next directive starts."""
        start, forbidden = within.start, list[Directive]()
        for kind, group in groupby(directive.preceding, key=lambda each: each.kind):
            if kind == "NOT":
                forbidden = list(group)
            else:
                matched = self._match_in_any_order(list(group), Span(start, within.end))
                self._forbid(forbidden, Span(start, matched.start))
                start, forbidden = matched.end, []
        first = last = (
            Span(within.end, within.end)
            if directive.kind == "END"
            else self._require(directive, Span(start, within.end))
        )
        matches = [first]
        for done in range(1, directive.count):
            if (following := self._require(directive, Span(last.end, within.end), done)) == last:
                break
            matches.append(last := following)
        self._check_distance(directive, Span(start, first.start))
        for each in matches if directive.kind != "END" else ():
            self._remark(1, directive, each, "matches")
        self._forbid(forbidden, Span(start, first.start))
        return last.end

    def _match_in_any_order(self, directives: list[Directive], within: Span) -> Span:
        """Each takes the first match that overlaps no earlier one's, and goes on where its last twin stopped."""
        taken: list[Span] = []
        trails: dict[object, _Trail] = {}
        for directive in directives:
            key = search_key(directive.pattern, self.variables)
            trail = trails.get(key) if key else None
            if trail is None or any(_first_overlap(taken, found) != other for found, other in trail.exposed):
                trail = trails[key] = _Trail(within.start)
            found = self._require(directive, Span(trail.start, within.end))
            while not self.options.allow_deprecated_dag_overlap and (other := _first_overlap(taken, found)):
                self._remark(2, directive, found, "a match that overlaps another is passed over")
                if found.start < other.start:
                    trail.exposed.append((found, other))
                trail.start = other.end
                found = self._require(directive, Span(trail.start, within.end))
            self._remark(1, directive, found, "matches")
            insort(taken, found, key=lambda span: (span.end, span.start))
        return Span(min(span.start for span in taken), max(span.end for span in taken))

    def _check_distance(self, directive: Directive, gap: Span) -> None:
        wanted = {"SAME": 0, "NEXT": 1, "EMPTY": 1}.get(directive.kind)
        if wanted is not None and self.input.data.count(b"\n", *gap) != wanted:
            raise _Failure(
                directive,
                f"the match is not on the {'line after' if wanted else 'same line as'} the previous match",
                (self.input.place(gap.start), "the previous match ended here"),
                (self.input.place(gap.end), "this is the match"),
            )

    def _forbid(self, directives: Sequence[Directive], within: Span) -> None:
        for directive in directives:
            if found := self._find(directive, within):
                raise _Failure(
                    directive, "the input has what it forbids", (self.input.place(found.start), "found here")
                )
            self._remark(2, directive, within, "rightly has no match")

    def _require(self, directive: Directive, within: Span, done: int = 0) -> Span:
        if found := self._find(directive, within):
            return Span(found.start + 1, found.end) if directive.kind == "EMPTY" else found
        wanted, values = "", []
        for piece in directive.pattern:
            with suppress(ValueError):
                wanted += (text := substitution(piece, self.variables) or "")
                values += [f'{piece.name} is "{text}"'] if isinstance(piece, Use) else []
        complaint = f"found only {done} of {directive.count} matches" if done else "the input has no match"
        raise _Failure(
            directive,
            complaint + (f", where {' and '.join(dict.fromkeys(values))}" if values else ""),
            (self.input.place(within.start), "the search began here"),
            (self.input.nearest_miss(wanted, *within), "this is the nearest miss"),
            last_line=self.input.place(within.end).line,
        )

    def _find(self, directive: Directive, within: Span) -> Span | None:
        try:
            return find(directive.pattern, self.input.data, within, self.variables, self.options.ignore_case)
        except ValueError as error:
            raise _Failure(directive, str(error)) from None

    def _remark(self, verbosity: int, directive: Directive, span: Span, text: str) -> None:
        if self.options.verbosity >= verbosity:
            self.remarks.append((directive, span, text))

    def _report(self, failures: Sequence[_Failure]) -> None:
        """Remarks go into the dump, if there is one."""
        options, messages, marks = self.options, list[str](), list[Mark]()
        is_always = options.dump_input == "always"
        dumps = is_always or (options.dump_input == "fail" and any(failure.notes for failure in failures))
        for directive, span, text in self.remarks:
            place, last = self.input.place(span.start), self.input.place(max(span.start, span.end - 1))
            marks.append(Mark(place.line, last.line, f"check {directive.place.line}: {text}", False))
            if not dumps:
                messages += directive.place.say("remark", f"{directive.name}: {text}"), place.say("note", "here")
        for failure in failures:
            messages.append(failure.directive.place.say("error", failure.complaint))
            for at, (place, note) in enumerate(failure.notes):
                messages.append(place.say("note", note))
                last_line = place.line if at else max(place.line, failure.last_line)
                marks.append(Mark(place.line, last_line, f"check {failure.directive.place.line}: {note}", True))
        if dumps:
            kind = options.dump_input_filter or ("all" if is_always else "error")
            messages.append(self.input.dump(marks, kind, options.dump_input_context))
        if failures:
            raise CheckError("\n".join(messages))
        if messages:
            print(*messages, sep="\n", file=sys.stderr)


def _first_overlap(taken: list[Span], found: Span) -> Span | None:
    index = bisect_right(taken, found.start, key=lambda span: span.end)
    return taken[index] if index < len(taken) and found.end > taken[index].start else None
