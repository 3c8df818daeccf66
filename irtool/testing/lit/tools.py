"""The names that RUN lines use for upstream's tools, and the command of irtool's that each stands for."""

TOOLS = {
    "FileCheck": "check",
    **dict.fromkeys(("tf-opt", "litert-opt", "tfr-opt", "odml-to-stablehlo-opt", "tac-opt-all-backends"), "opt"),
    **{
        name: name for name in ("flatbuffer_translate", "flatbuffer_to_string", "tf-mlir-translate", "tf_tfl_translate")
    },
}
