"""Builtin operators that models hold, but that upstream's dialect lacks. Its pool and RNNs stand with their kin."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.func import callee_of
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Array, Effects, I32s, Region, SymbolRef, Value, ui8
from irtool.semantics import Call, ShapeError, Tensor
from irtool.semantics.operands import per_axis
from irtool.semantics.requirements import unify
from irtool.semantics.sparsity import combine_rows
from irtool.semantics.tensor import derive
from irtool.semantics.window import Window, reduce_window
from irtool.symbolic import unknown

_NORMS = {"SUM": 0, "MEAN": 1, "SQRTN": 2}
_REDUCTIONS = {
    "ADD": np.later.add,
    "MUL": np.later.multiply,
    "MINIMUM": np.later.minimum,
    "MAXIMUM": np.later.maximum,
    "ALL": np.later.logical_and,
    "ANY": np.later.logical_or,
}


def _chosen(choices: dict[str, Any], name: str) -> Any:
    if name not in choices:
        raise ShapeError(f"combines by one of {', '.join(choices)}, not by {name}")
    return choices[name]


class HashtableLookup(TFLOp, name="tfl.hashtable_lookup", results="output hits"):
    lookup: Value
    keys: Value
    values: Value

    def meaning(self, lookup: Tensor, keys: Tensor, values: Tensor) -> Sequence[Tensor]:
        """The row of `values` for each of `lookup`, or zeros if the sorted `keys` lack it; and which they have."""
        lookup, keys = lookup.with_rank(1, "a lookup"), keys.with_rank(1, "keys")
        unify(keys.size, values.dims[values.axis(0)], "the numbers of keys and values")

        def rows(wanted: Array, known: Array, table: Array) -> Array:
            hits = np.isin(wanted, known)
            found = np.full((len(wanted), *table.shape[1:]), b"" if table.dtype.hasobject else 0, table.dtype)
            found[hits] = table[np.searchsorted(known, wanted[hits])]
            return found

        output = derive(values.element, (lookup.size, *values.dims[1:]), rows, lookup, keys, values)
        return output, derive(ui8, lookup.shape, np.isin, lookup, keys)


class EmbeddingLookupSparse(TFLOp, name="tfl.embedding_lookup_sparse"):
    ids: Value
    indices: Value
    dense_shape: Value
    weights: Value
    value: Value
    combiner: str

    def meaning(self, ids: Tensor, indices: Tensor, dense_shape: Tensor, weights: Tensor, value: Tensor) -> Tensor:
        return combine_rows(value, ids, indices, dense_shape, weights, _chosen(_NORMS, self.combiner))


class ReduceWindow(TFLOp, name="tfl.reduce_window"):
    input: Value
    init_value: Value
    window_shape: Value
    window_strides: Value
    window_dilations: Value
    reduce_function: str

    def meaning(self, input: Tensor, init_value: Tensor, *window: Tensor) -> Tensor:
        if not all(each.is_concrete for each in window):
            return Tensor(input.element, [unknown() for _ in per_axis(input, window[0], "a window")])
        extent, strides, dilations = (each.ints() for each in window)
        combine, sliding = _chosen(_REDUCTIONS, self.reduce_function), Window(strides, dilations=dilations)
        result = reduce_window(combine, input, extent, sliding, init_value.item() if init_value.is_concrete else 0)
        return result if init_value.is_concrete else result.without_contents()


class _Operator(TFLOp, results="*outputs", effects=Effects.WRITES):
    inputs: Sequence[Value]


class Opaque(_Operator, name="tfl.opaque"):
    """An operator of a model file that fits no op, as the file has it. No pass looks into it.

    `subgraphs` has the options that name functions.
    """

    code: str
    version: I32
    fields: dict
    subgraphs: dict


class CallSubgraph(_Operator, Call, name="tfl.call"):
    subgraph: SymbolRef

    def target(self) -> Region:
        return callee_of(self, self.subgraph).body


class LSHProjection(_Operator, name="tfl.lsh_projection"):
    type_: str


class ConcatEmbeddings(_Operator, name="tfl.concat_embeddings"):
    num_channels: I32
    num_columns_per_channel: I32s
    embedding_dim_per_channel: I32s


class SkipGram(_Operator, name="tfl.skip_gram"):
    ngram_size: I32
    max_skip_size: I32
    include_all_ngrams: bool
