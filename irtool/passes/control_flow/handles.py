"""Passes after which it is plain which variable or table each op uses."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf, tf_type
from irtool.dialects.func import Func
from irtool.dialects.tfr.op_defs import registered_op
from irtool.ir import Op, TensorType, Value, all_attributes, create, insert_before
from irtool.rewrite import register_pass
from irtool.rules.build.regions import carried, with_state, without_passed_through

_SCATTERS = [
    *(f"Scatter{how}" for how in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")),
    *(f"ScatterNd{how}" for how in ("Update", "Add", "Sub")),
]
_ON_RESOURCES = {
    **{f"tf.{name}": f"tf.{name}VariableOp" for name in ("Assign", "AssignAdd", "AssignSub")},
    **{f"tf.{name}": f"tf.Resource{name}" for name in (*_SCATTERS, "StridedSliceAssign")},
    "tf.IsVariableInitialized": "tf.VarIsInitializedOp",
}


@register_pass("tf-references-to-resources")
def references_to_resources(function: Func) -> None:
    """Replace each TensorFlow 1 variable that has a `shared_name` with a resource, outside the executor's graphs.

    As in TensorFlow, a tf.Identity of such a variable is no copy: each op reads what the variable holds when it runs.
    """
    handles: dict[Value, Value] = {}
    replaced: list[Op] = []
    for op in function.body.walk():
        attributes = all_attributes(op) if op.op_name in ("tf.Variable", "tf.VariableV2") else {}
        handle = handles.get(op.operands[0]) if op.operands else None
        if name := attributes.get("shared_name"):
            type = TensorType((), tf_type.ResourceType((tf_type.without_ref(op.type),)))
            made = create(
                "tf.VarHandleOp", (), [type], {"container": attributes.get("container", ""), "shared_name": name}
            )
            handles[op] = insert_before(op, made)
        elif handle and op.op_name in ("tf.Identity", "tf.RefIdentity"):
            handles[op] = handle
        elif handle and op.op_name in _ON_RESOURCES:
            _update_resource(op, handle, handles)
        else:
            if handle and (definition := registered_op(op.op_name.removeprefix("tf."))) and definition.has_references:
                raise op.error("changes a TensorFlow 1 variable in a way that irtool does not know")
            op.set_operands(_read(op.operands, handles, op))
            continue
        replaced.append(op)
    for op in replaced:
        op.erase()


def _update_resource(op: Any, handle: Value, handles: dict[Value, Value]) -> None:
    """An op that changes a variable also gives it."""
    is_check = op.op_name == "tf.IsVariableInitialized"
    masks = {name: value for name, value in all_attributes(op).items() if name.endswith("_mask")}
    operands = [handle, *_read(op.operands[1:], handles, op)]
    new = insert_before(op, create(_ON_RESOURCES[op.op_name], operands, op.result_types * is_check, masks))
    if is_check:
        op.replace_uses(new)
    else:
        handles[op] = handle


def _read(values: Sequence[Value], handles: dict[Value, Value], user: Op) -> list[Value]:
    def read(value: Value) -> Value:
        return insert_before(user, tf.ReadVariableOp(handles[value]).typed(tf_type.without_ref(value.type)))

    return [read(each) if each in handles else each for each in values]


@register_pass("tf-forward-handles")
def forward_handles(function: Func) -> None:
    """Let each op use a resource's handle itself, not as an identity, a cast, a loop or a branch hands it on."""
    for op in function.body.walk():
        if isinstance(op, tf.Identity | tf.IdentityN | tf.Cast) and any(map(_is_handle, op.results)):
            _substitute(op, op.operands)
    for op in reversed(function.body.walk()):
        if isinstance(op, tf.WhileRegion):
            _capture_handles(op)
        elif isinstance(op, tf.IfRegion | tf.CaseRegion):
            for result, yielded in zip(op.results, op.regions[0].entry.terminator.operands, strict=True):
                if _is_handle(result) and all(yielded in each.entry.terminator.operands for each in op.regions):
                    result.type = yielded.type
            if results := without_passed_through(op, _is_handle):
                _substitute(op, results)


def _is_handle(value: Value) -> bool:
    return isinstance(value.type.element, tf_type.ResourceType)


def _substitute(op: Op, values: Sequence[Value]) -> None:
    for old, new in zip(op.results, values, strict=True):
        old.replace_uses(new)
    op.erase()


def _capture_handles(loop: tf.WhileRegion) -> None:
    state, kept = carried(loop), []
    for position, each in enumerate(state):
        if _is_handle(each.initial) and each.yielded in (each.argument, each.initial):
            for alias in (each.tested, each.argument, loop.results[position]):
                alias.replace_uses(each.initial)
        else:
            kept.append(position)
    if len(kept) < len(state) and len(loop.cond.entry.terminator.operands) == 1:
        _substitute(loop, with_state(loop, kept))
