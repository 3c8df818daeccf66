"""The ops of TFLite, now called LiteRT."""

from irtool.dialects.tfl.activations import *
from irtool.dialects.tfl.attributes import ConstBytes, ControlType, LSTMKernel, MirrorPadMode
from irtool.dialects.tfl.base import Activation, FusesActivation, TFLOp
from irtool.dialects.tfl.control_flow import *
from irtool.dialects.tfl.convolutions import *
from irtool.dialects.tfl.custom import *
from irtool.dialects.tfl.elementwise import *
from irtool.dialects.tfl.images import *
from irtool.dialects.tfl.indexing import *
from irtool.dialects.tfl.legacy import *
from irtool.dialects.tfl.linear_algebra import *
from irtool.dialects.tfl.pooling import *
from irtool.dialects.tfl.quantization import *
from irtool.dialects.tfl.recurrent import *
from irtool.dialects.tfl.reductions import *
from irtool.dialects.tfl.selection import *
from irtool.dialects.tfl.shaping import *
from irtool.dialects.tfl.slicing import *
from irtool.dialects.tfl.state import *
from irtool.dialects.tfl.tiling import *
from irtool.dialects.tfl.values import *
from irtool.ir import dialect

__all__ = ["Activation", "ConstBytes", "ControlType", "FusesActivation", "LSTMKernel", "MirrorPadMode", "TFLOp"]

dialect("tfl").complete = True
