"""The part of `convert` that quantizes."""

import math
from collections.abc import Iterator

import irtool.lazy_numpy as np
from irtool.analysis.samples import random_tensor
from irtool.analysis.symbols import entry_function
from irtool.api.opt import opt
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import is_quantized
from irtool.errors import Error
from irtool.ir import Diagnostic, IRError, Op, report, verify
from irtool.passes.quantization import model
from irtool.quantizer.bench import Bench
from irtool.quantizer.building import Built, Plan, build
from irtool.quantizer.engines import started_engine
from irtool.quantizer.layer_errors import layer_errors
from irtool.quantizer.outcome import Choice, Outcome, OutputError
from irtool.quantizer.planning import Planner, float_ops
from irtool.quantizer.recipe import Recipe
from irtool.quantizer.request import Request
from irtool.quantizer.trials import Trial, deviations, entry_points, read_trials
from irtool.quantizer.weights import Precision, Weights

_PREPARATION = [
    *("tfl-expose-weights", "cse", "tfl-optimize-batch-matmul", "tfl-optimize", "tfl-fit-kernels"),
    *("tfl-expose-weights", "cse"),
]
_RANDOM_SAMPLES = 4


def quantize_model(module: Op, request: Request, function: str | None) -> Outcome:
    recipe = Recipe.read(request.recipe) if request.recipe else None
    _refuse_quantized(module)
    trials = _trials(module, request, function)
    opt(module, *_PREPARATION)
    with started_engine() as engine:
        bench = Bench(module, engine, trials)
        planner = Planner(bench, request, recipe)
        plan, built = planner.plan()
        outputs = list(_measure(bench, built, request)) if request.calibration else []
        outcome = Outcome(layer_errors(bench, built) if request.report else ())
    outcome.outputs = outputs
    if request.mode == "auto":
        outcome.choices = [_choice(each, plan) for each in planner.weights]
        outcome.recipe = Recipe(planner.block, {each.name: Precision(each.precision) for each in outcome.choices})
    build(module, plan, module, opt)
    verify(module)
    if request.activation_bits:
        outcome.float_ops = [op.op_name for op in float_ops(module)]
    for trial in trials if request.ends != "float" else ():
        model.warn_of_float_ends(trial.function)
    return outcome


def _refuse_quantized(module: Op) -> None:
    for op in module.walk(tfl.TFLOp):
        is_conversion = isinstance(op, tfl.Quantize | tfl.Dequantize | tfl.Densify | tfl.Shape)
        if not is_conversion and any(map(is_quantized, op.operand_types)):
            raise op.error("is quantized already; quantize the float model instead")


def _trials(module: Op, request: Request, function: str | None) -> list[Trial]:
    if not request.calibration:
        return [_random_trial(entry_function(module, function))] if request.report else []
    trials = read_trials(module, request.calibration, function, probes=request.mode == "auto")
    for entry in entry_points(module):
        if function is None and entry.arguments and all(trial.function is not entry for trial in trials):
            name = Trial(entry, []).name
            fate = "its activations stay float" if request.activation_bits else "its error is not measured"
            message = f"the signature {name} has no samples, so {fate}; add --calibration {name}/0=samples.npy"
            if request.max_error or request.integer_only:
                raise IRError(message, entry.location)
            report(Diagnostic("warning", message, entry.location))
    return trials


def _random_trial(function: Func) -> Trial:
    rng, types = np.random.default_rng(0), function.function_type.inputs
    return Trial(function, [[random_tensor(type, rng).data for type in types] for _ in range(_RANDOM_SAMPLES)])


def _measure(bench: Bench, built: Built, request: Request) -> Iterator[OutputError]:
    runs = bench.run(built, lambda trial: trial.checked)
    for trial, results in runs.items():
        judged = deviations(trial, {index: results[index] for index in trial.judged})
        for position, (overall, found) in enumerate(zip(deviations(trial, results), judged, strict=True)):
            where = f"output {position} of {trial.name}"
            if math.isinf(overall.relative):
                sample = list(results)[int(np.isinf(overall.squares).argmax())]
                raise Error(
                    f"once quantized, {where} has a NaN or an infinity on sample {sample}, where the float model has "
                    "none; --keep-float spares the ops at fault"
                )
            if request.max_error and found.relative > request.max_error:
                raise Error(
                    f"{where} has the error {found.relative:.3g}, which is past --max-error {request.max_error:g}"
                )
            is_discrete = trial.expected[trial.judged[0]][position].dtype.kind in "iubOSU"
            error = found.relative**2 if is_discrete else found.relative
            yield OutputError(trial.name, position, error, is_discrete, len(trial.judged), bool(trial.held_out))


def _choice(weights: Weights, plan: Plan) -> Choice:
    rounded, op = plan.weights.get(weights), weights.ops[0].op_name
    if rounded is None:
        return Choice(weights.name, op, Precision.FLOAT32, weights.values.nbytes)
    return Choice(weights.name, op, rounded.precision, rounded.size)
