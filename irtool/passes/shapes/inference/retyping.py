"""Gives values their inferred types, and keeps the program valid: by new signatures, or else by casts."""

from collections.abc import Collection
from functools import reduce

from irtool.analysis.shapes import Facts
from irtool.analysis.shapes.handles import stated_element_shape
from irtool.analysis.shapes.lattice import join_types, meet_types
from irtool.dialects import arith, func
from irtool.dialects.func import Func, FunctionConstant, Return, callee_of
from irtool.ir import (
    Block,
    DenseElements,
    FunctionType,
    Jump,
    Op,
    Region,
    TensorType,
    Terminator,
    Type,
    Value,
    create,
    insert_after,
    insert_before,
    replace,
)
from irtool.semantics import Call, ControlFlow

_CASTS = ("tf.Cast", "tensor.cast")
_ONE_SHAPE = (arith.SameType, arith.Comparison, arith.Select, arith.Cast)


def retype(facts: Facts, fixed: Collection[Value] = (), overwritten: Collection[Func] = ()) -> None:
    """Refine the types in the functions that `facts` cover; those of the `fixed` arguments even if that takes casts.

    In the `overwritten` functions the declared shapes no longer hold, so no user is given a value of its old type.
    """
    _Retyping(facts, fixed, overwritten).run()


def _returns(function: Func) -> list[Return]:
    return [block.last_op for block in function.body.blocks if isinstance(block.last_op, Return)]


