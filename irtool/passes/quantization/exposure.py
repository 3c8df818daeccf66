"""Gives a float model's weights the plain form in which the quantizer looks for them."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Constant, Op, TensorType, Value, f16, f32, i32
from irtool.passes.quantization.examples import stored_matrix
from irtool.passes.quantization.query import dequantize, is_real
from irtool.rewrite import apply_rules, register_pass, rule
from irtool.rules.build.tfl import constant, fused, pseudo_constant, reshape
from irtool.semantics import Tensor

LEAST_WEIGHTS = 1024
"""The scales and the conversions of fewer would eat the saving."""
LEAST_ROW = 32
"""Likewise for a scale for each row of a table."""

_DECODES = tfl.Dequantize | tfl.Densify | tfl.Quantize | tfl.FakeQuant | tfl.SparseConst | tfl.SparseQConst


@register_pass("tfl-expose-weights")
def expose_weights(root: Op) -> bool:
    """Make plain f32 constants of weights stored as f16, as integers or sparsely, and look up tables by row."""
    return apply_rules(root, [decode_weights, look_up_rows], hoist=False)


@rule(
    on=(tfl.Dequantize, tfl.Densify, tfl.FakeQuant, tfl.SparseConst),
    example=[lambda: dequantize(pseudo_constant([0.5, -2.0], f16)), lambda: dequantize(stored_matrix())],
)
def decode_weights(op: Op) -> Value | None:
    """dequantize(constant) -> constant, and likewise for a densify and a fake_quant"""
    weights = _decoded(op) if is_real(op) else None
    return None if weights is None else pseudo_constant(weights.data, f32)


def _decoded(value: Value) -> Tensor | None:
    if isinstance(value, Constant):
        found = Tensor.of_value(value)
    elif isinstance(value, _DECODES) and all(operands := list(map(_decoded, value.operands))):
        (found,) = value.evaluate(operands)  # type: ignore[arg-type]
    else:
        return None
    return found if found.is_concrete else None


def _table() -> Value:
    return constant(np.arange(LEAST_WEIGHTS).reshape(-1, LEAST_ROW), f32)


@rule(
    example=[
        lambda ids="2x3xi32": tfl.Gather(_table(), ids, 0),
        lambda ids="4x1xi32": tfl.GatherNd(_table(), ids),
        lambda ids="?x?x1xi64": tfl.GatherNd(_table(), ids),
    ]
)
def look_up_rows(op: tfl.Gather | tfl.GatherNd) -> Value | None:
    """gather(table, ids) -> reshape(embedding_lookup(reshape(ids), table)), which takes a scale for each row"""
    table, ids, shape = op.params.type.static_shape or (), op.indices, op.type.shape
    is_table = isinstance(op.params, Constant) and is_real(op.params) and len(table) == 2
    if not is_table or table[1] < LEAST_ROW or table[0] * table[1] < LEAST_WEIGHTS or ids.type.shape is None:
        return None
    picks_rows = (
        ids.type.shape[-1:] == (1,) if isinstance(op, tfl.GatherNd) else op.axis in (0, -2) and not op.batch_dims
    )
    if not picks_rows or shape is None or 0 in shape:
        return None
    flat = reshape(ids, [ids.type.size])
    if flat.type.element is not i32:
        flat = tfl.Cast(flat).typed(flat.type.with_element(i32))
    rows = tfl.EmbeddingLookup(flat, op.params).typed(TensorType((ids.type.size, table[1]), f32))
    if shape.count(None) < 2:
        return reshape(rows, shape)
    sizes: Value = tfl.Shape(ids).typed(TensorType((ids.type.rank,), i32))
    if isinstance(op, tfl.GatherNd):
        sizes = tfl.Slice(sizes, constant([0]), constant([len(shape) - 1])).typed(TensorType((len(shape) - 1,), i32))
    whole = tfl.Concatenation([sizes, constant([table[1]])], axis=0, **fused(tfl.Activation.NONE))
    return tfl.Reshape(rows, whole.typed(TensorType((len(shape),), i32))).typed(op.type)
