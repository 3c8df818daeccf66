"""Values, ops, blocks and regions.

An op that is in no block is *pending*: it does not count among the users of its operands, so building one and
dropping it changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from enum import IntEnum
from functools import cache
from itertools import compress, islice, repeat
from keyword import iskeyword
from operator import attrgetter
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform, overload

from irtool.ir.attributes import Attribute
from irtool.ir.caching import cached_property
from irtool.ir.constraints import Constraint
from irtool.ir.declarations import check_field_names, check_traits
from irtool.ir.diagnostics import Diagnostic, IRError, report
from irtool.ir.locations import UNKNOWN, Location
from irtool.ir.registry import dialect, note_definer
from irtool.ir.signature import REQUIRED, Arity, Field, Role, Signature, declared_fields, declared_results, group_sizes
from irtool.ir.types import Type

T = TypeVar("T")
AnOp = TypeVar("AnOp", bound="Op")

type_of: Callable[[Value], Type] = attrgetter("type")
sketching: ContextVar[bool] = ContextVar("sketching", default=False)
"""While an equation is read, a new op only notes what it was given, in `sketch`."""


class Edits:
    """Counts the times that any op was placed, moved, erased or given other operands."""

    count = 0


edits = Edits()


class Value:
    """An SSA value: a block's argument, one result of several, or an op that has a single result."""

    type: Type
    uses: dict[Op, int]
    """Each user, with the number of its operands that this value is."""
    ssa_name: str | None = None
    """What the parsed text called it."""

    @property
    def defining_op(self) -> Op | None:
        return None

    @property
    def users(self) -> list[Op]:
        return list(self.uses)

    @property
    def has_one_use(self) -> bool:
        return len(self.uses) == 1 and sum(self.uses.values()) == 1

    def replace_uses(self, other: Value, where: Callable[[Op], bool] | None = None) -> None:
        if other is self:
            return
        for user in list(self.uses if where is None else filter(where, self.uses)):
            edits.count += 1
            operands, count, position = [*user.operands], self.uses.pop(user), 0
            for _ in range(count):
                operands[position := operands.index(self, position)] = other
            user.operands = tuple(operands)
            other.uses[user] = other.uses.get(user, 0) + count


class BlockArgument(Value):
    _position = 0
    """Where it was last found."""

    def __init__(self, block: Block, type: Type, location: Location = UNKNOWN) -> None:
        self.block = block
        self.type = type
        self.location = location
        self.uses = {}

    @property
    def position(self) -> int:
        arguments = self.block.arguments
        if arguments[self._position : self._position + 1] != [self]:
            self._position = arguments.index(self)
            for position, argument in enumerate(arguments):
                argument._position = position
        return self._position


class OpResult(Value):
    def __init__(self, op: Op, position: int, type: Type) -> None:
        self.op = op
        self.position = position
        self.type = type
        self.uses = {}

    @property
    def defining_op(self) -> Op:
        return self.op


class Effects(IntEnum):
    NONE = 0
    """May be folded, merged with its twin, and erased when unused."""
    READS = 1
    """May only be erased when unused: it reads state, allocates, or draws random numbers without a trace."""
    WRITES = 2
    NESTED = 3
    """Those of the ops in its regions."""


