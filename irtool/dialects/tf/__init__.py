"""TensorFlow's ops. Those that no class here declares are made from their row of the table on first need."""

from typing import Any

from irtool.dialects.tf.activations import *
from irtool.dialects.tf.audio import *
from irtool.dialects.tf.base import TFOp, define_op
from irtool.dialects.tf.casts import *
from irtool.dialects.tf.control_flow import *
from irtool.dialects.tf.convolutions import *
from irtool.dialects.tf.data import *
from irtool.dialects.tf.detection import *
from irtool.dialects.tf.devices import *
from irtool.dialects.tf.diagonals import *
from irtool.dialects.tf.elementwise import *
from irtool.dialects.tf.fused import *
from irtool.dialects.tf.images import *
from irtool.dialects.tf.indexing import *
from irtool.dialects.tf.linear_algebra import *
from irtool.dialects.tf.lists import *
from irtool.dialects.tf.matrices import *
from irtool.dialects.tf.normalization import *
from irtool.dialects.tf.pooling import *
from irtool.dialects.tf.quantization import *
from irtool.dialects.tf.random import *
from irtool.dialects.tf.reductions import *
from irtool.dialects.tf.segments import *
from irtool.dialects.tf.selection import *
from irtool.dialects.tf.shaping import *
from irtool.dialects.tf.slicing import *
from irtool.dialects.tf.state import *
from irtool.dialects.tf.table import rows
from irtool.dialects.tf.tensor_arrays import *
from irtool.dialects.tf.tiling import *
from irtool.dialects.tf.uniform import *
from irtool.dialects.tf.values import *
from irtool.dialects.tf.xla import *
from irtool.dialects.tf.xla_windows import *
from irtool.ir import dialect, op_class

__all__ = ["TFOp"]

dialect("tf").define_op = define_op
dialect("tf").table_names = rows


def __getattr__(name: str) -> Any:
    if (found := op_class(f"tf.{name}")) is None:
        raise AttributeError(f"the tf dialect has no op '{name}'")
    return found
