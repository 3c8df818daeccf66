"""Compositions: functions that define a tf op by other tf ops, for any element types, shapes and attributes."""

from irtool.dialects.tfr.functions import *
from irtool.dialects.tfr.ops import *
from irtool.dialects.tfr.types import *
from irtool.ir import dialect

dialect("tfr").complete = True