@dataclass_transform(eq_default=False)
class Op(Value):
    """An operation. A subclass declares its operands, attributes, regions and successors as annotations.

    An attribute field holds a plain value. It lies in the instance just when it was written, and falls back on the
    class's default otherwise. Each `verify` along the bases is called, so none needs `super()`.
    """

    # Slots are quicker to reach. They leave in `vars` just the fields and the results.
    __slots__ = (
        *("operands", "attributes", "regions", "successors", "operand_sizes", "location", "uses", "ssa_name"),
        *("parent", "previous_op", "next_op", "verified_state"),
    )

    op_name: str
    signature: ClassVar[Signature] = Signature({}, declared_results("output"))
    verifiers: ClassVar[tuple[Callable[[Any], None], ...]] = ()
    implied_attributes: ClassVar[Mapping[str, Any]] = {}
    """Values for the attributes that text must state, but that code may leave out when it builds or matches an op."""
    _effects: ClassVar[Effects] = Effects.WRITES

    operands: tuple[Value, ...]
    attributes: dict[str, Any]
    """The attributes that are no fields, such as `device` on a tf op."""
    regions: tuple[Region, ...]
    successors: tuple[Block, ...]
    operand_sizes: tuple[int, ...] | None
    """How the operands divide among the fields, where several are variadic."""
    location: Location
    parent: Block | None
    previous_op: Op | None
    next_op: Op | None
    verified_state: Any
    """What the verifier remembers of it."""
    sketch: dict[str, Any]

    def __init_subclass__(
        cls,
        name: str | None = None,
        results: str | Mapping[str, Constraint | None] | None = None,
        effects: Effects | None = None,
        equal_groups: bool = False,
    ) -> None:
        check_traits(cls)
        note_definer(cls.__module__)
        cls._own_fields = declared_fields(cls, _ROLES)  # type: ignore[attr-defined]
        if results is not None:
            cls._results = declared_results(results)  # type: ignore[attr-defined]
        if effects is not None:
            cls._effects = effects
        bases = [vars(base) for base in reversed(cls.__mro__)]
        fields = {key: each for base in bases for key, each in base.get("_own_fields", {}).items()}
        cls.signature = Signature(fields, getattr(cls, "_results", Op.signature.results), equal_groups)
        if name:
            cls.op_name = name
            cls.complete_declaration()
            check_field_names(cls)
            dialect(name.partition(".")[0]).add(cls)
        cls.verifiers = tuple(base["verify"] for base in bases if "verify" in base)
        cls.__match_args__ = cls.signature.positional  # type: ignore[misc, attr-defined]
        _install_accessors(cls)

    @classmethod
    def complete_declaration(cls) -> None:
        """A dialect's chance to add to a named op's signature what it knows from elsewhere."""

    def __new__(cls, *arguments: Any, **fields: Any) -> Self:
        op = object.__new__(cls)
        op.uses, op.attributes, op.location = {}, {}, UNKNOWN
        op.operands = op.regions = op.successors = ()
        op.parent = op.previous_op = op.next_op = op.operand_sizes = op.ssa_name = op.verified_state = None
        return op

    def __init__(self, *arguments: Any, **fields: Any) -> None:
        signature = self.signature
        if len(arguments) > len(signature.positional) or (fields and not fields.keys() <= signature.fields.keys()):
            raise TypeError(f"{self.op_name} takes the fields {', '.join(signature.fields)}")
        for position, given in enumerate(arguments):
            fields[signature.positional[position]] = given
        if sketching.get():
            self.sketch = fields
            return
        for name in signature.required:
            if name not in fields:
                if name not in self.implied_attributes:
                    raise TypeError(f"{self.op_name} needs its field '{name}'")
                fields[name] = self.implied_attributes[name]
        for name in signature.attribute_names:
            if (given := fields.get(name)) is not None:
                setattr(self, name, given)
        if signature.operands:
            self.operands = tuple(map(fields.get, signature.operand_names))  # type: ignore[arg-type]
            if not (signature.fixed_operands and all(map(isinstance, self.operands, repeat(Value)))):
                self._take_operands([*map(_as_group, signature.operands, self.operands)])
        if signature.regions:
            self.set_regions(each for field in signature.regions for each in _as_group(field, fields.get(field.name)))
        if signature.successors:
            self.successors = tuple(b for field in signature.successors for b in _as_group(field, fields[field.name]))

    def _take_operands(self, groups: list[Sequence[Any]]) -> None:
        self.operands = tuple([value for group in groups for value in group])
        if not all(map(isinstance, self.operands, repeat(Value))):
            fields = [field for field, group in zip(self.signature.operands, groups, strict=True) for _ in group]
            given = zip(self.operands, fields, strict=True)
            self.operands = tuple(
                [x if isinstance(x, Value) else self.constant_operand(x, field) for x, field in given]
            )
        if self.signature.sized_operands:
            self.operand_sizes = tuple(map(len, groups))

    def constant_operand(self, numbers: Any, field: Field) -> Value:
        """The constant that a number or an array stands for, where it is given as an operand."""
        raise TypeError(f"{self.op_name} needs a value for '{field.name}', not {numbers!r:.60}")

    def sibling(self, cls: type[AnOp]) -> type[AnOp]:
        """`cls` in this op's dialect, where two dialects share their definitions."""
        return cls

    # Results

    @cached_property
    def results(self) -> tuple[Value, ...]:
        return self.typed(*self.infer_types()).results

    @cached_property
    def type(self) -> Type:
        if len(self.results) != 1:
            raise TypeError(f"{self.op_name} has {len(self.results)} results, so it is no value")
        return self.results[0].type

    def infer_types(self) -> Sequence[Type]:
        """The result types of an op that was built without them."""
        if self.signature.results:
            raise TypeError(f"{self.op_name} cannot infer its result types; give them with .typed(...)")
        return ()

    def typed(self, *types: Type) -> Self:
        """Give a new op its result types."""
        if len(types) == 1:
            self.type, self.results = types[0], (self,)
        else:
            self.results = tuple([OpResult(self, position, type) for position, type in enumerate(types)])
        return self

    @property
    def is_typed(self) -> bool:
        return "results" in vars(self)

    @property
    def result_types(self) -> tuple[Type, ...]:
        results = self.results
        return (results[0].type,) if len(results) == 1 else tuple([result.type for result in results])

    @property
    def is_unused(self) -> bool:
        return not self.uses and (len(self.results) == 1 or not any(result.uses for result in self.results))

    @property
    def defining_op(self) -> Op:
        return self

    def result_groups(self) -> list[Sequence[Value]]:
        if self.signature.fixed_results and len(self.results) == len(self.signature.results):
            return list(zip(self.results))
        sizes = getattr(self, "resultSegmentSizes", None)
        return _split(self.results, group_sizes(self.signature.results, len(self.results), "result", sizes))

    # Operands, attributes and regions

    @property
    def operand_types(self) -> tuple[Type, ...]:
        return tuple(map(type_of, self.operands))

    def operand_groups(self) -> list[Sequence[Value]]:
        if self.signature.fixed_operands and len(self.operands) == len(self.signature.operands):
            return list(zip(self.operands))
        sizes = group_sizes(self.signature.operands, len(self.operands), "operand", self.operand_sizes)
        return _split(self.operands, sizes)

    def set_operands(self, operands: Iterable[Value]) -> None:
        operands = tuple(operands)
        if self.parent:
            self._drop_uses()
        self.operands = operands
        if self.parent:
            edits.count += 1
            self._add_uses()

    def set_operand(self, position: int, value: Value) -> None:
        self.set_operands((*self.operands[:position], value, *self.operands[position + 1 :]))

    def set_regions(self, regions: Iterable[Region]) -> None:
        self.regions = tuple(regions)
        for region in self.regions:
            region.parent = self
        if self.parent:
            self.parent._listing = None

    def written_fields(self) -> dict[str, Any]:
        """The attribute fields that were given, as plain values."""
        held = vars(self)
        return {f.name: held[f.name] for f in self.signature.attributes.values() if held.get(f.name) is not None}

    def with_attributes(self, attributes: Mapping[str, Attribute]) -> Self:
        self.attributes.update(attributes)
        return self

    def at(self, location: Location) -> Self:
        self.location = location
        return self

    def side_effects(self) -> Effects:
        if self._effects is not Effects.NESTED:
            return self._effects
        nested = (op for region in self.regions for block in region.blocks for op in block)
        return max((op.side_effects() for op in nested), default=Effects.NONE)

    # The place in the program

    @property
    def parent_op(self) -> Op | None:
        return self.parent.parent_op if self.parent else None

    def ancestor(self, kind: Callable[..., T]) -> T | None:
        """The nearest op of class `kind` that holds this one."""
        op = self.parent_op
        while op and not isinstance(op, kind):  # type: ignore[arg-type]
            op = op.parent_op
        return op  # type: ignore[return-value]

    def contains(self, other: Op | None) -> bool:
        """Whether `other` is this op or lies within it."""
        while other and other is not self:
            other = other.parent_op
        return other is self

    @overload
    def walk(self) -> list[Op]: ...
    @overload
    def walk(self, kind: Callable[..., T]) -> list[T]: ...
    def walk(self, kind: Any = None) -> list[Any]:
        """This op and all within it, each before those it holds; only those of class `kind`, if given."""
        ops = [self]
        for region in self.regions:
            region._gather(ops)
        if kind is None:
            return ops
        wanted = {cls for cls in set(map(type, ops)) if issubclass(cls, kind)}
        return list(compress(ops, map(wanted.__contains__, map(type, ops)))) if wanted else []

    def move_before(self, other: Op) -> None:
        assert other.parent
        other.parent.insert(self, before=other)

    def detach(self) -> None:
        """Take the op out of its block, which makes it pending."""
        if self.parent:
            self.parent._unlink(self)
            self._drop_uses()

    def erase(self) -> None:
        if self.regions:
            for op in self.walk():
                op.detach()
        self.detach()

    def _add_uses(self) -> None:
        for operand in self.operands:
            operand.uses[self] = operand.uses.get(self, 0) + 1

    def _drop_uses(self) -> None:
        for operand in self.operands:
            operand.uses.pop(self, None)

    # Diagnostics

    def error(self, message: str) -> IRError:
        """An error to raise. `message` goes on from the op's name: "needs a rank of 4, but ..."."""
        error = IRError(f"'{self.op_name}' {message}", self.location)
        error.op = self
        return error

    def warn(self, message: str) -> None:
        report(Diagnostic("warning", f"'{self.op_name}' {message}", self.location))

    def __repr__(self) -> str:
        return f"<{self.op_name}{f' {self.ssa_name}' if self.ssa_name else ''}>"


