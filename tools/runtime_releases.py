"""Writes which release of LiteRT first had each version of each operator. It needs TensorFlow, on Linux.

python tools/runtime_releases.py
"""

import ctypes
import json
from pathlib import Path

import tensorflow as tf
from tensorflow.lite.python.schema_py_generated import BuiltinOperator

TABLE = Path(__file__).parent.parent / "irtool/formats/tflite/releases.json"
MOST_VERSIONS = 32
library = ctypes.CDLL(str(Path(tf.__file__).with_name("libtensorflow_cc.so.2")))
find_release = library["_ZN6tflite30FindMinimumRuntimeVersionForOpB5cxx11ENS_15BuiltinOperatorEi"]


class ShortString(ctypes.Structure):
    """libstdc++'s std::string, which a function returns through its first argument."""

    _fields_ = (("start", ctypes.c_char_p), ("length", ctypes.c_size_t), ("inline", ctypes.c_char * 16))


def releases(code: int) -> list[str]:
    found = []
    for version in range(1, MOST_VERSIONS):
        find_release(ctypes.byref(text := ShortString()), code, version)
        found.append(text.start.decode())
    while found and not found[-1]:
        found.pop()
    return found


rows = {name: releases(code) for name, code in sorted(vars(BuiltinOperator).items()) if name[0] != "_"}
lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items() if row)
TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
