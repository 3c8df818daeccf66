"""The child process in which LiteRT runs a model, since a kernel may abort or hang.

It reads the jobs from one file, and appends the answer to each to another. It imports nothing of irtool.
"""

import pickle
import sys
from typing import Any


def answer(path: str, resolver: str, signature: str | None, arguments: dict[Any, Any], calls: int) -> list[Any]:
    """The results of each call: by name for a signature, and else by position, as `arguments` are."""
    import numpy as np
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(path, experimental_op_resolver_type=OpResolverType[resolver])
    if signature is not None:
        runner = interpreter.get_signature_runner(signature)
        return [runner(**arguments) for _ in range(calls)]

    def read(output: dict[str, Any]) -> Any:
        """LiteRT hands out no tensor without elements."""
        is_empty = 0 in output["shape"]
        return np.empty(output["shape"], output["dtype"]) if is_empty else interpreter.get_tensor(output["index"])

    inputs = interpreter.get_input_details()
    for position, array in arguments.items():
        if tuple(inputs[position]["shape"]) != array.shape:
            interpreter.resize_tensor_input(inputs[position]["index"], array.shape)
    interpreter.allocate_tensors()
    answers = []
    for _ in range(calls):
        for position, array in arguments.items():
            interpreter.set_tensor(inputs[position]["index"], array)
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        answers.append(dict(enumerate(map(read, outputs))))
    return answers


def main(jobs_path: str, answers_path: str) -> None:
    with open(jobs_path, "rb") as jobs, open(answers_path, "wb") as answers:
        for job in pickle.load(jobs):
            try:
                pickle.dump(answer(*job), answers)
            except (RuntimeError, ValueError) as error:
                pickle.dump(" ".join(str(error).split()), answers)
            answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
