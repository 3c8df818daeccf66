"""Builds the model of a plan, and runs it on the samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from irtool.ir import Array, Op
from irtool.progress import progress
from irtool.quantizer.building import Built
from irtool.quantizer.engines import Engine
from irtool.quantizer.trials import Deviation, Trial, deviations

Results = dict[int, list[Array]]
"""For each sample that was run."""


@dataclass(frozen=True)
class Bench:
    module: Op
    """The float model."""
    engine: Engine
    trials: Sequence[Trial]

    def run(self, built: Built, which: Callable[[Trial], list[int]]) -> dict[Trial, Results]:
        found = {}
        for trial in self.trials:
            known = built.results.setdefault(trial.function, {})
            if new := [index for index in which(trial) if index not in known]:
                runner = self.engine.load(built.functions[trial.function], trial.samples)
                known |= {index: runner.run(trial.samples[index]) for index in progress(new, "measuring")}
            found[trial] = {index: known[index] for index in which(trial)}
        return found

    def measure(self, built: Built, which: Callable[[Trial], list[int]]) -> list[Deviation]:
        """For each result of each signature."""
        return [each for trial, results in self.run(built, which).items() for each in deviations(trial, results)]