class Block:
    def __init__(self, argument_types: Iterable[Type] = (), ops: Iterable[Op] = ()) -> None:
        self.arguments = [BlockArgument(self, type) for type in argument_types]
        self.parent: Region | None = None
        self.symbols: dict[str, Op] = {}
        """What a symbol table last found here."""
        self.first_op: Op | None = None
        self.last_op: Op | None = None
        self._listing: tuple[list[Op], list[int]] | None = None
        for op in ops:
            self.append(op)

    @property
    def parent_op(self) -> Op | None:
        return self.parent.parent if self.parent else None

    @property
    def argument_types(self) -> tuple[Type, ...]:
        return tuple([argument.type for argument in self.arguments])

    @property
    def terminator(self) -> Op:
        assert self.last_op, "the block is empty"
        return self.last_op

    @property
    def ops(self) -> list[Op]:
        return self._listed()[0].copy()

    def __iter__(self) -> Iterator[Op]:
        """The ops as they are now, so the loop may change the block."""
        return iter(self._listed()[0])

    def _listed(self) -> tuple[list[Op], list[int]]:
        """The ops, and the positions of those that have regions. Both are kept until the block changes."""
        if self._listing is None:
            ops: list[Op] = []
            holders, op = [], self.first_op
            while op is not None:
                if op.regions:
                    holders.append(len(ops))
                ops.append(op)
                op = op.next_op
            self._listing = ops, holders
        return self._listing

    def add_argument(self, type: Type, location: Location = UNKNOWN) -> BlockArgument:
        self.arguments.append(argument := BlockArgument(self, type, location))
        return argument

    def append(self, op: Op) -> None:
        self.insert(op, None)

    def insert(self, op: Op, before: Op | None) -> None:
        """Put `op` here, from wherever it is. Before None is the end."""
        if op is before:
            return
        if op.parent:
            op.parent._unlink(op)
        else:
            op._add_uses()
        edits.count += 1
        self._listing = None
        previous = before.previous_op if before else self.last_op
        op.parent, op.previous_op, op.next_op = self, previous, before
        if previous:
            previous.next_op = op
        else:
            self.first_op = op
        if before:
            before.previous_op = op
        else:
            self.last_op = op

    def _unlink(self, op: Op) -> None:
        edits.count += 1
        self._listing = None
        previous, following = op.previous_op, op.next_op
        if previous:
            previous.next_op = following
        else:
            self.first_op = following
        if following:
            following.previous_op = previous
        else:
            self.last_op = previous
        op.parent = op.previous_op = op.next_op = None


