"""Long hex strings are decoded as their file is read. The result is that of parsing the whole text."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.errors import Error
from irtool.ir import DenseElements

_WEIGHTS = np.random.default_rng(0).standard_normal(50_000, np.float32)
_HEX, _TYPE = _WEIGHTS.tobytes().hex().upper(), f"tensor<{_WEIGHTS.size}xf32>"
_SAME_ENDS = _HEX[:9000] + "00000000" + _HEX[9008:]


def _constant(digits: str, name: str = "%0", type: str = _TYPE) -> str:
    return f'{name} = "tfl.pseudo_const"() {{value = dense<"0x{digits}"> : {type}}} : () -> {type}'


def _outcome(read) -> str:
    try:
        return irtool.to_text(read(), debug_info=True)
    except Error as error:
        return str(error)


_TEXTS = {
    "plain": _constant(_HEX),
    "unusual file": f"\ufeff// é\r\n{_constant(_HEX)}\r\n{_constant(_SAME_ENDS, '%1')}\r\n",
    "one line": f"{_constant(_HEX)} {_constant(_SAME_ENDS, '%1')} {_constant(_HEX, '%2')}",
    "lower case": _constant(_HEX[:5000] + _HEX[5000:].lower()),
    "splat": _constant("0000803F" * _WEIGHTS.size),
    "shortest": _constant(_HEX[:2048], type="tensor<256xf32>"),
    "string": _constant(_HEX, type="tensor<!tf_type.string>"),
    "comment": f"// {_constant(_HEX)}\n{_constant(_SAME_ENDS)}",
    "opaque": f'"my.op"() {{a = #my<dense<"0x{_HEX}">>}} : () -> ()',
    "resource": f"%0 = arith.constant dense_resource<w> : {_TYPE}\n"
    f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{_HEX}" }} }} #-}}',
    "odd": _constant(_HEX + "0"),
    "too short": _constant(_HEX[8:]),
    "no digit": _constant(_HEX[:9000] + "G" + _HEX[9001:]),
    "unclosed": _constant(_HEX)[:300_000],
    "invalid op after": f'{_constant(_HEX)} %1 = "tfl.relu"(%0, %0) : ({_TYPE}, {_TYPE}) -> {_TYPE}',
    **{f"at a piece's edge {n}": f"//{' ' * (2**17 - n)}\n{_constant(_HEX)}" for n in range(38, 52, 3)},
}


@pytest.mark.parametrize("name", _TEXTS)
def test_a_file_reads_as_its_text_does(name: str, tmp_path: Path) -> None:
    (path := tmp_path / "model.mlir").write_bytes(_TEXTS[name].encode())
    whole = _outcome(lambda: irtool.parse(path.read_text("utf-8-sig"), str(path)))
    assert _outcome(lambda: irtool.load(path)) == whole


def test_converting_holds_one_copy_of_a_weight(tmp_path: Path) -> None:
    def convert(repeats: int) -> int:
        type = f"tensor<{repeats}x{_WEIGHTS.size}xf32>"
        text = f"func.func @main() -> {type} {{\n{_constant(_HEX * repeats, type=type)}\nreturn %0 : {type}\n}}"
        (path := tmp_path / "model.mlir").write_text(text)
        tracemalloc.start()
        try:
            irtool.convert(irtool.load(path), tmp_path / "model.tflite")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    convert(1)  # imports what it needs
    assert convert(40) < 1.5 * 40 * _WEIGHTS.nbytes
    written = (tmp_path / "model.tflite").read_bytes()
    assert written.index(_WEIGHTS.tobytes() * 40) % 16 == 0


def test_a_transposed_view_equals_its_copy() -> None:
    view = np.tile(_WEIGHTS, 4).reshape(1, 400, 500).transpose(0, 2, 1)
    changed = view.copy()
    changed[0, -1, -1] += 1
    assert len({DenseElements.of(view), DenseElements.of(view.copy()), DenseElements.of(changed)}) == 2
