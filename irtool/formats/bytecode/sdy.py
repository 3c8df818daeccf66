"""How the sdy dialect encodes its attributes, which JAX leaves on some ops even for one device. They become text."""

from collections.abc import Callable

from irtool.formats.bytecode.entries import Decoders, Fields
from irtool.ir import OpaqueAttr, SymbolRef, quote

_FACTORS = "ijklmnopqrstuvwxyz"
_FACTOR_KINDS = ("reduction", "need_replication", "permutation", "blocked_propagation")


def _inside(attribute: object) -> str:
    return str(attribute).partition("<")[2][:-1]


def _part(fields: Fields) -> str:
    return _inside(fields.attribute(OpaqueAttr))


def _parts(fields: Fields) -> str:
    return ", ".join(fields.many(lambda: _part(fields)))


def _mesh(fields: Fields) -> str:
    axes, devices = _parts(fields), fields.numbers()
    return f"[{axes}]" + (f", device_ids={list(devices)}" if devices else "")


def _axis(fields: Fields) -> str:
    name, sub_axis = quote(fields.string()), fields.optional()
    return name if sub_axis is None else f"{name}:{_inside(sub_axis)}"


def _dimension_sharding(fields: Fields) -> str:
    axes, is_closed, (priority, has_priority) = _parts(fields), fields.byte(), fields.flagged()
    return "{" + ", ".join(filter(None, [axes, "" if is_closed else "?"])) + "}" + f"p{priority}" * has_priority


def _sharding(fields: Fields, *kinds: str) -> str:
    mesh, dimensions = fields.attribute(), _parts(fields)
    rest = "".join(f", {kind}={{{axes}}}" for kind in kinds if (axes := _parts(fields)))
    return f"{mesh if isinstance(mesh, SymbolRef) else f'mesh<{_inside(mesh)}>'}, [{dimensions}]{rest}"


def _factor(number: int) -> str:
    return _FACTORS[number] if 0 <= number < len(_FACTORS) else f"z_{number - len(_FACTORS) + 1}"


def _rule(fields: Fields) -> str:
    sizes = ", ".join(f"{_factor(number)}={size}" for number, size in enumerate(fields.numbers()))
    text = f"({_parts(fields)})->({_parts(fields)})" + (sizes and f" {{{sizes}}}")
    for kind in _FACTOR_KINDS:
        if factors := ", ".join(map(_factor, fields.numbers())):
            text += f" {kind}={{{factors}}}"
    return text + (", custom" if fields.byte() else "")


def _named(name: str, body: Callable[[Fields], str]) -> Callable[[Fields], OpaqueAttr]:
    return lambda fields: OpaqueAttr(f"#sdy{name}<{body(fields)}>")


ATTRIBUTES: Decoders = {
    0: _named("", lambda fields: f"manual_axes{{{', '.join(map(quote, fields.many(fields.name)))}}}"),
    1: _named(".mesh_axis", lambda fields: f"{quote(fields.string())}={fields.signed()}"),
    2: _named(".mesh", _mesh),
    3: _named(".sub_axis_info", lambda fields: f"({fields.signed()}){fields.signed()}"),
    4: _named(".axis_ref", _axis),
    5: _named(".dimension_sharding", _dimension_sharding),
    6: _named(".sharding", lambda fields: _sharding(fields, "replicated")),
    7: _named(".sharding_per_value", lambda fields: f"[{', '.join(fields.many(lambda: f'<{_part(fields)}>'))}]"),
    8: _named(".dim_mapping", lambda fields: "".join(map(_factor, fields.numbers())) or "*"),
    9: _named(".tensor_mapping", lambda fields: f"[{_parts(fields)}]"),
    10: _named(".op_sharding_rule", _rule),
    15: _named(".sharding", lambda fields: _sharding(fields, "replicated", "unreduced")),
}
