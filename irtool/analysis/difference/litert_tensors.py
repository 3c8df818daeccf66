"""The child process in which LiteRT runs a model and keeps every tensor, since a kernel may abort.

It replaces the arguments in a pickle with the results and the tensors by name. It imports nothing of irtool.
"""

import pickle
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path


def main(model: str, exchange: Path) -> None:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # a delegate hides the tensors within it
    interpreter = Interpreter(model, experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True)
    arguments = list(zip(interpreter.get_input_details(), pickle.loads(exchange.read_bytes()), strict=True))
    for detail, array in arguments:
        interpreter.resize_tensor_input(detail["index"], array.shape)
    interpreter.allocate_tensors()
    for detail, array in arguments:
        interpreter.set_tensor(detail["index"], array)
    interpreter.invoke()
    details = interpreter.get_tensor_details()
    counts, named = Counter(each["name"] for each in details), {}
    for each in details:
        with suppress(ValueError):  # it has no data
            if counts[each["name"]] == 1:
                named[each["name"]] = interpreter.get_tensor(each["index"])
    results = [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
    exchange.write_bytes(pickle.dumps((results, named)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
