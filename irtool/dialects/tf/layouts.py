"""What the ops share that take their tensors in one of several layouts, or slide a window over them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

from irtool.dialects.permutation import Frame, Order, Permutable
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.shaping import DataFormatVecPermute
from irtool.ir import kinds
from irtool.ir.declarations import FieldNames
from irtool.semantics import ShapeError
from irtool.semantics.checks import checks_shapes
from irtool.semantics.window import Padding, Window
from irtool.symbolic import NotKnown

_FORMATS = ("NHWC", "NCHW", "NDHWC", "NCDHW")


def string_among(*cases: str) -> kinds.Kind:
    return kinds.instance_of(str).where("that is one of " + ", ".join(f'"{c}"' for c in cases), cases.__contains__)


VolumeFormat = Annotated[str, string_among("NDHWC", "NCDHW")]
ImplicitPadding = Annotated[str, string_among("SAME", "VALID")]
AnyPadding = Annotated[str, string_among("SAME", "VALID", "EXPLICIT")]


class HasDataFormat(TFOp, Permutable):
    _: KW_ONLY
    data_format: str = "NHWC"

    layout_operands: ClassVar[tuple[int, ...]] = (0,)
    """The positions of the operands whose axes the data format names."""
    layout_results: ClassVar[tuple[int, ...]] = (0,)
    format_vectors: ClassVar[FieldNames] = ""
    """The operands that have an entry for each axis of the data format, and need not be constants."""

    @property
    def channel_axis(self) -> int:
        return 1 if self.data_format.startswith("NC") else -1

    def frame(self) -> Frame | None:
        rank = len(self.data_format)
        tensors = [self.operands[at] for at in self.layout_operands] + [self.results[at] for at in self.layout_results]
        if any(each.type.rank not in (None, rank) for each in tensors) or not self.knows_axes(rank):
            return None
        if self.format_vectors and rank != 4:  # all that DataFormatVecPermute takes
            return None
        axes = range(rank)
        return Frame(rank, dict.fromkeys(self.layout_operands, axes), dict.fromkeys(self.layout_results, axes))

    def order_for(self, data_format: str) -> Order | None:
        """The permutation that gives it `data_format`, if one does."""
        is_anagram = sorted(data_format) == sorted(self.data_format)
        return tuple(map(self.data_format.index, data_format)) if is_anagram else None

    def allows(self, order: Order) -> bool:
        return order in map(self.order_for, _FORMATS)

    def permuted_fields(self, order: Order) -> dict[str, Any]:
        old, new = str(self.data_format), "".join(self.data_format[axis] for axis in order)
        fields = super().permuted_fields(order) | {"data_format": type(self.data_format)(new)}
        for name in self.format_vectors.split():
            vector = getattr(self, name)
            fields[name] = DataFormatVecPermute(vector, src_format=old, dst_format=new).typed(vector.type)
        return fields


class Windowed(HasDataFormat):
    """A convolution, a pool, or a gradient of one. Its lists have an entry for each axis of the data format."""

    _: KW_ONLY
    padding: ImplicitPadding

    @checks_shapes
    def verify(self) -> None:
        for name in ("ksize", "strides", "dilations"):
            if name in self.axis_lists.split() and self.data_format != "NCHW_VECT_C":
                self._per_axis(name, getattr(self, name))

    def _window(self, axes: Sequence[int], strides: Sequence[int], dilations: Sequence[int] | None = None) -> Window:
        if self.data_format == "NCHW_VECT_C":
            raise NotKnown("irtool has no rule for the format NCHW_VECT_C")
        rank = len(self.data_format)
        steps = (
            self._per_axis("strides", strides),
            self._per_axis("dilations", [1] * rank if dilations is None else dilations),
        )
        strides, dilations = ([each[axis] for axis in axes] for each in steps)
        if self.padding != "EXPLICIT":
            return Window(strides, Padding(self.padding), dilations)
        edges = getattr(self, "explicit_paddings", ())
        if len(edges) != 2 * rank or min(edges) < 0:
            raise ShapeError(f"needs {2 * rank} explicit paddings, none negative, but has {list(edges)}")
        return Window(strides, [edges[2 * axis : 2 * axis + 2] for axis in axes], dilations)

    def _per_axis(self, name: str, values: Sequence[int]) -> Sequence[int]:
        if len(values) != len(self.data_format) or min(values) < 1:
            raise ShapeError(f"needs {len(self.data_format)} positive numbers as its {name}, but has {list(values)}")
        return values
