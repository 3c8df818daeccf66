"""Results' shapes, found by watching what TensorFlow infers for each of its ops.

A shape is listed as far as it is fixed or taken from an operand, whatever the attributes are.
"""

import json
import os
import resource
import signal
from contextlib import suppress
from itertools import combinations, product, takewhile
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

# Two sets of sizes that no op is likely to make up, one rising and one falling.
SIZES = [(11, 13, 17, 19, 23), (86, 82, 74, 62, 58)]
SHAPES = [sizes[:rank] for sizes in SIZES for rank in range(6)]

# These seem to keep their input's shape, but the element types or 'fft_length' change it.
MISTAKEN = {"Bitcast", "FFTND", "IFFTND", "RFFTND", "IRFFTND"}


def is_list(argument):
    return bool(argument.number_attr or argument.type_list_attr)


def choices(attribute):
    """Values to try, of which the first is the usual one."""
    allowed, least = attribute.allowed_values.list, max(attribute.minimum, 1)
    element = next((each for each in (tf.float32, tf.int32) if each.as_datatype_enum in allowed.type), tf.float32)
    element = element.as_datatype_enum if not allowed.type or element in allowed.type else allowed.type[0]
    shapes = [tf.TensorShape(shape).as_proto() for shape in ([5], [3, 7], None)]
    ones, twos = ([each] * max(least - 2, 2) for each in (1, 2))
    made = {
        "int": [{"i": least + more} for more in (0, 1, 2, 3)],
        "bool": [{"b": False}, {"b": True}],
        "float": [{"f": 0.5}, {"f": 0.75}],
        "string": [{"s": each} for each in allowed.s or [b"a", b"NCHW"]],
        "type": [{"type": element}],
        "shape": [{"shape": shape} for shape in shapes],
        "func": [{"func": {"name": "f"}}],
        "list(type)": [{"list": {"type": [element] * count}} for count in (least, least + 1)],
        "list(shape)": [{"list": {"shape": [shape] * least}} for shape in shapes],
        "list(int)": [{"list": {"i": each}} for each in ([1, 1, *ones], [1, *twos, 1], [1, 1, *twos], [2], [3, 5])],
    }.get(attribute.type, [{"list": {}}])
    default = [attribute.default_value] if attribute.HasField("default_value") else []
    return default + [AttrValue(**each) for each in made]


class Probe:
    def __init__(self, definition):
        self.definition, self.graph, self.placeholders = definition, tf.Graph(), {}

    def elements(self, argument, attributes):
        if argument.type_list_attr:
            return list(attributes[argument.type_list_attr].list.type)
        count = attributes[argument.number_attr].i if argument.number_attr else 1
        return [argument.type or attributes[argument.type_attr].type] * count

    def placeholder(self, *element_and_shape):
        if element_and_shape not in self.placeholders:
            with self.graph.as_default():
                self.placeholders[element_and_shape] = tf.compat.v1.placeholder(*element_and_shape)
        return self.placeholders[element_and_shape]

    def results(self, attributes, position=None, shape=None):
        """Their shapes when only the operand at `position` has one, or None if TensorFlow refuses."""
        elements = [each for argument in self.definition.input_arg for each in self.elements(argument, attributes)]
        shapes = [None] * len(elements)
        if position is not None:
            shapes[position] = shape
        with suppress(ValueError, TypeError, tf.errors.OpError):
            operands = list(map(self.placeholder, elements, shapes))
            op = self.graph.create_op(self.definition.name, operands, attrs=attributes)
            return [None if each.shape.rank is None else tuple(each.shape.as_list()) for each in op.outputs]

    def positions(self):
        """Of the operands whose place does not depend on the length of a list."""
        arguments = self.definition.input_arg
        front, back = (len([*takewhile(lambda each: not is_list(each), run)]) for run in (arguments, arguments[::-1]))
        return [*range(front), *range(-back if front < len(arguments) else 0, 0)]

    def patterns(self, attributes, positions):
        if (unaided := self.results(attributes)) is None:
            return None
        count = len([*takewhile(lambda each: not is_list(each), self.definition.output_arg)])
        if all(shape is not None and None not in shape for shape in unaided[:count]):
            positions = []
        seen = {at: {shape: self.results(attributes, at, shape) for shape in SHAPES} for at in positions}
        return [
            pattern(unaided[index], {at: {s: r[index] for s, r in runs.items() if r} for at, runs in seen.items()})
            for index in range(count)
        ]


def pattern(unaided, seen):
    """`seen` gives, for each operand, the result's shape by the operand's."""
    seen = {at: runs for at, runs in seen.items() if any(runs)}
    if unaided is None:
        for (at, runs), rest in product(seen.items(), [(), (None,)]):
            if all(result == shape + rest for shape, result in runs.items()):
                return [f"{at}:"] + ["?"] * len(rest)
        return None

    def source(index):
        for (at, runs), axis in product(seen.items(), (0, 1, 2, 3, 4, -1, -2)):
            if all(-len(s) <= axis < len(s) and r and r[index:][:1] == (s[axis],) for s, r in runs.items()):
                return f"{at}:{axis}"
        return "?"

    if any(result is not None and len(result) != len(unaided) for runs in seen.values() for result in runs.values()):
        return None
    return [source(index) if size is None else str(size) for index, size in enumerate(unaided)]


def common(a, b):
    if a is None or b is None or len(a) != len(b):
        return None
    if a != b and any(term.endswith(":") for term in a + b):
        return None
    return [x if x == y else "?" for x, y in zip(a, b, strict=True)]


def derive(definition):
    probe, values = Probe(definition), {each.name: choices(each) for each in definition.attr}
    usual = {name: each[0] for name, each in values.items()}
    found = probe.patterns(usual, probe.positions()) or []
    sources = sorted({int(term.partition(":")[0]) for each in found for term in each or () if ":" in term})
    changes = [{name: value} for name, each in values.items() for value in each[1:] if value != each[0]]
    integers = [each.name for each in definition.attr if each.type == "int"]
    changes += [{a: AttrValue(i=2), b: AttrValue(i=2)} for a, b in combinations(integers, 2)]
    # A layout shows only where the window moves along its spatial axes.
    strided = {each.name: values[each.name][-3] for each in definition.attr if each.name in ("ksize", "strides")}
    changes += [strided | {"data_format": layout} for layout in values.get("data_format", ())]
    for change in changes:
        if any(each is not None for each in found) and (other := probe.patterns(usual | change, sources)):
            found = list(map(common, found, other))
    return ["*" if each is None else ",".join(each) for each in found]


def in_child(definition):
    """Some of TensorFlow's shape functions abort, or allocate without end, on operands that they do not expect."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**28,) * 2)
            signal.alarm(20)
            os.write(writer, json.dumps(derive(definition)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return json.loads(text or "[]")


def column(registry):
    Probe(None).placeholder(tf.float32, None)  # the first op is slow to make, and so each child is spared it
    found = {}
    for name in sorted(registry.keys() & vars(tf.raw_ops).keys() - MISTAKEN):
        definition = registry[name]
        if not definition.output_arg or any(each.is_ref for each in definition.input_arg):
            continue
        if set(patterns := in_child(definition)) - {"*"}:
            found[name] = patterns
    return found
