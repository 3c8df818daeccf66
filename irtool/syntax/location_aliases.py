"""The `#loc` aliases by which a file with debug information names its locations."""

from irtool.ir import Location, Op


class LocationAliases:
    def __init__(self, root: Op) -> None:
        self.depths: dict[Location, int] = {}
        self.needed_first: set[Location] = set()  # an argument's location cannot refer forward
        self._visit_op(root)
        ordered = sorted(self.depths, key=self.depths.__getitem__)
        self.names = {location: f"#loc{number or ''}" for number, location in enumerate(ordered)}

    def name(self, location: Location) -> str:
        return self.names[location.written]

    def definitions(self, *, first: bool) -> list[str]:
        return [
            f"{name} = loc({location.body(self.name)})"
            for location, name in self.names.items()
            if (location in self.needed_first) == first
        ]

    def _visit_op(self, op: Op) -> None:
        self._visit(op.location.written, first=False)
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.arguments:
                self._visit(argument.location.written, first=True)
            for nested in block:
                self._visit_op(nested)

    def _visit(self, location: Location, *, first: bool) -> int:
        if location not in self.depths or (first and location not in self.needed_first):
            self.depths.setdefault(location, 0)
            if first:
                self.needed_first.add(location)
            children: list[Location] = []
            location.body(lambda child: children.append(child.written) or "")  # type: ignore[func-returns-value]
            self.depths[location] = 1 + max((self._visit(child, first=first) for child in children), default=0)
        return self.depths[location]
