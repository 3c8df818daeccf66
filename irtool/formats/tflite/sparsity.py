"""A tensor's sparsity, to and from the text of `#tfl.sparsity_parameter`."""

from typing import Any

from irtool.dialects.tfl.attributes import sparse_layout
from irtool.errors import Error
from irtool.formats.tflite.schema import case_name, case_number, listed, schema
from irtool.ir import OpaqueAttr


def sparsity_attribute(sparsity: Any) -> OpaqueAttr:
    axes = ", ".join(
        f"<format = {case_name('DimensionType', axis.format)}, dense_size = {axis.denseSize}, "
        f"segments = {_values(axis.arraySegments)}, indices = {_values(axis.arrayIndices)}>"
        for axis in sparsity.dimMetadata or ()
    )
    head = f"traversal_order = {listed(sparsity.traversalOrder)}, block_map = {listed(sparsity.blockMap)}"
    return OpaqueAttr(f"#tfl.sparsity_parameter<{head}, dim_metadata = {axes}>")


def sparsity_of(attribute: object) -> Any:
    if (layout := sparse_layout(attribute)) is None:
        raise Error("its 's_param' is no #tfl.sparsity_parameter")
    axes = []
    for level in layout.levels:
        format = case_number("DimensionType", "DENSE" if level.is_dense else "SPARSE_CSR")
        axes.append(axis := schema.DimensionMetadataT(format, level.size))
        if not level.is_dense:
            axis.arraySegmentsType, axis.arraySegments = _narrowest_vector(list(level.segments))
            axis.arrayIndicesType, axis.arrayIndices = _narrowest_vector(list(level.indices))
    return schema.SparsityParametersT(list(layout.order), list(layout.block_map), axes)


def _values(vector: Any) -> list[int]:
    return listed(vector and vector.values)


def _narrowest_vector(values: list[int]) -> tuple[int, Any]:
    greatest = max(values, default=0)
    name = "Uint8Vector" if greatest < 1 << 8 else "Uint16Vector" if greatest < 1 << 16 else "Int32Vector"
    return case_number("SparseIndexVector", name), getattr(schema, f"{name}T")(values)
