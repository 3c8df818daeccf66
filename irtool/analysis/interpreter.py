"""Runs a function, by the meanings of its ops."""

from collections.abc import Callable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.func import CallIndirect, FunctionConstant, FunctionLike, callee_of
from irtool.dialects.quant import is_quantized
from irtool.errors import Error
from irtool.ir import Constant, IRError, Jump, Op, Region, SymbolRef, Terminator, Value, none, shapes_compatible
from irtool.ir.crashes import internal_error
from irtool.limits import MAX_LOOP_ITERATIONS, MAX_NESTING, MAX_RUN_ELEMENTS
from irtool.progress import progress
from irtool.semantics import Branch, Call, Loop, ShapeError, Tensor, TensorOp
from irtool.semantics.control import truth
from irtool.semantics.state import fresh_state, run_state
from irtool.semantics.tensor import spell
from irtool.symbolic import NotKnown, provably_le
from irtool.syntax import Wraps

Observer = Callable[[Value, Tensor], None]


class CannotRunError(IRError):
    """An op has no meaning, or none for the operands that it got."""


class EndlessLoopError(CannotRunError):
    """The loops have used up their iterations."""


class RunFaultError(CannotRunError):
    """An op's operands do not fit it, so the program itself is at fault."""


def interpret(
    function: FunctionLike,
    arguments: Sequence[Tensor],
    observe: Observer | None = None,
    iterations: int = MAX_LOOP_ITERATIONS,
) -> list[Tensor]:
    """The results of `function`. `observe` sees each value as it is made; all loops together get `iterations`."""
    with fresh_state():
        return Interpreter(observe, iterations).run(function.body, arguments, {})


def _cannot_run(op: Op, why: str) -> CannotRunError:
    return CannotRunError(f"'{op.op_name}' {why}", op.location)


