"""Whether a function still does what it did, judged by running it. docs/validation.md has the contract."""

from irtool.analysis.equivalence.comparison import tensor_difference
from irtool.analysis.equivalence.stand_ins import CannotCompareError
from irtool.analysis.equivalence.trials import Trial, compare, difference, record_trials

__all__ = ["CannotCompareError", "Trial", "compare", "difference", "record_trials", "tensor_difference"]
