"""Matches directives against the input."""

import sys
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from irtool.testing.filecheck.directives import Directive, Options
from irtool.testing.filecheck.patterns import Span, Use, Variables, find, substitution
from irtool.testing.filecheck.report import CheckError, Place, Text

_MOST_FAILURES = 20


class _Failure(Exception):
    def __init__(self, directive: Directive, complaint: str, *notes: tuple[Place | None, str]) -> None:
        self.directive = directive
        self.complaint = f"{directive.name}: {complaint}"
        self.notes = [(place, note) for place, note in notes if place]


class Search:
    def __init__(self, input: Text, variables: Variables, options: Options) -> None:
        self.input = input
        self.variables = variables
        self.options = options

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
        for done in range(1, directive.count):
            if (following := self._require(directive, Span(last.end, within.end), done)) == last:
                break
            last = following
        self._check_distance(directive, Span(start, first.start))
        self._forbid(forbidden, Span(start, first.start))
        return last.end

    def _match_in_any_order(self, directives: list[Directive], within: Span) -> Span:
        taken: list[Span] = []
        for directive in directives:
            found, index = self._require(directive, within), 0
            while not self.options.allow_deprecated_dag_overlap:
                index = bisect_right(taken, found.start, lo=index, key=lambda span: span.end)
                if index == len(taken) or found.end <= taken[index].start:
                    break
                found, index = self._require(directive, Span(taken[index].end, within.end)), index + 1
            taken.insert(index, found)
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
        )

    def _find(self, directive: Directive, within: Span) -> Span | None:
        try:
            return find(directive.pattern, self.input.data, within, self.variables, self.options.ignore_case)
        except ValueError as error:
            raise _Failure(directive, str(error)) from None

    def _report(self, failures: Sequence[_Failure]) -> None:
        messages, marks = [], dict[int, list[str]]()
        for failure in failures:
            messages.append(failure.directive.place.say("error", failure.complaint))
            for place, note in failure.notes:
                messages.append(place.say("note", note))
                marks.setdefault(place.line, []).append(f"check {failure.directive.place.line}: {note}")
        if self.options.dump_input == "always":
            messages.append(self.input.dump(marks, None))
        elif self.options.dump_input == "fail" and marks:
            messages.append(self.input.dump(marks, self.options.dump_input_context))
        if failures:
            raise CheckError("\n".join(messages))
        if messages:
            print(*messages, file=sys.stderr)
