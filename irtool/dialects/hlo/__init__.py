"""The stablehlo and mhlo dialects.

Each class here is a stablehlo op. Its mhlo twin is a subclass that is made on first mention, so a rule on a class
matches both, and `op.sibling(Class)` gives the class in the dialect of `op`.
"""

from irtool.dialects.hlo.attributes import *
from irtool.dialects.hlo.base import *
from irtool.dialects.hlo.bitwise import *
from irtool.dialects.hlo.contractions import *
from irtool.dialects.hlo.control_flow import *
from irtool.dialects.hlo.conversions import *
from irtool.dialects.hlo.custom_calls import CustomCall as CustomCall
from irtool.dialects.hlo.distributed import *
from irtool.dialects.hlo.elementwise import *
from irtool.dialects.hlo.indexing import *
from irtool.dialects.hlo.linear_algebra import *
from irtool.dialects.hlo.normalization import *
from irtool.dialects.hlo.random import *
from irtool.dialects.hlo.reductions import *
from irtool.dialects.hlo.shaping import *
from irtool.dialects.hlo.values import *
