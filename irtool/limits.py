"""The limits that docs/commands.md states. Input past them is refused."""

MAX_BRACKETS = 128
"""How deep the brackets of regions, types, attributes and locations may nest."""

MAX_NESTING = 64
"""How deep calls, compositions and pipelines may nest."""

MAX_ALIAS_SIZE = 1 << 22
"""About how many characters an alias may stand for, with the aliases within it written out."""

MAX_RANK = 32

MAX_INTEGER_WIDTH = 64
"""The widest integer that a constant may hold."""

MAX_FOLDED_ELEMENTS = 1 << 18
"""Folding builds no constant larger than both this and twice what its operands store."""

MAX_FOLDING_EFFORT = 1 << 8
"""Nor does it read or compute a tensor, even a splat, that is this many times larger still."""

MAX_FOLDED_PRODUCTS = 1 << 12
"""Nor does it take more multiply-accumulates than this for each element that it might build."""

MAX_FOLDED_TILE_BYTES = 1 << 13
"""Nor does it turn a `tf.Tile` into a constant larger than both this and twice its operand."""

MAX_LISTED_INTEGERS = 1 << 20
"""How many sizes, axes or indices are read one by one from a constant, which as a splat can have any length."""

MAX_RUN_ELEMENTS = 1 << 30
"""The largest tensor that the interpreter builds, as a result or on the way to one. Stored weights may be larger."""

MAX_WRITTEN_BYTES = 1 << 33
"""Of one constant that has to be laid out in memory to be written. Those mapped from a file may be larger."""

MAX_ATTACHED_BYTES = 1 << 30
"""Of all the files that are attached to a model, unpacked."""

MAX_WINDOW_TAPS = 1 << 20
"""The positions in a window that is run. Each takes a step in Python."""

MAX_WINDOW_READS = 1 << 34
"""The elements that all the positions of a window meet as it slides."""

MAX_LOOP_ITERATIONS = 100_000

MAX_REPLICAS = 1 << 16
"""Of a `tf_device.replicate`, whose text leaves its results implicit."""
