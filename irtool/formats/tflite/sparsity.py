"""A tensor's sparsity, to and from the text of `#tfl.sparsity_parameter`."""

import re
from typing import Any

from irtool.errors import Error
from irtool.formats.tflite.schema import case_name, case_number, listed, schema
from irtool.ir import OpaqueAttr

_LIST = r"\s*=\s*\[([\d,\s]*)\]"
_HEAD = re.compile(rf"traversal_order{_LIST}\s*,\s*block_map{_LIST}")
_AXIS = re.compile(rf"format\s*=\s*(\w+)\s*,\s*dense_size\s*=\s*(\d+)\s*,\s*segments{_LIST}\s*,\s*indices{_LIST}")


def sparsity_attribute(sparsity: Any) -> OpaqueAttr:
    axes = ", ".join(
        f"<format = {case_name('DimensionType', axis.format)}, dense_size = {axis.denseSize}, "
        f"segments = {_values(axis.arraySegments)}, indices = {_values(axis.arrayIndices)}>"
        for axis in sparsity.dimMetadata or ()
    )
    head = f"traversal_order = {listed(sparsity.traversalOrder)}, block_map = {listed(sparsity.blockMap)}"
    return OpaqueAttr(f"#tfl.sparsity_parameter<{head}, dim_metadata = {axes}>")


def sparsity_of(attribute: object) -> Any:
    if (head := _HEAD.search(str(attribute))) is None:
        raise Error("its 's_param' is no #tfl.sparsity_parameter")
    axes = []
    for format, size, segments, indices in _AXIS.findall(str(attribute)):
        axes.append(axis := schema.DimensionMetadataT(case_number("DimensionType", format), int(size)))
        if format != "DENSE":
            axis.arraySegmentsType, axis.arraySegments = _narrowest_vector(_integers(segments))
            axis.arrayIndicesType, axis.arrayIndices = _narrowest_vector(_integers(indices))
    return schema.SparsityParametersT(_integers(head[1]), _integers(head[2]), axes)


def _values(vector: Any) -> list[int]:
    return listed(vector and vector.values)


def _integers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text)))


def _narrowest_vector(values: list[int]) -> tuple[int, Any]:
    greatest = max(values, default=0)
    name = "Uint8Vector" if greatest < 1 << 8 else "Uint16Vector" if greatest < 1 << 16 else "Int32Vector"
    return case_number("SparseIndexVector", name), getattr(schema, f"{name}T")(values)