class Region:
    def __init__(self, *blocks: Block) -> None:
        self.parent: Op | None = None
        self.blocks: list[Block] = []
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        block.parent = self
        self.blocks.append(block)

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def walk(self) -> list[Op]:
        """Every op within, each before those it holds."""
        self._gather(ops := list[Op]())
        return ops

    def _gather(self, ops: list[Op]) -> None:
        for block in self.blocks:
            (listed, holders), start = block._listed(), 0
            for position in holders:
                ops += listed[start : position + 1]
                start = position + 1
                for region in listed[position].regions:
                    region._gather(ops)
            ops += listed[start:] if start else listed


_ROLES: dict[type, Role] = {Value: Role.OPERAND, Region: Role.REGION, Block: Role.SUCCESSOR}
_RESERVED = {*dir(Op), *Op.__annotations__, *Value.__annotations__}


def field_name(spelling: str) -> str:
    """The Python name of the field that the text spells so."""
    return f"{spelling}_" if spelling in _RESERVED or iskeyword(spelling) or spelling.endswith("_") else spelling


def _as_group(field: Field, given: Any) -> Sequence[Any]:
    return () if given is None else given if field.arity is Arity.VARIADIC else (given,)


def _split(members: Sequence[T], sizes: Sequence[int]) -> list[Sequence[T]]:
    remaining = iter(members)
    return [tuple(islice(remaining, size)) for size in sizes]


