"""Shape analysis: the program is run on what is known of its values, with symbols for the sizes."""

from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.inference import Inference, infer
from irtool.analysis.shapes.inputs import given_shapes, named_shapes
from irtool.analysis.shapes.named import infer_symbolically

__all__ = ["Facts", "Inference", "given_shapes", "infer", "infer_symbolically", "named_shapes"]
