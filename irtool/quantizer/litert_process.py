"""The child process in which LiteRT runs one model after another, since a kernel may abort.

A request is the path of a model, or arguments for the last model by their positions; the others keep their values.
The results go to the file that the command line names, and the answer is their layout, or the text of a failure.
It imports nothing of irtool.
"""

import mmap
import os
import pickle
import sys
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
from ai_edge_litert.interpreter import Interpreter

_ALIGNMENT = 64


class _Model:
    def __init__(self, path: str) -> None:
        self.interpreter = Interpreter(path, num_threads=1)
        self.interpreter.allocate_tensors()
        self.inputs, self.outputs = self.interpreter.get_input_details(), self.interpreter.get_output_details()
        self.arguments: dict[int, Any] = {}

    def run(self, given: dict[int, Any]) -> list[Any]:
        self.arguments |= given
        if any(tuple(self.inputs[position]["shape"]) != array.shape for position, array in given.items()):
            for position, array in self.arguments.items():
                self.interpreter.resize_tensor_input(self.inputs[position]["index"], array.shape)
            self.interpreter.allocate_tensors()
            self.inputs, given = self.interpreter.get_input_details(), self.arguments
        for position, array in given.items():
            self.interpreter.set_tensor(self.inputs[position]["index"], array)
        self.interpreter.invoke()
        return [self._result(position) for position in range(len(self.outputs))]

    def _result(self, position: int) -> Any:
        try:
            return self.interpreter.tensor(self.outputs[position]["index"])()
        except ValueError:  # LiteRT hands out no tensor without elements
            output = self.interpreter.get_output_details()[position]
            if 0 not in output["shape"]:
                raise
            return np.empty(output["shape"], output["dtype"])


class _Results:
    """The file is mapped, since the tensors of one run can be hundreds of megabytes."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.mapped: Any = b""

    def put(self, arrays: list[Any]) -> list[tuple[int, Any, Any]]:
        *starts, end = accumulate((each.nbytes + -each.nbytes % _ALIGNMENT for each in arrays), initial=0)
        if end >= len(self.mapped):
            self.file.write(bytes(end + 1 - len(self.mapped)))
            self.file.flush()
            self.mapped = mmap.mmap(self.file.fileno(), 0)
        for start, array in zip(starts, arrays, strict=True):
            np.ndarray(array.shape, array.dtype, self.mapped, start)[...] = array
        return [(start, array.shape, array.dtype) for start, array in zip(starts, arrays, strict=True)]


def main(results_path: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a kernel prints is no answer
    model: Any = None
    with open(results_path, "w+b") as file:
        results = _Results(file)
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            request, answer = pickle.load(sys.stdin.buffer), None
            try:
                if isinstance(request, str):
                    model = None
                    model = _Model(request)
                else:
                    answer = results.put(model.run(request))
                pickle.dump(answer, answers)
            except (RuntimeError, ValueError) as error:
                pickle.dump(" ".join(str(error).split()), answers)
            answers.flush()


if __name__ == "__main__":
    main(sys.argv[1])
