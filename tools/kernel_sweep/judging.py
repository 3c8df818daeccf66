"""Which cases there are, and what becomes of each."""

from enum import Enum

from irtool.analysis.interpreter import interpret
from irtool.errors import Error
from irtool.ir import IRError
from irtool.passes.tfl.runnable import made_runnable
from irtool.rewrite import run_steps
from irtool.semantics import ShapeError, Tensor
from irtool.symbolic import NotKnown
from irtool.targets import litert
from irtool.targets.devices import DEVICES
from tools.kernel_sweep.probes import PROBES, RANKS
from tools.kernel_sweep.runtime import failure_in_litert, failure_in_micro, failure_in_xnnpack
from tools.kernel_sweep.trial import ELEMENTS, Case, Trial

ON_DEVICE = {"xnnpack": failure_in_xnnpack, "micro": failure_in_micro}
_USUAL_RANK = 3
_AT_EXTREME_RANKS = ("i32", "i1", "qi8")


class Verdict(Enum):
    RUNS = "run as they are"
    REWRITTEN = "run once rewritten"
    REFUSED = "refused"
    MEANINGLESS = "mean nothing"
    UNCLAIMED = "unclaimed"
    FAILS = "failed"


def cases(probe: str) -> list[Case]:
    """Each type at one rank, f32 at each rank, a few more types at the extremes, open sizes, and empty tensors."""
    ranks = RANKS[probe]
    usual = min(max(_USUAL_RANK, ranks[0]), ranks[-1])
    found = [Case(probe, element, usual) for element in ELEMENTS]
    found += [Case(probe, "f32", rank) for rank in ranks if rank != usual]
    extremes = sorted({ranks[0], min(7, ranks[-1]), ranks[-1]} - {usual})
    found += [Case(probe, element, rank) for rank in extremes for element in _AT_EXTREME_RANKS]
    found += [Case(probe, "f32", rank, is_open=True) for rank in {usual, ranks[-1]}]
    if len(ranks) > 1:
        found += [Case(probe, "f32", usual, empty_axis=axis) for axis in (0, usual - 1)]
    return found + [Case(probe, element, usual, is_open=True) for element in ("ui8", "i64", "f64", "c64")]


def judge(case: Case, tries_unclaimed: bool = False) -> tuple[Verdict, str]:
    if (trial := _trial(case)) is None:
        return Verdict.MEANINGLESS, "it is invalid"
    expected, fault = _results(trial), litert.fault_of(trial.op)
    if expected is None and not case.element.startswith("q"):
        return Verdict.MEANINGLESS, "irtool cannot run it"
    if fault and tries_unclaimed and not failure_in_litert(trial, expected):
        return Verdict.UNCLAIMED, fault.reason
    try:
        with made_runnable(trial.module, lambda *steps: run_steps(trial.module, steps)):
            pass
    except IRError as error:
        is_refusal = "LiteRT" in str(error) or "no TFLite operator" in str(error)
        return Verdict.REFUSED if is_refusal else Verdict.FAILS, str(error)
    if failure := failure_in_litert(trial, expected):
        return Verdict.FAILS, f"{'once rewritten, ' * bool(fault)}{failure}"
    return Verdict.REWRITTEN if fault else Verdict.RUNS, ""


def judge_on_device(case: Case, name: str) -> tuple[Verdict, str]:
    """Whether the device's table tells rightly if it takes an op that LiteRT runs."""
    trial = _trial(case)
    if trial is None or case.is_open or not litert.runs(trial.op) or (expected := _results(trial)) is None:
        return Verdict.MEANINGLESS, ""
    rank = max(type.rank or 0 for type in (*trial.op.operand_types, *trial.op.result_types))
    objections, failure = DEVICES[name].objections(trial.op, rank), ON_DEVICE[name](trial, expected)
    if objections:
        return Verdict.REFUSED if failure else Verdict.UNCLAIMED, ""
    return Verdict.FAILS if failure else Verdict.RUNS, failure


def _trial(case: Case) -> Trial | None:
    try:
        return Trial(case, PROBES[case.probe])
    except (Error, ShapeError, NotKnown, TypeError, OverflowError, ValueError):
        return None


def _results(trial: Trial) -> list[Tensor] | None:
    try:
        return [Tensor.of(each.data, each.element) for each in interpret(trial.function, trial.arguments)]
    except (Error, ShapeError, NotKnown, TypeError):
        return None
