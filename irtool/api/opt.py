"""Running passes."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from irtool.errors import UsageError
from irtool.ir import Op
from irtool.rewrite.pipeline import Step, run_steps


def opt(
    module: Op,
    *passes: str | Step,
    validate: bool = False,
    samples: Mapping[Any, Any] | None = None,
    function: str | None = None,
) -> None:
    """Transform `module` in place. A pass is written `name`, `name=option=value ...`, or as an MLIR pipeline.

    With `validate`, each function that a pass changes is run before and after it. A difference is an error, and so is
    a function that cannot be run. `samples` adds inputs of your own: an array for each argument of `function`.
    """
    with validation(module, validate, samples, function):
        run_steps(module, passes)


def validation(
    module: Op, validate: bool, samples: Mapping[Any, Any] | None, function: str | None
) -> AbstractContextManager[None]:
    if not validate:
        if samples:
            raise UsageError("--sample needs --validate")
        return nullcontext()
    from irtool.analysis.validation.passes import validating

    return validating(module, samples, function)
