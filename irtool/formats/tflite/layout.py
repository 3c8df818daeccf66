"""The numbers that a file gave to its tensors, buffers and operator codes, and those among them that nothing uses.

Metadata such as a memory plan refers to these numbers, so a model gets them back for as long as its graph is the same.
Both sides tell that from the linked tables, by a fingerprint.
"""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import irtool.lazy_numpy as np
from irtool.formats.extras import Extras, members
from irtool.formats.tflite.differences import attribute_of, differences, value_of
from irtool.formats.tflite.linking import holders_of, number_tensors, parameters_of
from irtool.formats.tflite.schema import listed, schema
from irtool.ir import Array, DenseElements, IntegerAttr, i32
from irtool.limits import MAX_LISTED_INTEGERS

CodeKey = tuple[int, int, bytes]


def code_key(code: Any) -> CodeKey:
    return max(code.builtinCode, code.deprecatedBuiltinCode), code.version, code.customCode or b""


@dataclass
class Graph:
    """A subgraph, whatever the order of its tensors."""

    tensors: list[Any]
    """In the order in which a run meets them. One that is written twice is here twice."""
    fingerprint: str

    @staticmethod
    def of(subgraph: Any) -> "Graph":
        tensors, places, facts = list[Any](), {None: -1}, list[object]()

        def written(tensor: Any) -> int:
            if tensor is not None:
                places[tensor] = len(tensors)
                tensors.append(tensor)
                facts.append((tensor.type, listed(tensor.shape), tensor.buffer is None, tensor.isVariable))
                facts.append(list(map(read, parameters_of(tensor).values())))
            return places[tensor]

        def read(tensor: Any) -> int:
            return places[tensor] if tensor in places else written(tensor)

        facts.append(list(map(written, subgraph.inputs)))
        for operator in subgraph.operators:
            (code, _, name), inputs = code_key(operator.opcodeIndex), list(map(read, operator.inputs))
            facts.append((code, name, inputs, list(map(written, [*operator.outputs, *operator.intermediates]))))
        facts.append(list(map(read, subgraph.outputs)))
        return Graph(tensors, fingerprint_of(facts))


def fingerprint_of(facts: Iterable[object]) -> str:
    return hashlib.blake2b(repr(list(facts)).encode(), digest_size=8).hexdigest()


def tensor_layout(subgraph: Any, graph: Graph) -> Extras:
    numbers = {tensor: number for number, tensor in enumerate(subgraph.tensors)}
    used = set(graph.tensors)
    unused = [each for each in subgraph.tensors if each not in used]
    links = [
        (attribute_of(numbers[tensor]), field, attribute_of(numbers[held]))
        for tensor in unused
        for field, held in parameters_of(tensor).items()
    ]
    return {
        "fingerprint": graph.fingerprint,
        "tensor_numbers": _integers([numbers[each] for each in (*graph.tensors, *unused)]),
        "unused_tensors": tuple(map(attribute_of, unused)),
        "unused_parameters": tuple(links),
    }


def order_tensors(subgraph: Any, graph: Graph, extras: Extras) -> dict[Any, int] | None:
    """Give the subgraph the tensors of its file in their order, if it is unchanged. Tells each one's number."""
    if extras.get("fingerprint") != graph.fingerprint:
        return None
    unused = map(value_of, members(extras, "unused_tensors", dict))
    tensors, wanted = (
        graph.tensors + [each for each in unused if isinstance(each, schema.TensorT)],
        _listed(extras.get("tensor_numbers")),
    )
    if len(wanted) != len(tensors) or set(wanted) != set(range(len(set(wanted)))):
        return None
    kept: dict[int, Any] = {}
    for number, tensor in zip(wanted, tensors, strict=True):
        if differences(kept.setdefault(number, tensor), tensor, without=["name"]):
            return None
    subgraph.tensors = [kept[number] for number in range(len(kept))]
    for number, field, held in _rows(extras, "unused_parameters", int, bytes, int):
        if held in kept and (details := getattr(getattr(kept.get(number), "quantization", None), "details", None)):
            setattr(details, field.decode(errors="replace"), kept[held])
    return dict(zip(tensors, wanted, strict=True))


def finish_subgraph(subgraph: Any, numbers: dict[Any, int] | None, signatures: list[Any]) -> None:
    numbers = numbers or {tensor: number for number, tensor in enumerate(subgraph.tensors)}
    number_tensors(subgraph, numbers)
    for end in (each for signature in signatures for each in (*signature.inputs, *signature.outputs)):
        end.tensorIndex = numbers[end.tensorIndex]


