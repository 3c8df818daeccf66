"""Programs of one operator each, in every type, rank and form on which a version may depend."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import irtool
from irtool.dialects import tf_type, tfl
from irtool.ir import FloatType, IntegerType
from tools.kernel_sweep.probes import PROBES, RANKS
from tools.kernel_sweep.trial import ELEMENTS, Case, Trial, quantized

Programs = Iterator[tuple[str, str]]
_STAND_INS = {
    "string": ("i16", tf_type.string),
    "i4": ("i8", IntegerType(4)),
    "ui4": ("i8", IntegerType(4, "u")),
    "f8": ("f16", FloatType("f8E4M3FN")),
    **{f"q{sign}i{width}": ("qi8", quantized(width, not sign, 0.5)) for sign, width in (("", 2), ("", 4), ("u", 4))},
}
"""The types that the probes have no numbers of, each with the one whose place it takes in the text."""
_TYPES = {
    **{name: name for name in ("f32", "f16", "i8", "i32", "i64")},
    **{f"q{name}": f"!quant.uniform<{name}:f32, 0.5>" for name in ("i2", "i4", "u4", "i8", "u8", "i16", "i32")},
}
_WINDOW = 'padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32'
_PLAIN = 'fused_activation_function = "NONE"'


def all_programs() -> Programs:
    for group in (_probed, _layers, _recurrent, _conversions):
        yield from group()


def _probed() -> Programs:
    for probe in (
        name for name in PROBES if name.startswith("tfl.") and not hasattr(tfl.Activation, name.partition(":")[2])
    ):
        ranks = RANKS[probe]
        usual = min(max(4, ranks[0]), ranks[-1])
        cases = [(element, usual) for element in (*ELEMENTS, *_STAND_INS)]
        cases += product(("f32", "qi8", "qi16", "i32"), {3, 5, 6, 7, 9} & set(ranks) - {usual})
        for element, rank in cases:
            built, wanted = _STAND_INS.get(element, (element, None))
            with suppress(Exception):  # the op means nothing in that type
                text = irtool.to_text(Trial(Case(probe, built, rank), PROBES[probe]).module)
                yield (
                    f"{probe} {element}[{rank}]",
                    text.replace(f"{ELEMENTS[built]}>", f"{wanted}>") if wanted else text,
                )


def _program(op: str, operands: list[str], results: list[str], fields: str = "") -> str:
    arguments = ", ".join(f"%a{at}: {type}" for at, type in enumerate(operands) if type != "none")
    values = ", ".join("%none" if type == "none" else f"%a{at}" for at, type in enumerate(operands))
    region = "({}) " if op == "lstm" else ""
    return f"""func.func @main({arguments}) -> {results[0]} {{
      %none = "tfl.no_value"() {{value}} : () -> none
      %y:{len(results)} = "tfl.{op}"({values}) {region}{{{fields}}}
        : ({", ".join(operands)}) -> ({", ".join(results)})
      return %y#0 : {results[0]}
    }}"""


def _tensor(shape: str, element: str, axis: int | None = None) -> str:
    if element == "none":
        return element
    spelled = _TYPES[element]
    if axis is not None:
        scales = ",".join(["0.5", "0.25"] * (int(shape.split("x")[axis]) // 2))
        spelled = spelled.replace(", 0.5", f":{axis}, {{{scales}}}")
    return f"tensor<{shape}x{spelled}>"


def _layers() -> Programs:
    weights = [(each, False) for each in ("f32", "f16", "i8", "qu8", "qi16", "qu4")] + [
        *product(("qi8", "qi4", "qi2"), (False, True))
    ]
    data = [("f32", "f32"), ("f16", "f16"), ("qi8", "qi32"), ("qu8", "qi32"), ("qi16", "qi32"), ("qi16", "i64")]
    for (x, wide), (w, per_axis), has_bias, flag in product(data, weights, (True, False), (False, True)):
        bias, axis = _tensor("4", wide if has_bias else "none"), 0 if per_axis else None
        name, image, rows = (
            f"{x} {w}{'/axis' * per_axis} {wide if has_bias else 'none'} {flag}",
            _tensor("1x2x2x4", x),
            _tensor("2x4", x),
        )
        steps = f"{_WINDOW}, dilation_h_factor = {1 + flag} : i32, dilation_w_factor = 1 : i32, {_PLAIN}"
        filter, matrix, switch = _tensor("4x1x1x4", w, axis), _tensor("4x4", w, axis), str(flag).lower()
        yield f"conv {name}", _program("conv_2d", [image, filter, bias], [image], steps)
        yield f"grouped {name}", _program("conv_2d", [image, _tensor("4x1x1x2", w, axis), bias], [image], steps)
        operands = [image, _tensor("1x1x1x4", w, 3 if per_axis else None), bias]
        yield (
            f"depthwise {name}",
            _program("depthwise_conv_2d", operands, [image], f"{steps}, depth_multiplier = 1 : i32"),
        )
        fields = f"{_WINDOW}, {_PLAIN.replace('NONE', 'RELU') if flag else _PLAIN}"
        yield f"transposed {name}", _program("transpose_conv", ["tensor<4xi32>", filter, image, bias], [image], fields)
        for keeps in ("false", "true"):
            fields = (
                f'{_PLAIN}, weights_format = "DEFAULT", keep_num_dims = {keeps}, asymmetric_quantize_inputs = {switch}'
            )
            yield f"dense {name} {keeps}", _program("fully_connected", [rows, matrix, bias], [rows], fields)
        if has_bias:
            yield (
                f"matmul {name}",
                _program("batch_matmul", [rows, matrix], [rows], f"asymmetric_quantize_inputs = {switch}"),
            )
            yield f"lookup {name}", _program("embedding_lookup", ["tensor<2xi32>", matrix], [rows])


def _recurrent() -> Programs:
    for x, w, flag in product(("f32", "qi8", "qi16"), ("f32", "qi8", "qu8", "i8"), ("false", "true")):
        name, fields = f"{x} {w} {flag}", f'fused_activation_function = "TANH", asymmetric_quantize_inputs = {flag}'
        rows, steps, matrix, bias = _tensor("4x4", x), _tensor("4x4x4", x), _tensor("4x4", w), _tensor("4", "f32")
        gates, timed = [*[matrix] * 8, *["none"] * 3, *[bias] * 4, "none", "none"], f"{fields}, time_major = true"
        yield f"svdf {name}", _program("svdf", [rows, matrix, matrix, bias, rows], [rows], f"{fields}, rank = 1 : i32")
        yield (
            f"rnn {name}",
            _program("unidirectional_sequence_rnn", [steps, matrix, matrix, bias, rows], [steps], timed),
        )
        yield f"lstm {name}", _program("lstm", [rows, *gates, rows, rows, *["none"] * 4], [rows], fields)
        yield (
            f"sequence {name}",
            _program("unidirectional_sequence_lstm", [steps, *gates, rows, rows, *["none"] * 4], [steps], timed),
        )
        operands = [steps, *gates, *gates, *[rows] * 4, *["none"] * 9]
        yield (
            f"both ways {name}",
            _program("bidirectional_sequence_lstm", operands, [steps, steps], f"{timed}, merge_outputs = false"),
        )


def _conversions() -> Programs:
    stored = [_tensor("4x4", each, axis) for each, axis in product(_TYPES, (None, 0)) if each.startswith("q")]
    for type in stored:
        yield f"dequantize {type}", _program("dequantize", [type], ["tensor<4x4xf32>"])
        for source in (_tensor("4x4", each) for each in ("f32", "qi8", "qi16", "qu8")):
            yield f"quantize {source} {type}", _program("quantize", [source], [type], f"qtype = {type}")
    for op, name, scale in product(("add", "sub", "mul"), ("qi8", "qu8", "qi16"), ("0.5", "0.1")):
        x = _tensor("4", name)
        yield f"{op} {name} to {scale}", _program(op, [x, x], [x.replace("0.5", scale)], _PLAIN)
    for op, element, corners, centers in product(
        ("bilinear", "nearest_neighbor"), ("f32", "qi8", "qu8", "qi16"), *[("false", "true")] * 2
    ):
        image, fields = _tensor("1x2x2x4", element), f"align_corners = {corners}, half_pixel_centers = {centers}"
        yield f"{op} {element} {corners} {centers}", _program(f"resize_{op}", [image, "tensor<2xi32>"], [image], fields)
    for element in ("f32", "f16", "i8", "i32"):
        x = _tensor("4x4", element)
        yield f"update {element}", _program("dynamic_update_slice", [x, x, "tensor<2xi64>"], [x])
        yield (
            f"batched gather {element}",
            _program("gather", [x, "tensor<4x4xi32>"], [x], "axis = 1 : i32, batch_dims = 1 : i32"),
        )
