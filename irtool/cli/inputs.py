"""The values that `--input` gives a function that is run."""

import re
from collections.abc import Mapping

from irtool.analysis.arrays import load_array
from irtool.ir import Array

_SIZES = re.compile(r"\d{1,18}(x\d{1,18})*")


def read_inputs(inputs: Mapping[str, str]) -> tuple[dict[str, Array], dict[str, list[int]]]:
    """The arrays that are given as files, and the shapes that are given for random ones."""
    shapes = {which: list(map(int, text.split("x"))) for which, text in inputs.items() if _SIZES.fullmatch(text)}
    return {which: load_array(path) for which, path in inputs.items() if which not in shapes}, shapes
