"""Running passes."""

from irtool.ir import Op, report
from irtool.rewrite.pipeline import Step, instrumented, run_steps


def opt(module: Op, *passes: str | Step, validate: bool = False) -> None:
    """Transform `module` in place. A pass is written `name`, `name=option=value ...`, or as an MLIR pipeline.

    With `validate`, each function is run before and after each pass, and a difference is an error.
    """
    if not validate:
        run_steps(module, passes)
        return
    from irtool.analysis.validation import Validation

    validation = Validation()
    with instrumented(validation.around):
        run_steps(module, passes)
    for remark in validation.remarks():
        report(remark)
