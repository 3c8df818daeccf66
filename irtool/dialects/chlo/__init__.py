"""The chlo dialect: the functions and the broadcasting ops that stablehlo spells out in several steps."""

from irtool.dialects.chlo.axes import *
from irtool.dialects.chlo.broadcasting import *
from irtool.dialects.chlo.functions import *
