"""A recipe is the precision of each layer, as a JSON file that can be edited and replayed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irtool.errors import Error, did_you_mean
from irtool.files import StrPath, read_text, write_text
from irtool.quantizer.weights import Precision, Weights


@dataclass(frozen=True)
class Recipe:
    block_size: int
    layers: Mapping[str, Precision]

    @staticmethod
    def read(path: StrPath) -> "Recipe":
        try:
            found = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise Error(f"{path} is no recipe: {error}") from None
        match found:
            case {"block_size": int(block), "layers": dict(layers), **rest} if (
                not rest and block > 0 and not block % 32
            ):
                for name, precision in layers.items():
                    if precision not in list(Precision):
                        known = ", ".join(Precision)
                        raise Error(f"{path} gives '{name}' the precision {precision!r}, which is none of {known}")
                return Recipe(block, {name: Precision(precision) for name, precision in layers.items()})
        raise Error(f'{path} is no recipe: it must hold just a "block_size" that is a multiple of 32, and "layers"')

    def write(self, path: StrPath) -> None:
        write_text(path, json.dumps({"block_size": self.block_size, "layers": self.layers}, indent=2) + "\n")

    def check(self, found: Sequence[Weights]) -> None:
        """That it was made for a model with these weights."""
        names = {each.name: each for each in found}
        for name, precision in self.layers.items():
            if name not in names and precision is not Precision.FLOAT32:
                raise Error(
                    f"the recipe names '{name}', which is no layer that may be quantized{did_you_mean(name, names)}"
                )
            if name in names and precision not in (possible := names[name].precisions(self.block_size)):
                raise Error(f"the recipe gives '{name}' {precision}, but it takes only {', '.join(possible)}")
        if missing := [name for name in names if name not in self.layers]:
            raise Error(f"the recipe says nothing of the layer '{missing[0]}'; float32 would leave it as it is")
