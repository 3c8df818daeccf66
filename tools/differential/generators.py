"""How a random valid use of an op is described. Each module named `*_ops` here registers its generators."""

from __future__ import annotations

import pkgutil
import zlib
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from irtool.ir import Op, Type, f32, i32
from irtool.semantics import Tensor

T = TypeVar("T")
_AWKWARD_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, 6.0)
_NON_FINITE = (np.inf, -np.inf, np.nan)


@dataclass(frozen=True)
class Fixed:
    """An operand that is a constant. Any other is an argument of the function."""

    tensor: Tensor


def fixed(values: ArrayLike | Tensor, element: Type = i32) -> Fixed:
    return Fixed(values if isinstance(values, Tensor) else Tensor.of(values, element))


class Use:
    """One use of an op: its operands in order, and its attributes by their fields' names.

    An operand is a `Tensor`, a `Fixed`, None for `none`, or a list of these for a variadic field. `results` gives the
    results' element types where the op cannot infer them, or their number. With `exact`, floats must agree to the
    last bit, and so must the signs of zeros. `scratch` lists the results whose contents the op does not specify.
    """

    def __init__(
        self,
        *operands: Any,
        results: Sequence[Type] = (),
        exact: bool = False,
        scratch: Container[int] = (),
        **fields: Any,
    ) -> None:
        self.operands, self.results, self.exact, self.scratch, self.fields = operands, results, exact, scratch, fields


class Program(Use):
    """Several ops, for one that shows its effect only through others.

    `build` takes the operands as values, and lists the ops to run in order. Their results are the program's, and any
    functions among them go into its module.
    """

    def __init__(self, build: Callable[..., Sequence[Op]], *operands: Any) -> None:
        super().__init__(*operands)
        self.build = build


class Draw:
    """The random choices of one trial. They depend only on the op's name and the seed."""

    def __init__(self, op_name: str, seed: int) -> None:
        self.op_name = op_name
        self.rng = np.random.default_rng([zlib.crc32(op_name.encode()), seed])

    @property
    def is_lite(self) -> bool:
        return self.op_name.startswith("tfl.")

    def integer(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self.rng.integers(low, high, endpoint=True))

    def flag(self) -> bool:
        return bool(self.integer(0, 1))

    def choice(self, *options: T) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shape(self, min_rank: int = 0, max_rank: int = 4, min_size: int = 1, max_size: int = 4) -> tuple[int, ...]:
        return tuple(self.integer(min_size, max_size) for _ in range(self.integer(min_rank, max_rank)))

    def broadcastable(self, shape: Sequence[int]) -> tuple[int, ...]:
        """A shape that broadcasts to `shape`."""
        return tuple(self.choice(size, size, 1) for size in shape[self.choice(0, self.integer(0, len(shape))) :])

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def given(self, values: ArrayLike, element: Type = i32) -> Tensor | Fixed:
        """Mostly a constant, and sometimes an argument, of which shape rules know only the type."""
        return fixed(values, element) if self.integer(0, 3) else Tensor.of(values, element)

    def tensor(self, shape: Sequence[int], element: Type = f32, low: float = -4, high: float = 4) -> Tensor:
        """Elements spread evenly from `low` to `high`."""
        kind = element.dtype.kind
        if kind == "b":
            return Tensor.of(self.rng.random(shape) < 0.5, element)
        if kind in "iu":
            least = max(int(low), 0) if kind == "u" else int(low)
            return Tensor.of(self.rng.integers(least, int(high), shape, endpoint=True), element)
        real, imaginary = self.rng.uniform(low, high, (2, *shape))
        return Tensor.of(real + 1j * imaginary if kind == "c" else real, element)

    def awkward(self, shape: Sequence[int], element: Type = f32, finite: bool = False) -> Tensor:
        """Like `tensor`, with zeros of both signs, ties, the integers' limits, infinities and NaNs mixed in."""
        tensor, kind = self.tensor(shape, element, -8, 8), element.dtype.kind
        if kind in "bc":
            return tensor
        limits = (np.iinfo(element.dtype).min, np.iinfo(element.dtype).max) if kind in "iu" else None
        specials = np.array(limits or _AWKWARD_FLOATS + (() if finite else _NON_FINITE), element.dtype)
        mixed = np.where(self.rng.random(shape) < 0.3, self.rng.choice(specials, shape), tensor.data)
        return Tensor.of(mixed, element)


Generator = Callable[[Draw], Use]
_generators: dict[str, Generator] = {}


def generates(dialect: str, names: str) -> Callable[[Generator], Generator]:
    """Register a generator for some ops: as a decorator, or `generates("tf", "Abs Neg")(lambda draw: Use(...))`.

    A further generator for an op has a label after its name: "add:integer".
    """

    def register(generator: Generator) -> Generator:
        _generators.update({f"{dialect}.{name}": generator for name in names.split()})
        return generator

    return register


def both(tf_names: str, tfl_names: str = "") -> Callable[[Generator], Generator]:
    return lambda generator: generates("tfl", tfl_names)(generates("tf", tf_names)(generator))


@cache
def all_generators() -> dict[str, Generator]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.endswith("_ops"):
            import_module(f"{__package__}.{module.name}")
    return dict(sorted(_generators.items()))
