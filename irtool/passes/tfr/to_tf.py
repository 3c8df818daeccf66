"""All the way from composite ops to a program without tfr."""

from pathlib import Path

from irtool.dialects import tfr
from irtool.dialects.func import Func
from irtool.errors import counted
from irtool.ir import Op
from irtool.passes.tfr.decompose import decompose_function
from irtool.passes.tfr.expansion import expand
from irtool.passes.tfr.library import Library
from irtool.passes.tfr.raise_to_tf import raise_call
from irtool.rewrite import ints, register_pass
from irtool.rules.tfr import pass_through_storage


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


def _obstacle(op: Op, library: Library) -> str:
    match op:
        case tfr.Call(callee=callee) if not library.declaration(callee.name):
            return f"calls {callee}, which is neither composed, declared as {callee}_, nor one of TensorFlow's ops"
        case tfr.GetElement(sequence=tfr.BuildList(members=members) | tfr.Constant(value=tuple() as members)) if (
            position := ints(op.position)
        ):
            return f"asks for position {position[0]} in a list of {counted(len(members), 'member')}"
    return "cannot be resolved: it depends on more than the attributes and element types of the composite op"
