"""All the way from composite ops to a program without tfr."""

from pathlib import Path

from irtool.dialects import tfr
from irtool.dialects.func import Func
from irtool.dialects.quant import StorageCast
from irtool.dialects.quant.types import StoredType
from irtool.errors import counted
from irtool.ir import Op, TensorType, Value
from irtool.passes.tfr.decompose import decompose_function
from irtool.passes.tfr.expansion import expand
from irtool.passes.tfr.library import Library
from irtool.passes.tfr.raise_to_tf import raise_call, stored
from irtool.rewrite import ints, register_pass, rule
from irtool.rules.canonical.tfr.casts import builtin_tensor


@register_pass("tfr-to-tf")
def to_tf(root: Op, *, library: tuple[Path, ...] = ()) -> None:
    """Run tfr-decompose and tfr-raise-to-tf, and erase the compositions. Any tfr op that is left is an error."""
    found = Library(root, library)
    for function in root.walk(Func):
        lower_function(function, found)
    for composition in root.walk(tfr.Func):
        composition.erase()


def lower_function(function: Func, library: Library) -> None:
    decompose_function(function, library)
    expand(function, library, raise_call.given(library=library), pass_through_storage)
    left = [op for op in function.walk() if op.op_name.startswith("tfr.")]
    for op in [each for each in left if not isinstance(each, tfr.Cast | tfr.Constant | tfr.BuildList)] or left:
        raise op.error(_obstacle(op, library))


@rule
def pass_through_storage(op: tfr.Cast) -> Value | None:
    """cast(cast(x)) -> scast(cast(cast(scast(x)))), with a scast on each side that is quantized"""
    x, element = builtin_tensor(op.arg), op.type.element
    if x is None or not isinstance(op.type, TensorType):
        return None
    if isinstance(element, StoredType):
        return StorageCast(tfr.Cast(op.arg).typed(op.type.with_element(element.storage)))
    return tfr.Cast(tfr.Cast(stored(x)).typed(tfr.tensor)) if isinstance(x.type.element, StoredType) else None


def _obstacle(op: Op, library: Library) -> str:
    match op:
        case tfr.Call(callee=callee) if not library.declaration(callee.name):
            return f"calls {callee}, which is neither composed, declared as {callee}_, nor one of TensorFlow's ops"
        case tfr.GetElement(sequence=tfr.BuildList(members=members) | tfr.Constant(value=tuple() as members)) if (
            position := ints(op.position)
        ):
            return f"asks for position {position[0]} in a list of {counted(len(members), 'member')}"
    return "cannot be resolved: it depends on more than the attributes and element types of the composite op"
