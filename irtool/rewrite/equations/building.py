"""Builds the target of an equation from what its source has matched."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import DenseElements, Op, TensorType, Value
from irtool.ir.signature import Arity, Role
from irtool.rewrite.equations.trees import Bindings, Formula, NewConstant, Node, Variable, evaluate
from irtool.semantics import TensorOp


class _NoTargetError(Exception):
    """A computed part is None."""


def build(target: Any, source: Node, bindings: Bindings) -> Value | None:
    root = bindings[source]
    try:
        built = _Builder(root, source, bindings).operand(target)
    except _NoTargetError:
        return None
    return built if isinstance(built, Value) else _filled_like(root, built)


class _Builder:
    def __init__(self, root: Op, source: Node, bindings: Bindings) -> None:
        self.root, self.dialect = root, _dialect(source.cls)
        self.values = dict(bindings)

    def operand(self, term: Any) -> Any:
        """A value, or the numbers of which the op's constructor makes one."""
        if isinstance(term, Node):
            if term not in self.values:
                self.values[term] = self._op(term)
            return self.values[term]
        if isinstance(term, NewConstant):
            like = self.operand(term.like)
            assert isinstance(self.root, TensorOp)
            element = (like.type if isinstance(like, Value) else like).element
            return self.root.constant_of(np.asarray(self._plain(term.numbers)), element)
        return self.values[term] if isinstance(term, Variable) else self._plain(term)

    def _plain(self, term: Any) -> Any:
        if (found := evaluate(term, self.values)) is None and isinstance(term, Formula):
            raise _NoTargetError
        return found

    def _op(self, node: Node) -> Op:
        fields = {}
        for name, term in node.fields.items():
            field = node.cls.signature.fields[name]
            if field.role is not Role.OPERAND:
                fields[name] = self._plain(term)
            elif field.arity is Arity.VARIADIC and type(term) in (list, tuple):
                fields[name] = [self.operand(each) for each in term]
            else:
                fields[name] = self.operand(term)
        op = (self.root.sibling(node.cls) if _dialect(node.cls) == self.dialect else node.cls)(**fields)
        return op if node.result is None else op.typed(self._plain(node.result))


def _dialect(cls: type[Op]) -> str:
    return cls.op_name.partition(".")[0]


def _filled_like(root: Op, numbers: Any) -> Value | None:
    """A target that is only a number fills the result's shape, which must be known."""
    type = root.type
    if not isinstance(root, TensorOp):
        return None
    if not isinstance(type, TensorType):
        return root.constant(DenseElements.of(numbers, type), type)
    shape = type.static_shape
    return None if shape is None else root.constant_of(np.broadcast_to(numbers, shape), type.element)
