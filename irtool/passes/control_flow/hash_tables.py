"""LiteRT's tables go only from strings to i64 and back. Any other that never changes becomes a gather."""

from collections.abc import Hashable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf, tfl
from irtool.dialects.builtin import Module
from irtool.dialects.tf_type import string
from irtool.ir import Array, Op, Type, Value, i1, i32, i64, insert_before
from irtool.rewrite import contents, erase_dead_ops, register_pass

_NATIVE = ((string, i64), (i64, string))
_MOST_SLOTS_PER_KEY = 4
_FEW_SLOTS = 1 << 10


@register_pass("tfl-lower-hash-tables")
def lower_hash_tables(module: Module) -> None:
    """Replace each lookup in a table that is filled once, from constants, and whose types LiteRT's tables lack.

    Integer keys that lie close together index the values directly, and others are searched by bisection. String keys
    keep a table, of positions.
    """
    tables: dict[Hashable, list[Any]] = {}
    for op in module.walk(tf.HashTableV2):
        tables.setdefault((op.container, op.shared_name) if op.shared_name else op, []).append(op)
    lowered = [_lower(handles) for handles in tables.values()]
    if any(lowered):
        erase_dead_ops(module)
        for call in module.walk(tfl.CallOnce):
            if len(call.target().entry.ops) == 1:
                call.erase()


def _lower(handles: Sequence[Any]) -> bool:
    key, value = handles[0].key_dtype, handles[0].value_dtype
    users = [user for handle in handles for user in handle.uses]
    fills = [user for user in users if isinstance(user, tf.InitializeTableV2 | tf.LookupTableImportV2)]
    finds = [user for user in users if isinstance(user, tf.LookupTableFindV2)]
    sizes = [user for user in users if isinstance(user, tf.LookupTableSizeV2)]
    if (
        (key, value) in _NATIVE
        or key not in (string, i32, i64)
        or (len(fills), len(users)) != (1, 1 + len(finds + sizes))
    ):
        return False
    keys, values = map(contents, fills[0].operands[1:])
    if (
        keys is None
        or values is None
        or keys.size != values.size
        or any(each.default_value.type.rank for each in finds)
    ):
        return False
    keys, firsts = np.unique(keys, return_index=True)
    values = values.reshape(-1)[firsts]
    for find in finds:
        slots, entries = (_by_table if key is string else _by_offset if _is_dense(keys) else _by_bisection)(find, keys)
        _substitute(find, _values_at(slots, entries, values, find))
    for size in sizes:
        _substitute(size, tf.Identity(tf.const(len(keys), i64)))
    if key is string:
        insert_before(fills[0], tf.LookupTableImportV2(fills[0].operands[0], *_entries(keys)).typed())
        for handle in handles:
            handle.value_dtype = i64
    fills[0].erase()
    return True


def _entries(keys: Array) -> tuple[Value, Value]:
    return tf.const(keys, string), tf.const(np.arange(len(keys)), i64)


def _substitute(old: Op, new: Op) -> None:
    old.replace_uses(insert_before(old, new.typed(old.type)))
    old.erase()


def _like(find: Any, op: Op, element: Type) -> Op:
    """`op`, which has a result for each key."""
    return op.typed(find.keys.type.with_element(element))


def _gathered(find: Any, table: Array, element: Type, slots: Value) -> Op:
    return _like(find, tf.GatherV2(tf.const(table, element), slots, tf.const(0, i32)), element)


def _values_at(slots: Value, entries: Array, values: Array, find: Any) -> Op:
    """`entries` has the position in `values` for each slot, and one past their end for a slot without a key."""
    element, default = find.type.element, contents(find.default_value)
    filler = np.full(1, b"" if element is string else 0, values.dtype) if default is None else default.reshape(1)
    found = _gathered(find, np.concatenate([values, filler])[entries], element, slots)
    if default is not None:
        return found
    return tf.SelectV2(_gathered(find, entries < len(values), i1, slots), found, find.default_value)


def _by_table(find: Any, keys: Array) -> tuple[Value, Array]:
    positions = tf.LookupTableFindV2(find.table_handle, find.keys, tf.const(len(keys), i64))
    return _like(find, positions, i64), np.arange(len(keys) + 1)


def _bounds(keys: Array) -> tuple[int, int]:
    """Just below the least key, and just above the greatest."""
    return (int(keys[0]) - 1, int(keys[-1]) + 1) if len(keys) else (0, 1)


def _is_dense(keys: Array) -> bool:
    (below, above), limits = _bounds(keys), np.iinfo(keys.dtype)
    return limits.min < below and above <= limits.max and above - below <= _FEW_SLOTS + _MOST_SLOTS_PER_KEY * len(keys)


def _by_offset(find: Any, keys: Array) -> tuple[Value, Array]:
    (below, above), element = _bounds(keys), find.keys.type.element
    entries = np.full(above - below + 1, len(keys))
    entries[keys - below] = np.arange(len(keys))
    clipped = tf.Minimum(tf.Maximum(find.keys, tf.const(below, element)), tf.const(above, element))
    return _like(find, tf.Sub(clipped, tf.const(below, element)), element), entries


def _by_bisection(find: Any, keys: Array) -> tuple[Value, Array]:
    """Each step moves on if the key there is no greater. The last key is repeated up to a power of two."""
    element, count = find.keys.type.element, 1 << (len(keys) - 1).bit_length()
    entries = np.minimum(np.arange(count), len(keys) - 1)
    padded = tf.const(keys[entries], element)

    def key_at(slot: Value) -> Value:
        return tf.GatherV2(padded, slot, tf.const(0, i32))

    slot: Value = tf.const(0, i32)
    for power in reversed(range(count.bit_length() - 1)):
        further = tf.AddV2(slot, tf.const(1 << power, i32))
        slot = _like(find, tf.SelectV2(tf.LessEqual(key_at(further), find.keys), further, slot), i32)
    found = tf.SelectV2(tf.Equal(key_at(slot), find.keys), slot, tf.const(count, i32))
    return _like(find, found, i32), np.append(entries, len(keys))
