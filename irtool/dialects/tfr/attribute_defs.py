"""The definition of an attribute, such as `padding: {"SAME", "VALID"} = "SAME"`, and the values that it takes."""

import ast
import re
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import irtool.lazy_numpy as np
from irtool import ir
from irtool.dialects import tf_type
from irtool.dialects.tfr.types import attr
from irtool.errors import Error, did_you_mean
from irtool.ir import Attribute, Type, kinds
from irtool.ir.types import element_of_dtype
from irtool.records import record

_REAL: dict[str, Type] = {
    **{f"{sign}int{width}": ir.IntegerType(width, sign) for sign in ("", "u") for width in (8, 16, 32, 64)},
    "half": ir.f16,
    "float16": ir.f16,
    "bfloat16": ir.bf16,
    "float": ir.f32,
    "float32": ir.f32,
    "double": ir.f64,
    "float64": ir.f64,
}
_QUANTIZED = {name: getattr(tf_type, name) for name in ("qint8", "quint8", "qint16", "quint16", "qint32")}
_NUMBERS = _REAL | _QUANTIZED | {"complex64": ir.complex64, "complex128": ir.complex128}
ELEMENTS = _NUMBERS | {
    "bool": ir.i1,
    "string": tf_type.string,
    "resource": tf_type.resource,
    "variant": tf_type.variant,
}
_FAMILIES = {"numbertype": _NUMBERS, "realnumbertype": _REAL, "quantizedtype": _QUANTIZED}

_SCALARS: dict[str, Type] = {"int": ir.i64, "float": ir.f32, "bool": ir.i1}
_KINDS = {
    "int": kinds.integer(ir.i64),
    "float": kinds.floating(ir.f32),
    "bool": kinds.instance_of(bool),
    "string": kinds.instance_of(str),
    "type": kinds.Kind("a type", lambda attribute: isinstance(attribute, Type)),
    "shape": kinds.Kind("a shape", lambda attribute: isinstance(attribute, tf_type.ShapeAttr)),
    "tensor": kinds.Kind("a tensor", lambda attribute: isinstance(attribute, ir.Elements)),
    "func": kinds.Kind("a function", lambda attribute: isinstance(attribute, ir.SymbolRef | tf_type.FuncAttr)),
}
_DEFINITION = re.compile(
    r"""\s*(?P<name>[A-Za-z_]\w*)\s*:\s*(?P<list>list\s*\()?\s*(?P<kind>\w+|\{(?:"[^"]*"|'[^']*'|[^{}"'])*\})\s*"""
    r"(?(list)\))\s*(?:>=\s*(?P<least>-?\d+)\s*)?(?:=\s*(?P<default>.+?)\s*)?",
    re.ASCII,
)
_WORDS = {"true": True, "false": False, "inf": np.inf} | {f"dt_{name}": type for name, type in ELEMENTS.items()}


@record
class AttributeDef:
    name: str
    kind: str
    """Of the attribute, or of each member of a list."""
    is_list: bool = False
    choices: tuple[Any, ...] = ()
    least: int | None = None
    """Of an integer, or of the length of a list."""
    default: Any = None

    @property
    def member_type(self) -> Type:
        return _SCALARS.get(self.kind, attr)

    @property
    def type(self) -> Type:
        """Of the value that stands for it in a composition."""
        return attr if self.is_list else self.member_type

    @property
    def field_kind(self) -> kinds.Kind:
        kind, least = _KINDS[self.kind], self.least
        if self.choices:
            listed = ", ".join(map(ir.Speller().attribute, self.choices))
            kind = kind.where(f"that is one of {listed}", self.choices.__contains__)
        if self.is_list:
            kind = kinds.array_of(kind)
            return kind.where(f"with a length of at least {least}", lambda held: len(held) >= least) if least else kind
        return kind if least is None else kind.where(f"of at least {least}", lambda held: held >= least)

    @property
    def plain_default(self) -> Any:
        """The default as Python code sees it."""
        if self.kind == "type" and not self.is_list and self.default in _REAL.values():
            return self.default.dtype
        plain = self.field_kind.unwrap(self.default)
        return list(plain) if self.is_list else plain

    def wrap(self, value: Any) -> Attribute:
        """The attribute for a Python value."""
        try:
            wrapped = self._member(value) if not self.is_list else tuple(map(self._member, _members(value)))
        except (TypeError, ValueError):
            wrapped = None
        if wrapped is None or not self.field_kind.accepts(wrapped):
            raise Error(f"'{self.name}' must be {self.field_kind.description}, not {value!r}")
        return wrapped

    def _member(self, value: Any) -> Any:
        match self.kind, value:
            case ("int", Integral()) | ("float", Real()) if not isinstance(value, bool):
                return as_attribute(value if self.kind == "int" else float(value))
            case "shape", None | list() | tuple():
                return tf_type.ShapeAttr(None if value is None else tuple(None if d == -1 else d for d in value))
            case "tensor", _ if not isinstance(value, ir.Elements):
                return ir.DenseElements.of(value)
        return as_attribute(value)


def as_attribute(value: Any) -> Attribute:
    """Integers are i64 and floats f32, as in TensorFlow. Raises TypeError for a value that no attribute stands for."""
    match value:
        case bool() | str() | Type() | ir.Attr():
            return value
        case np.generic() | np.ndarray():
            return as_attribute(value.tolist())
        case int() if -(1 << 63) <= value < 1 << 63:
            return ir.IntegerAttr(value)
        case float():
            return _KINDS["float"].wrap(value)
        case list() | tuple():
            return tuple(map(as_attribute, value))
        case np.dtype() | type():
            return element_of_dtype(np.dtype(value))
    raise TypeError(f"no attribute stands for {value!r}")


def read_attribute(text: str) -> AttributeDef:
    if not (found := _DEFINITION.fullmatch(text)):
        raise Error(f"cannot read '{text}'; an attribute is like 'axis: int = 0' or 'mode: {{\"A\", \"B\"}}'")
    kind, choices = _read_kind(found["kind"], text)
    least = None if found["least"] is None else int(found["least"])
    if least is not None and kind != "int" and not found["list"]:
        raise Error(f"in '{text}', only an integer or a list can have a minimum")
    definition = AttributeDef(found["name"], kind, bool(found["list"]), choices, least)
    if found["default"] is None:
        return definition
    return replace(definition, default=definition.wrap(_read_literal(found["default"], text)))


def _read_kind(word: str, text: str) -> tuple[str, tuple[Any, ...]]:
    if word in _KINDS:
        return word, ()
    if "'" in word or '"' in word:
        return "string", tuple(_read_literal(f"[{word[1:-1]}]", text))
    types: list[Type] = []
    for name in map(str.strip, word.strip("{}").split(",")):
        known = [*_FAMILIES, *(ELEMENTS if word.startswith("{") else _KINDS)]
        if name not in known:
            raise Error(f"in '{text}', '{name}' is no type{did_you_mean(name, known)}")
        types += _FAMILIES[name].values() if name in _FAMILIES else [ELEMENTS[name]]
    return "type", tuple(dict.fromkeys(types))


def _read_literal(literal: str, text: str) -> Any:
    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=word):
                return _WORDS[word.lower()]
            case ast.List(elts=members):
                return list(map(value_of, members))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value_of(operand)
        return ast.literal_eval(node)

    try:
        return value_of(ast.parse(literal, mode="eval").body)
    except (SyntaxError, ValueError, KeyError, TypeError):
        raise Error(f"in '{text}', cannot read the value {literal}") from None


def _members(value: Any) -> Any:
    if not isinstance(value, list | tuple | np.ndarray):
        raise TypeError
    return value
