"""The StableHLO operators. Most options are attributes of the same name; regions are subgraphs."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.errors import Error
from irtool.formats.tflite import flex
from irtool.formats.tflite.operators import Functions, Subgraphs
from irtool.formats.tflite.schema import case_name, case_number, listed, snake_case
from irtool.ir import Op, Region, SymbolRef, Type, Value, create, place
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.signature import REQUIRED

_KEYWORDS = {
    "comparisonDirection": ("StablehloComparisonDirection", "STABLEHLO_COMPARISON_DIRECTION_", hlo.ComparisonDirection),
    "compareType": ("StablehloComparisonType", "STABLEHLO_COMPARISON_TYPE_", hlo.ComparisonType),
    "algorithm": ("RngAlgorithm", "", hlo.RngAlgorithm),
    "precisionConfig": ("StablehloPrecisionConfig", "", hlo.Precision),
}
_RESPELLED = {"FLOAT_TOTAL_ORDER": "TOTALORDER", "THREEFRY": "THREE_FRY"}
_RENAMED = {"algorithm": "rng_algorithm"}
# What each member of an attribute is where the text leaves it out. The file always lists them.
_NEUTRAL = {
    **dict.fromkeys(("window_strides", "base_dilations", "window_dilations", "lhs_dilation", "rhs_dilation"), 1),
    "padding": (0, 0),
    "window_reversal": False,
    "precision_config": hlo.Precision.DEFAULT,
}
_DIMENSIONS: dict[str, tuple[str, Any]] = {
    "stablehlo.dot_general": ("dot_dimension_numbers", hlo.DotDimensions),
    "stablehlo.gather": ("dimension_numbers", hlo.GatherDimensions),
    "stablehlo.scatter": ("scatter_dimension_numbers", hlo.ScatterDimensions),
}
_CONVOLUTION_AXES = {
    "input": {"b": "Batch", "f": "Feature"},
    "kernel": {"i": "InputFeature", "o": "OutputFeature"},
    "output": {"b": "Batch", "f": "Feature"},
}


def to_op(cls: type[Op], options: Any, operands: Sequence[Value], types: Sequence[Type], functions: Functions) -> Op:
    given, regions = dict[str, Any](), list[Region]()
    for option, value in vars(options).items() if options else ():
        if option == "decompositionSubgraphIndex":
            given["decomposition"] = functions.function(value).reference
        elif "SubgraphInd" in option:
            regions += [
                _returning(functions.body(each)) for each in ([value] if isinstance(value, int) else listed(value))
            ]
        elif option == "calledComputations":
            given["called_computations"] = tuple(functions.function(each).reference for each in listed(value))
        elif option == "compositeAttributes":
            given["composite_attributes"] = flex.decode(bytes(listed(value)))
        else:
            given[_RENAMED.get(option) or snake_case(option)] = _plain(option, value)
    if cls.op_name in _DIMENSIONS:
        name, kind = _DIMENSIONS[cls.op_name]
        given[name] = kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
    elif cls is hlo.Convolution:
        given["dimension_numbers"] = _convolution_dimensions(options)
    attributes = {
        name: field.kind.wrap(given[name])
        for name, field in cls.signature.attributes.items()
        if name in given and (field.default is REQUIRED or not _is_default(name, given[name], field.default))
    }
    return create(cls.op_name, operands, types, attributes, regions)


def _is_default(name: str, value: Any, default: Any) -> bool:
    return value in ((), "", {}, default) or (name in _NEUTRAL and set(value) == {_NEUTRAL[name]})


def _plain(option: str, value: Any) -> Any:
    if option in _KEYWORDS:
        enumeration, prefix, keyword = _KEYWORDS[option]
        names = [
            case_name(enumeration, each).removeprefix(prefix)
            for each in ([value] if isinstance(value, int) else listed(value))
        ]
        cases = tuple(keyword(_RESPELLED.get(name, name)) for name in names)
        return cases[0] if isinstance(value, int) else cases
    if option in ("name", "callTargetName", "backendConfig"):
        return from_bytes(value or b"")
    if option == "padding":
        return tuple(zip(listed(value)[::2], listed(value)[1::2], strict=False))
    return value if isinstance(value, int) else tuple(listed(value))


def _convolution_dimensions(options: Any) -> hlo.ConvDimensions:
    layouts = []
    for role, named in _CONVOLUTION_AXES.items():
        axes = {axis: str(number) for number, axis in enumerate(listed(getattr(options, f"{role}SpatialDimensions")))}
        axes |= {getattr(options, f"{role}{name}Dimension"): label for label, name in named.items()}
        layouts.append("".join(axes.get(axis, "?") for axis in range(len(axes))))
    try:
        return hlo.ConvDimensions(*layouts)
    except ValueError as error:
        raise Error(str(error)) from None


def _returning(region: Region) -> Region:
    end = region.entry.terminator
    place([create("stablehlo.return", end.operands)], region.entry, location=end.location)
    end.erase()
    return region


def fill_options(options: Any, op: Any, subgraphs: Subgraphs) -> None:
    given = {name: getattr(op, field.name) for name, field in op.signature.attributes.items()}
    if op.op_name in _DIMENSIONS:
        given |= vars(given.pop(_DIMENSIONS[op.op_name][0]))
    elif isinstance(op, hlo.Convolution):
        given |= _convolution_options(given.pop("dimension_numbers"))
    axes = len(given.get("window_dimensions") or given.get("input_spatial_dimensions") or ())
    for name in given.keys() & _NEUTRAL.keys():
        given[name] = given[name] or (_NEUTRAL[name],) * (2 if name == "precision_config" else axes)
    regions = (subgraphs.of_region(region, region.entry.arguments, "body") for region in op.regions)
    for option in vars(options) if options else ():
        value = given.pop(_RENAMED.get(option) or snake_case(option), None)
        if option == "decompositionSubgraphIndex":
            value = subgraphs.of_function(given.pop("decomposition"), op)
        elif "SubgraphInd" in option:
            value = next(regions) if option.endswith("Index") else list(regions)
        elif option == "compositeAttributes":
            value = np.frombuffer(flex.encode(value), np.uint8)
        if value is not None and (option, value) != ("calledComputations", ()):
            setattr(options, option, _stored(option, value, lambda reference: subgraphs.of_function(reference, op)))
    for name in (name for name, value in given.items() if value):
        raise Error(f"the format has no place for its '{name}'")


def _stored(option: str, value: Any, number_of: Callable[[SymbolRef], int]) -> Any:
    if isinstance(value, tuple):
        members = [member for pair in value for member in pair] if option == "padding" else value
        return [_stored(option, each, number_of) for each in members]
    if option in _KEYWORDS:
        enumeration, prefix, _ = _KEYWORDS[option]
        return case_number(enumeration, prefix + next((a for a, b in _RESPELLED.items() if b == value), value))
    if not isinstance(value, str | SymbolRef | int | list | np.ndarray):
        raise Error(f"the format has no place for such a '{snake_case(option)}'")
    return to_bytes(value) if isinstance(value, str) else number_of(value) if isinstance(value, SymbolRef) else value


def _convolution_options(dimensions: hlo.ConvDimensions) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for role, named in _CONVOLUTION_AXES.items():
        layout = getattr(dimensions, role)
        options[f"{role}_spatial_dimensions"] = tuple(map(layout.index, dimensions.spatial))
        options |= {snake_case(f"{role}{name}Dimension"): layout.index(label) for label, name in named.items()}
    return options