class Interpreter:
    def __init__(self, observe: Observer | None, iterations: int) -> None:
        self.observe = observe
        self.iterations = self.iterations_left = iterations
        self.depth = 0

    def run(self, region: Region, arguments: Sequence[Tensor], values: dict[Value, Tensor]) -> list[Tensor]:
        """`values` holds those of the enclosing regions."""
        block = region.entry
        while True:
            self._bind(block.arguments, arguments, values)
            for op in block if self.depth else progress(block.ops, "running"):
                if any(operand not in values for operand in op.operands):
                    raise _cannot_run(op, "uses a value before it is made")
                operands = [values[operand] for operand in op.operands]
                if isinstance(op, Jump):
                    self._count_iteration(op)
                    block, forwarded = op.forwarded()[op.choose(operands)]
                    arguments = [values[each] for each in forwarded]
                elif isinstance(op, Terminator):
                    return operands
                else:
                    self._bind(op.results, self._results(op, operands, values), values)

    def _bind(self, names: Sequence[Value], tensors: Sequence[Tensor], values: dict[Value, Tensor]) -> None:
        for value, tensor in zip(names, tensors, strict=False):
            values[value] = tensor
            if self.observe:
                self.observe(value, tensor)

    def _results(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        try:
            results = self.evaluate(op, operands, values)
            if len(results) < len(op.results):
                raise ShapeError(f"gives {len(results)} results, but declares {len(op.results)}")
            for tensor, result in zip(results, op.results, strict=False):
                _compute(tensor, result)
        except NotKnown as error:
            raise _cannot_run(op, f"cannot be run: {error}") from None
        except ShapeError as error:
            raise RunFaultError(f"'{op.op_name}' {error}", op.location) from None
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise internal_error(error, "the interpreter") from error
        return results

    def evaluate(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        """The results of one op, whose contents may yet have to be computed."""
        if isinstance(op, Wraps):
            return [*self.enter(op, op.body, [], values), Tensor(none, ())]
        if op.op_name == "tf_executor.graph" and not all(
            isinstance(each, Wraps) for each in op.regions[0].entry.ops[:-1]
        ):
            return self._route(op, values)
        if op.op_name == "tf_device.replicate":
            return self._replicate(op, operands, values)
        if isinstance(op, FunctionConstant):
            return [Tensor(op.type, (), np.array(callee_of(op, op.value).sym_name, object))]
        if isinstance(op, CallIndirect):
            return self.enter(op, callee_of(op, SymbolRef(operands[0].item())).body, operands[1:], values)
        if isinstance(op, Call):
            if op.op_name == "tfl.call_once":
                if ("called", op.target()) in run_state():
                    return []
                run_state()["called", op.target()] = True
            return self.enter(op, op.target(), [values[each] for each in op.passed], values)
        if isinstance(op, Branch):
            chosen = op.alternatives()[op.choose(operands[0])]
            return self.enter(op, chosen, [values[each] for each in op.passed], values)
        if isinstance(op, Loop):
            (condition, body), state = op.condition_and_body(), [values[each] for each in op.passed]
            while truth(self.enter(op, condition, state, values)[0]):
                self._count_iteration(op)
                state = self.enter(op, body, state, values)
            return state
        if isinstance(op, TensorOp) and op.meaning is not None:
            return _evaluate_tensor_op(op, operands)
        raise _cannot_run(op, "has no meaning in irtool, so it cannot be run")

    def _route(self, graph: Any, values: dict[Value, Tensor]) -> list[Tensor]:
        from irtool.analysis.dataflow import Dataflow

        return Dataflow(graph, values, lambda op, given: self._results(op, [], given), self._count_iteration).results()

    def _replicate(self, op: Any, operands: list[Tensor], values: dict[Value, Tensor]) -> list[Tensor]:
        """Its operands and results hold, for each of the body's, one for every replica."""
        count = len(op.replicated_inputs)
        runs = [
            self.enter(op, op.body, operands[each : count : op.n] + operands[count:], values) for each in range(op.n)
        ]
        return [tensor for column in zip(*runs, strict=True) for tensor in column]

    def enter(self, op: Op, region: Region, arguments: list[Tensor], values: dict[Value, Tensor]) -> list[Tensor]:
        if not region.blocks:
            if region.parent is op and not op.results:
                return []
            raise _cannot_run(op, "calls a function that has no body")
        if self.depth > MAX_NESTING:
            raise _cannot_run(op, f"nests calls deeper than the limit of {MAX_NESTING}")
        self.depth += 1
        results = self.run(region, arguments, values if region.parent is op else {})
        self.depth -= 1
        return results

    def _count_iteration(self, op: Op) -> None:
        self.iterations_left -= 1
        if self.iterations_left < 0:
            limit = f"the limit of {self.iterations} iterations"
            raise EndlessLoopError(f"'{op.op_name}' is still looping at {limit}", op.location)


def _evaluate_tensor_op(op: TensorOp, operands: list[Tensor]) -> list[Tensor]:
    """An op that does not honour scales may pass a quantized tensor on, or read its shape."""
    results = op.evaluate(operands)
    is_blind = not (op.honours_scales or op.reads_only_shapes) and any(is_quantized(x.element) for x in operands)
    if is_blind and any(result not in operands for result in results):
        raise NotKnown("it would ignore the scale of a quantized operand")
    return results


def _compute(tensor: Tensor, result: Value) -> None:
    if tensor.element is none:
        return
    is_stored = isinstance(result, Constant) and tensor.is_concrete
    if tensor.is_static and not is_stored and not provably_le(tensor.size, MAX_RUN_ELEMENTS):
        raise ShapeError(f"would make {tensor.size} elements, which is past the limit of {MAX_RUN_ELEMENTS}")
    if not tensor.is_concrete:
        raise NotKnown(f"irtool does not compute its result of type {result.type}")
    if not shapes_compatible(tensor.type.shape, result.type.shape):
        raise ShapeError(f"gives the shape {spell(tensor.shape)}, but declares {result.type}")
    tensor.data  # noqa: B018  (computed now, so that a fault shows at this op)
