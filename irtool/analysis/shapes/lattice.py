"""Combining what is known: of one value from two sources (meet), and of a value that is one of two (join)."""

from collections.abc import Hashable, Iterator, Set

from irtool.dialects.tf_type import HandleType, VariantType
from irtool.ir import Op, TensorType, Type
from irtool.semantics import Dims, Tensor
from irtool.semantics.requirements import require_one_of
from irtool.symbolic import Dim, Expr, is_known, provably_differ, unknown


class TensorList(Tensor):
    """A variant that holds a list. `origins` are the ops that may have created it."""

    __slots__ = ("length", "member", "origins")

    def __init__(self, member: Tensor, length: Dim, origins: frozenset[Op]) -> None:
        super().__init__(VariantType((member.type,)), ())
        self.member, self.length, self.origins = member, length, origins


def meet_types(declared: Type, inferred: Type) -> Type:
    """`declared`, with what it leaves open filled in from `inferred`."""
    if declared is inferred or not isinstance(declared, TensorType):
        return declared
    shape = inferred.shape if declared.shape is None else declared.shape
    if declared.shape and inferred.shape and declared.rank == inferred.rank:
        shape = tuple([b if a is None else a for a, b in zip(declared.shape, inferred.shape, strict=True)])
    return TensorType(shape, _meet_elements(declared.element, inferred.element), declared.encoding)


def join_types(a: Type, b: Type) -> Type:
    if a is b or not isinstance(a, TensorType):
        return a
    shape = None
    if a.shape is not None and b.shape is not None and a.rank == b.rank:
        shape = tuple([x if x == y else None for x, y in zip(a.shape, b.shape, strict=True)])
    return TensorType(shape, _join_elements(a.element, b.element), a.encoding)


def _meet_elements(a: Type, b: Type) -> Type:
    if not isinstance(a, HandleType) or not isinstance(b, type(a)):
        return a
    if len(a.subtypes) != len(b.subtypes):
        return a if a.subtypes else b
    return type(a)(tuple(map(meet_types, a.subtypes, b.subtypes)))


def _join_elements(a: Type, b: Type) -> Type:
    if a is b or not isinstance(a, HandleType):
        return a
    if not isinstance(b, HandleType) or len(a.subtypes) != len(b.subtypes):
        return type(a)()
    return type(a)(tuple(map(join_types, a.subtypes, b.subtypes)))


def contradicts(tensor: Tensor, type: Type) -> bool:
    if tensor.shape is None or type.shape is None or tensor.shape == type.shape:
        return False
    pairs = zip(tensor.shape, type.shape, strict=False)
    return tensor.rank != type.rank or any(size is not None and provably_differ(dim, size) for dim, size in pairs)


def meet(tensor: Tensor, type: Type) -> Tensor:
    """What is known of `tensor`, given that it has `type`. Where they disagree the type counts."""
    if not isinstance(type, TensorType):
        return tensor if tensor.element is type and tensor.shape == () else Tensor.of_type(type)
    element, shape = _meet_elements(type.element, tensor.element), tensor.shape
    if type.shape is not None and shape != type.shape:
        if shape is None or len(shape) != type.rank:
            shape = Tensor.of_type(type).shape
        else:
            for dim, size in zip(shape, type.shape, strict=True):
                if size is not None and isinstance(dim, Expr):
                    require_one_of(dim, size)
            shape = tuple([dim if size is None else size for dim, size in zip(shape, type.shape, strict=True)])
    if isinstance(tensor, TensorList) and isinstance(element, HandleType) and element is not tensor.element:
        return TensorList(meet(tensor.member, element.subtypes[0]), tensor.length, tensor.origins)
    if isinstance(tensor, TensorList) or (element is tensor.element and shape == tensor.shape):
        return tensor
    return Tensor(element, shape)


def join(a: Tensor, b: Tensor, widened: set[Hashable] | None = None) -> Tensor:
    """What holds of both; `a` itself if that is all it says.

    `widened` collects the sizes and tensors that were made to stand for several. They cover whatever comes next.
    """
    widened = set() if widened is None else widened

    def either(x: Dim, y: Dim) -> Dim:
        if x == y or x in widened:
            return x
        widened.add(fresh := unknown())
        return fresh

    if a is b:
        return a
    if isinstance(a, TensorList) and isinstance(b, TensorList):
        parts = join(a.member, b.member, widened), either(a.length, b.length), a.origins | b.origins
        return a if parts == (a.member, a.length, a.origins) else TensorList(*parts)
    shape: Dims | None = None
    if a.shape is not None and b.shape is not None and a.rank == b.rank:
        shape = tuple(map(either, a.shape, b.shape))
    element = _join_elements(a.element, b.element)
    if element is a.element and shape == a.shape and (a in widened or _contents(a) == _contents(b) != None):  # noqa: E711
        return a
    widened.add(joined := Tensor(element, shape))
    return joined


def _contents(tensor: Tensor) -> Hashable:
    if tensor.is_symbolic:
        return tensor.elements()
    if isinstance(tensor.element, HandleType) or not tensor.is_concrete:
        return None
    return tuple(tensor.data.flat) if tensor.data.dtype.hasobject else tensor.data.tobytes()


def summary(tensor: Tensor) -> Hashable:
    """A key that two tensors share just when the same is known of them."""
    held = (summary(tensor.member), tensor.length, tensor.origins) if isinstance(tensor, TensorList) else None
    return tensor.element, tensor.shape, held or _contents(tensor)


def expressions(tensor: Tensor) -> Iterator[Expr]:
    """Those among its sizes and its elements."""
    dims = (*(tensor.shape or ()), *(tensor.elements() if tensor.is_symbolic else ()))
    if isinstance(tensor, TensorList):
        dims = (*(tensor.member.shape or ()), tensor.length)
    return (dim for dim in dims if isinstance(dim, Expr))


def is_determined(tensor: Tensor) -> bool:
    """Whether the named sizes determine its shape."""
    return tensor.shape is not None and all(map(is_known, tensor.shape))


def unknowns(tensor: Tensor) -> set[str]:
    return {name for dim in expressions(tensor) for name in dim.names if name.startswith("?")}


def for_another_run(tensor: Tensor, shared: Set[str] = frozenset()) -> Tensor:
    """What carries over to another run of the op that made `tensor`: of its unknowns only the `shared` ones."""

    def carried(dim: Dim) -> Dim:
        own = isinstance(dim, Expr) and any(name.startswith("?") and name not in shared for name in dim.names)
        return unknown() if own else dim

    if isinstance(tensor, TensorList):
        return TensorList(for_another_run(tensor.member, shared), carried(tensor.length), tensor.origins)
    if tensor.is_concrete or (tensor.is_symbolic and unknowns(tensor) <= shared):
        return tensor
    return Tensor(tensor.element, None if tensor.shape is None else map(carried, tensor.shape))
