from dataclasses import FrozenInstanceError, field, replace

import pytest

from irtool.records import record


@record
class Span:
    start: int
    stop: int = 9
    marks: tuple = field(default_factory=tuple)


@record
class NamedSpan(Span):
    name: str = ""


def test_a_record_compares_prints_and_matches_as_a_dataclass():
    assert Span(1) == Span(stop=9, start=1) == replace(Span(2), start=1) != NamedSpan(1)
    assert len({Span(1), Span(1, 9, ()), Span(2)}) == 2
    assert repr(NamedSpan(1, name="a")) == "NamedSpan(start=1, stop=9, marks=(), name='a')"
    assert NamedSpan.__match_args__ == ("start", "stop", "marks", "name")


def test_a_record_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        Span(1).start = 2


@pytest.mark.parametrize("call", [Span, lambda: Span(1, 2, (), 4), lambda: Span(1, start=1), lambda: Span(1, end=2)])
def test_a_record_takes_each_field_once(call):
    with pytest.raises(TypeError):
        call()
