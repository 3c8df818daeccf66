"""Gives tf ops the data format that is asked for, or the one that runs fastest on the module's GPUs."""

import re

from irtool.dialects import tf
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.dialects.permutation import Order, inverse, rearranged_type
from irtool.dialects.tf.base import DataFormat
from irtool.dialects.tf.layouts import HasDataFormat
from irtool.ir import Op, Value, f16, f32, i64, insert_before

_CONVOLUTIONS = (tf.Conv2D, tf.Conv2DBackpropInput, tf.Conv2DBackpropFilter)
_BATCH_NORMS = (tf.FusedBatchNormV2, tf.FusedBatchNormV3)
_ASSIGNED = (*_CONVOLUTIONS, *_BATCH_NORMS, tf.FusedBatchNormGradV3, tf.BiasAdd, tf.MaxPool)
_TENSOR_CORE_CAPABILITY = 7


def assign_formats(function: Func, forced: DataFormat | None) -> None:
    module = function.ancestor(Module)
    capabilities = _gpu_capabilities(module) if module else []
    for op in function.walk(HasDataFormat):
        wanted = (forced or _fastest_format(op, capabilities)) if isinstance(op, _ASSIGNED) else None
        if wanted and wanted != op.data_format and (order := op.order_for(wanted)):
            _permute_between_transposes(op, order)


def _permute_between_transposes(op: HasDataFormat, order: Order) -> None:
    if (frame := op.frame()) is None:
        return
    operands, forth, back = list(op.operands), tf.const(order, i64), tf.const(inverse(order), i64)
    for at in frame.operands:
        operands[at] = tf.Transpose(operands[at], forth).typed(rearranged_type(operands[at].type, order))
    moved = insert_before(op, op.permuted(order, operands))
    if "explicit_paddings" in moved.signature.fields:
        vars(moved).setdefault("explicit_paddings", ())  # upstream writes it out
    results: list[Value] = list(moved.results)
    for at in frame.results:
        results[at] = insert_before(op, tf.Transpose(results[at], back).typed(op.results[at].type))
    for old, new in zip(op.results, results, strict=True):
        old.replace_uses(new)
    op.erase()


def _fastest_format(op: HasDataFormat, capabilities: list[int]) -> DataFormat | None:
    """Tensor cores work on f16 with the channels last. Most other cuDNN kernels want them first."""
    if not capabilities or not _may_run_on_gpu(op) or (isinstance(op, _BATCH_NORMS) and not op.is_training):
        return None
    if isinstance(op, tf.BiasAdd | tf.MaxPool):
        return DataFormat.NHWC if isinstance(op, tf.BiasAdd) else DataFormat.NCHW
    element = op.operands[op.layout_operands[0]].type.element
    if element is f16 and min(capabilities) >= _TENSOR_CORE_CAPABILITY:
        return DataFormat.NHWC
    if not isinstance(op, tf.Conv2D):
        return DataFormat.NCHW
    if element not in (f16, f32) or (filter := op.filter.type.shape) is None:
        return None
    is_matrix_product = {*filter[:2], *op.strides, *op.dilations} == {1}
    return DataFormat.NHWC if is_matrix_product else DataFormat.NCHW


def _gpu_capabilities(module: Module) -> list[int]:
    """The major compute capability of each GPU, or 0 where it is not given."""
    devices = module.attributes.get("tf.devices", ())
    if not isinstance(devices, dict | tuple) or not all(isinstance(name, str) for name in devices):
        raise module.error("needs 'tf.devices' to be an array of device names, or a dictionary with them as keys")
    details = [str(devices[name]) if isinstance(devices, dict) else "" for name in devices if _is_gpu(name)]
    return [int(found[1]) if (found := re.search(r"cc_major\s*=\s*(\d+)", each)) else 0 for each in details]


def _is_gpu(device: str) -> bool:
    return bool(re.search(r"/(device:GPU|GPU|gpu)(:|/|$)", device))


def _may_run_on_gpu(op: Op) -> bool:
    """It may unless it is placed on another kind of device."""
    device = str(op.attributes.get("device", ""))
    return _is_gpu(device) or not re.search(r"/(device:\w|CPU|cpu)", device)
