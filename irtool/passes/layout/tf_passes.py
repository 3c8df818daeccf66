"""The layout passes on tf ops."""

from irtool.dialects.func import Func
from irtool.dialects.tf.base import DataFormat
from irtool.passes.layout import motion
from irtool.passes.layout.assignment import assign_formats
from irtool.passes.layout.motion import Direction
from irtool.rewrite import register_pass


@register_pass("tf-layout-assignment")
def assign_layouts(function: Func, *, force_data_format: DataFormat | None = None) -> None:
    """Put convolutions, batch norms, biases and max pools into another data format, between transposes.

    Unless one is forced, it is the format that runs fastest on the GPUs in the module's `tf.devices`.
    """
    assign_formats(function, force_data_format)


@register_pass("tf-move-transposes")
def move_transposes(
    function: Func, *, direction: Direction = Direction.BEGIN, fold_transpose_in_ops: bool = True
) -> None:
    """Move transposes toward the beginning or the end of the function, and remove those that cancel.

    They pass Add, AddV2, Relu and Tanh. Toward the end, `fold-transpose-in-ops` also lets them pass pads, means, max
    pools and batch norms.
    """
    motion.move_transposes(function, direction, into_ops=fold_transpose_in_ops)


@register_pass("tf-layout-optimization")
def optimize_layouts(
    function: Func, *, force_data_format: DataFormat | None = None, skip_fold_transpose_in_ops: bool = False
) -> None:
    """Assign data formats, then move the transposes toward the beginning and toward the end, so that most cancel."""
    assign_formats(function, force_data_format)
    for direction in Direction:
        motion.move_transposes(function, direction, into_ops=not skip_fold_transpose_in_ops)