def from_group(field: Field, group: Sequence[Any]) -> Any:
    """What `field` reads as: the whole group if it is variadic, else its one member or None."""
    return group if field.arity is Arity.VARIADIC else group[0] if group else None


def _install_accessors(cls: type[Op]) -> None:
    signature = cls.signature
    if clashes := _RESERVED & signature.fields.keys():
        raise TypeError(f"{cls.__name__}: end the field name '{clashes.pop()}' with '_', since Op has that name")
    for field in signature.attributes.values():
        if field.default is not REQUIRED:
            setattr(cls, field.name, field.default)
    for position, field in enumerate(signature.operands):
        setattr(cls, field.name, _operand_accessor(signature, position))
    for members, fields in (("regions", signature.regions), ("successors", signature.successors)):
        for position, field in enumerate(fields):
            which = slice(position, None) if field.arity is Arity.VARIADIC else position
            setattr(cls, field.name, property(lambda op, members=members, which=which: getattr(op, members)[which]))  # type: ignore[misc]


@cache
def _operand_at(position: int) -> property:
    return property(lambda op: op.operands[position], lambda op, value: op.set_operand(position, value))


def _operand_accessor(signature: Signature, position: int) -> property:
    if signature.fixed_operands or all(field.arity is Arity.ONE for field in signature.operands[: position + 1]):
        return _operand_at(position)
    field = signature.operands[position]

    def assign(op: Op, given: Any) -> None:
        groups = op.operand_groups()
        groups[position] = _as_group(field, given)
        op.set_operands(value for group in groups for value in group)
        if signature.sized_operands:
            op.operand_sizes = tuple(map(len, groups))

    return property(lambda op: from_group(field, op.operand_groups()[position]), assign)
