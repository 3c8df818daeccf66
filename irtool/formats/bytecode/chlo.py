"""How the chlo dialect encodes its attributes."""

from irtool.dialects.hlo.attributes import ComparisonDirection, ComparisonType, Precision, RaggedDotDimensions
from irtool.formats.bytecode.entries import Decoders
from irtool.formats.bytecode.hlo import dimension_numbers, keyword

ATTRIBUTES: Decoders = {
    0: keyword(ComparisonDirection, "chlo"),
    1: keyword(ComparisonType, "chlo"),
    2: dimension_numbers(RaggedDotDimensions, "chlo"),
    3: keyword(Precision, "chlo"),
}