class _Retyping:
    def __init__(self, facts: Facts, fixed: Collection[Value], overwritten: Collection[Func]) -> None:
        self.facts, self.fixed, self.overwritten = facts, fixed, overwritten
        self.functions = {each.parent: each.walk() for each in facts.regions if isinstance(each.parent, Func)}
        self.old: dict[Value, Type] = {}
        self.casts: dict[tuple[Value, Type, Block | None], Op] = {}
        ops = [op for body in self.functions.values() for op in body]
        self.frozen = {callee_of(op, op.value) for op in ops if isinstance(op, FunctionConstant)}
        self.frozen |= {each for each in self.functions if each.body in facts.unfollowed or len(_returns(each)) != 1}
        self.in_tf = {each for each, body in self.functions.items() if any(op.op_name[:3] == "tf." for op in body)}

    def run(self) -> None:
        for function, ops in self.functions.items():  # callees come first
            self.function, self.overwrite = function, function in self.overwritten
            for argument in self.function.arguments:
                self._refine(argument)
            self._refine_within(self.function.body)
            if self.overwrite and function in self.frozen:
                self._cover_returns()
            for op in ops:
                if op.parent:
                    self._adapt_operands(op)
            self._update_signature()

    def _is_flexible(self, op: Op) -> bool:
        """Whether the op's operands and results may get other types that are compatible."""
        if isinstance(op, Terminator):
            holder = op.parent_op
            return isinstance(holder, ControlFlow) and (isinstance(holder, Call) or self._is_flexible(holder))
        if op.op_name == "tensor.cast" and self.function in self.in_tf:
            return False  # among tf ops it marks the border to code that needs just these types
        if isinstance(op, _ONE_SHAPE):
            types = (*op.operand_types, op.type)
            return all(isinstance(type, TensorType) and self._casts_in_tf(type) for type in types)
        return getattr(op, "takes_refined_operands", False) or op.op_name.startswith(("tf.", "tf_executor."))

    # Types

    def _refine_within(self, region: Region) -> None:
        for block in region.blocks:
            for argument in block.arguments if self.overwrite and block is not region.entry else ():
                self._refine(argument)
            for op in block:
                flexible = self.overwrite or self._is_flexible(op)
                for inner in op.regions:
                    for argument in inner.entry.arguments if flexible and inner.blocks else ():
                        self._refine(argument)
                    self._refine_within(inner)
                if isinstance(op, Call) and not getattr(op, "takes_refined_operands", False):
                    self._follow(op)
                elif op.op_name == "tf_executor.NextIteration.Sink" and (source := op.operands[0].defining_op):
                    self._set(source.results[0], op.operands[1].type)
                elif op.op_name == "tf.TensorListElementShape":
                    self._forward_element_shape(op)
                elif flexible and (self.overwrite or op.op_name not in _CASTS or any(map(self._is_flexible, op.uses))):
                    for result in op.results:
                        self._refine(result)
                if op.op_name.startswith("tf._XlaRecvAtHost"):
                    self._inline_received_constants(op)

    def _refine(self, value: Value) -> None:
        if value not in self.facts.tensors or not isinstance(value.type, TensorType):
            return
        inferred = self.facts.tensors[value].type
        type = meet_types(value.type.with_shape(None) if self.overwrite else value.type, inferred)
        if type is value.type:
            return
        if value not in self.fixed and not self._casts_in_tf(type):
            # Outside TensorFlow's dialect a cast would be a foreign op, so the value stays as vague as its users need.
            strict = (user for user in value.uses if not self._is_flexible(user))
            needed = (self._needed(user, at) for user in strict for at in _positions(user, value))
            type = reduce(join_types, filter(None, needed), type)
        self._set(value, type)

    def _follow(self, op: Call) -> None:
        """The results of `op` are exactly what its region gives."""
        region = op.target()
        if isinstance(region.parent, Func):
            types = region.parent.function_type.results
        else:
            types = region.entry.terminator.operand_types if region.blocks else ()
        for result, type in zip(op.results, types, strict=False):
            if self.overwrite or type.is_compatible(result.type):
                self._set(result, type)

    def _set(self, value: Value, type: Type) -> None:
        if type is value.type:
            return
        if isinstance(value, Op):  # such as the `qtype` of a quantization
            for name in [name for name, field in value.written_fields().items() if field is value.type]:
                setattr(value, name, type)
        self.old.setdefault(value, value.type)
        value.type = type

    def _cover_returns(self) -> None:
        """Its results were declared for other sizes, so they become what all its returns have in common."""
        inputs, results = self.function.function_type.inputs, self.function.function_type.results
        returned = [each.operand_types for each in _returns(self.function)] or [results]
        results = tuple(reduce(join_types, types) for types in zip(*returned, strict=True))
        self.function.function_type = FunctionType(inputs, results)

    def _update_signature(self) -> None:
        function = self.function
        results = function.function_type.results
        if function not in self.frozen:
            (end,) = _returns(function)
            returned = end.operands
            end.set_operands([self._past_cast(each, end) for each in returned])
            for cast in returned:
                if isinstance(cast, Op) and cast.is_unused:
                    cast.erase()
            results = end.operand_types
        function.function_type = FunctionType(function.body.entry.argument_types, results)

    def _past_cast(self, value: Value, end: Return) -> Value:
        """A returned value without the cast that only hides its shape."""
        if not isinstance(value, Op) or value.op_name not in _CASTS:
            return value
        source = value.operands[0]
        if (type := meet_types(value.type, source.type)) is value.type:
            return value
        return source if source.type is type else insert_before(end, replace(value).typed(type))

    def _forward_element_shape(self, op: Op) -> None:
        """A list tells the shape that it was created with, which its refined type no longer shows."""
        if stated := stated_element_shape(op, self.facts[op.operands[0]]):
            if stated.type.element is not op.type.element:
                stated = insert_before(op, self._cast(stated, stated.type.with_element(op.type.element)))
            op.replace_uses(stated, where=self._is_flexible)
            if op.is_unused:
                op.erase()
        else:
            self._refine(op)

    def _inline_received_constants(self, op: Op) -> None:
        """So that the host's function keeps its shapes when it is looked at alone."""
        start = self.function.body.entry.first_op
        for result in op.results:
            if start and result.uses and (tensor := self.facts[result]).is_concrete:
                constant = create("tf.Const", [], [result.type], {"value": DenseElements(tensor.type, tensor.data)})
                result.replace_uses(insert_before(start, constant))

    # Casts

    def _needed(self, user: Op, position: int) -> Type | None:
        """The type that an operand must have, unless any compatible one will do."""
        if isinstance(user, func.Call):
            return callee_of(user, user.callee).function_type.inputs[position]
        if isinstance(user, Return):
            return self.function.function_type.results[position] if self.function in self.frozen else None
        if isinstance(user, Jump):
            pairs = (pair for block, values in user.forwarded() for pair in zip(values, block.arguments, strict=True))
            first = len(user.operands) - sum(len(values) for _, values in user.forwarded())
            if position >= first:
                return list(pairs)[position - first][1].type
        if isinstance(user, _ONE_SHAPE) and self._is_flexible(user):
            return user.operands[position].type.with_shape(user.type.shape)
        if self.overwrite or isinstance(user, Call) or self._is_flexible(user):
            return None
        operand = user.operands[position]
        return self.old.get(operand, operand.type)

    def _adapt_operands(self, op: Op) -> None:
        for position, operand in enumerate(op.operands):
            if (type := self._needed(op, position)) is None or type is operand.type:
                continue
            if (key := (operand, type, op.parent)) not in self.casts:
                cast, producer = self._cast(operand, type), operand.defining_op
                beside = producer and producer.parent is op.parent
                self.casts[key] = insert_after(producer, cast) if producer and beside else insert_before(op, cast)
            op.set_operand(position, self.casts[key])

    def _casts_in_tf(self, type: Type) -> bool:
        return self.function in self.in_tf and not str(type.element).startswith(("!quant", "index"))

    def _cast(self, value: Value, type: Type) -> Op:
        if self._casts_in_tf(type):
            return create("tf.Cast", [value], [type], {"Truncate": False})
        return create("tensor.cast", [value], [type])


def _positions(user: Op, value: Value) -> list[int]:
    return [position for position, operand in enumerate(user.operands) if operand is value]
