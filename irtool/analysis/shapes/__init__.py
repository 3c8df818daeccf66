"""Shape analysis: the program is run on what is known of its values, with symbols for the sizes."""

from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.inference import Inference, infer, infer_symbolically
from irtool.analysis.shapes.inputs import given_shapes, named_shapes

__all__ = ["Facts", "Inference", "given_shapes", "infer", "infer_symbolically", "named_shapes"]