def model_layout(model: Any, buffer_numbers: list[int]) -> Extras:
    used = set(buffer_numbers)
    spare = [(i, each.data) for i, each in enumerate(model.buffers) if i not in used and len(listed(each.data)[:1])]
    codes = [
        [each.builtinCode, each.deprecatedBuiltinCode, each.version, each.customCode or b""]
        for each in model.operatorCodes
    ]
    return {
        "operator_codes": tuple(tuple(map(attribute_of, each)) for each in codes),
        "buffer_count": IntegerAttr(len(model.buffers)),
        "buffer_numbers": _integers(buffer_numbers),
        "unused_buffers": tuple((IntegerAttr(number), attribute_of(data)) for number, data in spare),
    }


def recorded_codes(extras: Extras) -> list[Any]:
    return [
        schema.OperatorCodeT(short, name or None, version, code)
        for code, short, version, name in _rows(extras, "operator_codes", int, int, int, bytes)
    ]


def number_codes(model: Any, first: list[Any]) -> None:
    """The model's codes start with `first`, whether they are used or not."""
    model.operatorCodes = list(first)
    numbers = {code_key(code): number for number, code in reversed(list(enumerate(first)))}
    for operator in (each for subgraph in model.subgraphs for each in subgraph.operators):
        if (key := code_key(operator.opcodeIndex)) not in numbers:
            numbers[key] = len(model.operatorCodes)
            model.operatorCodes.append(operator.opcodeIndex)
        operator.opcodeIndex = numbers[key]


class SharedData:
    """Keeps one array for equal contents."""

    def __init__(self) -> None:
        self._alike: dict[tuple[int, int], list[Array]] = {}
        self._kept: set[int] = set()

    def __call__(self, data: Array | None) -> Array | None:
        if not isinstance(data, np.ndarray) or not len(data):
            return None
        if id(data) not in self._kept:
            alike = self._alike.setdefault((len(data), zlib.crc32(data.data)), [])
            if (found := next((each for each in alike if np.array_equal(each, data)), None)) is not None:
                return found
            alike.append(data)
            self._kept.add(id(data))
        return data


def restore_buffers(model: Any, extras: Extras) -> bool:
    """Give each holder the buffer that it had, unless two that shared one now differ. Equal data must be one array."""
    holders, wanted = holders_of(model), _listed(extras.get("buffer_numbers"))
    count, held = (
        getattr(extras.get("buffer_count"), "value", 0),
        dict(_rows(extras, "unused_buffers", int, np.ndarray)),
    )
    if not isinstance(count, int) or not 0 < count <= len(holders) + MAX_LISTED_INTEGERS:
        return False
    if len(wanted) != len(holders) or not all(0 <= each < count for each in (*wanted, *held)):
        return False
    if any(
        held.setdefault(number, each.buffer) is not each.buffer for number, each in zip(wanted, holders, strict=True)
    ):
        return False
    model.buffers = [held.get(number) for number in range(count)]
    for number, holder in zip(wanted, holders, strict=True):
        holder.buffer = number
    return True


def number_buffers(model: Any, *, as_upstream: bool, shared: bool) -> None:
    """Upstream's exporter uses up a number for a tensor without data too, and stores unread contents for a variable."""
    model.buffers, numbers = [None], dict[int, int]()
    inner = {tensor for subgraph in model.subgraphs for each in subgraph.operators for tensor in each.intermediates}
    for holder in holders_of(model):
        data, is_tensor = holder.buffer, isinstance(holder, schema.TensorT)
        is_new = data is not None and not (shared and is_tensor and id(data) in numbers)
        has_own = is_new or (as_upstream and holder not in inner and not getattr(holder, "externalBuffer", 0))
        model.buffers += [data if is_new else None] * has_own
        if is_new:
            numbers[id(data)] = len(model.buffers) - 1
        holder.buffer = numbers[id(data)] if data is not None else len(model.buffers) - 1 if has_own else 0
        if as_upstream and is_tensor and holder.isVariable:
            holder.buffer = 0


def _rows(extras: Extras, key: str, *kinds: type) -> list[list[Any]]:
    rows = (value_of(each) for each in members(extras, key, tuple))
    return [row for row in rows if tuple(map(type, row)) == kinds]


def _integers(values: list[int]) -> DenseElements:
    return DenseElements.of(np.array(values), i32)


def _listed(attribute: object) -> list[int]:
    is_list = isinstance(attribute, DenseElements) and attribute.type.element is i32 and attribute.type.rank == 1
    return attribute.array.tolist() if is_list else []  # type: ignore[attr-defined]
