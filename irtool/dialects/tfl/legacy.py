"""Builtin operators that models hold, but that upstream's dialect lacks. They are read and written, and no more."""

from collections.abc import Sequence

from irtool.dialects.tfl.base import FusesActivation, TFLOp
from irtool.ir import I32, Effects, I32s, SymbolRef, Value


class _Operator(TFLOp, results="*outputs", effects=Effects.WRITES):
    inputs: Sequence[Value]


class HashtableLookup(_Operator, name="tfl.hashtable_lookup"):
    pass


class L2Pool2D(_Operator, FusesActivation, name="tfl.l2_pool_2d"):
    filter_height: I32
    filter_width: I32
    padding: str
    stride_h: I32
    stride_w: I32


class LSHProjection(_Operator, name="tfl.lsh_projection"):
    type_: str


class RNN(_Operator, FusesActivation, name="tfl.rnn"):
    asymmetric_quantize_inputs: bool | None = None


class BidirectionalSequenceRNN(RNN, name="tfl.bidirectional_sequence_rnn"):
    time_major: bool = False
    merge_outputs: bool = False


class ConcatEmbeddings(_Operator, name="tfl.concat_embeddings"):
    num_channels: I32
    num_columns_per_channel: I32s
    embedding_dim_per_channel: I32s


class SkipGram(_Operator, name="tfl.skip_gram"):
    ngram_size: I32
    max_skip_size: I32
    include_all_ngrams: bool


class EmbeddingLookupSparse(_Operator, name="tfl.embedding_lookup_sparse"):
    combiner: str


class ReduceWindow(_Operator, name="tfl.reduce_window"):
    reduce_function: str


class CallSubgraph(_Operator, name="tfl.call"):
    subgraph: SymbolRef
