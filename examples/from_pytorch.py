"""Take a PyTorch module to a .tflite file, and check the file against PyTorch.

    python examples/from_pytorch.py OUTPUT_FOLDER

It needs litert-torch 0.10, which writes the StableHLO, and `irtool` on the PATH, from any environment. The weights
are seeded random numbers.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from litert_torch import fx_infra
from litert_torch._convert.fx_passes import BuildAtenCompositePass
from litert_torch.backend.export import exported_program_to_mlir


def encoder():
    return torch.nn.Sequential(
        torch.nn.Embedding(100, 32),
        torch.nn.TransformerEncoderLayer(32, nhead=4, dim_feedforward=64, activation="gelu", batch_first=True),
        torch.nn.Linear(32, 5),
    ).eval()


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    program, model = folder / "encoder.mlirbc", folder / "encoder.tflite"

    torch.manual_seed(0)
    module, tokens = encoder(), torch.arange(12, dtype=torch.int32).reshape(1, 12)
    marked = fx_infra.run_passes(torch.export.export(module, (tokens,)), [BuildAtenCompositePass()])
    program.write_bytes(exported_program_to_mlir(marked).module_bytecode)
    subprocess.run(["irtool", "convert", program, "-o", model, "--validate"], check=True)

    interpreter = Interpreter(str(model))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], tokens.numpy())
    interpreter.invoke()
    scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    np.testing.assert_allclose(scores, module(tokens).detach().numpy(), rtol=1e-4, atol=1e-5)
    print(f"{model} agrees with PyTorch")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
