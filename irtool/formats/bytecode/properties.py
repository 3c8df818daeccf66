"""An op's own attributes. A writer that knows the op lists them without names, in the order of the alphabet.

The names come from irtool's class for the op. Upstream adds attributes from time to time without marking the file,
so the number of entries tells which it had.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from irtool.formats.bytecode.container import Since
from irtool.formats.bytecode.entries import Fields
from irtool.ir import DenseArray, OpaqueAttr, i32, op_class
from irtool.ir.signature import REQUIRED

Layout = dict[str, bool]
"""For each attribute, whether it is required."""

DEFAULT_ACCURACY = OpaqueAttr("#stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<DEFAULT>>")
TAKE_ACCURACY = (
    *("cbrt", "cosine", "exponential", "exponential_minus_one", "log", "log_plus_one"),
    *("logistic", "rsqrt", "sine", "sqrt", "tan", "tanh"),
)
_SEGMENT_SIZES = ("operandSegmentSizes", "resultSegmentSizes")
_CALL = ("no_inline", "arg_attrs res_attrs")
_LATECOMERS: dict[str, tuple[str, ...]] = {
    "func.func": ("no_inline",),
    "func.call": _CALL,
    "func.call_indirect": _CALL[1:],
    "chlo.top_k": ("is_stable",),
    "cf.cond_br": ("branch_weights",),
    "sdy.mesh": ("sym_visibility",),
    "scf.for": ("unsignedCmp",),
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"), ("isExact",)),
    **dict.fromkeys(("arith.extui", "arith.uitofp"), ("nonNeg",)),
    **dict.fromkeys(("arith.addf", "arith.subf", "arith.mulf", "arith.divf"), ("roundingmode",)),
    "arith.extf": ("fastmath",),
    "arith.truncf": ("roundingmode", "fastmath"),
    "arith.trunci": ("overflowFlags",),
    **{f"stablehlo.{name}": ("result_accuracy",) for name in TAKE_ACCURACY},
    "stablehlo.collective_broadcast": ("has_dynamic_root",),
    "stablehlo.custom_call": ("result_tilings",),
    "stablehlo.dot_general": ("algorithm",),
    "stablehlo.send": ("source_target_pairs",),
    "stablehlo.recv": ("source_target_pairs",),
}
"""The optional attributes that older writers lack, in the order of their coming."""

_OPTIONAL_UPSTREAM = {"tfl.reduce_all": "keep_dims", "tfl.reduce_any": "keep_dims", "shape.broadcast": "error"}


@cache
def _layouts(name: str) -> list[Layout]:
    if (cls := op_class(name)) is None:
        return []
    steps = [step.split() for step in _LATECOMERS.get(name, ())]
    layout = {key: field.default is REQUIRED for key, field in cls.signature.attributes.items()}
    layout = {key: required for key, required in layout.items() if not any(key in step for step in steps)}
    layout |= {key: True for key in _SEGMENT_SIZES if key in layout or (key[0] == "o" and cls.signature.sized_operands)}
    layouts = [layout | ({_OPTIONAL_UPSTREAM[name]: False} if name in _OPTIONAL_UPSTREAM else {})]
    for step in steps:
        layouts.append(layouts[-1] | dict.fromkeys(step, False))
    return [dict(sorted(each.items())) for each in reversed(layouts)]


def read_properties(fields: Fields, name: str, layouts: list[Layout] | None = None) -> dict[str, Any]:
    start, fault = fields.at, "it does not know the op"
    for layout in _layouts(name) if layouts is None else layouts:
        fields.at = start
        if _fits(fields, layout):
            fields.at = start
            return {key: value for key, value in _entries(fields, layout) if value is not None}
        fault = "they are not those that it knows"
    advice = "give it the program as text, or as bytecode of version 4"
    raise ValueError(f"irtool cannot name the attributes of '{name}', since {fault}; {advice}")


def _split(fields: Fields, layout: Layout) -> tuple[Layout, list[str]]:
    """The attributes, and the segment sizes that follow them as plain numbers."""
    native = [key for key in layout if key in _SEGMENT_SIZES and fields.container.version >= Since.NATIVE_SEGMENT_SIZES]
    return {key: required for key, required in layout.items() if key not in native}, native


def _fits(fields: Fields, layout: Layout) -> bool:
    attributes, native = _split(fields, layout)
    try:
        numbers = fields.many(fields.number, len(attributes))
        fields.many(lambda: _sizes(fields), len(native))
    except ValueError:
        return False
    # An optional attribute is 0 where absent, and odd otherwise.
    return fields.is_done and all(
        required or n % 2 or not n for required, n in zip(attributes.values(), numbers, strict=True)
    )


def _entries(fields: Fields, layout: Layout) -> Iterator[tuple[str, Any]]:
    attributes, native = _split(fields, layout)
    for key, required in attributes.items():
        yield key, fields.attribute() if required else fields.optional()
    for key in native:
        yield key, DenseArray(i32, _sizes(fields))


def _sizes(fields: Fields) -> tuple[int, ...]:
    """A sparse list packs each entry that is not zero with its position."""
    count, is_sparse = fields.flagged()
    if not is_sparse or not count:
        return fields.many(fields.number, count)
    width = fields.pick(range(9), "width")
    entries = dict(divmod(packed, 1 << width)[::-1] for packed in fields.many(fields.number, count))
    return tuple(entries.get(position, 0) for position in range(max(entries) + 1))
