"""Random programs whose choices Hypothesis makes, so that it can shrink one that fails."""

import random

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import irtool
from irtool.analysis.equivalence import compare
from irtool.analysis.samples import random_tensor
from irtool.ir import clone, verify
from irtool.syntax import print_op

_CHOICES = 256


class Choices(random.Random):
    """Reads its numbers from bytes. One that shrinks to 0 takes the first option, or leaves out what is optional."""

    def __init__(self, tape):
        super().__init__()
        self.tape = iter(tape)
        self.numbers = np.random.default_rng(next(self.tape))

    def random(self):
        return next(self.tape, 0) / 256

    def _randbelow(self, count):
        return int(self.random() * count)

    def chance(self, probability):
        return self.random() >= 1 - probability


def for_drawn_choices(count, check):
    """What `check` gives for each of `count` sets of choices. They are the same in every run."""
    results = []

    @settings(max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
    @given(st.binary(min_size=_CHOICES, max_size=_CHOICES))
    def run(tape):
        results.append(check(Choices(tape)))

    run()
    return results


def arguments_for(function):
    rng = np.random.default_rng(0)
    return [random_tensor(type, rng, sizes=(2, 3, 4, 5)) for type in function.function_type.inputs]


def after_passes(function, *passes):
    """A copy of `function` after `passes`, which must keep its results."""
    irtool.opt(after := clone(function), *passes)
    verify(after)
    found = compare(function, after, [arguments_for(function)], rounds=0)
    assert found is None, f"{found}\n{print_op(function)}\n{print_op(after)}"
    return after
