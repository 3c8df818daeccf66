"""The op with which TensorFlow's object detection API ends a graph for TFLite. TensorFlow itself cannot run it."""

from collections.abc import Sequence

from irtool.dialects.tf.base import TFOp
from irtool.ir import Effects, Value
from irtool.semantics import Tensor
from irtool.semantics.detection import Detector


class DetectionPostProcess(TFOp, name="tf.TFLite_Detection_PostProcess", results="*outputs", effects=Effects.NONE):
    """A GraphDef tells of only as many of its four results as it uses."""

    boxes: Value
    scores: Value
    anchors: Value

    def meaning(self, boxes: Tensor, scores: Tensor, anchors: Tensor) -> Sequence[Tensor]:
        options = {name: getattr(each, "value", each) for name, each in self.attributes.items()}
        return Detector.of(options)(boxes, scores, anchors)[: len(self.results) if self.is_typed else None]
