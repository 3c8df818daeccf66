"""Einsum as one batched matrix product, with as few transposes and reshapes around it as its equation allows."""

import itertools
from collections.abc import Iterator, Sequence

from irtool.dialects import tf
from irtool.ir import Value
from irtool.records import record
from irtool.rewrite import contents, rule
from irtool.rules.build.tf import product, reshape, sizes_of, transpose
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.query import is_complex


@record
class _Labelled:
    """A tensor, and a letter for each of its axes."""

    value: Value
    labels: str

    def size(self, label: str) -> int | None:
        return (self.value.type.shape or ())[self.labels.index(label)]

    def summed_to(self, kept: str) -> "_Labelled":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        return _Labelled(tf.Sum(self.value, constant(axes)), _among(self.labels, kept)) if axes else self

    def ordered(self, labels: str) -> Value:
        return transpose(self.value, [self.labels.index(label) for label in labels])


@record
class _Plan:
    """How the product of `left` and `right` is laid out. Each string of labels in a list is one axis."""

    left: _Labelled
    right: _Labelled
    left_axes: list[str]
    right_axes: list[str]
    result_axes: list[str]
    adjoint_left: bool
    adjoint_right: bool

    def cost(self, output: str) -> tuple[int, bool]:
        """The ops that are not folded away. Of equal plans, one with its constant on the right is a dense layer."""
        sides = [(self.left, self.left_axes), (self.right, self.right_axes)]
        moved = [(x.labels, axes) for x, axes in sides if contents(x.value) is None] + [(output, self.result_axes)]
        transposes = sum("".join(axes) != labels for labels, axes in moved)
        reshapes = sum(any(len(axis) != 1 for axis in axes) for _, axes in moved)
        return transposes + reshapes, contents(self.left.value) is not None

    def build(self, output: str) -> Value:
        left, right = (
            self._regrouped(x.ordered("".join(axes)), axes, axes, x)
            for x, axes in ((self.left, self.left_axes), (self.right, self.right_axes))
        )
        matrices = tf.BatchMatMulV2(left, right, adj_x=self.adjoint_left, adj_y=self.adjoint_right)
        labels = "".join(self.result_axes)
        return _Labelled(self._regrouped(matrices, self.result_axes, list(labels)), labels).ordered(output)

    def _regrouped(self, x: Value, groups: Sequence[str], wanted: Sequence[str], own: _Labelled | None = None) -> Value:
        if all(len(group) == 1 for group in groups):
            return x
        factors = [[(own or self._source(label), label) for label in axis] for axis in wanted]
        sizes = ([sizes_of(source.value)[source.labels.index(label)] for source, label in axis] for axis in factors)
        return reshape(x, [product(*axis) for axis in sizes])

    def _source(self, label: str) -> _Labelled:
        """The operand that tells the most of a label's size. One of size 1 may be broadcast."""
        holders = [x for x in (self.left, self.right) if label in x.labels]
        return min(holders, key=lambda x: (x.size(label) == 1, x.size(label) is None))


@rule(example=lambda x="?x3x4xf32", y="?x5x4xf32": tf.Einsum([x, y], "bik,bjk->ji"))
def einsum(op: tf.Einsum | tf.XlaEinsum) -> Value | None:
    """einsum(a, b) -> batch_matmul(a, b), after summing the axes that only one of them has"""
    if (equation := _read_equation(op.equation, [type.rank for type in op.operand_types])) is None:
        return None
    terms, output = equation
    operands = list(map(_Labelled, op.operands, terms))
    if len(operands) == 1:
        return operands[0].summed_to(output).ordered(output)
    a, b = operands[0].summed_to(output + terms[1]), operands[1].summed_to(output + terms[0])
    return min((*_plans(a, b, output), *_plans(b, a, output)), key=lambda plan: plan.cost(output)).build(output)


def _plans(left: _Labelled, right: _Labelled, output: str) -> Iterator[_Plan]:
    shared = _among(left.labels, right.labels)
    batch, free, other = _among(output, shared), _without(left.labels, shared), _without(right.labels, shared)
    inner_orders = (_without(_among(x.labels, shared), output) for x in (left, right))
    row_orders, column_orders = (free, _among(output, free)), (other, _among(output, other))
    flags = [False] if is_complex(left.value) else [False, True]  # an adjoint also conjugates
    for inner, rows, columns, adjoint_left, adjoint_right in itertools.product(
        inner_orders, row_orders, column_orders, flags, flags
    ):
        # Without a batch, the right side is broadcast, so the left one's outer axes need no merging.
        outer, last = (batch, rows) if batch else (rows[:-1], rows[-1:])
        left_axes = [*outer, *((inner, last) if adjoint_left else (last, inner))]
        right_axes = [*batch, *((columns, inner) if adjoint_right else (inner, columns))]
        yield _Plan(left, right, left_axes, right_axes, [*outer, last, columns], adjoint_left, adjoint_right)


def _read_equation(equation: str, ranks: Sequence[int | None]) -> tuple[list[str], str] | None:
    """The labels of each operand and of the result, with an ellipsis spelled out. None if a label repeats in one."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if not arrow or len(terms) != len(ranks) or len(terms) > 2 or None in ranks:
        return None
    spans = [(rank or 0) - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    spare = "".join(chr(0x3B1 + position) for position in range(max(spans)))
    terms = [term.replace("...", spare[len(spare) - span :]) for term, span in zip(terms, spans, strict=True)]
    output = output.replace("...", spare)
    if list(map(len, terms)) != ranks or any(len(set(term)) != len(term) for term in (*terms, output)):
        return None
    return (terms, output) if set(output) <= set("".join(terms)) else None


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _without(labels: str, others: str) -> str:
    return "".join(label for label in labels if label not in others)
